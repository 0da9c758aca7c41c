package citation

import (
	"context"
	"errors"
	"slices"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
)

// The limits of tracing one citation through history.
const (
	maxRenames      = 16
	maxFileVersions = 200
)

// A contentTrace follows cited content from the cited file to the current files: first through the commits up to the
// head, and then through the uncommitted changes.
type contentTrace struct {
	checkout *Checkout
	cited    fact.Citation
	head     string

	// path is the latest known path of the file.
	path string
	// earlierNames are the earlier paths of that file, oldest first.
	earlierNames []pathHistory
	// isUntraced is true if the history does not explain why the file is missing.
	isUntraced bool
	// isIncomplete is true if part of the history could not be searched.
	isIncomplete bool

	// lastMatch is the latest version of the file that has the content, or nil if none was found.
	lastMatch *fileText
	// cause is the commit that changed lastMatch, or "" if the change is not committed.
	cause string

	status Status
	// isCacheable is false if status depends on uncommitted files other than the cited one.
	isCacheable bool
}

// A pathHistory is the history of a path up to and including the commit tip.
type pathHistory struct {
	path string
	tip  string
}

// traceContent determines what happened to the content of cited, which is not in the cited file.
func (c *Checkout) traceContent(ctx context.Context, cited fact.Citation) *contentTrace {
	t := &contentTrace{checkout: c, cited: cited, head: c.getHead(ctx), path: cited.Path, isCacheable: true}
	if t.followKnownRename(ctx) {
		return t
	}

	// History has the content under the target of a symbolic link.
	if root := c.git.repo.WorkTree; root != "" {
		if resolved, err := Resolve(root, cited.Path); err == nil {
			t.path = resolved
		}
	}
	initialPath := t.path

	t.followCommits(ctx)
	t.followUncommitted(ctx)
	t.setStatus(ctx)
	if t.status.Path == initialPath {
		t.status.Path = cited.Path
	}

	isDrifted := t.status.Reason == Changed || t.status.Reason == Deleted
	if isDrifted && t.lastMatch == nil && t.isFromOtherBranch(ctx, initialPath) {
		t.status = newMismatchStatus(cited, NotOnBranch)
	}
	return t
}

// followKnownRename tries the renames that were loaded for other citations. After a directory is renamed, this resolves
// all but the first citation without querying git.
func (t *contentTrace) followKnownRename(ctx context.Context) bool {
	c := t.checkout
	if _, err := c.loadText(ctx, t.path); !errors.Is(err, errMissing) {
		return false
	}

	for _, changes := range append(slices.Clip(c.changeSets), c.staged) {
		if changes == nil || changes.renames[t.path] == "" {
			continue
		}
		if status, ok := c.checkFile(ctx, t.cited, changes.renames[t.path]); ok {
			t.status = status
			return true
		}
	}
	return false
}

// followCommits advances t.path to the file that has the content at the head, or that had it last.
func (t *contentTrace) followCommits(ctx context.Context) {
	c := t.checkout
	if t.head == "" {
		t.isUntraced = true
		return
	}

	for range maxRenames {
		var located match
		text := c.loadVersion(ctx, t.head, t.path)
		if text != nil {
			located = text.locate(t.cited)
		}
		if located.isFound {
			t.lastMatch = text
			t.cause = ""
			return
		}

		latest := pathHistory{path: t.path, tip: t.head}
		if text == nil {
			removal := t.findRemoval(ctx)
			if removal == nil {
				t.isUntraced = true
				return
			}

			latest.tip = removal.commit
			if newPath := t.findCommittedRename(ctx, removal); newPath != "" {
				t.earlierNames = append(t.earlierNames, latest)
				t.path = newPath
				continue
			}
			if c.loadVersion(ctx, removal.parent, t.path) == nil { // a partial clone omits the blob
				t.isUntraced = true
				t.isIncomplete = true
			}
		}

		isFound := t.findCause(ctx, append(slices.Clip(t.earlierNames), latest))
		if !isFound || text != nil && !mayHaveMoved(t.cited, located) {
			return
		}
		destination := t.findCommittedMove(ctx)
		if destination == "" {
			return
		}
		t.earlierNames = nil
		t.path = destination
	}
}

// findRemoval returns the changes of the commit that removed t.path, or nil.
func (t *contentTrace) findRemoval(ctx context.Context) *changeSet {
	c := t.checkout
	for _, changes := range c.changeSets {
		_, isRemoved := changes.renames[t.path]
		if isRemoved && c.loadVersion(ctx, changes.parent, t.path).containsCitation(t.cited) {
			return changes
		}
	}

	commits := t.listCommits(ctx, pathHistory{path: t.path, tip: t.head}, 1)
	if len(commits) == 0 {
		return nil
	}
	changes := c.loadChangeSet(ctx, commits[0])
	if _, isRemoved := changes.renames[t.path]; !isRemoved {
		t.isIncomplete = true
		return nil
	}
	return changes
}

// listCommits returns the commits of history that the cited commit does not include.
func (t *contentTrace) listCommits(ctx context.Context, history pathHistory, limit int) []string {
	c := t.checkout
	base := c.findMergeBase(ctx, t.cited.Rev)
	commits, err := c.listCommits(ctx, history.tip, base, limit, listPathspecs(t.cited, history.path))
	if err != nil || len(commits) == maxFileVersions {
		t.isIncomplete = true
	}
	return commits
}

// findCause sets t.cause and t.lastMatch to the latest commit in histories that removed the content, and reports
// whether there is one.
func (t *contentTrace) findCause(ctx context.Context, histories []pathHistory) bool {
	c := t.checkout

	// The tips can be tested without a process.
	for i, history := range slices.Backward(histories) {
		nextPath := histories[min(i+1, len(histories)-1)].path
		isLost := !c.loadVersion(ctx, history.tip, nextPath).containsCitation(t.cited)
		if isLost && len(c.loadCommit(ctx, history.tip).parents) == 1 && t.selectCause(ctx, history.path, history.tip) {
			return true
		}
	}

	for _, history := range slices.Backward(histories) {
		commits := t.listCommits(ctx, history, maxFileVersions)
		if t.selectCause(ctx, history.path, commits...) {
			return true
		}
		isOmitted := func(commit string) bool { return c.isChangeOmitted(ctx, commit, history.path) }
		if slices.ContainsFunc(commits, isOmitted) {
			t.isIncomplete = true
		}
	}
	return false
}

// selectCause sets t.cause to the first of commits whose parents all have the content at path, or else to the first
// merge in which one parent has it. It reports whether there is such a commit.
func (t *contentTrace) selectCause(ctx context.Context, path string, commits ...string) bool {
	c := t.checkout
	isFound := false
	for _, commit := range commits {
		if ctx.Err() != nil {
			return false
		}

		parents := c.loadCommit(ctx, commit).parents
		var matching []*fileText
		for _, parent := range parents {
			if text := c.loadVersion(ctx, parent, path); text.containsCitation(t.cited) {
				matching = append(matching, text)
			}
		}

		// On one side of a merge, a commit may change the file and keep the content.
		isKept := c.loadVersion(ctx, commit, path).containsCitation(t.cited)
		if len(matching) == 0 || isKept {
			continue
		}

		isDecisive := len(matching) == len(parents)
		if isDecisive || !isFound {
			t.cause = commit
			t.lastMatch = matching[0]
			isFound = true
		}
		if isDecisive {
			return true
		}
	}
	return isFound
}

// followUncommitted advances t.path through the changes in the index and the work tree.
func (t *contentTrace) followUncommitted(ctx context.Context) {
	c := t.checkout
	text, err := c.loadText(ctx, t.path)
	if err != nil && !errors.Is(err, errMissing) || text.containsCitation(t.cited) {
		return
	}

	wasCommitted := t.lastMatch != nil && t.cause == ""
	if c.isWorkTree() && !wasCommitted {
		if staged := c.loadVersion(ctx, indexRevision, t.path); staged.containsCitation(t.cited) {
			t.lastMatch = staged
			t.cause = ""
			t.isCacheable = false
		}
	}

	if text == nil && (t.isUntraced || c.loadVersion(ctx, t.head, t.path) != nil) {
		t.isCacheable = t.isCacheable && t.isUntraced
		if newPath := t.findUncommittedRename(ctx); newPath != "" {
			t.path = newPath
			text, _ = c.loadText(ctx, newPath)
		}
	}

	if wasCommitted && !text.containsCitation(t.cited) && t.isRemovedFrom(text) {
		t.isCacheable = false
		if destination := t.findUncommittedMove(ctx); destination != "" {
			t.path = destination
		}
	}
}

// isRemovedFrom reports whether text, which may be nil, has neither the content nor an edited version of it.
func (t *contentTrace) isRemovedFrom(text *fileText) bool {
	if text == nil {
		return true
	}
	located := text.locate(t.cited)
	if t.cited.Anchor.Kind == fact.AnchorFragment || !mayHaveMoved(t.cited, located) {
		return located.isAbsent
	}
	_, isEdited := traceEditedLines(t.lastMatch, text, t.cited)
	return !isEdited
}

func (t *contentTrace) setStatus(ctx context.Context) {
	text, err := t.checkout.loadText(ctx, t.path)
	if err != nil {
		t.status = newMismatchStatus(t.cited, formatReason(err))
		t.status.Path = t.path
		t.isCacheable = t.isCacheable && errors.Is(err, errMissing)
		return
	}

	located := t.checkout.locateCached(text, t.cited)
	if located.isFound {
		t.status = newMatchingStatus(t.cited, t.path, located.span)
		return
	}

	t.status = newMismatchStatus(t.cited, Changed)
	t.status.Path = t.path
	if located.isAbsent {
		t.status.Reason = Deleted
	}
	if located.span != (anchor.Span{}) {
		t.status.From = located.span.From
		t.status.To = located.span.To
	}
}

// isFromOtherBranch reports whether there is evidence that the history of the head never had the content at path. It
// sets t.lastMatch if the merge base has it.
func (t *contentTrace) isFromOtherBranch(ctx context.Context, path string) bool {
	c := t.checkout
	base := c.findMergeBase(ctx, t.cited.Rev)
	if base == "" {
		// The cited commit was never pushed, or is beyond the depth of a shallow clone.
		if t.findCause(ctx, []pathHistory{{path: path, tip: t.head}}) {
			return false
		}
		return t.cited.Rev != "" && t.head != "" && !t.isIncomplete && !c.isShallow()
	}

	baseText := c.loadVersion(ctx, base, path)
	if baseText.containsCitation(t.cited) {
		t.lastMatch = baseText
		return false
	}
	isBlobOmitted := baseText == nil && c.isInTree(ctx, base, path)
	if t.isIncomplete || isBlobOmitted {
		return false
	}
	if base != t.cited.Rev {
		return true
	}

	// The content was uncommitted when it was cited. It was edited here, unless the file is unchanged since then, or
	// the content was committed on another branch.
	current, _ := c.loadText(ctx, t.path)
	return current.getState() == baseText.getState() || t.isOnOtherRef(ctx, path)
}

// isOnOtherRef reports whether a commit that the head does not include has the content at path.
func (t *contentTrace) isOnOtherRef(ctx context.Context, path string) bool {
	c := t.checkout
	commits, _ := c.listCommits(ctx, "--all", t.head, maxFileVersions, listPathspecs(t.cited, path))
	return slices.ContainsFunc(commits, func(commit string) bool {
		return c.loadVersion(ctx, commit, path).containsCitation(t.cited)
	})
}
