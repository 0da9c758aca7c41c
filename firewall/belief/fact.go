// Package belief computes which facts are in effect, and arbitrates writes.
//
// It is pure: it uses no git, files, environment or clock. [Stream.Apply] adds an event to a stream, and any order or
// repetition of the same events gives the same stream. [Stream.Evaluate] returns the believed facts. No event closes,
// bars or outranks a fact of higher authority, even if it bypassed [Stream.Arbitrate], which only rejects such events
// early.
//
// The package does not verify the authority of an event. The caller must omit unauthorized events.
package belief

import (
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// A Fact is the event that created it, plus the effects of other events on it. Until the creating event is applied,
// only the ID and those effects are set.
type Fact struct {
	fact.Event
	ValueHash primitive.Hash
	// Closures are the events that closed it, in order of precedence.
	Closures []Closure
	// Reinforcements contains each writer's latest reinforcement.
	Reinforcements []Reinforcement
	// CitationUpdates are the citation sets of reinforcements at its authority or above.
	CitationUpdates []CitationUpdate
}

// A Closure is an event that superseded, retracted or expired a fact.
type Closure struct {
	Event     primitive.Hash
	Op        fact.Op
	Authority primitive.Level
	At        primitive.Time
	// Value is the hash of the replacement's value, if there is one.
	Value primitive.Hash
}

// A Reinforcement is one writer's confirmation of a fact.
type Reinforcement struct {
	Signer, Source string
	Event          primitive.Hash
	At             primitive.Time
	EvidenceCount  int
	// Digest covers the evidence and citations, to detect a duplicate.
	Digest primitive.Hash
}

// A CitationUpdate contains the citations of one reinforcement.
type CitationUpdate struct {
	At        primitive.Time
	Authority primitive.Level
	Cites     []fact.Citation
}

// IsKnown reports whether the fact's creating event has been applied.
func (f *Fact) IsKnown() bool { return f.Op != "" }

// IsRival reports whether the fact contradicts another.
func (f *Fact) IsRival() bool { return !f.Against.IsZero() }

// Freshness is the state of a fact's validity period at a given time.
type Freshness string

// The kinds of freshness.
const (
	Fresh            Freshness = "fresh"
	Stale            Freshness = "stale"
	NotYetValid      Freshness = "not_yet_valid"
	NoLongerBelieved Freshness = "no_longer_believed"
)

// FreshnessAt returns the state of the validity period of c at now.
func FreshnessAt(c *fact.Claim, now primitive.Time) Freshness {
	if now < c.ValidFrom {
		return NotYetValid
	}
	if end := c.ExpiresAt(); end != 0 && now >= end {
		return Stale
	}
	return Fresh
}

// CitationSets returns the alternative citation sets of f, oldest first. The fact has not drifted if any one set
// matches.
func (f *Fact) CitationSets() [][]fact.Citation {
	var sets [][]fact.Citation
	if len(f.Cites) > 0 {
		sets = append(sets, f.Cites)
	}
	for _, r := range f.CitationUpdates {
		sets = append(sets, r.Cites)
	}
	return sets
}

// GroupKey returns the hash of the value that f is evaluated with in a stream of many values.
func (f *Fact) GroupKey() primitive.Hash {
	if f.IsRival() {
		return f.Against
	}
	return f.ValueHash
}
