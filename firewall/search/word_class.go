package search

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type wordClass uint8

const (
	topicalWord wordClass = iota
	genericWord           // indexed, but has a reduced query weight and never justifies a delivery
	stopWord              // not indexed
)

const stopWords = `
a about above after again against all also am an and any are as at be because been before being below between both
but by can could did do does doing during each few for from further had has have having he her here hers him his how
i if in into is it its itself just may me might more most must my no nor not of off on once only or other our ours
out over own same shall she should so some such than that the their theirs them then there these they this those
through to too under until up us very via was we were what when where whether which while who whom why will with
within without would you your yours`

// genericWords occur in conversation and in requests on any topic. A small partition has too few documents for
// inverse document frequency to identify them.
const genericWords = `
actually add agree ahead alright already always another anything approve approved awesome back bad best better bye
carry change cheers code come continue cool correct current done else everything exactly excellent explain file fine
finish first fix get give go going good got great hello help hey hi hmm idea implement instead keep know last later
let lgtm like look lot made make many maybe mean mind morning much need never new next nice nope nothing now oh ok
okay one perfect please proceed ready really rest resume right run said say second see seem sense show something
sorry sound start step still stop sure take tell thank thing think thx time today try two understood update use wait
want way well work wrong yeah yep yes yet`

var loadWordClasses = sync.OnceValue(func() map[string]wordClass {
	classes := make(map[string]wordClass, 256)
	for word := range strings.FieldsSeq(stopWords) {
		classes[word] = stopWord
	}
	for word := range strings.FieldsSeq(genericWords) {
		classes[word] = genericWord
	}

	return classes
})

// classifyWord returns the class of a case-folded word and its stem. Short numbers and single letters are generic.
func classifyWord(word, stem string) wordClass {
	classes := loadWordClasses()
	if class, ok := classes[word]; ok {
		return class
	}

	isShortNumber := len(word) < 3 && !strings.ContainsFunc(word, unicode.IsLetter)
	if classes[stem] == genericWord || isShortNumber || utf8.RuneCountInString(word) == 1 {
		return genericWord
	}

	return topicalWord
}

// classifyCharacters returns the class of a character n-gram. Hiragana mostly spells particles and inflections, and
// a single character is ambiguous, so both are generic.
func classifyCharacters(characters []rune) wordClass {
	hasHiragana := slices.ContainsFunc(characters, func(r rune) bool { return unicode.Is(unicode.Hiragana, r) })
	if hasHiragana || len(characters) == 1 {
		return genericWord
	}

	return topicalWord
}
