package index

import (
	"dent8/firewall/belief"
	"dent8/internal/primitive"
)

// selectTable returns the table of a stream with the given highest authority among its open facts.
func selectTable(highestAuthority primitive.Level) string {
	if highestAuthority == 0 {
		return closedTable
	}
	return openTable
}

// stageOpenFacts stages the record and the groups of a stream to which events were applied. oldAuthority is its highest
// authority before them, and changedIDs are the facts that they created or referred to.
func (ix *Index) stageOpenFacts(lazy *LazyStream, oldAuthority primitive.Level, changedIDs map[primitive.Hash]bool) {
	counts, total := lazy.countOpenFacts()
	isGrouped := total > maxInlineFacts

	stored := streamRecord{stream: belief.Stream{LastClosedID: lazy.Stream.LastClosedID}}
	if isGrouped {
		stored.groupedCounts = counts
	} else {
		stored.stream.Open = lazy.LoadAll().Open
	}

	keySuffix := string(lazy.Stream.Key) + streamTerminator
	table := selectTable(lazy.HighestAuthority())
	ix.tables.put(table+keySuffix, encode(&stored, (*codec).codeStreamRecord))
	if oldTable := selectTable(oldAuthority); lazy.isStored && oldTable != table {
		ix.tables.put(oldTable+keySuffix, "")
	}

	for groupKey, facts := range collectChangedGroups(lazy, isGrouped, changedIDs) {
		data := ""
		if len(facts) > 0 {
			data = encode(&facts, (*codec).codeFacts)
		}
		ix.tables.put(getGroupRecordKey(lazy.Stream.Key, groupKey), data)
	}
}

// collectChangedGroups returns the new content of each group record that must be written. An empty one is deleted.
func collectChangedGroups(
	lazy *LazyStream, isGrouped bool, changedIDs map[primitive.Hash]bool,
) map[primitive.Hash][]*belief.Fact {
	groups := map[primitive.Hash][]*belief.Fact{}
	if lazy.wasGrouped {
		for id, storedKey := range lazy.storedKeys {
			if !isGrouped || changedIDs[id] || lazy.Stream.ClosedFacts[id] != nil {
				groups[storedKey] = nil
			}
		}
	}
	if !isGrouped {
		return groups
	}

	for _, f := range lazy.Stream.Open {
		if !lazy.wasGrouped || changedIDs[f.ID] {
			groups[f.GroupKey()] = nil
		}
	}
	for _, f := range lazy.Stream.Open {
		if facts, isChanged := groups[f.GroupKey()]; isChanged {
			groups[f.GroupKey()] = append(facts, f)
		}
	}
	return groups
}

// stageClosedFacts stages the closed facts and the bars of a stream that have changed.
func (ix *Index) stageClosedFacts(lazy *LazyStream) {
	stream := lazy.Stream
	archivePrefix := getStreamPrefix(archiveTable, stream.Key)
	for id, closedFact := range stream.ClosedFacts {
		ix.tables.put(archivePrefix+string(id[:]), encode(closedFact, (*codec).codeFact))
	}
	for id := range lazy.archive.forwardReferences {
		isOpen := stream.ClosedFacts[id] == nil && stream.Fact(id) != nil
		if isOpen {
			ix.tables.put(archivePrefix+string(id[:]), "")
		}
	}

	barPrefix := getStreamPrefix(barTable, stream.Key)
	for valueHash, authority := range stream.Bars {
		ix.tables.put(barPrefix+string(valueHash[:]), encode(&authority, codeNumber))
	}
}
