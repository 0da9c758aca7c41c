package index

import (
	"cmp"
	"iter"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// An Entry is a fact event with the ID and the position of its commit.
type Entry struct {
	fact.Event
	Commit   gitstore.ID
	Position identity.Position
}

// LoadStream returns the fold of a stream. The caller may modify it.
func (ix *Index) LoadStream(key primitive.Stream) *belief.Stream { return ix.OpenStream(key).LoadAll() }

// OpenStreams yields, in key order, the streams that have open facts and match filter. A nil filter matches all.
func (ix *Index) OpenStreams(filter func(primitive.Stream) bool) iter.Seq[*belief.Stream] {
	return ix.scanStreams(openTable, filter)
}

// ClosedStreams is like [Index.OpenStreams] for the streams without open facts.
func (ix *Index) ClosedStreams(filter func(primitive.Stream) bool) iter.Seq[*belief.Stream] {
	return ix.scanStreams(closedTable, filter)
}

func (ix *Index) scanStreams(table string, filter func(primitive.Stream) bool) iter.Seq[*belief.Stream] {
	return func(yield func(*belief.Stream) bool) {
		archive := &closedFactArchive{index: ix}
		for r := range ix.tables.scanPrefix(table) {
			key := primitive.Stream(r.key[len(table) : len(r.key)-len(streamTerminator)])
			if filter != nil && !filter(key) {
				continue
			}
			stored := decodeStreamRecord(r.value, key, archive)
			if len(stored.groupedCounts) > 0 {
				stored.stream.AddStoredFacts(ix.readAllGroups(key))
			}
			if !yield(&stored.stream) {
				return
			}
		}
	}
}

// LoadHistory returns the valid events of a stream without duplicates, parents before children and otherwise by time.
// It omits audit events unless includeAudit is set.
func (ix *Index) LoadHistory(key primitive.Stream, includeAudit bool) []*Entry {
	var entries []*Entry
	logicalTimes := map[gitstore.ID]int64{}
	for r := range ix.tables.scanPrefix(getStreamPrefix(historyTable, key)) {
		if !includeAudit && fact.Op(r.value).IsAudit() {
			continue
		}

		entry := ix.loadEntry(parseEventPosition(r.key))
		if ix.Err() != nil || ix.Trust.CheckAuthorization(entry.Authorization(), entry.Position) != nil {
			continue
		}
		entries = append(entries, entry)

		if logicalTimes[entry.Commit] != 0 {
			continue
		}
		if node := ix.loadNode(entry.Commit); node != nil {
			logicalTimes[entry.Commit] = node.logicalTime
		}
	}

	slices.SortStableFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(logicalTimes[a.Commit], logicalTimes[b.Commit]), cmp.Compare(a.Commit, b.Commit))
	})

	seenHashes := make(map[primitive.Hash]bool, len(entries))
	return slices.DeleteFunc(entries, func(entry *Entry) bool {
		isDuplicate := seenHashes[entry.Hash]
		seenHashes[entry.Hash] = true
		return isDuplicate
	})
}

func (ix *Index) loadEntry(position eventPosition) *Entry {
	data := ix.tables.get(position.formatKey(eventTable))
	return decode(data, &Entry{Position: position.commit}, (*codec).codeEntry)
}

// Entries yields the fact events, valid or void, of the commits at position start or later.
func (ix *Index) Entries(start identity.Position) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for r := range ix.tables.scanFrom(eventTable, eventPosition{commit: start}.formatKey(eventTable)) {
			if !yield(decode(r.value, &Entry{Position: parseEventPosition(r.key).commit}, (*codec).codeEntry)) {
				return
			}
		}
	}
}

// VoidEntries yields the fact events that their signers were not authorized to write.
func (ix *Index) VoidEntries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for r := range ix.tables.scanPrefix(voidTable) {
			if !yield(ix.loadEntry(parseEventPosition(r.key))) {
				return
			}
		}
	}
}

// LoadTrustEvents returns all trust events, including requests and void events, parents first.
func (ix *Index) LoadTrustEvents() []*identity.Event {
	var events []*identity.Event
	for r := range ix.tables.scanPrefix(trustTable) {
		events = append(events, decode(r.value, &identity.Event{}, (*codec).codeTrustEvent))
	}
	return events
}
