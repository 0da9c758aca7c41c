package search

import "strings"

// Matcher tests whether a text contains all words of a query, in any order, after the normalization and stemming
// that ranking uses. Unlike ranking, it requires stop words too.
type Matcher struct {
	tokens []token

	// symbols holds the whitespace-separated fields of the query that contain no word, such as "=>".
	symbols []string
}

// NewMatcher returns a Matcher for query. A blank query matches every text.
func NewMatcher(query string) *Matcher {
	matcher := &Matcher{}
	seen := map[string]bool{}

	for field := range strings.FieldsSeq(query) {
		if seen[field] {
			continue
		}
		seen[field] = true

		tokens := tokenize(field)
		if len(tokens) == 0 {
			matcher.symbols = append(matcher.symbols, normalizeText(field))
		}
		matcher.tokens = append(matcher.tokens, tokens...)
	}

	return matcher
}

// Match reports whether each word of the query occurs in at least one of texts. An identifier matches as a whole
// or by all of its components. A field of the query without letters or digits must occur as a substring.
func (m *Matcher) Match(texts ...string) bool {
	text := normalizeText(strings.Join(texts, "\n"))
	for _, symbol := range m.symbols {
		if !strings.Contains(text, symbol) {
			return false
		}
	}

	terms := map[string]bool{}
	for _, token := range tokenize(text) {
		terms[token.term] = true
	}

	for index := 0; index < len(m.tokens); index++ {
		required := m.tokens[index]
		if terms[required.term] {
			index += required.componentCount
		} else if required.kind != compoundToken {
			return false
		}
	}

	return true
}
