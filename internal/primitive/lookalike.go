package primitive

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.mau.fi/util/confusable"
	"golang.org/x/text/unicode/norm"
)

// FinalPunctuation is ignored at the end of a key or a value.
const FinalPunctuation = ".,;:!?。、"

// Skeleton returns a name that is equal for all streams that a reader could mistake for s: those that differ only
// in invisible or confusable characters (UTS #39), in final punctuation, or in the separators of the predicate.
// A skeleton is for comparison only, and is not part of the log format.
func (s Stream) Skeleton() Name {
	name := s.Name()

	// A URI that was given as a subject is stored with the kind "dent8" and the key "//kind/key/…".
	if path, isURI := strings.CutPrefix(name.Subject.String(), uriScheme); isURI {
		kind, rest, _ := strings.Cut(path, "/")
		key, _, _ := strings.Cut(rest, "/")
		name.Subject = Subject{Kind: kind, Key: key}
		name.Predicate = FoldPredicate(kind, name.Predicate)
	}

	key := strings.TrimRight(FoldUnicode(name.Subject.Key), FinalPunctuation+"/")
	return Name{
		Subject:   Subject{Kind: foldWord(name.Subject.Kind), Key: foldASCIILookalikes(key)},
		Predicate: foldWord(name.Predicate),
	}
}

// PredicateSkeleton returns the predicate of [Stream.Skeleton], and is faster.
func (s Stream) PredicateSkeleton() string {
	name := s.Name()
	if strings.HasPrefix(uriScheme, name.Subject.Kind+":") {
		return s.Skeleton().Predicate
	}
	return foldWord(name.Predicate)
}

// FoldUnicode returns text in lower case, without white space and invisible characters, and with each non-ASCII
// confusable character replaced by its prototype.
func FoldUnicode(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.IsSpace(r):
		case r < utf8.RuneSelf:
			folded.WriteRune(unicode.ToLower(r))
		case isInvisible(r):
		default:
			folded.WriteString(strings.ToLower(confusable.Skeleton(string(r))))
		}
	}
	return folded.String()
}

func isInvisible(r rune) bool {
	const brailleBlank = 0x2800
	return r == brailleBlank ||
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// foldWord returns a folded kind or predicate without separators. A separator between two digits is kept, so that
// "v1.10" and "v11.0" differ.
func foldWord(word string) string {
	isDigitAt := func(index int) bool {
		return index >= 0 && index < len(word) && '0' <= word[index] && word[index] <= '9'
	}

	folded := make([]byte, 0, len(word))
	for index := range len(word) {
		if isAlphanumeric(rune(word[index])) {
			folded = append(folded, word[index])
		} else if isDigitAt(index-1) && isDigitAt(index+1) {
			folded = append(folded, '.')
		}
	}
	return foldASCIILookalikes(string(folded))
}

// foldASCIILookalikes merges the ASCII characters that are confusable. It includes "i", because text is in lower
// case and "I" resembles "l".
func foldASCIILookalikes(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case 'i', '1', '|':
			return 'l'
		case '0':
			return 'o'
		}
		return r
	}, strings.ReplaceAll(text, "rn", "m"))
}
