package belief

import (
	"cmp"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// Compare orders facts for display: highest authority first, then in write order.
// Belief never depends on it.
func Compare(a, b *Fact) int {
	if c := cmp.Or(cmp.Compare(b.Authority, a.Authority), cmp.Compare(a.At, b.At)); c != 0 {
		return c
	}
	if c := strings.Compare(a.Nonce, b.Nonce); c != 0 {
		return c
	}
	return a.ID.Compare(b.ID)
}

// ListIDs returns the IDs of facts.
func ListIDs(facts []*Fact) []primitive.Hash {
	ids := make([]primitive.Hash, len(facts))
	for i, f := range facts {
		ids[i] = f.ID
	}
	return ids
}

// GroupByValue splits facts by value, keeping their order.
func GroupByValue(facts []*Fact) [][]*Fact {
	return groupFacts(facts, func(f *Fact) primitive.Hash { return f.ValueHash })
}

// groupFacts partitions facts by key, preserving their order.
func groupFacts(facts []*Fact, key func(*Fact) primitive.Hash) [][]*Fact {
	if len(facts) == 1 {
		return [][]*Fact{facts}
	}

	groups := make([][]*Fact, 0, len(facts))
	indexByKey := make(map[primitive.Hash]int, len(facts))
	for i, f := range facts {
		if index, ok := indexByKey[key(f)]; ok {
			groups[index] = append(groups[index], f)
		} else {
			indexByKey[key(f)] = len(groups)
			groups = append(groups, facts[i:i+1:i+1])
		}
	}
	return groups
}

// getHighestAuthority returns the highest authority of facts, which are in [Compare] order, or 0 if there are none.
func getHighestAuthority(facts []*Fact) primitive.Level {
	if len(facts) == 0 {
		return 0
	}
	return facts[0].Authority
}

// filterFacts returns the facts for which keep is true. It does not copy facts if that is all of them.
func filterFacts(facts []*Fact, keep func(*Fact) bool) []*Fact {
	drop := func(f *Fact) bool { return !keep(f) }
	if !slices.ContainsFunc(facts, drop) {
		return slices.Clip(facts)
	}
	return slices.DeleteFunc(slices.Clone(facts), drop)
}

func filterByValue(facts []*Fact, value primitive.Hash) []*Fact {
	return filterFacts(facts, func(f *Fact) bool { return f.ValueHash == value })
}

// listReferenceIDs returns the IDs of facts, truncated to the limit for one event.
func listReferenceIDs(facts []*Fact) []primitive.Hash {
	return slices.Clip(ListIDs(facts[:min(len(facts), fact.MaxNamedFacts)]))
}
