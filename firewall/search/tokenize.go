package search

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxTermBytes is the length at which a term is truncated.
const maxTermBytes = 64

type tokenKind uint8

const (
	wordToken     tokenKind = iota // a word, a component of an identifier, or a character bigram
	compoundToken                  // the concatenated components of an identifier
	unigramToken                   // one character of a longer run in a script without word separators
)

type token struct {
	term  string
	kind  tokenKind
	class wordClass

	// componentCount is the number of tokens after a compoundToken that were derived from the same identifier.
	componentCount int
}

// tokenize returns all tokens of text in order, including stop words.
func tokenize(text string) []token {
	text = normalizeText(text)

	var tokens []token
	for text != "" {
		first, size := utf8.DecodeRuneInString(text)

		switch {
		case isUnsegmented(first):
			size = measurePrefix(text, isUnsegmented)
			tokens = appendBigrams(tokens, []rune(text[:size]))
		case isWordRune(first):
			size = measurePrefix(text, isIdentifierRune)
			suffixSize := measureContraction(text[size:])
			isNegation := suffixSize > 0 && text[size+1] == 't'
			if isNegation {
				tokens = append(tokens, token{term: truncateTerm(foldCase(text[:size])) + "t", class: stopWord})
			} else {
				tokens = appendIdentifier(tokens, text[:size])
			}
			size += suffixSize
		}

		text = text[size:]
	}

	return tokens
}

// normalizeText applies NFKC, and removes format characters, variation selectors and the diacritics of Latin, Greek
// and Cyrillic letters. It preserves case, which marks the boundaries in camelCase.
func normalizeText(text string) string {
	if isASCII(text) {
		return text
	}

	stripped := strings.Map(func(r rune) rune {
		isDiacritic := r >= 0x300 && r <= 0x36f
		switch {
		case isDiacritic || unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case r == '’':
			return '\''
		default:
			return r
		}
	}, norm.NFKD.String(text))

	return norm.NFC.String(stripped)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

func foldCase(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.ToUpper(word)), "ß", "ss")
}

// isUnsegmented reports whether r belongs to a script in which spaces do not delimit searchable words.
func isUnsegmented(r rune) bool {
	const firstThaiRune = 0xe00
	if r < firstThaiRune {
		return false
	}

	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func isWordRune(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !isUnsegmented(r)
}

func isIdentifierSeparator(r rune) bool {
	return r == '_' || r == '-'
}

func isIdentifierRune(r rune) bool {
	return isWordRune(r) || isIdentifierSeparator(r)
}

// measurePrefix returns the length in bytes of the longest prefix of text whose runes all satisfy accept.
func measurePrefix(text string, accept func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, accept))
}

// measureContraction returns the length of the English contraction suffix, such as 's, that starts text, or 0.
func measureContraction(text string) int {
	rest, ok := strings.CutPrefix(text, "'")
	if !ok {
		return 0
	}

	switch suffix := rest[:measurePrefix(rest, isWordRune)]; suffix {
	case "s", "t", "d", "m", "ll", "re", "ve":
		return len(suffix) + 1
	default:
		return 0
	}
}

// appendBigrams appends each character and each pair of adjacent characters of run.
func appendBigrams(tokens []token, run []rune) []token {
	if len(run) == 1 {
		return append(tokens, token{term: string(run), class: classifyCharacters(run)})
	}

	for index := range run {
		tokens = append(tokens, token{term: string(run[index]), kind: unigramToken})
		if index > 0 {
			bigram := run[index-1 : index+1]
			tokens = append(tokens, token{term: string(bigram), class: classifyCharacters(bigram)})
		}
	}

	return tokens
}

// appendIdentifier appends the tokens of a word. For a snake_case, kebab-case or camelCase identifier it appends a
// compound token, which is the same in all three styles, and then the tokens of the components.
func appendIdentifier(tokens []token, identifier string) []token {
	components := strings.FieldsFunc(identifier, isIdentifierSeparator)
	if len(components) == 1 {
		components = splitCamelCase(components[0])
	}

	if len(components) == 1 {
		return append(tokens, newWordToken(components[0]))
	}

	compound := newWordToken(strings.Join(components, ""))
	compound.kind = compoundToken
	compoundIndex := len(tokens)
	tokens = append(tokens, compound)

	for _, component := range components {
		tokens = appendIdentifier(tokens, component)
	}
	tokens[compoundIndex].componentCount = len(tokens) - compoundIndex - 1

	return tokens
}

// splitCamelCase splits parseHTTPHeader into parse, HTTP and Header. A plural acronym such as URLs is not split.
func splitCamelCase(word string) []string {
	var components []string
	var previous rune
	start := 0

	for offset, current := range word {
		if offset > 0 && unicode.IsUpper(current) {
			rest := word[offset+utf8.RuneLen(current):]
			lowercaseSuffix := rest[:measurePrefix(rest, unicode.IsLower)]
			startsWord := len(lowercaseSuffix) > 1
			if unicode.IsLower(previous) || startsWord {
				components = append(components, word[start:offset])
				start = offset
			}
		}
		previous = current
	}

	return append(components, word[start:])
}

// wordTokens caches the results of newWordToken, because stemming is most of the cost of indexing a large batch. It
// stops growing at maxCachedWords.
var (
	wordTokens      sync.Map
	cachedWordCount atomic.Int32
)

func newWordToken(word string) token {
	const maxCachedWords = 20000

	if cached, found := wordTokens.Load(word); found {
		return cached.(token)
	}
	stemmed := stemWord(word)
	if len(word) <= maxTermBytes && cachedWordCount.Load() < maxCachedWords {
		cachedWordCount.Add(1)
		stemmed.term = strings.Clone(stemmed.term) // word may be a slice of a long text
		wordTokens.Store(strings.Clone(word), stemmed)
	}
	return stemmed
}

func stemWord(word string) token {
	folded := truncateTerm(foldCase(word))

	stemmer := snowballstem.NewEnv(folded)
	english.Stem(stemmer)
	stem := stemmer.Current()

	return token{term: stem, class: classifyWord(folded, stem)}
}

func truncateTerm(term string) string {
	if len(term) <= maxTermBytes {
		return term
	}

	return strings.ToValidUTF8(term[:maxTermBytes], "")
}
