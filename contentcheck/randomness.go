package contentcheck

import "strings"

// textStats contains the measurements that distinguish generated strings from identifiers, paths and versions.
type textStats struct {
	alphanumericCount int
	// wordCharCount is the number of characters in pronounceable words.
	wordCharCount int
	// transitionCount is the number of changes between letters and digits, or from lower to upper case.
	transitionCount int
	// longestRun is the length of the longest alphanumeric substring.
	longestRun int
}

func measureText(text string) textStats {
	var stats textStats
	runLength := 0
	for i := 0; i < len(text); {
		segment := takeSegment(text[i:])
		if segment == "" {
			runLength = 0
			i++
			continue
		}

		if runLength > 0 {
			stats.transitionCount++
		}
		if isPronounceable(segment) {
			stats.wordCharCount += len(segment)
		}
		runLength += len(segment)
		stats.alphanumericCount += len(segment)
		stats.longestRun = max(stats.longestRun, runLength)
		i += len(segment)
	}
	return stats
}

// takeSegment returns the number, upper-case word, or lower-case word with optional capital, at the start of text.
func takeSegment(text string) string {
	if digits := takeLeading(text, digit); digits != "" {
		return digits
	}
	capitalCount := countLeading(text, upper)
	lowerCount := countLeading(text[capitalCount:], lower)
	if capitalCount > 1 && lowerCount > 0 {
		return text[:capitalCount-1] // the last capital starts the next word, as in HTTPServer
	}
	return text[:capitalCount+lowerCount]
}

// isPronounceable reports whether segment has the length and the vowel distribution of an English word.
func isPronounceable(segment string) bool {
	if len(segment) < 3 || consistsOf(segment, hexDigit) {
		return false
	}

	vowelCount := 0
	consonantRun := 0
	for i := range len(segment) {
		consonantRun++
		if strings.IndexByte("aeiouyAEIOUY", segment[i]) >= 0 {
			vowelCount++
			consonantRun = 0
		}
		if consonantRun > 4 {
			return false
		}
	}
	return vowelCount*5 >= len(segment)
}

// isMostlyWords reports whether at least two thirds of the letters and digits are in pronounceable words.
func (s textStats) isMostlyWords() bool {
	return s.wordCharCount*3 >= s.alphanumericCount*2
}

// isRandom reports whether text appears generated and has at least minRun consecutive letters and digits.
func isRandom(text string, minRun int) bool {
	stats := measureText(text)
	if stats.longestRun < minRun {
		return false
	}

	// An identifier of this length separates its words with punctuation or capitals.
	isSingleCase := collectClasses(text)&letters != letters
	if isSingleCase && stats.longestRun >= 16 && stats.transitionCount >= 2 {
		return true
	}
	// Even an identifier of short words has fewer transitions than one for every three characters.
	if stats.isMostlyWords() {
		return stats.transitionCount*3 > stats.alphanumericCount
	}
	return stats.transitionCount >= 3
}

// isObjectHash reports whether text has the form of a full SHA-1 or SHA-256 git object ID.
func isObjectHash(text string) bool {
	hasHashLength := len(text) == 40 || len(text) == 64
	return hasHashLength && consistsOf(text, hexDigit) && collectClasses(text)&letters != letters
}

func isUUID(text string) bool {
	return len(text) == 36 && text[8] == '-' && strings.Count(text, "-") == 4 && consistsOf(text, hexDigit|dash)
}
