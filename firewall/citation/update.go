package citation

import (
	"bytes"
	"context"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
)

// minSimilarity is the similarity from which edited lines count as a later version of cited ones. It equals git's
// default threshold for a rename.
const minSimilarity = 0.5

// UpdateCitation returns a citation of the current version of what cited refers to. An anchor is resolved again by its
// name. Edited lines are traced from a committed or staged version of the file that contains them. It returns an error
// instead of a weak match.
func (c *Checkout) UpdateCitation(ctx context.Context, cited fact.Citation) (fact.Citation, error) {
	status := c.Check(ctx, cited)
	switch {
	case status.Matches || status.Reason == Changed:
	case cited.IsMention():
		return fact.Citation{}, errcode.Errorf(errcode.InvalidArgument,
			"the fact's text names %s, which is %s", cited.Path, status.DescribeReason()).
			WithHint("correct the text with `dent8 supersede`, or confirm it with --cite")
	default:
		return fact.Citation{}, newUpdateError(cited, status.DescribeReason())
	}

	location := fact.Citation{Path: status.Path, Anchor: fact.Anchor{Kind: cited.Anchor.Kind}}
	switch {
	case cited.IsPathOnly():
	case cited.Anchor.Kind == fact.AnchorFragment:
		location.Anchor.Target = cited.Anchor.Target
	case status.Matches || cited.From == 0:
		location.From = status.From
		location.To = status.To
	default:
		span, err := c.traceLines(ctx, cited, status.Path)
		if err != nil {
			return fact.Citation{}, err
		}
		location.From = span.From
		location.To = span.To
	}

	updated, err := c.citeLocation(ctx, location)
	if errcode.Is(err, errcode.InvalidArgument) {
		return fact.Citation{}, newUpdateError(cited, err.Error())
	}
	return updated, err
}

func newUpdateError(cited fact.Citation, reason string) error {
	return errcode.Errorf(errcode.InvalidArgument, "cannot cite %s again: %s", cited, reason).
		WithHint("specify what makes the fact true now, with --cite")
}

// DescribeReason returns Reason, with the new path if there is one.
func (s Status) DescribeReason() string {
	if s.Reason == Renamed {
		return "renamed to " + s.RenamedTo
	}
	return s.Reason
}

// traceLines returns the lines of the file at path that the edited lines of cited have become.
func (c *Checkout) traceLines(ctx context.Context, cited fact.Citation, path string) (anchor.Span, error) {
	current, err := c.loadText(ctx, path)
	if err != nil {
		return anchor.Span{}, err
	}
	original := c.findOriginalText(ctx, c.traceContent(ctx, cited))
	if original == nil {
		return anchor.Span{}, newUpdateError(cited, "the cited lines are in no commit, so they cannot be traced")
	}

	span, ok := traceEditedLines(original, current, cited)
	if !ok {
		return anchor.Span{}, newUpdateError(cited, "the lines were deleted or rewritten")
	}
	return span, nil
}

// findOriginalText returns a version of the file that has the traced content, or nil.
func (c *Checkout) findOriginalText(ctx context.Context, traced *contentTrace) *fileText {
	if traced.lastMatch != nil || traced.cited.Rev == "" {
		return traced.lastMatch
	}
	if text := c.loadVersion(ctx, traced.cited.Rev, traced.cited.Path); text.containsCitation(traced.cited) {
		return text
	}
	return nil
}

// traceEditedLines maps the lines of cited from original to current. ok is true only for a strong match: the new lines
// are similar to the old ones, or a single line was replaced by exactly one.
func traceEditedLines(original, current *fileText, cited fact.Citation) (span anchor.Span, ok bool) {
	oldSpan := original.locate(cited).span
	original = original.decode()
	current = current.decode()
	if oldSpan.From == 0 || oldSpan.To > original.countLines() {
		return anchor.Span{}, false
	}

	aligned := alignLines(original, current)
	from, to, isMapped := aligned.mapRange(oldSpan.From, oldSpan.To)
	if !isMapped {
		return anchor.Span{}, false
	}

	span = anchor.Span{From: from, To: to}
	newContent := current.sliceSpan(span)
	if len(bytes.TrimFunc(newContent, isNotWordCharacter)) == 0 { // punctuation matches anywhere
		return span, false
	}
	isReplacedLine := oldSpan.From == oldSpan.To && aligned.isReplacedByOneLine(oldSpan.From, from)
	return span, isReplacedLine || measureSimilarity(original.sliceSpan(oldSpan), newContent) >= minSimilarity
}

// measureSimilarity returns the Dice coefficient of the words of a and b, weighted by their lengths.
func measureSimilarity(a, b []byte) float64 {
	totalBytes := 0
	unmatchedCounts := map[string]int{}
	for word := range bytes.FieldsFuncSeq(a, isNotWordCharacter) {
		unmatchedCounts[string(word)]++
		totalBytes += len(word)
	}

	sharedBytes := 0
	for word := range bytes.FieldsFuncSeq(b, isNotWordCharacter) {
		totalBytes += len(word)
		if unmatchedCounts[string(word)] > 0 {
			unmatchedCounts[string(word)]--
			sharedBytes += len(word)
		}
	}
	return float64(2*sharedBytes) / float64(max(totalBytes, 1))
}
