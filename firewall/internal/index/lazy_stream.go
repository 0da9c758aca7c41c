package index

import (
	"bytes"
	"encoding/hex"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// maxInlineFacts is the number of open facts up to which they are stored in the record of their stream. Those of a
// larger stream are in groupTable, one record per [belief.Fact.GroupKey], so that a write costs only the facts that it
// touches. Tests lower it.
var maxInlineFacts = 8

// A streamRecord is the value of a stream in openTable or closedTable.
type streamRecord struct {
	stream belief.Stream
	// groupedCounts is the number of open facts of each authority level. It is empty if the facts are inline.
	groupedCounts []int
}

func getGroupRecordKey(stream primitive.Stream, groupKey primitive.Hash) string {
	return getStreamPrefix(groupTable, stream) + string(groupKey[:streamHashBytes])
}

// A LazyStream is a stream whose open facts are loaded on demand. Stream contains only those that were loaded, together
// with the changes that its user has made.
type LazyStream struct {
	Stream *belief.Stream

	index      *Index
	archive    *closedFactArchive
	isStored   bool
	wasGrouped bool
	isComplete bool
	// unloadedCounts is the number of open facts of each authority level that are not loaded.
	unloadedCounts []int
	loadedGroups   map[primitive.Hash]bool
	// storedKeys maps the ID of each loaded fact to the group key under which it is stored.
	storedKeys map[primitive.Hash]primitive.Hash
}

// OpenStream reads the record of a stream, and none of its groups.
func (ix *Index) OpenStream(key primitive.Stream) *LazyStream {
	data := ix.tables.get(openTable + string(key) + streamTerminator)
	if data == "" {
		data = ix.tables.get(closedTable + string(key) + streamTerminator)
	}

	archive := &closedFactArchive{index: ix}
	stored := decodeStreamRecord(data, key, archive)
	lazy := &LazyStream{
		Stream:         &stored.stream,
		index:          ix,
		archive:        archive,
		isStored:       data != "",
		wasGrouped:     len(stored.groupedCounts) > 0,
		isComplete:     len(stored.groupedCounts) == 0,
		unloadedCounts: stored.groupedCounts,
		loadedGroups:   map[primitive.Hash]bool{},
		storedKeys:     map[primitive.Hash]primitive.Hash{},
	}
	for _, f := range lazy.Stream.Open {
		lazy.storedKeys[f.ID] = f.GroupKey()
	}
	return lazy
}

func decodeStreamRecord(data string, key primitive.Stream, archive *closedFactArchive) *streamRecord {
	return decode(data, &streamRecord{stream: belief.Stream{Key: key, Archive: archive}}, (*codec).codeStreamRecord)
}

// readAllGroups returns the open facts of a grouped stream, in no particular order.
func (ix *Index) readAllGroups(key primitive.Stream) []*belief.Fact {
	var facts, group []*belief.Fact
	for r := range ix.tables.scanPrefix(getStreamPrefix(groupTable, key)) {
		facts = append(facts, *decode(r.value, &group, (*codec).codeFacts)...)
	}
	return facts
}

func (l *LazyStream) addFacts(facts []*belief.Fact) {
	for _, f := range facts {
		l.storedKeys[f.ID] = f.GroupKey()
		l.unloadedCounts[f.Authority]--
	}
	l.Stream.AddStoredFacts(facts)
}

// LoadAll loads the remaining open facts, and returns the stream.
func (l *LazyStream) LoadAll() *belief.Stream {
	if !l.isComplete {
		l.isComplete = true
		isLoaded := func(f *belief.Fact) bool { return l.loadedGroups[f.GroupKey()] }
		l.addFacts(slices.DeleteFunc(l.index.readAllGroups(l.Stream.Key), isLoaded))
	}
	return l.Stream
}

func (l *LazyStream) loadGroup(groupKey primitive.Hash) {
	if l.isComplete || l.loadedGroups[groupKey] {
		return
	}
	l.loadedGroups[groupKey] = true

	data := l.index.tables.get(getGroupRecordKey(l.Stream.Key, groupKey))
	l.addFacts(*decode(data, new([]*belief.Fact), (*codec).codeFacts))
}

// loadByIDPrefix loads the groups of the indexed facts whose IDs start with idPrefix, and reports whether there is one.
func (l *LazyStream) loadByIDPrefix(idPrefix []byte) bool {
	found := false
	for level := primitive.Low; level <= primitive.Canonical; level++ {
		keyPrefix := getLevelPrefix(documentTable, level) + string(idPrefix[:min(len(idPrefix), documentIDBytes)])
		for r := range l.index.tables.scanPrefix(keyPrefix) {
			document := decode(r.value, &Document{}, (*codec).codeDocument)
			if document.Stream == l.Stream.Key && bytes.HasPrefix(document.FactID[:], idPrefix) {
				l.loadGroup(document.GroupKey)
				found = true
			}
		}
	}
	return found
}

// loadForEvent loads every open fact that [belief.Stream.Apply] may read or change for event.
func (l *LazyStream) loadForEvent(event *fact.Event) {
	if l.isComplete {
		return
	}
	// A bar applies to rivals in any group, and a fact with a credential has no document.
	if len(event.Bars) > 0 || event.Credential != "" {
		l.LoadAll()
		return
	}

	if event.Op.CreatesFact() {
		l.loadGroup((&belief.Fact{Event: *event, ValueHash: event.Value.Hash()}).GroupKey())
		l.loadByIDPrefix(event.ID[:]) // the claim may have been signed before, with another effect
	}

	referencedIDs := event.Closes
	if event.Op == fact.Reinforce {
		referencedIDs = slices.Concat(event.Closes, event.Facts)
	}
	for _, id := range referencedIDs {
		if !l.loadByIDPrefix(id[:]) && l.Stream.Fact(id) == nil {
			l.LoadAll()
			return
		}
	}
}

// LoadForProposal loads every open fact that arbitrating proposal and applying the result may read, and returns the
// stream.
func (l *LazyStream) LoadForProposal(proposal belief.Proposal, policy primitive.Policy) *belief.Stream {
	event := proposal.Event
	if l.isComplete || policy.Values != primitive.Many || event.Op == fact.Retract {
		return l.LoadAll()
	}
	if event.Op.CreatesFact() {
		l.loadGroup(event.Value.Hash())
	}
	if event.Op == fact.Assert || event.Op == fact.Derive {
		return l.Stream
	}

	// A value selector, or none, can match a fact in any group.
	idPrefix, err := hex.DecodeString(proposal.Fact[:len(proposal.Fact)&^1])
	if err != nil || len(idPrefix) == 0 || !l.loadByIDPrefix(idPrefix) {
		return l.LoadAll()
	}
	return l.Stream
}

// HighestAuthority returns the highest authority among all open facts, loaded or not, or 0.
func (l *LazyStream) HighestAuthority() primitive.Level {
	highest := l.Stream.HighestAuthority()
	for level, count := range l.unloadedCounts {
		if count > 0 {
			highest = max(highest, primitive.Level(level))
		}
	}
	return highest
}

// countOpenFacts returns the number of open facts of each authority level, and their total.
func (l *LazyStream) countOpenFacts() (counts []int, total int) {
	counts = make([]int, primitive.Canonical+1)
	copy(counts, l.unloadedCounts)
	for _, f := range l.Stream.Open {
		counts[f.Authority]++
	}
	for _, count := range counts {
		total += count
	}
	return counts, total
}
