package citation

import (
	"context"
	"errors"
	"path"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
)

// The values of [Status.Reason] for a citation whose path could be checked. Every other reason starts with
// "not followed: ".
const (
	Changed = "changed"
	Deleted = "deleted"
	// Renamed applies only to a citation of a path. A citation of content follows the rename.
	Renamed = "renamed"
	// NotOnBranch means that the history of the checkout never had the cited content.
	NotOnBranch = "not on this branch"
	// Unchecked means that the context ended before the check did.
	Unchecked = "unchecked"
)

// A Status is the result of checking a citation in one checkout.
type Status struct {
	Citation fact.Citation
	Matches  bool
	// Path, From and To are the current location of the content, or else its last known location.
	Path     string
	From, To int
	// Reason is why the citation does not match.
	Reason string
	// RenamedTo is the new path if Reason is [Renamed].
	RenamedTo string
}

// IsDrifted reports whether the citation was checked, does not match, and is not from another branch.
func (s Status) IsDrifted() bool {
	return !s.Matches && s.Reason != NotOnBranch && s.Reason != Unchecked
}

// Location returns Path, From and To as PATH[:FROM[-TO]].
func (s Status) Location() string {
	return fact.Citation{Path: s.Path, From: s.From, To: s.To}.String()
}

// Spec returns the argument of [Checkout.Cite] for the current location, in the form of the citation.
func (s Status) Spec() string {
	return fact.Citation{Path: s.Path, From: s.From, To: s.To, Anchor: s.Citation.Anchor}.String()
}

func newMatchingStatus(cited fact.Citation, path string, span anchor.Span) Status {
	return Status{Citation: cited, Matches: true, Path: path, From: span.From, To: span.To}
}

func newMismatchStatus(cited fact.Citation, reason string) Status {
	return Status{Citation: cited, Path: cited.Path, From: cited.From, To: cited.To, Reason: reason}
}

// Check searches the checkout for the content of cited.
func (c *Checkout) Check(ctx context.Context, cited fact.Citation) Status {
	if status, ok := c.checkWithoutHistory(ctx, cited); ok {
		return status
	}

	var status Status
	if cited.IsPathOnly() {
		status = c.checkMissingPath(ctx, cited)
	} else {
		status = c.checkMissingContent(ctx, cited)
	}
	if ctx.Err() != nil {
		return newMismatchStatus(cited, Unchecked)
	}
	c.statuses[cited] = status
	return status
}

// checkWithoutHistory returns the status of cited if it follows from the current files. Otherwise ok is false.
func (c *Checkout) checkWithoutHistory(ctx context.Context, cited fact.Citation) (status Status, ok bool) {
	if known, isKnown := c.statuses[cited]; isKnown {
		return known, true
	}
	if ctx.Err() != nil {
		return newMismatchStatus(cited, Unchecked), true
	}
	if err := cited.Validate(); err != nil {
		return newMismatchStatus(cited, formatReason(err)), true
	}

	if cited.IsPathOnly() {
		status, ok = c.checkCurrentPaths(ctx, cited)
	} else {
		status, ok = c.checkCurrentFiles(ctx, cited)
	}
	if ctx.Err() != nil && !status.Matches {
		return newMismatchStatus(cited, Unchecked), true
	}
	if ok {
		c.statuses[cited] = status
	}
	return status, ok
}

// checkCurrentFiles searches the cited file, and then the file in which the content was last found.
func (c *Checkout) checkCurrentFiles(ctx context.Context, cited fact.Citation) (status Status, ok bool) {
	text, err := c.loadText(ctx, cited.Path)
	if err != nil && !errors.Is(err, errMissing) {
		return newMismatchStatus(cited, formatReason(err)), true
	}
	if text != nil {
		located := c.locateCached(text, cited)
		if located.isFound {
			return newMatchingStatus(cited, cited.Path, located.span), true
		}
		if !mayHaveMoved(cited, located) {
			return Status{}, false
		}
	}

	last, isCached := c.cache.get(newCacheKey(keyLocation, cited, ""))
	if !isCached {
		return Status{}, false
	}
	return c.checkFile(ctx, cited, last.Path)
}

// checkFile returns a matching status if the file at path has the content of cited.
func (c *Checkout) checkFile(ctx context.Context, cited fact.Citation, path string) (status Status, ok bool) {
	text, err := c.loadText(ctx, path)
	if err != nil {
		return Status{}, false
	}
	located := c.locateCached(text, cited)
	if !located.isFound {
		return Status{}, false
	}
	return newMatchingStatus(cited, path, located.span), true
}

// locateCached is [fileText.locate], but parses each version of a file only once per clone.
func (c *Checkout) locateCached(text *fileText, cited fact.Citation) match {
	if cited.Anchor.Kind != fact.AnchorFragment {
		exact := text.locateExactLines(cited)
		if exact.isFound || cited.Anchor.Fingerprint == "" {
			return exact
		}
	}

	key := newCacheKey(keyMatch, cited, path.Base(text.path)+text.getState())
	if entry, ok := c.cache.get(key); ok {
		span := anchor.Span{From: entry.From, To: entry.To}
		return match{isFound: entry.Matches, isAbsent: entry.Reason == Deleted, span: span}
	}

	located := text.locate(cited)
	entry := cacheEntry{Matches: located.isFound, From: located.span.From, To: located.span.To}
	if located.isAbsent {
		entry.Reason = Deleted
	}
	c.cache.set(key, entry)
	return located
}

// checkMissingContent returns the status of a citation whose content is not at a known location.
func (c *Checkout) checkMissingContent(ctx context.Context, cited fact.Citation) Status {
	citedText, _ := c.loadText(ctx, cited.Path)
	key := newCacheKey(keyMismatch, cited, citedText.getState())
	if entry, ok := c.cache.get(key); ok {
		text, _ := c.loadText(ctx, entry.Path)
		if text.getState() == entry.State && c.revalidateMismatch(ctx, key, entry, cited) {
			return Status{Citation: cited, Path: entry.Path, From: entry.From, To: entry.To, Reason: entry.Reason}
		}
	}

	traced := c.traceContent(ctx, cited)
	status := traced.status
	switch {
	case ctx.Err() != nil:
	case status.Matches:
		c.cache.set(newCacheKey(keyLocation, cited, ""), cacheEntry{Path: status.Path})
	case traced.isCacheable:
		text, _ := c.loadText(ctx, status.Path)
		c.cache.set(key, cacheEntry{
			Path:   status.Path,
			From:   status.From,
			To:     status.To,
			Reason: status.Reason,
			State:  text.getState(),
			Head:   c.getHead(ctx),
		})
	}
	return status
}

// revalidateMismatch reports whether entry, which is cached under key, applies to the current history. New commits do
// not undo a drift, but may bring content to a branch that never had it.
func (c *Checkout) revalidateMismatch(ctx context.Context, key string, entry cacheEntry, cited fact.Citation) bool {
	head := c.getHead(ctx)
	if entry.Head == head {
		return true
	}
	if entry.Head == "" || c.findMergeBase(ctx, entry.Head) != entry.Head {
		return false
	}

	if entry.Reason == NotOnBranch {
		commits, err := c.listCommits(ctx, head, entry.Head, 1, listPathspecs(cited, cited.Path))
		if err != nil || len(commits) > 0 {
			return false
		}
	}
	entry.Head = head
	c.cache.set(key, entry)
	return true
}

// formatReason returns the [Status.Reason] for a cited file that could not be read.
func formatReason(err error) string {
	if errors.Is(err, errMissing) {
		return Deleted
	}
	if cause, ok := errors.AsType[pathError](err); ok {
		return "not followed: it " + string(cause)
	}
	return "not followed: " + err.Error()
}
