package contentcheck

import (
	"math/bits"
	"strings"
	"sync"
)

const (
	// minTokenLength is the length of the shortest token, including its prefix.
	minTokenLength = 16
	// maxTokenBodyBytes limits how much of a token's body is examined, which keeps the search linear.
	maxTokenBodyBytes = 128
	// maxJWTSegmentBytes is the same limit for the header of a JSON Web Token.
	maxJWTSegmentBytes = 512
)

type tokenPrefix struct {
	text   string
	format *tokenFormat
}

// getPrefixIndex returns the prefixes of tokenFormats, indexed by their first byte.
var getPrefixIndex = sync.OnceValue(func() *[128][]tokenPrefix {
	var index [128][]tokenPrefix
	for i := range tokenFormats {
		format := &tokenFormats[i]
		for prefix := range strings.FieldsSeq(format.prefixes) {
			index[prefix[0]] = append(index[prefix[0]], tokenPrefix{text: prefix, format: format})
		}
	}
	return &index
})

// matchToken returns the kind of the token at the start of text, or "". The text starts with a letter or digit and
// has at least minTokenLength bytes.
func matchToken(text string) string {
	for _, prefix := range getPrefixIndex()[text[0]] {
		if strings.HasPrefix(text, prefix.text) && prefix.matchesBody(text[len(prefix.text):]) {
			return prefix.format.kind
		}
	}
	return matchStructuredToken(truncateBytes(text, maxJWTSegmentBytes))
}

// matchesBody reports whether text starts with a valid body for the prefix.
func (p tokenPrefix) matchesBody(text string) bool {
	body := takeLeading(truncateBytes(text, maxTokenBodyBytes), p.format.chars)
	isTooLong := p.format.maxLength > 0 && len(body) > p.format.maxLength
	if len(body) < p.format.minLength || isTooLong || isPlaceholder(body) {
		return false
	}

	// Some AWS key IDs contain only capitals. No English word starts with AKIA, unlike ASIA.
	if p.text == "AKIA" {
		return true
	}
	// Two characters are too common a prefix to identify a token.
	if len(p.text) <= 2 {
		return isRandom(body, len(body))
	}
	classCount := bits.OnesCount16(uint16(collectClasses(body) & alphanumeric))
	isIdentifier := !consistsOf(body, alphanumeric) && measureText(body).isMostlyWords()
	return classCount >= 2 && !isIdentifier
}

// matchStructuredToken detects the formats that a prefix and a length cannot describe.
func matchStructuredToken(text string) string {
	switch {
	case isJWT(text):
		return "a JSON Web Token"
	case isEntraSecret(text):
		return "a Microsoft Entra client secret"
	case isTelegramToken(text):
		return "a Telegram bot token"
	case isAirtableToken(text):
		return "an Airtable token"
	case isOnePasswordKey(text):
		return "a 1Password secret key"
	case isMaxMindKey(text):
		return "a MaxMind license key"
	}
	return ""
}

// isJWT matches a header and a payload that are both base64url-encoded JSON objects, which start with "ey".
func isJWT(text string) bool {
	if !strings.HasPrefix(text, "ey") {
		return false
	}
	header := takeLeading(text, urlSafe)
	rest, hasPayload := strings.CutPrefix(text[len(header):], ".ey")
	payload := takeLeading(rest, urlSafe|plusOrSlash)
	return hasPayload && len(header) >= 16 && len(payload) >= 12 && isRandom(header, 8) && !isPlaceholder(payload)
}

// isEntraSecret matches a digit and "Q~" within the first six characters, then at least 31 more.
func isEntraSecret(text string) bool {
	marker := strings.Index(text[:6], "Q~")
	if marker < 1 || classifyChar(text[marker-1])&digit == 0 {
		return false
	}
	body := takeLeading(text[marker+2:], nameChars|tilde)
	return len(body) >= 31 && !isPlaceholder(body)
}

// isTelegramToken matches a numeric bot ID, a colon, and 35 characters that start with "A".
func isTelegramToken(text string) bool {
	idLength := countLeading(text, digit)
	rest, hasSeparator := strings.CutPrefix(text[idLength:], ":A")
	return idLength >= 5 && hasSeparator && countLeading(rest, urlSafe) == 34 && isRandom(rest[:34], 6)
}

// isAirtableToken matches "pat", a 14-character ID, a dot and 64 hexadecimal digits.
func isAirtableToken(text string) bool {
	const idLength = 17
	hasID := strings.HasPrefix(text, "pat") && countLeading(text, alphanumeric) == idLength
	return hasID && strings.HasPrefix(text[idLength:], ".") && countLeading(text[idLength+1:], hexDigit) == 64
}

// isMaxMindKey matches 40 characters that end with "_mmk".
func isMaxMindKey(text string) bool {
	key := takeLeading(truncateBytes(text, 41), alphanumeric|underscore)
	return len(key) == 40 && strings.HasSuffix(key, "_mmk") && isRandom(key, 29)
}

// isOnePasswordKey matches "A3-" and 32 capitals and digits in five or six groups.
func isOnePasswordKey(text string) bool {
	if !strings.HasPrefix(text, "A3-") {
		return false
	}
	key := takeLeading(text, upper|digit|dash)
	separatorCount := strings.Count(key, "-")
	return separatorCount >= 5 && len(key)-separatorCount == 34 && !isPlaceholder(key)
}
