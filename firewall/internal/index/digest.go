package index

import (
	"hash/maphash"
	"slices"

	"dent8/identity"
)

// Digest hashes the content of the index except for positions, which depend on the order of ingestion. Two correct
// indexes of the same commits have the same digest for the same seed.
func (ix *Index) Digest(seed maphash.Seed) uint64 {
	var sum uint64
	addRecord := func(r record) { sum += maphash.Comparable(seed, r) }

	for _, table := range []string{
		openTable, closedTable, archiveTable, barTable, lookalikeTable, retractionTable, skeletonTable, redactionTable,
		documentTable, groupTable, totalsTable, postingTable, suspectTable,
	} {
		for r := range ix.tables.scanPrefix(table) {
			addRecord(r)
		}
	}
	for _, table := range []string{eventTable, historyTable, inertTable} {
		for r := range ix.tables.scanPrefix(table) {
			addRecord(record{key: r.key[:len(r.key)-eventPositionBytes], value: r.value})
		}
	}
	for r := range ix.tables.scanPrefix(commitTable) {
		addRecord(record{key: r.key})
	}
	for entry := range ix.VoidEntries() {
		addRecord(record{key: voidTable, value: entry.Hash.String()})
	}
	for _, event := range slices.Concat(ix.LoadTrustEvents(), ix.Trust.Events) {
		normalized := *event
		normalized.Position = identity.Position(event.Ancestors.Len())
		normalized.Ancestors = nil
		addRecord(record{key: trustTable, value: encode(&normalized, (*codec).codeTrustEvent)})
	}
	return sum
}
