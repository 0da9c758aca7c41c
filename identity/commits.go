package identity

import (
	"math"
	"slices"
)

// A Position is a commit's number in one reader's ordering of the log, which
// puts parents first. Positions are not comparable between readers.
type Position uint32

// NextPosition is the position of a commit that is about to be written.
const NextPosition Position = math.MaxUint32 - 1

// CommitSet is a set of positions, as the sorted bounds of half-open ranges.
// A commit's ancestors are mostly one range, however long the history.
type CommitSet []Position

// Contains reports whether p is in the set.
func (c CommitSet) Contains(p Position) bool {
	precedingBounds, _ := slices.BinarySearch(c, p+1)
	return precedingBounds%2 == 1
}

// Append adds the range [from, to), which must not begin before the set ends.
func (c CommitSet) Append(from, to Position) CommitSet {
	switch {
	case from == to:
		return c
	case len(c) > 0 && c[len(c)-1] == from:
		return append(c[:len(c)-1], to)
	}
	return append(c, from, to)
}

// Len returns the number of commits in the set.
func (c CommitSet) Len() (n int) {
	for i := 0; i < len(c); i += 2 {
		n += int(c[i+1] - c[i])
	}
	return n
}

// containsFirst reports whether the set contains all of the first n commits.
func (c CommitSet) containsFirst(n Position) bool {
	return n == 0 || (len(c) > 0 && c[0] == 0 && c[1] >= n)
}
