package search

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// candidate accumulates the evidence for one document.
type candidate struct {
	id        DocumentID
	score     float64
	pathScore float64

	isScoped        bool
	hasWordMatch    bool // contains a word of the query
	hasTopicalMatch bool // contains a topical word of the query's text
	hasPathMatch    bool // cites or names a path of the query

	// hasScopeMatch is true if the literal prefix of a glob overlaps a path of the query; the whole glob may still not
	// match. For a query without paths, it is true if the text names the last segment of that prefix.
	hasScopeMatch bool
}

// candidateTable is an open-addressing hash table of candidates. It is probed once per posting, where a built-in map
// takes most of the time of a query.
type candidateTable struct {
	candidates []candidate // in insertion order

	// slots holds an index into candidates plus one, or 0 if empty. Its length is a power of two.
	slots []int32
	shift int

	// multiplier is random, so that chosen document IDs cannot force collisions. It does not affect any order.
	multiplier uint64
}

func newCandidateTable() *candidateTable {
	table := &candidateTable{multiplier: rand.Uint64() | 1}
	table.reserveCapacity(16)

	return table
}

// reserveCapacity grows the table so that it is at most a quarter full with count candidates.
func (t *candidateTable) reserveCapacity(count int) {
	if 4*count <= len(t.slots) {
		return
	}

	slotBits := bits.Len(uint(4 * count))
	t.slots = make([]int32, 1<<slotBits)
	t.shift = 64 - slotBits
	t.candidates = slices.Grow(t.candidates, len(t.slots)/4-len(t.candidates))

	for index := range t.candidates {
		*t.findSlot(t.candidates[index].id) = int32(index + 1)
	}
}

// findSlot returns the slot that holds id, or the empty slot for it.
func (t *candidateTable) findSlot(id DocumentID) *int32 {
	hash := uint64(id) * t.multiplier
	hash = (hash ^ hash>>32) * t.multiplier

	for index := int(hash >> t.shift); ; index = (index + 1) & (len(t.slots) - 1) {
		slot := &t.slots[index]
		if *slot == 0 || t.candidates[*slot-1].id == id {
			return slot
		}
	}
}

func (t *candidateTable) hasCandidate(id DocumentID) bool {
	return *t.findSlot(id) != 0
}

// getCandidate returns the candidate for the document of posting, and inserts it if absent. The next call
// invalidates the pointer.
func (t *candidateTable) getCandidate(posting Posting) *candidate {
	t.reserveCapacity(len(t.candidates) + 1)

	slot := t.findSlot(posting.Document)
	if *slot == 0 {
		t.candidates = append(t.candidates, candidate{id: posting.Document, isScoped: posting.Scoped})
		*slot = int32(len(t.candidates))
	}

	return &t.candidates[*slot-1]
}
