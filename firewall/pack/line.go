package pack

import (
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/safetext"
)

// The flags that a line may have.
const (
	Tainted        = "tainted"
	ContentFlagged = "content-flagged"
	// A line has at most one of these three.
	Drifted     = "drifted"
	NotOnBranch = "not on this branch"
	Unchecked   = "unchecked"
)

// maxRivalCount is the largest number of rivals that a marker reports exactly.
const maxRivalCount = 99

// A Line is one value of one stream.
type Line struct {
	Fact *belief.Fact
	// HasManyValues is true for a multi-valued stream, whose values are grouped by provenance.
	HasManyValues bool
	// IsAlways puts the line first among those of its authority in a start pack.
	IsAlways   bool
	Freshness  belief.Freshness
	RivalCount int
	Flags      []string
	// CheckoutValue is the value that Fact superseded, if its citations still match this checkout.
	CheckoutValue fact.Value
	// MaxChars is the length to which the value is truncated. Zero means [MaxValueChars] if the pack has a limit.
	MaxChars int
}

// withWorstCaseMarkers returns l with every marker that a write of lower authority could add.
func (l Line) withWorstCaseMarkers() Line {
	flags := slices.DeleteFunc(slices.Clone(l.Flags), func(flag string) bool { return flag != ContentFlagged })
	if l.Fact.Basis != nil {
		flags = append(flags, Tainted)
	}
	if len(l.Fact.CitationSets()) > 0 {
		flags = append(flags, NotOnBranch) // the longest of the three
	}

	l.Flags = flags
	l.RivalCount = maxRivalCount + 1
	return l
}

func (l Line) formatMarkers() string {
	var output strings.Builder
	for _, marker := range ListMarkers(l.Freshness, l.RivalCount, l.Flags) {
		if l.HasManyValues { // every note is charged for its longest markers, so they are short
			marker, _, _ = strings.Cut(marker, " —")
		}
		output.WriteString(" [" + marker + "]")
	}
	return output.String()
}

// ListMarkers returns the warnings that accompany a value in every output format.
func ListMarkers(freshness belief.Freshness, rivalCount int, flags []string) []string {
	var markers []string
	if freshness != belief.Fresh {
		markers = append(markers, strings.ReplaceAll(string(freshness), "_", " "))
	}

	if rivalCount > maxRivalCount {
		markers = append(markers, fmt.Sprintf("contested — %d+ rival value(s)", maxRivalCount))
	} else if rivalCount > 0 {
		markers = append(markers, fmt.Sprintf("contested — %d rival value(s)", rivalCount))
	}
	return append(markers, flags...)
}

// FormatValue escapes the text of a value of the given kind for Markdown.
func FormatValue(kind, text string) string {
	if kind == fact.KindJSON {
		return safetext.EscapeMarkdown(text)
	}
	return safetext.QuoteMarkdown(text)
}
