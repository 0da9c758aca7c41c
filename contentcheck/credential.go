package contentcheck

import (
	"strconv"
	"strings"
)

// FindCredential returns the kind of the first credential in texts, such as "a GitHub token", or "" if there is none.
// It detects private key blocks, vendors' token formats, passwords in URLs, and literal secrets assigned to a name.
// Variable references and placeholders are not credentials.
//
// A text that is only a secret's name, such as the predicate "api_key", counts as assigned the next two texts.
//
// The running time is linear in the length of texts. The guard prevents accidents: it does not detect an encoded
// secret, or one that has neither a known format nor a name.
func FindCredential(texts ...string) (kind string) {
	for i, text := range texts {
		kind = findInText(text)
		if kind == "" && strings.Contains(text, `\`) {
			kind = findInText(unescapeJSON(text))
		}
		if kind == "" {
			kind = findNamedValue(texts[max(0, i-2):i], text)
		}
		if kind != "" {
			return kind
		}
	}
	return ""
}

func findInText(text string) string {
	if containsPrivateKey(text) {
		return "a private key"
	}
	if kind := findInWords(text); kind != "" {
		return kind
	}
	if containsURLPassword(text) {
		return "a URL with a password"
	}
	return ""
}

// findInWords visits each alphanumeric word of text once. It checks for a token that starts with the word, and for an
// assignment to a name that ends with it. A token takes precedence, because its kind is more specific.
func findInWords(text string) string {
	assignmentKind := ""
	fieldEnd := 0 // index of the next white space character
	for start := 0; start < len(text); {
		if isPercentEscape(text[start:]) {
			start += len("%3D")
			continue
		}
		end := start + countLeading(text[start:], alphanumeric)
		if end == start {
			start++
			continue
		}

		fieldEnd = max(fieldEnd, end)
		for fieldEnd < len(text) && text[fieldEnd] > ' ' {
			fieldEnd++
		}
		if fieldEnd-start >= minTokenLength {
			if kind := matchToken(text[start:fieldEnd]); kind != "" {
				return kind
			}
		}

		if assignmentKind == "" {
			assignmentKind = matchAssignment(text[:end], text[end:])
		}
		start = end
	}
	return assignmentKind
}

func isPercentEscape(text string) bool {
	return text[0] == '%' && len(text) >= 3 && consistsOf(text[1:3], upper|digit)
}

// unescapeJSON decodes JSON escape sequences. Consecutive backslashes count as one, which also decodes JSON that was
// quoted more than once.
func unescapeJSON(text string) string {
	var decoded strings.Builder
	for {
		before, after, _ := strings.Cut(text, `\`)
		decoded.WriteString(before)
		text = strings.TrimLeft(after, `\`)
		if text == "" {
			return decoded.String()
		}

		if i := strings.IndexByte("nrtbf", text[0]); i >= 0 {
			decoded.WriteByte("\n\r\t\b\f"[i])
			text = text[1:]
		} else if text[0] == 'u' && len(text) >= 5 {
			if codePoint, err := strconv.ParseUint(text[1:5], 16, 16); err == nil {
				decoded.WriteRune(rune(codePoint))
				text = text[5:]
			}
		}
	}
}
