package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// minSimilarity is the Jaccard index of their word sets from which two notes are similar.
const minSimilarity = 0.6

const finalPunctuation = ".!?;:,…。！？"

// NormalizeNote returns a key that is equal for notes that differ only in case, spacing, final punctuation or
// backticks. A word that resembles a path, a number, a flag or an identifier keeps its case, and punctuation that is an
// argument, as in "git add ." or "./...", is not removed.
func NormalizeNote(text string) string {
	text = strings.TrimSpace(text)
	sentence := strings.TrimRight(text, finalPunctuation)
	lastRune, _ := utf8.DecodeLastRuneInString(sentence)
	if isAlphanumeric(lastRune) || strings.ContainsRune("`)]\"'", lastRune) {
		text = sentence
	}

	words := strings.Fields(strings.ReplaceAll(text, "`", ""))
	for i, word := range words {
		if !isCaseSensitive(word) {
			words[i] = strings.ToLower(word)
		}
	}
	return strings.Join(words, " ")
}

func isAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isCaseSensitive(word string) bool {
	word = strings.TrimRight(strings.TrimLeft(word, "([\"'"), finalPunctuation+")]\"'")
	return strings.HasPrefix(word, "-") || strings.ContainsAny(word, `/\._=$%0123456789`)
}

// A WordSet contains the distinct words of a note, in lower case and sorted.
type WordSet []string

// NewWordSet returns the words of text, without articles.
func NewWordSet(text string) WordSet {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "a" || word == "an" || word == "the" })
	slices.Sort(words)
	return slices.Compact(words)
}

// Resembles reports whether the two notes share most of their words. They may still state opposite things.
func (s WordSet) Resembles(other WordSet) bool {
	sharedCount := 0
	for _, word := range s {
		if _, found := slices.BinarySearch(other, word); found {
			sharedCount++
		}
	}
	return sharedCount > 0 && float64(sharedCount) >= minSimilarity*float64(len(s)+len(other)-sharedCount)
}

// GroupSimilar returns, for each text, the index of the first text of its group. A text joins the earliest group whose
// first text it resembles.
func GroupSimilar(texts []string) []int {
	sets := make([]WordSet, len(texts))
	frequencies := map[string]int{}
	for i, text := range texts {
		sets[i] = NewWordSet(text)
		for _, word := range sets[i] {
			frequencies[word]++
		}
	}

	leaders := make([]int, len(texts))
	leadersByWord := map[string][]int{}
	for i, set := range sets {
		leaders[i] = i
		rareWords := selectRareWords(set, frequencies)
		for _, word := range rareWords {
			for _, leader := range leadersByWord[word] {
				if leader < leaders[i] && set.Resembles(sets[leader]) {
					leaders[i] = leader
				}
			}
		}

		if leaders[i] == i {
			for _, word := range rareWords {
				leadersByWord[word] = append(leadersByWord[word], i)
			}
		}
	}
	return leaders
}

// selectRareWords returns enough of the rarest words of set that the results for two similar sets intersect.
func selectRareWords(set WordSet, frequencies map[string]int) []string {
	words := slices.Clone(set)
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(frequencies[a], frequencies[b]) })

	minSharedCount := int(minSimilarity * float64(len(words)))
	return words[:min(len(words), len(words)-minSharedCount+1)]
}
