package anchor

import (
	"iter"
	"sort"
	"strings"
)

// stream is the normalized content of a file, with the source position of each token.
type stream struct {
	data    []byte
	entries []entry
}

// entry is one token of a stream. Entries are ordered by start and by end.
type entry struct {
	// offset is the position in stream.data; start and end are positions in the source.
	offset, start, end int32
	// isBoundary is true if a formatter can break the line before this token, such as after a delimiter.
	isBoundary bool
	// isSeparator is true for a token that is ignored at either end of a range, because it depends on adjacent content.
	isSeparator bool
	// isOpenEnded is true for an operator that needs a right operand. A line range can end after it.
	isOpenEnded bool
}

// appendToken appends text, followed by a space, as the normalized form of the source from start up to end.
func (s *stream) appendToken(text string, start, end int, isBoundary bool) {
	added := entry{offset: int32(len(s.data)), start: int32(start), end: int32(end), isBoundary: isBoundary}
	if count := len(s.entries); count > 0 {
		added.start = max(added.start, s.entries[count-1].start)
		added.end = max(added.end, s.entries[count-1].end)
	}
	s.entries = append(s.entries, added)
	s.data = append(append(s.data, text...), ' ')
}

// appendSeparator appends a marker at the position of the previous token.
func (s *stream) appendSeparator(text string) {
	end := 0
	if count := len(s.entries); count > 0 {
		end = int(s.entries[count-1].end)
	}
	s.appendToken(text, max(0, end-1), end, true)
	s.entries[len(s.entries)-1].isSeparator = true
}

// splitWords yields the offset and text of each run of bytes that are not white space.
func splitWords(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for index := 0; index <= len(text); index++ {
			if index < len(text) && !isSpace(text[index]) {
				continue
			}
			if start < index && !yield(start, text[start:index]) {
				return
			}
			start = index + 1
		}
	}
}

// appendWords appends the words of text, which is at the given offset in the source.
func (s *stream) appendWords(text string, offset int) {
	isAfterSentence := false
	for start, word := range splitWords(text) {
		// Formatters insert a space after a comment marker.
		for _, marker := range [...]string{"#", "//"} {
			if rest, ok := strings.CutPrefix(word, marker); ok && rest != "" {
				s.appendToken(marker, offset+start, offset+start+len(marker), isAfterSentence)
				start += len(marker)
				word = rest
			}
		}
		s.appendToken(word, offset+start, offset+start+len(word), isAfterSentence)
		isAfterSentence = len(word) > 1 && word[len(word)-1] == '.'
	}
}

func newWordStream(source string) *stream {
	s := &stream{}
	s.appendWords(source, 0)
	return s
}

// newTokenStream returns the stream of the tokens that are not omitted.
func newTokenStream(tokens tokenList) *stream {
	s := &stream{entries: make([]entry, 0, len(tokens))}
	isBoundary := true
	for index, current := range tokens {
		isSeparator := tokens.is(index, ",", ";", dedentText)
		isBoundary = isBoundary || isSeparator || current.startsLine || current.kind == tokenClose
		if current.isOmitted {
			continue
		}

		s.appendToken(current.text, int(current.start), int(current.end), isBoundary)
		s.entries[len(s.entries)-1].isSeparator = isSeparator
		s.entries[len(s.entries)-1].isOpenEnded = current.kind == tokenOperator || tokens.is(index, "and", "or", "in")
		if current.kind == tokenOperator && !isSeparator && isOperatorFragment(current.text) {
			s.data = s.data[:len(s.data)-1]
		}
		isBoundary = isSeparator || current.kind == tokenOpen || tokens.is(index, "=", "=>", ":", "}")
	}
	return s
}

// isOperatorFragment reports whether white space can change how text combines with the next operator, as in "& &x".
func isOperatorFragment(text string) bool {
	switch text {
	case "&", "&&", "*", "**", "|", "||", "<", "<<", ":", "::", "=", "!", "?", "?.", ".", "..", "...":
		return true
	default:
		return false
	}
}

// selectEntries returns the range of entries that overlap the source from start up to end, without separators at its
// ends.
func (s *stream) selectEntries(start, end int) (first, limit int) {
	first = sort.Search(len(s.entries), func(index int) bool { return int(s.entries[index].end) > start })
	limit = sort.Search(len(s.entries), func(index int) bool { return int(s.entries[index].start) >= end })
	for first < limit && s.entries[first].isSeparator {
		first++
	}
	for first < limit && s.entries[limit-1].isSeparator {
		limit--
	}
	return first, max(first, limit)
}

func (s *stream) getOffset(index int) int {
	if index >= len(s.entries) {
		return len(s.data)
	}
	return int(s.entries[index].offset)
}

func (s *stream) getContent(first, limit int) []byte {
	return s.data[s.getOffset(first):s.getOffset(limit)]
}
