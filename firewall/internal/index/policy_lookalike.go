package index

import (
	"dent8/identity"
	"dent8/internal/primitive"
)

// PolicyLookalikes finds the streams whose names resemble that of a policy entry.
type PolicyLookalikes struct {
	trust *identity.Trust
	// entries maps the skeleton of a policy entry's kind and predicate to that entry.
	entries map[primitive.Name]identity.Statement
	// predicates contains the predicate of each key of entries.
	predicates map[string]bool
}

// NewPolicyLookalikes indexes the predicate entries of trust.
func NewPolicyLookalikes(trust *identity.Trust) *PolicyLookalikes {
	lookalikes := &PolicyLookalikes{
		trust:      trust,
		entries:    map[primitive.Name]identity.Statement{},
		predicates: map[string]bool{},
	}
	for _, entry := range trust.Entries() {
		if entry.Op == identity.SetPredicate {
			name := primitive.Name{Subject: primitive.Subject{Kind: entry.Kind}, Predicate: entry.Predicate}
			lookalikes.entries[name.Stream().Skeleton()] = entry
			lookalikes.predicates[name.Stream().PredicateSkeleton()] = true
		}
	}
	return lookalikes
}

// Find returns the policy entry that stream resembles but that does not apply to it.
func (l *PolicyLookalikes) Find(stream primitive.Stream) (identity.Statement, bool) {
	if !l.predicates[stream.PredicateSkeleton()] || l.trust.HasPolicy(stream) {
		return identity.Statement{}, false
	}

	skeleton := stream.Skeleton()
	skeleton.Subject.Key = ""
	if entry, ok := l.entries[skeleton]; ok {
		return entry, true
	}
	skeleton.Subject.Kind = identity.AnyKind
	entry, ok := l.entries[skeleton]
	return entry, ok
}
