package query

import (
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/internal/primitive"
)

// SeenPurpose is the purpose of the retrieval event with which a person marks a fact as seen for every clone.
const SeenPurpose = "dent8 review: seen"

// CanMarkSeen reports whether a mark by source at authority applies to every clone.
func CanMarkSeen(source string, authority primitive.Level) bool {
	return authority > primitive.Low && source != primitive.SourceAgent && source != primitive.SourceCI
}

// loadSeenContent returns the content hashes of the facts of stream that a person has marked as seen. A value that an
// agent asserts again is therefore not new.
func loadSeenContent(v *view.View, stream *belief.Stream) map[primitive.Hash]bool {
	isSeen := map[primitive.Hash]bool{}
	for _, entry := range v.Tx.Index.LoadHistory(stream.Key, true) {
		if entry.Op != fact.Retrieved || entry.Note != SeenPurpose || !CanMarkSeen(entry.Source, entry.Authority) {
			continue
		}
		for _, id := range entry.Facts {
			if f := stream.Fact(id); f != nil && f.IsKnown() {
				isSeen[f.ContentHash()] = true
			}
		}
	}
	return isSeen
}
