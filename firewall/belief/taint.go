package belief

import (
	"fmt"
	"slices"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// A TaintResolver finds derived facts whose basis is no longer valid. It caches its results, so it is valid for one
// state of the log only.
type TaintResolver struct {
	loadStream func(primitive.Stream) *Stream
	causes     map[primitive.Hash]string
}

// NewTaintResolver returns a resolver that calls loadStream for each basis.
func NewTaintResolver(loadStream func(primitive.Stream) *Stream) *TaintResolver {
	return &TaintResolver{loadStream: loadStream, causes: map[primitive.Hash]string{}}
}

// FindCause returns the reason why f is tainted, or "" if it is not. A fact is tainted if a direct or transitive
// dependency is retracted, expired, barred, void, or superseded by another value. The reason identifies facts by ID
// only, formatCause their text may be quarantined.
func (t *TaintResolver) FindCause(f *Fact) string {
	if f.Basis == nil {
		return ""
	}
	basis := t.loadStream(f.Basis.Stream())
	for _, id := range f.Facts {
		if cause := t.findInvalidationCause(basis, id); cause != "" {
			return cause
		}
	}
	return ""
}

func (t *TaintResolver) findInvalidationCause(s *Stream, id primitive.Hash) string {
	formatCause := func(state string) string {
		return fmt.Sprintf("it rests on fact %s, which %s", id.Short(), state)
	}

	f := s.Fact(id)
	if f == nil {
		return formatCause("is void")
	}
	cause, isCached := t.causes[id]
	if isCached {
		return cause
	}

	// A recursive call that reaches id again returns this entry.
	t.causes[id] = "it rests on a circle of derivations"
	switch {
	case s.IsBarred(f.ValueHash, f.Authority) && len(f.Closures) == 0:
		cause = formatCause("is barred")
	case len(f.Closures) == 0:
		cause = t.FindCause(f)
	}
	for _, closure := range f.Closures {
		switch {
		case cause != "":
		case closure.Op == fact.Retract:
			cause = formatCause("was retracted")
		case closure.Op == fact.Expire:
			cause = formatCause("was expired")
		case closure.Value != f.ValueHash:
			cause = formatCause("was superseded by another value")
		default:
			// The value was restated, so the state of the restatement applies.
			cause = t.findInvalidationCause(s, closure.Event)
		}
	}
	t.causes[id] = cause
	return cause
}

// FindRestatement follows the restatements of a fact's value and returns the ID of the last one. It returns id if
// that fact is open or was invalidated.
func (s *Stream) FindRestatement(id primitive.Hash) primitive.Hash {
	visited := map[primitive.Hash]bool{}
	for !visited[id] {
		f := s.Fact(id)
		if f == nil || len(f.Closures) == 0 {
			break
		}
		changesValue := func(closure Closure) bool { return closure.Value != f.ValueHash }
		if slices.ContainsFunc(f.Closures, changesValue) {
			break
		}

		visited[id] = true
		id = f.Closures[0].Event
	}
	return id
}
