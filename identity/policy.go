package identity

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dent8/internal/primitive"
)

// AnyKind is the kind of a predicate entry that applies to every kind without its own entry.
const AnyKind = "any"

// An entryKey identifies one policy entry: a source, a predicate, or the grant requirement.
type entryKey struct {
	op         Op
	kind, name string
}

func (s *Statement) entryKey() entryKey {
	if s.Op == SetPredicate {
		return entryKey{op: s.Op, kind: primitive.FoldName(s.Kind), name: primitive.FoldPredicate(s.Kind, s.Predicate)}
	}
	return entryKey{op: s.Op, name: s.Source}
}

// listEffectiveVersions returns the versions of entry k that apply to the commit at position at: those that are not
// descendants of that commit, and not replaced by another such version. A change therefore never applies to its own
// ancestors. Several results are concurrent versions.
func (t *Trust) listEffectiveVersions(k entryKey, at Position) []*Event {
	versions := t.entries[k]
	if len(versions) == 1 && !versions[0].Ancestors.Contains(at) {
		return versions
	}
	versions = slices.DeleteFunc(slices.Clone(versions), func(e *Event) bool { return e.Ancestors.Contains(at) })
	replaced := map[primitive.Hash]bool{}
	for _, e := range versions {
		for _, id := range e.Replaces {
			replaced[id] = true
		}
	}
	return slices.DeleteFunc(versions, func(e *Event) bool { return replaced[e.ID] })
}

// Ceiling returns the registry's ceiling for a source at a position, or 0 if it is unlisted.
func (t *Trust) Ceiling(source string, at Position) primitive.Level {
	versions := t.listEffectiveVersions(entryKey{op: SetSource, name: source}, at)
	if len(versions) == 0 {
		return 0
	}
	return slices.MinFunc(versions, func(a, b *Event) int { return cmp.Compare(a.Ceiling, b.Ceiling) }).Ceiling
}

// GrantsRequired reports whether the policy rejects keys without a grant at a position.
func (t *Trust) GrantsRequired(at Position) bool {
	versions := t.listEffectiveVersions(entryKey{op: RequireGrants}, at)
	return slices.ContainsFunc(versions, func(e *Event) bool { return e.Required })
}

// resolvePolicies computes the policy of each predicate, merging concurrent versions into the strictest.
func (t *Trust) resolvePolicies() {
	t.policies = map[entryKey]primitive.Policy{}
	for key := range t.entries {
		for _, version := range t.listEffectiveVersions(key, NextPosition) {
			policy := version.Policy
			if policy == (primitive.Policy{}) {
				continue
			}
			if previous, ok := t.policies[key]; ok {
				policy = policy.MergeStrictest(previous)
			}
			t.policies[key] = policy
		}
	}
}

// Policy returns the policy of stream, or the default if no entry applies.
func (t *Trust) Policy(stream primitive.Stream) primitive.Policy {
	if policy, ok := t.lookupPolicy(stream); ok {
		return policy
	}
	return primitive.Policy{Floor: primitive.Low, Values: primitive.Single}
}

// HasPolicy reports whether a predicate entry applies to stream.
func (t *Trust) HasPolicy(stream primitive.Stream) bool {
	_, ok := t.lookupPolicy(stream)
	return ok
}

// lookupPolicy returns the predicate entry for stream. An exact kind takes precedence over [AnyKind].
func (t *Trust) lookupPolicy(stream primitive.Stream) (primitive.Policy, bool) {
	name := stream.Name()
	policy, ok := t.policies[entryKey{op: SetPredicate, kind: name.Subject.Kind, name: name.Predicate}]
	if !ok {
		policy, ok = t.policies[entryKey{op: SetPredicate, kind: AnyKind, name: name.Predicate}]
	}
	return policy, ok
}

// Entries returns the effective policy as sorted statements: the grant requirement if it is set, the predicates, and
// then the registered sources.
func (t *Trust) Entries() []Statement {
	keys := slices.SortedFunc(maps.Keys(t.entries), func(a, b entryKey) int {
		return cmp.Or(cmp.Compare(a.op, b.op), strings.Compare(a.kind, b.kind), strings.Compare(a.name, b.name))
	})

	var entries []Statement
	for _, key := range keys {
		if entry := t.resolveEntry(key); entry.hasValue() {
			entries = append(entries, entry)
		}
	}
	return entries
}

// GetEntry returns the current value of the policy entry that s changes.
func (t *Trust) GetEntry(s *Statement) Statement { return t.resolveEntry(s.entryKey()) }

func (t *Trust) resolveEntry(k entryKey) Statement {
	switch k.op {
	case SetSource:
		return Statement{Op: k.op, Source: k.name, Ceiling: t.Ceiling(k.name, NextPosition)}
	case SetPredicate:
		return Statement{Op: k.op, Kind: k.kind, Predicate: k.name, Policy: t.policies[k]}
	}
	return Statement{Op: k.op, Required: t.GrantsRequired(NextPosition)}
}

func (s *Statement) hasValue() bool {
	return s.Ceiling != 0 || s.Policy != primitive.Policy{} || s.Required
}

// WasEverListed reports whether the registry has or once had an entry for a source.
func (t *Trust) WasEverListed(source string) bool {
	return len(t.entries[entryKey{op: SetSource, name: source}]) > 0
}

// PlanChanges returns the statements that apply the requested policy entries, each with the IDs of the versions that
// it replaces. It omits entries that are already in effect.
func (t *Trust) PlanChanges(requested ...Statement) []Statement {
	var changes []Statement
	for _, s := range requested {
		k := s.entryKey()
		current := t.resolveEntry(k)
		if current.Ceiling == s.Ceiling && current.Policy == s.Policy && current.Required == s.Required {
			continue
		}
		for _, e := range t.listEffectiveVersions(k, NextPosition) {
			s.Replaces = append(s.Replaces, e.ID)
		}
		changes = append(changes, s)
	}
	return changes
}
