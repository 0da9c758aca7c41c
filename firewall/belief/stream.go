package belief

import (
	"slices"

	"dent8/internal/primitive"
)

// An Archive stores the part of a stream that grows with its history, so that a [Stream] loads only its open facts.
type Archive interface {
	// Fact returns a fact that is not open, or nil.
	Fact(stream primitive.Stream, id primitive.Hash) *Fact
	// Bar returns the highest authority that retracted a value, or 0.
	Bar(stream primitive.Stream, value primitive.Hash) primitive.Level
}

// A Stream is the state of one subject and predicate. With only Key set, it is empty and keeps all state in memory.
type Stream struct {
	Key primitive.Stream
	// Open are the facts that are neither closed nor barred, in [Compare] order.
	Open []*Fact
	// LastClosedID is the ID of the fact that was closed last, or zero.
	LastClosedID primitive.Hash
	// ClosedFacts are the other facts, and Bars the retracted values. Both contain only the entries that
	// changed since the stream was loaded; the others are in Archive.
	ClosedFacts map[primitive.Hash]*Fact
	Bars        map[primitive.Hash]primitive.Level
	Archive     Archive

	// Built on first use, since most reads need neither.
	byID    map[primitive.Hash]*Fact
	byGroup map[primitive.Hash][]*Fact
}

// Fact returns the fact with the given id, open or not, or nil.
func (s *Stream) Fact(id primitive.Hash) *Fact {
	if f, _ := s.loadFact(id); f.IsKnown() {
		return f
	}
	return nil
}

// HighestAuthority returns the highest authority among the open facts, or 0 if there are none.
func (s *Stream) HighestAuthority() primitive.Level { return getHighestAuthority(s.Open) }

// IsBarred reports whether a higher authority has retracted a value.
func (s *Stream) IsBarred(value primitive.Hash, authority primitive.Level) bool {
	return s.getBarLevel(value) > authority
}

func (s *Stream) getBarLevel(value primitive.Hash) primitive.Level {
	level, ok := s.Bars[value]
	if !ok && s.Archive != nil {
		return s.Archive.Bar(s.Key, value)
	}
	return level
}

// loadFact returns the fact with the given ID, or a placeholder if no event has referred to it.
func (s *Stream) loadFact(id primitive.Hash) (f *Fact, isOpen bool) {
	if open := s.lookupOpenFact(id); open != nil {
		return open, true
	}

	f = s.ClosedFacts[id]
	if f == nil && s.Archive != nil {
		f = s.Archive.Fact(s.Key, id)
	}
	if f == nil {
		f = &Fact{ID: id}
	}
	return f, false
}

// maxUnindexedFacts is the length of Open up to which a linear search is faster than maintaining maps.
const maxUnindexedFacts = 8

// ensureIndex builds the maps of open facts if there are enough of them, and reports whether the maps exist.
func (s *Stream) ensureIndex() bool {
	if s.byID == nil && len(s.Open) > maxUnindexedFacts {
		s.byID = make(map[primitive.Hash]*Fact, len(s.Open))
		s.byGroup = make(map[primitive.Hash][]*Fact, len(s.Open))
		for _, f := range s.Open {
			s.byID[f.ID] = f
			s.byGroup[f.GroupKey()] = append(s.byGroup[f.GroupKey()], f)
		}
	}
	return s.byID != nil
}

func (s *Stream) lookupOpenFact(id primitive.Hash) *Fact {
	if s.ensureIndex() {
		return s.byID[id]
	}
	if i := slices.IndexFunc(s.Open, func(f *Fact) bool { return f.ID == id }); i >= 0 {
		return s.Open[i]
	}
	return nil
}

func (s *Stream) listGroup(value primitive.Hash) []*Fact {
	if s.ensureIndex() {
		return s.byGroup[value]
	}
	return filterFacts(s.Open, func(f *Fact) bool { return f.GroupKey() == value })
}

// AddStoredFacts adds open facts that were loaded from storage, in any order.
func (s *Stream) AddStoredFacts(facts []*Fact) {
	if len(facts) <= maxUnindexedFacts {
		for _, f := range facts {
			s.addOpenFact(f)
		}
		return
	}

	s.Open = append(s.Open, facts...)
	slices.SortFunc(s.Open, Compare)
	s.byID = nil
	s.byGroup = nil
}

func (s *Stream) addOpenFact(f *Fact) {
	s.Open = insertSorted(s.Open, f, Compare)
	if s.byID != nil {
		s.byID[f.ID] = f
		s.byGroup[f.GroupKey()] = insertSorted(s.byGroup[f.GroupKey()], f, Compare)
	}
}

func (s *Stream) removeOpenFact(f *Fact) {
	deleteFrom := func(facts []*Fact) []*Fact {
		i, _ := slices.BinarySearchFunc(facts, f, Compare)
		return slices.Delete(facts, i, i+1)
	}
	s.Open = deleteFrom(s.Open)
	if s.byID != nil {
		delete(s.byID, f.ID)
		s.byGroup[f.GroupKey()] = deleteFrom(s.byGroup[f.GroupKey()])
	}
}

func (s *Stream) storeClosedFact(f *Fact) {
	if s.ClosedFacts == nil {
		s.ClosedFacts = map[primitive.Hash]*Fact{}
	}
	s.ClosedFacts[f.ID] = f
}

// insertSorted adds item to the sorted slice set, unless set contains an equal item.
func insertSorted[T any](set []T, item T, compare func(a, b T) int) []T {
	i, found := slices.BinarySearchFunc(set, item, compare)
	if found {
		return set
	}
	return slices.Insert(set, i, item)
}
