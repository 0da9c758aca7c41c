package citation

import (
	"bytes"
	"crypto/sha256"
	"io"
	"unicode"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

// baseSearchBytes is how much one search may hash in addition to four passes over its file.
const baseSearchBytes = 4 << 20

// A fileText is the content of a file without a byte order mark, in which every line ends with one line feed. The
// size and hash of a citation cover whole lines of it.
type fileText struct {
	// path selects the language in which source is parsed.
	path string
	// source is the content as it was read.
	source []byte
	data   []byte
	parsed *anchor.File
	// lineOffsets has the offset of each line, followed by len(data). It is computed on first use, as is hash.
	lineOffsets []int32
	hash        primitive.Hash
}

func newFileText(path string, source []byte) *fileText {
	data := bytes.TrimPrefix(source, []byte("\uFEFF"))
	if len(data) > 0 && data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return &fileText{path: path, source: source, data: data}
}

func (t *fileText) parse() *anchor.File {
	if t.parsed == nil {
		t.parsed = anchor.NewFile(t.path, t.source)
	}
	return t.parsed
}

// decode returns t converted from UTF-16 if necessary, so that its lines can be compared and displayed.
func (t *fileText) decode() *fileText {
	isUTF16 := bytes.HasPrefix(t.source, []byte("\xff\xfe")) || bytes.HasPrefix(t.source, []byte("\xfe\xff"))
	if !isUTF16 {
		return t
	}
	decoded, err := io.ReadAll(fsutil.NewTextReader(bytes.NewReader(t.source)))
	if err != nil {
		return t
	}
	return newFileText(t.path, decoded)
}

// sliceSpan returns the lines of span that exist in t. The zero span is the whole file.
func (t *fileText) sliceSpan(span anchor.Span) []byte {
	if span.From == 0 {
		return t.data
	}
	last := min(span.To, t.countLines())
	if span.From > last {
		return nil
	}
	return t.sliceLines(span.From, last)
}

func isNotWordCharacter(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func (t *fileText) countLines() int {
	if t.lineOffsets == nil {
		t.lineOffsets = make([]int32, 1, bytes.Count(t.data, []byte("\n"))+1)
		for offset := 0; offset < len(t.data); {
			offset += bytes.IndexByte(t.data[offset:], '\n') + 1
			t.lineOffsets = append(t.lineOffsets, int32(offset))
		}
	}
	return len(t.lineOffsets) - 1
}

// sliceLines returns the lines from through to, numbered from 1. The caller must have checked to against countLines.
func (t *fileText) sliceLines(from, to int) []byte {
	return t.data[t.lineOffsets[from-1]:t.lineOffsets[to]]
}

func (t *fileText) computeHash() primitive.Hash {
	if t.hash.IsZero() {
		t.hash = sha256.Sum256(t.data)
	}
	return t.hash
}

// findCitation returns the number of lines by which the exact lines of cited have moved. It hashes each line range
// that has the cited size, nearest first. In a file whose lines have equal lengths that is every range, so the hashed
// bytes are limited to a multiple of the file size.
func (t *fileText) findCitation(cited fact.Citation) (lineOffset int, found bool) {
	if cited.From == 0 {
		return 0, len(t.data) == cited.Size && t.computeHash() == cited.Hash
	}

	budgetBytes := baseSearchBytes + 4*len(t.data)
	extraLines := cited.To - cited.From
	lastStart := t.countLines() - extraLines
	matchesAt := func(start int) bool {
		if start < 1 || start > lastStart {
			return false
		}
		lines := t.sliceLines(start, start+extraLines)
		if len(lines) != cited.Size {
			return false
		}
		budgetBytes -= cited.Size + sha256.BlockSize
		return sha256.Sum256(lines) == cited.Hash
	}

	above := min(cited.From, lastStart)
	below := above + 1
	for (above >= 1 || below <= lastStart) && budgetBytes > 0 {
		if matchesAt(above) {
			return above - cited.From, true
		}
		if matchesAt(below) {
			return below - cited.From, true
		}
		above--
		below++
	}
	return 0, false
}

// isSimilarTo reports whether the lines that t and other share are at least half of the longer text, in bytes. That is
// git's default threshold for a rename.
func (t *fileText) isSimilarTo(other *fileText) bool {
	unmatchedCounts := map[string]int{}
	for line := range bytes.Lines(t.data) {
		unmatchedCounts[string(line)]++
	}

	sharedBytes := 0
	for line := range bytes.Lines(other.data) {
		if unmatchedCounts[string(line)] > 0 {
			unmatchedCounts[string(line)]--
			sharedBytes += len(line)
		}
	}
	return sharedBytes > 0 && 2*sharedBytes >= max(len(t.data), len(other.data))
}
