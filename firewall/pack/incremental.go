package pack

import (
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// FormatInlineValue returns the first maxChars characters of value on one line: text in quotes, or JSON.
func FormatInlineValue(value fact.Value, maxChars int) string {
	return Line{MaxChars: maxChars}.formatValue(value)
}

// RemoveFacts removes the lines of the facts for which isRemoved is true. No line may be added afterwards.
func (p *Pack) RemoveFacts(isRemoved func(factID primitive.Hash) bool) {
	for i := range p.sections {
		p.sections[i].lines = slices.DeleteFunc(p.sections[i].lines, func(line renderedLine) bool {
			return isRemoved(line.fact.ID)
		})
	}
	p.sections = slices.DeleteFunc(p.sections, func(s section) bool { return len(s.lines) == 0 })
}

// SplitGroups splits a rendered pack for a task into the facts above low authority, the rules of instruction files, and
// the facts of low authority. The title is part of the first group that is not empty.
func SplitGroups(markdown string) (reviewed, rules, unreviewed string) {
	cutBefore := func(text, header string) (before, rest string) {
		before, _, _ = strings.Cut(text, header)
		if before == taskTitle {
			return "", text
		}
		return before, text[len(before):]
	}

	reviewed, unreviewed = cutBefore(markdown, unreviewedLabel)
	reviewed, rules = cutBefore(reviewed, rulesHeader)
	return reviewed, rules, unreviewed
}
