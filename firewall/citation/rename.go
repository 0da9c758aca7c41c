package citation

import (
	"bytes"
	"context"
	"path"
	"slices"

	"dent8/firewall/fact"
)

// The limits of the search for one missing file. They apply per citation, so that one writer's citations cannot
// exhaust the budget of another's.
const (
	maxCandidates     = 500
	maxCandidateBytes = 2 * MaxFileBytes
)

// findCommittedRename returns the path that the commit of removal renamed t.path to, or "".
func (t *contentTrace) findCommittedRename(ctx context.Context, removal *changeSet) string {
	if newPath := removal.renames[t.path]; newPath != "" || len(removal.added) == 0 {
		return newPath
	}

	// Git misses a rename if the file was reformatted, or if the commit exceeds diff.renameLimit.
	c := t.checkout
	search := renameSearch{
		trace:    t,
		original: c.loadVersion(ctx, removal.parent, t.path),
		load:     c.newVersionLoader(ctx, removal.commit),
	}
	return search.run(ctx, removal.added)
}

// findUncommittedRename returns the current path of the missing file t.path, for a rename that is not in the history of
// the head. It returns "" if there is none.
func (t *contentTrace) findUncommittedRename(ctx context.Context) string {
	c := t.checkout
	search := renameSearch{trace: t, original: t.lastMatch, load: c.newCurrentLoader(ctx), acceptsEdits: true}

	staged := c.loadStagedChanges(ctx)
	if newPath := staged.renames[t.path]; newPath != "" {
		if search.load(newPath) != nil {
			return newPath
		}
	}

	if search.original == nil && t.cited.Rev != "" {
		search.original = c.loadVersion(ctx, t.cited.Rev, t.path)
	}
	candidates := staged.added
	if c.isWorkTree() { // git detects no rename to an untracked file
		untracked, _ := c.git.listUntracked(ctx)
		candidates = slices.Concat(candidates, untracked)
	}
	if newPath := search.run(ctx, candidates); newPath != "" || !t.isUntraced {
		return newPath
	}
	return t.findUntracedRename(ctx, search)
}

// findUntracedRename searches all files that the cited commit does not have. The rename may be on another branch, may
// precede the first commit of the file, or may be beyond the depth of a shallow clone.
func (t *contentTrace) findUntracedRename(ctx context.Context, search renameSearch) string {
	c := t.checkout
	paths, err := c.source.listFiles(ctx)
	if err != nil {
		return ""
	}

	load := search.load
	search.load = func(candidate string) *fileText {
		if t.cited.Rev != "" && c.hasPathAt(ctx, t.cited.Rev, candidate) {
			return nil
		}
		return load(candidate)
	}

	if c.pathsByName == nil {
		c.pathsByName = map[string][]string{}
		for _, candidate := range paths {
			c.pathsByName[path.Base(candidate)] = append(c.pathsByName[path.Base(candidate)], candidate)
		}
	}
	if newPath := search.run(ctx, c.pathsByName[path.Base(t.path)]); newPath != "" {
		return newPath
	}

	if _, err := c.history.peelRevision(ctx, t.cited.Rev, "commit"); t.cited.Rev != "" && err == nil {
		added, err := c.history.listAdded(ctx, t.cited.Rev, t.head)
		if err == nil {
			return search.run(ctx, added)
		}
	}
	return search.run(ctx, paths)
}

// A renameSearch selects the new name of a file by its content.
type renameSearch struct {
	trace *contentTrace
	// original is the last version of the file, or nil if it is unknown.
	original *fileText
	load     textLoader
	// acceptsEdits allows a file that is similar to original, but does not have the cited content.
	acceptsEdits bool
}

// run returns the candidate that the file was renamed to, or "".
func (s renameSearch) run(ctx context.Context, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}

	cited := s.trace.cited
	keyword := s.original.selectKeyword(cited)
	similarPath := ""
	budgetBytes := maxCandidateBytes
	for _, candidate := range selectSimilarPaths(s.trace.path, candidates, maxCandidates) {
		if budgetBytes <= 0 || ctx.Err() != nil {
			break
		}
		text := s.load(candidate)
		if text == nil {
			continue
		}

		budgetBytes -= len(text.data)
		if bytes.Contains(text.data, keyword) && s.isRenamedFile(text) {
			return candidate
		}
		if s.acceptsEdits && similarPath == "" && s.original != nil {
			budgetBytes -= len(s.original.data)
			if s.original.isSimilarTo(text) {
				similarPath = candidate
			}
		}
	}
	return similarPath
}

// isRenamedFile reports whether text has the cited content, and is plausibly the same file. A single line or a key may
// occur in any file, so a match alone does not prove a rename.
func (s renameSearch) isRenamedFile(text *fileText) bool {
	cited := s.trace.cited
	hasSameName := path.Base(text.path) == path.Base(s.trace.path)
	if s.original == nil && !hasSameName {
		// Without a keyword, parsing every candidate would be too slow.
		exact := text.locateExactLines(cited)
		return exact.isFound && (exact.span.From == cited.From || cited.To > cited.From)
	}

	if !text.containsCitation(cited) {
		return false
	}
	isWholeFile := cited.From == 0 && cited.Anchor.Kind != fact.AnchorFragment
	return isWholeFile || hasSameName || s.original.isSimilarTo(text)
}

// selectSimilarPaths returns up to limit paths, ordered by similarity to oldPath. A move preserves the suffix of a
// path, and a new file name preserves its prefix.
func selectSimilarPaths(oldPath string, paths []string, limit int) []string {
	pathsByScore := map[int][]string{}
	maxScore := 0
	for _, candidate := range paths {
		prefixLength, suffixLength := measureCommonAffixes(oldPath, candidate)
		score := prefixLength + 2*suffixLength
		pathsByScore[score] = append(pathsByScore[score], candidate)
		maxScore = max(maxScore, score)
	}

	var selected []string
	for score := maxScore; score >= 0 && len(selected) < limit; score-- {
		group := pathsByScore[score]
		slices.Sort(group)
		selected = append(selected, group[:min(len(group), limit-len(selected))]...)
	}
	return selected
}

// measureCommonAffixes returns the length of the common prefix of a and b, and of the common suffix of the remainder.
func measureCommonAffixes(a, b string) (prefixLength, suffixLength int) {
	limit := min(len(a), len(b))
	for prefixLength < limit && a[prefixLength] == b[prefixLength] {
		prefixLength++
	}
	for prefixLength+suffixLength < limit && a[len(a)-1-suffixLength] == b[len(b)-1-suffixLength] {
		suffixLength++
	}
	return prefixLength, suffixLength
}
