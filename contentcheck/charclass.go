package contentcheck

import (
	"slices"
	"strings"
)

// A charClass is a bit set of ASCII character categories.
type charClass uint16

const (
	lower charClass = 1 << iota
	upper
	digit
	hexDigit // set together with lower, upper or digit
	underscore
	dash
	dot
	equalsSign
	plusOrSlash
	tilde

	decimal  = digit | hexDigit
	hexLower = lower | hexDigit
	hexUpper = upper | hexDigit

	letters      = lower | upper
	alphanumeric = letters | digit
	urlSafe      = alphanumeric | underscore | dash
	base64Chars  = alphanumeric | plusOrSlash | equalsSign
	nameChars    = urlSafe | dot
	tokenChars   = nameChars | base64Chars | tilde
)

// charClasses is a lookup table because every character of every fetched event is classified.
var charClasses = [256]charClass{
	'0': decimal, '1': decimal, '2': decimal, '3': decimal, '4': decimal,
	'5': decimal, '6': decimal, '7': decimal, '8': decimal, '9': decimal,
	'a': hexLower, 'b': hexLower, 'c': hexLower, 'd': hexLower, 'e': hexLower,
	'f': hexLower,
	'g': lower, 'h': lower, 'i': lower, 'j': lower, 'k': lower, 'l': lower,
	'm': lower, 'n': lower, 'o': lower, 'p': lower, 'q': lower, 'r': lower,
	's': lower, 't': lower, 'u': lower, 'v': lower, 'w': lower, 'x': lower,
	'y': lower, 'z': lower,
	'A': hexUpper, 'B': hexUpper, 'C': hexUpper, 'D': hexUpper, 'E': hexUpper,
	'F': hexUpper,
	'G': upper, 'H': upper, 'I': upper, 'J': upper, 'K': upper, 'L': upper,
	'M': upper, 'N': upper, 'O': upper, 'P': upper, 'Q': upper, 'R': upper,
	'S': upper, 'T': upper, 'U': upper, 'V': upper, 'W': upper, 'X': upper,
	'Y': upper, 'Z': upper,
	'_': underscore, '-': dash, '.': dot, '=': equalsSign, '+': plusOrSlash, '/': plusOrSlash, '~': tilde,
}

func classifyChar(char byte) charClass {
	return charClasses[char]
}

// countLeading returns the length of the longest prefix of text whose characters are all in allowed.
func countLeading(text string, allowed charClass) int {
	count := 0
	for count < len(text) && classifyChar(text[count])&allowed != 0 {
		count++
	}
	return count
}

// takeLeading returns the longest prefix of text whose characters are all in allowed.
func takeLeading(text string, allowed charClass) string {
	return text[:countLeading(text, allowed)]
}

func consistsOf(text string, allowed charClass) bool {
	return countLeading(text, allowed) == len(text)
}

// collectClasses returns the union of the classes of all characters in text.
func collectClasses(text string) charClass {
	var classes charClass
	for i := range len(text) {
		classes |= classifyChar(text[i])
	}
	return classes
}

func truncateBytes(text string, maxBytes int) string {
	return text[:min(len(text), maxBytes)]
}

func containsAnyOf(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
