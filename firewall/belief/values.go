package belief

import (
	"slices"

	"dent8/internal/primitive"
)

// ListValueHashes returns the distinct value hashes of the facts with the given IDs. It skips unknown IDs.
func (s *Stream) ListValueHashes(ids []primitive.Hash) []primitive.Hash {
	var hashes []primitive.Hash
	for _, id := range ids {
		if f := s.Fact(id); f != nil && !slices.Contains(hashes, f.ValueHash) {
			hashes = append(hashes, f.ValueHash)
		}
	}
	return hashes
}
