package belief

import (
	"slices"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// ContentHash identifies the fact's value together with its path scope and heading. Facts with the same value that
// differ in it are separate: neither replaces nor contests the other.
func (f *Fact) ContentHash() primitive.Hash {
	return HashContent(f.ValueHash, f.HashScopeAndHeading())
}

// HashContent returns the [Fact.ContentHash] for a value hash and a [fact.Claim.HashScopeAndHeading].
func HashContent(valueHash, scopeAndHeading primitive.Hash) primitive.Hash {
	if scopeAndHeading.IsZero() {
		return valueHash
	}
	return primitive.Sum(string(valueHash[:]), string(scopeAndHeading[:]))
}

// GroupByContent splits facts by [Fact.ContentHash], keeping their order.
func GroupByContent(facts []*Fact) [][]*Fact { return groupFacts(facts, (*Fact).ContentHash) }

func (f *Fact) hasScopeAndHeadingOf(claim *fact.Claim) bool {
	return f.HashScopeAndHeading() == claim.HashScopeAndHeading()
}

// splitGroup partitions the facts of one group key by path scope and heading. A rival joins the facts that it
// contradicts, or the first partition if those are closed.
func splitGroup(group []*Fact) [][]*Fact {
	if len(group) < 2 {
		return [][]*Fact{group}
	}

	var defaultQualifier primitive.Hash
	qualifiers := make(map[primitive.Hash]primitive.Hash, len(group))
	for _, f := range slices.Backward(group) {
		if !f.IsRival() {
			defaultQualifier = f.HashScopeAndHeading()
			qualifiers[f.ID] = defaultQualifier
		}
	}

	return groupFacts(group, func(f *Fact) primitive.Hash {
		if !f.IsRival() {
			return qualifiers[f.ID]
		}
		for _, id := range f.Facts {
			if qualifier, isOpen := qualifiers[id]; isOpen {
				return qualifier
			}
		}
		return defaultQualifier
	})
}

// listCompetitors returns the open facts that f is evaluated with in a stream of many values.
func (s *Stream) listCompetitors(f *Fact) []*Fact {
	partitions := splitGroup(s.listGroup(f.GroupKey()))
	for _, partition := range partitions {
		if slices.Contains(partition, f) {
			return partition
		}
	}
	return partitions[0]
}

// findPartition returns the open facts that a claim of value competes with in a stream of many values. A claim that
// creates no fact need not repeat the path scope and heading, unless the value is open under several.
func (s *Stream) findPartition(value fact.Value, claim *fact.Claim) ([]*Fact, error) {
	group := s.listGroup(value.Hash())
	partitions := splitGroup(group)
	isMatch := func(f *Fact) bool { return !f.IsRival() && f.hasScopeAndHeadingOf(claim) }
	for _, partition := range partitions {
		if slices.ContainsFunc(partition, isMatch) {
			return partition, nil
		}
	}

	hasOnlyRivals := !slices.ContainsFunc(group, func(f *Fact) bool { return !f.IsRival() })
	switch {
	case hasOnlyRivals:
		return group, nil
	case claim.Op == fact.Assert || claim.Op == fact.Derive || !claim.HashScopeAndHeading().IsZero():
		return nil, nil
	case len(partitions) > 1:
		return nil, newAmbiguousFactError("the value is open under several path scopes or headings", group)
	}
	return group, nil
}
