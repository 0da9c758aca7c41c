package report

import (
	"fmt"
	"strings"
	"unicode"

	"dent8/firewall/result"
	"dent8/internal/safetext"
)

const (
	zeroWidthNonJoiner = '\u200c'
	zeroWidthJoiner    = '\u200d'
)

// formatValue returns value as by formatText, its placeholder if it is redacted, or "" if it is nil.
func formatValue(value *result.Value, maxChars int) string {
	switch {
	case value == nil:
		return ""
	case value.Kind == result.KindRedacted:
		return value.Display
	default:
		return formatText(value.String(), maxChars)
	}
}

// formatText truncates text to maxChars characters. It keeps line feeds, and escapes each line with escapeLine.
func formatText(text string, maxChars int) string {
	prefix, droppedCount := safetext.Truncate(text, maxChars)

	lines := strings.Split(prefix, "\n")
	for index, line := range lines {
		lines[index] = escapeLine(line)
	}

	formatted := strings.Join(lines, "\n")
	if droppedCount > 0 {
		formatted += fmt.Sprintf("… [%d more characters]", droppedCount)
	}
	return formatted
}

// escapeLine escapes the characters that are invisible or that could reorder the page. It keeps a single joiner
// within a word or an emoji sequence, where it is part of the spelling.
func escapeLine(line string) string {
	if !strings.ContainsRune(line, zeroWidthNonJoiner) && !strings.ContainsRune(line, zeroWidthJoiner) {
		return safetext.EscapeLine(line)
	}

	var escaped strings.Builder
	runes := []rune(line)
	segmentStart := 0
	for index := 1; index < len(runes)-1; index++ {
		isJoiner := runes[index] == zeroWidthNonJoiner || runes[index] == zeroWidthJoiner
		if isJoiner && isJoinable(runes[index-1]) && isJoinable(runes[index+1]) {
			escaped.WriteString(safetext.EscapeLine(string(runes[segmentStart:index])))
			escaped.WriteRune(runes[index])
			segmentStart = index + 1
		}
	}
	return escaped.String() + safetext.EscapeLine(string(runes[segmentStart:]))
}

// isJoinable reports whether an adjacent joiner can change the rendering of r.
func isJoinable(r rune) bool {
	if r <= unicode.MaxLatin1 || unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han) {
		return false
	}
	return unicode.In(r, unicode.Letter, unicode.Mark, unicode.Symbol)
}

func escapeLines(lines []string) []string {
	var escaped []string
	for _, line := range lines {
		escaped = append(escaped, escapeLine(line))
	}
	return escaped
}
