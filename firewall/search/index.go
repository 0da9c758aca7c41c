package search

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// Index is a read-only view of one partition. It must not change during a call of [Rank] or [Deliver].
type Index interface {
	// Statistics returns the totals over all documents in the partition.
	Statistics() (Statistics, error)

	// AppendPostings appends the postings of term to buffer, in any order. An unknown term appends nothing.
	AppendPostings(buffer []Posting, term string) ([]Posting, error)

	// Details returns the stored details of a document, and false if the partition does not contain it.
	Details(id DocumentID) (Details, bool, error)
}

// Statistics holds the totals of a partition.
type Statistics struct {
	DocumentCount int
	TotalLength   int // the sum of Details.Length
}

// Details holds the per-document data that is loaded only for excluded documents and leading scoped candidates.
type Details struct {
	Length    int      `json:"length"`
	AppliesTo []string `json:"applies_to,omitempty"`
}

// Posting records the occurrences of one term in one document. It repeats the document attributes that scoring needs.
type Posting struct {
	Document  DocumentID
	Length    uint16 // the number of indexed words
	Frequency uint8  // the number of occurrences, weighted by field
	Scoped    bool
}

// PostingSize is the length in bytes of an encoded [Posting].
const PostingSize = 12

// AppendEncodedPosting appends the encoding of posting to data. The encoding starts with the big-endian document ID.
func AppendEncodedPosting(data []byte, posting Posting) []byte {
	data = binary.BigEndian.AppendUint64(data, uint64(posting.Document))
	data = binary.BigEndian.AppendUint16(data, posting.Length)

	var scoped byte
	if posting.Scoped {
		scoped = 1
	}

	return append(data, posting.Frequency, scoped)
}

// AppendDecodedPostings decodes data, a concatenation of encoded postings, and appends them to buffer.
func AppendDecodedPostings(buffer []Posting, data []byte) ([]Posting, error) {
	if len(data)%PostingSize != 0 {
		return buffer, fmt.Errorf("decode postings: length %d is not a multiple of %d", len(data), PostingSize)
	}

	buffer = slices.Grow(buffer, len(data)/PostingSize)
	for ; len(data) > 0; data = data[PostingSize:] {
		buffer = append(buffer, Posting{
			Document:  DocumentID(binary.BigEndian.Uint64(data)),
			Length:    binary.BigEndian.Uint16(data[8:]),
			Frequency: data[10],
			Scoped:    data[11] != 0,
		})
	}

	return buffer, nil
}
