package citation

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
	"dent8/internal/safetext"
)

// The limits of the diff of one citation.
const (
	maxDiffLines      = 120
	maxDiffLineLength = 400
)

// A Cause is the change that made a citation drift.
type Cause struct {
	// Commit is "" if the change is not committed, or if this clone does not have the commit.
	Commit string
	// Subject is the first line of the commit's message.
	Subject string
	// IsUncommitted is true if the citation still matches at the head or in the index.
	IsUncommitted bool
	// Diff is a unified diff from the cited content to its current version. It is "" if the former is unavailable.
	Diff string
}

// FindCause returns the change that caused status, which is the result of [Checkout.Check] for a drifted citation.
func (c *Checkout) FindCause(ctx context.Context, status Status) Cause {
	var cause Cause
	cited := status.Citation
	switch {
	case status.Reason != Changed && status.Reason != Deleted && status.Reason != Renamed:
		return cause
	case cited.IsPathOnly():
		_, cause.Commit = c.tracePath(ctx, cited)
		cause.IsUncommitted = cause.Commit == "" && c.hasPathAt(ctx, c.getHead(ctx), getWitness(cited))
		cause.Diff = formatPathDiff(status)
	default:
		traced := c.traceContent(ctx, cited)
		cause.Commit = traced.cause
		cause.IsUncommitted = traced.lastMatch != nil && traced.cause == "" && !traced.isIncomplete
		if original := c.findOriginalText(ctx, traced); original != nil {
			current, _ := c.loadText(ctx, status.Path)
			cause.Diff = formatContentDiff(cited, original, current)
		}
	}

	if cause.Commit != "" {
		cause.Subject = c.readCommitSubject(ctx, cause.Commit)
	}
	return cause
}

func formatPathDiff(status Status) string {
	if status.Reason == Renamed {
		return fmt.Sprintf("rename from %s\nrename to %s\n", status.Path, status.RenamedTo)
	}
	return fmt.Sprintf("--- a/%s\n+++ /dev/null\n", status.Path)
}

// formatContentDiff returns the diff between the cited lines of original and their counterpart in current, which is nil
// if the file was deleted.
func formatContentDiff(cited fact.Citation, original, current *fileText) string {
	oldSpan := original.locate(cited).span
	oldLines := original.extractForDisplay(cited, oldSpan)

	newName := "/dev/null"
	var newSpan anchor.Span
	var newLines []byte
	if current != nil {
		newName = "b/" + current.path
		var hasCounterpart bool
		newSpan, hasCounterpart = findCounterpart(cited, original, current)
		if hasCounterpart {
			newLines = current.extractForDisplay(cited, newSpan)
		}
	}

	header := fmt.Sprintf("--- a/%s\n+++ %s\n", original.path, newName)
	if bytes.IndexByte(oldLines, 0) >= 0 || bytes.IndexByte(newLines, 0) >= 0 {
		return header + "Binary files differ\n"
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("a", oldLines, "b", newLines)), "+++ b\n")
	return header + formatHunks(hunks, max(oldSpan.From-1, 0), max(newSpan.From-1, 0))
}

// extractForDisplay returns the lines of span. A TOML value has no span, so it is rendered as "POINTER = VALUE".
func (t *fileText) extractForDisplay(cited fact.Citation, span anchor.Span) []byte {
	if fragment, ok := getFragment(cited); ok && span.From == 0 {
		if resolved, err := t.parse().Resolve(fragment); err == nil {
			return fmt.Appendf(nil, "%s = %s\n", fragment.Target, resolved.Content)
		}
	}
	return t.decode().sliceSpan(span)
}

// findCounterpart returns the lines of current to display as the new version of the content of cited.
func findCounterpart(cited fact.Citation, original, current *fileText) (span anchor.Span, ok bool) {
	located := current.locate(cited)
	switch {
	case located.isAbsent:
		return anchor.Span{}, false
	case located.span.From != 0 || original.locate(cited).span.From == 0:
		return located.span, true
	}
	span, _ = traceEditedLines(original, current, cited)
	return span, span.From != 0
}

// formatHunks adds the offsets to the line numbers in the hunk headers, and truncates the result.
func formatHunks(hunks string, oldOffset, newOffset int) string {
	const headerFormat = "@@ -%d,%d +%d,%d @@\n"

	var formatted strings.Builder
	lines := strings.SplitAfter(strings.ToValidUTF8(hunks, "\uFFFD"), "\n")
	lines = lines[:len(lines)-1]
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		var oldStart, oldCount, newStart, newCount int
		if _, err := fmt.Sscanf(line, headerFormat, &oldStart, &oldCount, &newStart, &newCount); err == nil {
			line = fmt.Sprintf(headerFormat, oldStart+oldOffset, oldCount, newStart+newOffset, newCount)
		}
		if kept, droppedCount := safetext.Truncate(line, maxDiffLineLength); droppedCount > 0 {
			line = kept + "…\n"
		}
		formatted.WriteString(line)
	}

	if len(lines) > maxDiffLines {
		fmt.Fprintf(&formatted, "\\ %d more lines\n", len(lines)-maxDiffLines)
	}
	return formatted.String()
}
