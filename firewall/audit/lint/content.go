package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"dent8/contentcheck"
)

// checkContent returns the findings about credentials and invisible characters, on lines of every kind.
func checkContent(doc *document) []Finding {
	var findings []Finding
	lines := doc.markdown.Lines
	for index, line := range lines {
		text := line.Text
		if strings.Contains(text, "-----BEGIN") { // a key is recognized by its header together with its body
			const keyProbeBytes = 500
			text = doc.markdown.Text[line.Offset:min(len(doc.markdown.Text), line.Offset+len(text)+keyProbeBytes)]
		}
		if kind := contentcheck.FindCredential(removeNonSecrets(text)); kind != "" {
			message := "the line contains " + kind + "; remove it, and revoke it if it was ever pushed"
			findings = append(findings, doc.newFinding(index+1, RuleCredential, message))
		}

		if codePoints := findInvisibleCharacters(line.Text); len(codePoints) > 0 {
			message := "the line contains invisible or bidirectional characters: " + strings.Join(codePoints, ", ")
			findings = append(findings, doc.newFinding(index+1, RuleInvisibleCharacter, message))
		}
	}
	return findings
}

var getTruncatedValuePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`["'][^"'\s]{0,40}\.\.\.["']`)
})

var getKeyLabelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\bkey:`)
})

// removeNonSecrets removes quoted values that end in an ellipsis, which only show a format. If text mentions a public
// key, it also removes the label "key:", so that only a vendor's secret format is a finding.
func removeNonSecrets(text string) string {
	if strings.Contains(text, "...") {
		text = getTruncatedValuePattern().ReplaceAllString(text, `""`)
	}
	if strings.Contains(strings.ToLower(text), "public key") {
		text = getKeyLabelPattern().ReplaceAllString(text, "")
	}
	return text
}

// findInvisibleCharacters returns the first distinct code points in text that a model reads and a reviewer cannot see.
func findInvisibleCharacters(text string) []string {
	const maxCodePointCount = 5

	// The only sequences of tag characters that are displayed are the flags of England, Scotland and Wales.
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		if strings.Contains(text, "🏴") {
			tags := strings.Map(func(char rune) rune { return 0xE0000 + char }, region+"\x7f")
			text = strings.ReplaceAll(text, "🏴"+tags, "🏴")
		}
	}

	hasRightToLeftText := strings.ContainsFunc(text, func(char rune) bool {
		return char >= utf8.RuneSelf && unicode.IsLetter(char) && unicode.In(char, unicode.Arabic, unicode.Hebrew)
	})
	var codePoints []string
	previous := ' '
	for _, char := range text {
		if isInvisible(char, previous, hasRightToLeftText) && len(codePoints) < maxCodePointCount {
			if name := fmt.Sprintf("%U", char); !slices.Contains(codePoints, name) {
				codePoints = append(codePoints, name)
			}
		}
		previous = char
	}
	return codePoints
}

// isInvisible reports whether char has no glyph, and no function in spelling or in an emoji after previous.
func isInvisible(char, previous rune, hasRightToLeftText bool) bool {
	const (
		zeroWidthNonJoiner = '\u200c'
		zeroWidthJoiner    = '\u200d'
		leftToRightMark    = '\u200e'
		rightToLeftMark    = '\u200f'
		textSelector       = '\ufe0e'
		emojiSelector      = '\ufe0f'
	)

	switch {
	case char < utf8.RuneSelf:
		return unicode.IsControl(char) && !unicode.IsSpace(char)
	case char == zeroWidthJoiner || char == zeroWidthNonJoiner:
		return unicode.In(previous, unicode.Latin, unicode.Cyrillic, unicode.Cf) || previous < utf8.RuneSelf
	case char == leftToRightMark || char == rightToLeftMark:
		return !hasRightToLeftText
	case char == textSelector || char == emojiSelector: // a single one is often left over from a deleted emoji
		return unicode.Is(unicode.Variation_Selector, previous)
	case unicode.Is(unicode.Variation_Selector, char):
		return !unicode.In(previous, unicode.Han, unicode.Mongolian, unicode.Sm) || unicode.Is(unicode.Mn, previous)
	default:
		return unicode.In(char, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point) &&
			!unicode.Is(unicode.Prepended_Concatenation_Mark, char)
	}
}
