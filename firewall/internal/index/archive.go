package index

import (
	"dent8/firewall/belief"
	"dent8/internal/primitive"
)

// A closedFactArchive implements [belief.Archive] with the tables of an index.
type closedFactArchive struct {
	index *Index
	// forwardReferences are the IDs of the loaded facts that other events reference but that were not yet ingested.
	forwardReferences map[primitive.Hash]bool
}

func (a *closedFactArchive) Fact(stream primitive.Stream, id primitive.Hash) *belief.Fact {
	data := a.index.tables.get(getStreamPrefix(archiveTable, stream) + string(id[:]))
	if data == "" {
		return nil
	}

	archived := decode(data, &belief.Fact{}, (*codec).codeFact)
	if !archived.IsKnown() {
		if a.forwardReferences == nil {
			a.forwardReferences = map[primitive.Hash]bool{}
		}
		a.forwardReferences[id] = true
	}
	return archived
}

func (a *closedFactArchive) Bar(stream primitive.Stream, valueHash primitive.Hash) primitive.Level {
	return a.index.getLevel(barTable, stream, valueHash)
}
