package anchor

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// Fingerprint identifies the normalized content of a line range or a whole file.
type Fingerprint struct {
	// Mode is the normalization that was applied.
	Mode Mode
	// Size is the length of the normalized content in bytes.
	Size int
	// Checksum is a rolling checksum of the normalized content, with which [File.Find] runs in linear time.
	Checksum uint32
	// Hash is the SHA-256 hash of the normalized content.
	Hash [sha256.Size]byte
}

// Mode is a kind of normalization.
type Mode string

const (
	// ModeTokens ignores comments and formatting.
	ModeTokens Mode = "tokens"
	// ModeWords ignores only the amount of white space. It applies to a file of unknown type, to a file that cannot be
	// parsed, and to a range that contains only comments.
	ModeWords Mode = "words"
)

const checksumBase = 16777619

// String returns the fingerprint as MODE:SIZE:CHECKSUM:HASH.
func (p Fingerprint) String() string {
	return fmt.Sprintf("%s:%d:%08x:%x", p.Mode, p.Size, p.Checksum, p.Hash)
}

// ParseFingerprint parses the result of [Fingerprint.String].
func ParseFingerprint(text string) (Fingerprint, error) {
	for _, mode := range []Mode{ModeTokens, ModeWords} {
		parsed := Fingerprint{Mode: mode}
		var hash []byte
		_, err := fmt.Sscanf(text, string(mode)+":%d:%x:%x", &parsed.Size, &parsed.Checksum, &hash)
		copy(parsed.Hash[:], hash)
		if err == nil && parsed.Size >= 0 && parsed.String() == text {
			return parsed, nil
		}
	}
	return Fingerprint{}, newError(InvalidAnchor, "parse fingerprint %q: expected MODE:SIZE:CHECKSUM:HASH", text)
}

// Normalize returns the normalized content of span. It returns [InvalidRange] if span is outside the file or contains
// only blank lines.
func (f *File) Normalize(span Span) ([]byte, Mode, error) {
	if err := f.checkSpan(span); err != nil {
		return nil, "", err
	}

	for _, mode := range []Mode{ModeTokens, ModeWords} {
		if content := f.getContent(span, mode); len(content) > 0 {
			return bytes.Clone(content), mode, nil
		}
	}
	if span == (Span{}) {
		return nil, ModeWords, nil
	}
	return nil, "", newError(InvalidRange, "read lines %d-%d of %s: the lines are blank", span.From, span.To, f.path)
}

// getStream returns an empty stream if mode does not apply to f.
func (f *File) getStream(mode Mode) *stream {
	if mode == ModeWords {
		return f.getWords()
	}
	if parsed, err := f.getOutline(); err == nil && f.language != languagePlain {
		return parsed.stream
	}
	return &stream{}
}

func (f *File) getContent(span Span, mode Mode) []byte {
	s := f.getStream(mode)
	return s.getContent(s.selectEntries(f.getOffsets(span)))
}

// Fingerprint returns the fingerprint of span, with the errors of [File.Normalize].
func (f *File) Fingerprint(span Span) (Fingerprint, error) {
	content, mode, err := f.Normalize(span)
	if err != nil {
		return Fingerprint{}, err
	}
	hash := sha256.Sum256(content)
	return Fingerprint{Mode: mode, Size: len(content), Checksum: computeChecksum(content), Hash: hash}, nil
}

func computeChecksum(content []byte) uint32 {
	var checksum uint32
	for _, char := range content {
		checksum = checksum*checksumBase + uint32(char)
	}
	return checksum
}

// Find returns the lines of f that have the fingerprint p, which was computed for the span original. Of several
// occurrences it returns the one nearest to original. If original is the zero Span, the whole file must match.
func (f *File) Find(p Fingerprint, original Span) (Span, bool) {
	if len(f.source) > MaxFileSize {
		return Span{}, false
	}
	if original == (Span{}) {
		return Span{}, sha256.Sum256(f.getContent(original, p.Mode)) == p.Hash
	}

	s := f.getStream(p.Mode)
	if p.Size <= 0 || p.Size > len(s.data) {
		return Span{}, false
	}

	// The budget bounds the hashing when many windows have the checksum but not the hash.
	hashBudget := 4*len(s.data) + 1<<20
	getDistance := func(span Span) int { return max(span.From-original.From, original.From-span.From) }
	candidates := f.findChecksum(s, p)
	getCandidateSpan := func(index int) Span {
		return f.getSpan(int(s.entries[candidates[index][0]].start), int(s.entries[candidates[index][1]-1].end))
	}

	after := 0
	for after < len(candidates) && getCandidateSpan(after).From < original.From {
		after++
	}
	for before := after - 1; (before >= 0 || after < len(candidates)) && hashBudget > 0; hashBudget -= p.Size {
		index := after
		isBeforeNearer := before >= 0 &&
			(after == len(candidates) || getDistance(getCandidateSpan(before)) < getDistance(getCandidateSpan(after)))
		if isBeforeNearer {
			index = before
			before--
		} else {
			after++
		}
		if sha256.Sum256(s.getContent(int(candidates[index][0]), int(candidates[index][1]))) == p.Hash {
			return getCandidateSpan(index), true
		}
	}
	return Span{}, false
}

// findChecksum returns, in order, the entry ranges between two boundaries that have the size and checksum of p.
func (f *File) findChecksum(s *stream, p Fingerprint) [][2]int32 {
	leadingWeight := uint32(1)
	for range p.Size {
		leadingWeight *= checksumBase
	}

	var ranges [][2]int32
	checksum := computeChecksum(s.data[:p.Size])
	offset := 0
	limit := 0
	for first := range s.entries {
		start := s.getOffset(first)
		if start+p.Size > len(s.data) {
			break
		}
		for ; offset < start; offset++ {
			checksum = checksum*checksumBase + uint32(s.data[offset+p.Size]) - leadingWeight*uint32(s.data[offset])
		}
		for s.getOffset(limit) < start+p.Size {
			limit++
		}
		hasChecksum := checksum == p.Checksum && s.getOffset(limit) == start+p.Size
		if hasChecksum && f.isBoundary(s, first) && (s.entries[limit-1].isOpenEnded || f.isBoundary(s, limit)) {
			ranges = append(ranges, [2]int32{int32(first), int32(limit)})
		}
	}
	return ranges
}

// isBoundary reports whether a line range can start or end before the entry at index. Requiring this keeps "a = 1" from
// matching the start of "a = 1 + b".
func (f *File) isBoundary(s *stream, index int) bool {
	if index == 0 || index >= len(s.entries) || s.entries[index].isBoundary || s.entries[index-1].isSeparator {
		return true
	}
	span := f.getSpan(int(s.entries[index-1].start), int(s.entries[index].end))
	return span.From < span.To
}
