// Package safetext escapes untrusted text for each output format of dent8.
//
// The Escape functions, [Quote] and [QuoteMarkdown] return one line without terminal escape sequences, invisible
// characters or bidirectional controls. They use JSON escapes, so a quoted result decodes to the input. The package
// does not evaluate the meaning of the text; content scanners do.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// EscapeLine escapes text for a terminal or a CI log. Compact JSON remains equivalent.
func EscapeLine(text string) string {
	return escapeText(text, func(string, int) bool { return false })
}

// Quote returns text as a JSON string that is safe for a terminal or a CI log.
func Quote(text string) string {
	return `"` + escapeText(text, isQuoteOrBackslash) + `"`
}

// EscapeMarkdown escapes text for use within a line that an agent reads. The result cannot open or close a comment,
// tag, link or code fence, form an @path import, or imitate a provenance annotation.
func EscapeMarkdown(text string) string {
	return escapeText(text, newMarkdownRule(text))
}

// QuoteMarkdown is like [EscapeMarkdown], but returns a JSON string.
func QuoteMarkdown(text string) string {
	isMarkdownSyntax := newMarkdownRule(text)
	rule := func(text string, index int) bool {
		return isQuoteOrBackslash(text, index) || isMarkdownSyntax(text, index)
	}
	return `"` + escapeText(text, rule) + `"`
}

// QuoteShell returns text as one word of a POSIX shell command.
func QuoteShell(text string) string {
	needsQuoting := func(r rune) bool {
		isSafe := r < utf8.RuneSelf && (isWordByte(byte(r)) || strings.ContainsRune("-./:=+,%@", r))
		return !isSafe
	}
	if text != "" && !strings.ContainsFunc(text, needsQuoting) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Truncate returns the first maxRunes runes of text and the number of runes that it omits.
func Truncate(text string, maxRunes int) (prefix string, omittedCount int) {
	if len(text) <= maxRunes {
		return text, 0
	}

	runeCount := 0
	for offset := range text {
		if runeCount >= maxRunes {
			return text[:offset], utf8.RuneCountInString(text[offset:])
		}
		runeCount++
	}
	return text, 0
}

// An escapeRule reports whether the printable ASCII byte text[index] must be escaped.
type escapeRule func(text string, index int) bool

func isQuoteOrBackslash(text string, index int) bool {
	return text[index] == '"' || text[index] == '\\'
}

// newMarkdownRule returns the rule for input. It escapes as little as possible, so that "a < b", "me@example.com" and
// "run `make`" remain readable.
func newMarkdownRule(input string) escapeRule {
	const provenanceKeyword = "authority"

	hasUnsafeBackticks := strings.Contains(input, "``") ||
		strings.Contains(input, "\\`") ||
		strings.Count(input, "`")%2 == 1

	return func(text string, index int) bool {
		before := text[:index]
		after := text[index+1:]
		switch text[index] {
		case '<':
			return after == "" || isWordByte(after[0]) || strings.ContainsRune("/!?", rune(after[0]))
		case '>':
			return strings.HasSuffix(before, "--") || strings.HasSuffix(before, "--!")
		case '@':
			return before == "" || !isWordByte(before[index-1]) || before[index-1] == '_'
		case '`':
			return hasUnsafeBackticks
		case '(':
			content := strings.TrimLeft(after, " ")
			isLinkTarget := strings.HasSuffix(before, "]")
			isProvenance := strings.EqualFold(content[:min(len(content), len(provenanceKeyword))], provenanceKeyword)
			return isLinkTarget || isProvenance
		default:
			return false
		}
	}
}

func isWordByte(c byte) bool {
	lowercase := c | 0x20
	return ('a' <= lowercase && lowercase <= 'z') || ('0' <= c && c <= '9') || c == '_'
}

// escapeText escapes the runes that are unsafe in every format, and the ASCII characters that rule selects.
func escapeText(text string, rule escapeRule) string {
	var escaped strings.Builder
	copiedBytes := 0
	for index, r := range text {
		var needsEscape bool
		if ' ' <= r && r <= '~' {
			// The GitHub Actions runner executes "##[command]" anywhere in a line.
			opensRunnerCommand := r == '[' && strings.HasSuffix(text[:index], "##")
			needsEscape = opensRunnerCommand || rule(text, index)
		} else {
			needsEscape = !isVisible(r) || isUnattachedSelector(r, text[:index])
		}
		if !needsEscape {
			continue
		}

		_, width := utf8.DecodeRuneInString(text[index:])
		escaped.WriteString(text[copiedBytes:index])
		writeEscape(&escaped, r)
		copiedBytes = index + width
	}

	if copiedBytes == 0 {
		return text
	}
	return escaped.String() + text[copiedBytes:]
}

func isVisible(r rune) bool {
	// Supplementary variation selectors can encode hidden bytes after any letter.
	isSupplementarySelector := 0xE0100 <= r && r <= 0xE01EF
	if isSupplementarySelector || r == utf8.RuneError {
		return false
	}
	return unicode.IsGraphic(r) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

// isUnattachedSelector reports whether r is a variation selector that does not follow a character with variants.
func isUnattachedSelector(r rune, prefix string) bool {
	if !unicode.Is(unicode.Variation_Selector, r) {
		return false
	}
	previous, _ := utf8.DecodeLastRuneInString(prefix)
	return prefix == "" || unicode.In(previous, unicode.Latin, unicode.White_Space, unicode.Variation_Selector)
}

func writeEscape(output *strings.Builder, r rune) {
	const (
		shortEscapeRunes   = "\"\\\n\r\t"
		shortEscapeLetters = `"\nrt`
	)

	if index := strings.IndexRune(shortEscapeRunes, r); index >= 0 {
		output.WriteByte('\\')
		output.WriteByte(shortEscapeLetters[index])
		return
	}
	for _, codeUnit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(output, `\u%04x`, codeUnit)
	}
}
