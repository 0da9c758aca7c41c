package pack

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dent8/firewall/fact"
	"dent8/internal/safetext"
)

// formatHeader returns the header of the line's section. That of a note states the provenance.
func (l Line) formatHeader() string {
	f := l.Fact
	subject := safetext.EscapeMarkdown(f.Subject.String())
	if !l.HasManyValues {
		return "\n### " + subject + "\n\n"
	}
	return fmt.Sprintf("\n### %s `%s`  (authority: %s, source: %s)\n\n", subject, f.Predicate, f.Authority, f.Source)
}

// formatLabel returns the list item under which a note with a heading or a path scope is nested, or "".
func (l Line) formatLabel() string {
	if !l.HasManyValues {
		return ""
	}
	return formatNoteLabel(l.Fact.GetApplicability())
}

func formatNoteLabel(a fact.Applicability) string {
	if a.Heading == "" && !a.IsScoped() {
		return ""
	}

	scope := EscapeInline(fact.Applicability{AppliesTo: a.AppliesTo}.FormatSuffix())
	if a.Heading == "" {
		return "-" + scope + "\n"
	}
	heading, _ := safetext.Truncate(a.Heading, fact.MaxHeadingBytes)
	return "- **" + EscapeInline(heading) + "**" + scope + "\n"
}

// formatItem returns the list item of the line. Its markers belong between head and tail.
func (l Line) formatItem(isNested bool) (head, tail string) {
	f := l.Fact
	indent := getItemIndent(isNested)

	if l.HasManyValues {
		head, tail = formatNoteText(f.Value.String(), indent, l.MaxChars)
		head += " [" + f.ID.Short() + "]"
	} else {
		head = fmt.Sprintf("- `%s` = %s  (authority: %s, source: %s, ref: %s)%s", f.Predicate, l.formatValue(f.Value),
			f.Authority, f.Source, f.URI(), EscapeInline(f.GetApplicability().FormatSuffix()))
	}

	tail += "\n"
	if !l.CheckoutValue.IsZero() {
		tail += indent + "- " + l.formatValue(l.CheckoutValue) + " [on this checkout]\n"
	}
	return head, tail
}

// getItemIndent returns the indentation of the continuation lines of a list item.
func getItemIndent(isNested bool) string {
	if isNested {
		return "    "
	}
	return "  "
}

// formatNoteText returns the first paragraph of the list item of a note or a rule, and its other lines.
func formatNoteText(text, indent string, maxChars int) (head, tail string) {
	if item, isListItem := strings.CutPrefix(text, "- "); isListItem && !strings.Contains(item, "\n- ") {
		text = strings.ReplaceAll(item, "\n  ", "\n")
	}

	escaped, notice := escapeWithinLimit(text, maxChars, func(text string) string {
		return strings.Join(escapeBlock(text), "\n")
	})
	lines := strings.Split(escaped, "\n")
	if findFenceDelimiter(lines[0]) != "" {
		lines = append([]string{"code:"}, lines...)
	}

	paragraphLength := 1
	for paragraphLength < len(lines) && continuesParagraph(lines[paragraphLength]) {
		paragraphLength++
	}
	head = indent[2:] + "- " + strings.Join(lines[:paragraphLength], "\n"+indent)
	for _, line := range lines[paragraphLength:] {
		tail += strings.TrimRight("\n"+indent+line, " ")
	}
	if tail == "" {
		head += notice
	} else if notice != "" {
		tail += "\n" + indent + notice
	}
	return head, tail
}

// continuesParagraph reports whether line is wrapped prose, not a blank line or the start of a list, table or code
// block.
func continuesParagraph(line string) bool {
	content := strings.TrimLeft(line, " \t")
	marker, _, _ := strings.Cut(strings.TrimLeft(content, "0123456789"), " ")
	isListItem := slices.Contains([]string{"-", "*", "+", ".", ")"}, marker)
	return content != "" && !isListItem && content[0] != '|' && findFenceDelimiter(content) == ""
}

// formatValue returns value on one line: text in quotes, or JSON.
func (l Line) formatValue(value fact.Value) string {
	escape := quoteValue
	if value.Kind == fact.KindJSON {
		escape = safetext.EscapeMarkdown // its escapes keep the JSON valid
	}
	escaped, notice := escapeWithinLimit(value.String(), l.MaxChars, escape)
	return escaped + notice
}

// escapeWithinLimit escapes the first maxChars characters of text, or all if maxChars is 0. notice reports a
// truncation.
func escapeWithinLimit(text string, maxChars int, escape func(string) string) (escaped, notice string) {
	if maxChars == 0 {
		return escape(text), ""
	}

	// Escaping can multiply the length by six, so the limit is halved until the escaped text fits.
	for limit := maxChars; ; limit /= 2 {
		truncated, omittedChars := safetext.Truncate(text, limit)
		escaped = escape(truncated)
		if utf8.RuneCountInString(escaped) > 2*maxChars {
			continue
		}

		if omittedChars > 0 {
			notice = fmt.Sprintf("… [cut: %d more characters]", omittedChars)
		}
		return escaped, notice
	}
}
