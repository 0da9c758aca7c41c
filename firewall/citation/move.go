package citation

import (
	"bytes"
	"context"
	"path"
	"slices"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
)

// minMovedBytes is the size below which cited lines may occur in another file by coincidence.
const minMovedBytes = 60

// A textLoader returns the text of a path in one state of the repository, or nil.
type textLoader func(path string) *fileText

func (c *Checkout) newVersionLoader(ctx context.Context, revision string) textLoader {
	return func(path string) *fileText { return c.loadVersion(ctx, revision, path) }
}

func (c *Checkout) newCurrentLoader(ctx context.Context) textLoader {
	return func(path string) *fileText {
		text, _ := c.loadText(ctx, path)
		return text
	}
}

// isMovable reports whether the content of cited is distinctive enough to be recognized in an unrelated file: a symbol,
// or several lines. Any other citation follows only a rename of its file.
func isMovable(cited fact.Citation) bool {
	if fragment, ok := getFragment(cited); ok {
		return fragment.Kind == anchor.Symbol
	}
	return cited.To > cited.From && cited.Size >= minMovedBytes
}

// mayHaveMoved reports whether content that is not in its file may be in another. located is the result for its file.
func mayHaveMoved(cited fact.Citation, located match) bool {
	return isMovable(cited) && (located.isAbsent || cited.Anchor.Kind != fact.AnchorFragment)
}

// findCommittedMove returns the file that the commit t.cause moved the content to, or "".
func (t *contentTrace) findCommittedMove(ctx context.Context) string {
	if !isMovable(t.cited) {
		return ""
	}
	c := t.checkout
	changes := c.loadChangeSet(ctx, t.cause)
	return t.selectMoveDestination(ctx, changes.edited,
		c.newVersionLoader(ctx, changes.parent), c.newVersionLoader(ctx, changes.commit))
}

// findUncommittedMove returns the file that an uncommitted change moved the content to, or "".
func (t *contentTrace) findUncommittedMove(ctx context.Context) string {
	c := t.checkout
	if !isMovable(t.cited) || !c.includesIndex() {
		return ""
	}

	var candidates []string
	if c.isWorkTree() {
		modified, _ := c.git.listModified(ctx)
		untracked, _ := c.git.listUntracked(ctx)
		candidates = slices.Concat(modified, untracked)
	} else {
		candidates = c.loadStagedChanges(ctx).edited
	}
	return t.selectMoveDestination(ctx, candidates, c.newVersionLoader(ctx, t.head), c.newCurrentLoader(ctx))
}

// selectMoveDestination returns the only candidate that gained the content, or "". A file that had a copy before the
// change is not a destination.
func (t *contentTrace) selectMoveDestination(
	ctx context.Context, candidates []string, before, after textLoader,
) string {
	if len(candidates) == 0 {
		return ""
	}
	keyword := t.lastMatch.selectKeyword(t.cited)
	if keyword == nil {
		return ""
	}

	destination := ""
	budgetBytes := maxCandidateBytes
	for _, candidate := range selectSimilarPaths(t.path, candidates, maxCandidates) {
		if budgetBytes <= 0 || ctx.Err() != nil {
			break
		}
		if candidate == t.path || !hasRelatedExtension(candidate, t.path) {
			continue
		}
		text := after(candidate)
		if text == nil {
			continue
		}

		budgetBytes -= len(text.data)
		isGained := bytes.Contains(text.data, keyword) && text.containsCitation(t.cited) &&
			!before(candidate).containsCitation(t.cited)
		if isGained && destination != "" {
			return ""
		}
		if isGained {
			destination = candidate
		}
	}
	return destination
}

// hasRelatedExtension reports whether both paths are documents or neither is. Code that is quoted in a changelog has
// not moved there.
func hasRelatedExtension(a, b string) bool {
	isDocument := func(name string) bool {
		return slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".txt", ".patch", ".diff"}, path.Ext(name))
	}
	return isDocument(a) == isDocument(b)
}
