package belief

import (
	"slices"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Proposal is an event that has not been added to its stream yet.
type Proposal struct {
	// Event contains the claim, the signer and the scanner flags, and for a derivation the IDs of its basis facts.
	Event *fact.Event
	// Fact is a selector (see [ParseSelector]) that restricts the operation to the value of one fact.
	Fact string
	// Value selects the value that a reinforcement applies to.
	Value fact.Value
}

// A Decision is the result of an accepted proposal.
type Decision struct {
	// Op is the operation to record. An assertion may become a reinforcement.
	Op fact.Op
	// Redundant is true if the log already contains an equivalent event, so nothing is recorded.
	Redundant bool
	// Effect is the effect to record. Closes and Bars may exceed the limit for one event.
	fact.Effect
	// Target is the existing fact that the operation applies to, or nil if the operation creates a new one.
	Target *Fact
}

// withTargets returns d with facts as its referenced facts and the first of them as its target.
func (d Decision) withTargets(facts []*Fact) Decision {
	if len(facts) > 0 {
		d.Facts = listReferenceIDs(facts)
		d.Target = facts[0]
	}
	return d
}

// Arbitrate returns the decision for proposal, or the error that rejects it. It evaluates the stream at the time of
// the proposed event, and does not modify the stream.
func (s *Stream) Arbitrate(proposal Proposal, policy primitive.Policy) (Decision, error) {
	event := proposal.Event
	selector := proposal.Fact
	value := proposal.Value
	if event.Op == fact.Assert || event.Op == fact.Derive {
		selector = ""
		value = event.Value
	}

	selected, err := s.selectScope(selector, value, &event.Claim, policy, event.At)
	if err != nil {
		return Decision{}, err
	}

	a := arbitration{stream: s, scope: selected, event: event, valueHash: event.Value.Hash(), policy: policy}
	decision := Decision{Op: event.Op, Effect: event.Effect}
	switch event.Op {
	case fact.Assert, fact.Derive:
		return a.decideAssertion(decision)
	case fact.Supersede, fact.Retract, fact.Expire:
		return a.decideClosure(decision)
	case fact.Contradict:
		return a.decideContradiction(decision)
	case fact.Reinforce:
		return a.decideReinforcement(decision, proposal.Value)
	}

	// A pack may include a stale fact, so a retrieved fact does not have to be believed.
	if event.Op == fact.Retrieved && selected.target != nil {
		return decision.withTargets([]*Fact{selected.target}), nil
	}
	believed, err := selected.requireBelieved()
	return decision.withTargets(believed), err
}

// An arbitration contains the inputs of the decision on one proposal.
type arbitration struct {
	stream    *Stream
	scope     scope
	event     *fact.Event
	valueHash primitive.Hash
	policy    primitive.Policy
}

// decideAssertion decides an assert or derive event.
func (a arbitration) decideAssertion(decision Decision) (Decision, error) {
	event := a.event
	incumbent := getHighestAuthority(a.scope.believed)
	sameValue := filterByValue(a.scope.believed, a.valueHash)

	var toClose []*Fact
	switch {
	case len(sameValue) > 0 && event.Authority < incumbent:
		return a.convertToReinforcement(sameValue), nil
	case len(sameValue) > 0 && event.Authority == incumbent:
		toClose = filterFacts(sameValue, func(f *Fact) bool {
			return a.hasSameWriter(f) && f.hasScopeAndHeadingOf(&event.Claim)
		})
	case event.Authority < incumbent:
		return decision, newInsufficientAuthorityError(event.Authority, incumbent)
	default:
		if err := a.checkAssertion(incumbent); err != nil {
			return decision, err
		}
		if event.Authority > incumbent {
			toClose = a.listSupersededFacts()
		}
	}

	if a.policy.Values == primitive.Many {
		toClose = filterByValue(toClose, a.valueHash)
	}
	if FreshnessAt(&event.Claim, event.At) != NotYetValid {
		decision.Closes = ListIDs(toClose)
	}
	return a.markIfRedundant(decision), nil
}

// convertToReinforcement returns the decision for an assertion of a value that is believed at a higher authority.
func (a arbitration) convertToReinforcement(sameValue []*Fact) Decision {
	decision := Decision{Op: fact.Reinforce}.withTargets(sameValue)
	if index, found := decision.Target.findReinforcement(a.event); found {
		previous := decision.Target.Reinforcements[index]
		decision.Redundant = previous.Digest == hashEvidence(a.event.Evidence, a.event.Cites)
	}
	return decision
}

// listSupersededFacts returns the facts that an assertion of higher authority closes: the believed facts, and the
// stale facts at or below its authority.
func (a arbitration) listSupersededFacts() []*Fact {
	stale := filterFacts(a.scope.open, func(f *Fact) bool {
		return f.Authority <= a.event.Authority && FreshnessAt(&f.Claim, a.event.At) == Stale
	})
	return slices.SortedFunc(slices.Values(slices.Concat(a.scope.believed, stale)), Compare)
}

// checkAssertion checks the floor, the barred values, and then a conflict with an incumbent of equal authority.
func (a arbitration) checkAssertion(incumbent primitive.Level) error {
	if err := a.checkFloor(); err != nil {
		return err
	}
	if err := a.checkNotBarred(); err != nil {
		return err
	}

	switch {
	case a.event.Authority != incumbent:
		return nil
	case incumbent == primitive.Canonical:
		return newCanonicalContradictionError()
	case a.policy.Values == primitive.Unique:
		return errcode.Errorf(errcode.UniquenessViolation,
			"uniqueness violation: this predicate allows one value, and another is believed at %s", incumbent).
			WithHint("replace it with `dent8 supersede`, or dispute it with `dent8 contradict`")
	}
	return nil
}

// decideClosure decides a supersede, retract or expire event.
func (a arbitration) decideClosure(decision Decision) (Decision, error) {
	event := a.event
	target := a.scope.target
	if len(a.scope.open) == 0 {
		return decision, errcode.Errorf(errcode.NotFound, "this stream has no open fact to %s", event.Op).
			WithHint("record a fact with `dent8 assert`")
	}

	// The incumbents determine the required authority, and the values that a retraction bars.
	incumbents := a.scope.believed
	toClose := a.scope.open
	if target != nil {
		incumbents = []*Fact{target}

		// Superseding one of many values also closes its rivals.
		closesRivals := a.policy.Values == primitive.Many && event.Op == fact.Supersede && !target.IsRival()
		if !closesRivals {
			toClose = filterFacts(filterByValue(toClose, target.ValueHash), func(f *Fact) bool {
				return f.Authority < target.Authority || f.hasScopeAndHeadingOf(&target.Claim)
			})
		}
	} else if len(incumbents) == 0 {
		incumbents = a.scope.open
	}

	if required := getHighestAuthority(incumbents); event.Authority < required {
		return decision, newInsufficientAuthorityError(event.Authority, required)
	}
	// The floor does not apply to adding a rival, so it does not apply to withdrawing one.
	if target == nil || event.Op == fact.Supersede {
		if err := a.checkFloor(); err != nil {
			return decision, err
		}
	}

	decision.Closes = ListIDs(filterFacts(toClose, func(f *Fact) bool { return f.Authority <= event.Authority }))
	if event.Op == fact.Supersede {
		if target != nil && target.IsRival() {
			decision.Against = target.Against
			decision.Facts = target.Facts
		}
		return decision, a.checkNotBarred()
	}

	decision.Target = incumbents[0]
	if event.Op == fact.Retract {
		for _, sameValue := range GroupByValue(incumbents) {
			decision.Bars = append(decision.Bars, sameValue[0].ValueHash)
		}
	}
	return decision, nil
}

func (a arbitration) decideContradiction(decision Decision) (Decision, error) {
	believed, err := a.scope.requireBelieved()
	if err != nil {
		return decision, err
	}

	disputed := filterFacts(believed, func(f *Fact) bool { return f.ValueHash != a.valueHash })
	if len(disputed) == 0 {
		return decision, errcode.Errorf(errcode.InvalidArgument,
			"a contradiction needs a value that differs from the believed one").
			WithHint("to agree with it, use `dent8 reinforce`")
	}
	if getHighestAuthority(disputed) == primitive.Canonical {
		return decision, newCanonicalContradictionError()
	}

	decision.Facts = listReferenceIDs(disputed)
	decision.Against = disputed[0].GroupKey()
	return a.markIfRedundant(decision), a.checkNotBarred()
}

// decideReinforcement decides a reinforce event. value may be zero if only one value is believed.
func (a arbitration) decideReinforcement(decision Decision, value fact.Value) (Decision, error) {
	believed, err := a.scope.requireBelieved()
	onlyOtherValuesOpen := a.policy.Values == primitive.Many && len(a.scope.open) == 0 && len(a.stream.Open) > 0

	switch {
	case !value.IsZero() && (err == nil || onlyOtherValuesOpen):
		believed = filterByValue(believed, value.Hash())
		if len(believed) == 0 {
			return decision, errcode.Errorf(errcode.ReinforcementMismatch,
				"the value to reinforce is not the believed one").
				WithHint("`dent8 explain` shows the believed value; dispute it with `dent8 contradict`")
		}
	case err != nil:
		return decision, err
	case len(GroupByValue(believed)) > 1:
		return decision, newAmbiguousFactError("several values are believed", believed)
	}
	return decision.withTargets(believed), nil
}

// markIfRedundant marks decision as redundant if the writer already has an identical open fact. A fact with a TTL is
// never identical, because writing it again restarts the TTL.
func (a arbitration) markIfRedundant(decision Decision) Decision {
	event := a.event
	for _, f := range a.scope.open {
		if f.ValueHash != a.valueHash || f.Authority != event.Authority || !a.hasSameWriter(f) {
			continue
		}

		sameValidity := event.TTL == 0 && f.TTL == 0 && f.ValidFrom == event.ValidFrom && f.ValidTo == event.ValidTo
		sameEvidence := slices.Equal(f.Evidence, event.Evidence) && slices.Equal(f.Marks, event.Marks)
		sameCitations := slices.EqualFunc(f.Cites, event.Cites, fact.Citation.HasSameContent)
		sameReferences := slices.Equal(f.Facts, decision.Facts) || (f.IsRival() && event.Op == fact.Assert)
		if sameValidity && sameEvidence && sameCitations && sameReferences {
			decision.Redundant = true
			decision.Target = f
			break
		}
	}
	return decision
}

func (a arbitration) hasSameWriter(f *Fact) bool {
	return f.Signer == a.event.Signer && f.Source == a.event.Source
}

func (a arbitration) checkFloor() error {
	if a.event.Authority >= a.policy.Floor {
		return nil
	}
	return errcode.Errorf(errcode.BelowAuthorityFloor,
		"below the authority floor: this predicate needs %s, and the write is %s", a.policy.Floor, a.event.Authority).
		WithHint("append it to .dent8/proposals.jsonl, and a person will see it in `dent8 review`")
}

func (a arbitration) checkNotBarred() error {
	if !a.stream.IsBarred(a.valueHash, a.event.Authority) {
		return nil
	}
	return errcode.Errorf(errcode.RetractedValue, "this value was retracted at %s, and %s may not restore it",
		a.stream.getBarLevel(a.valueHash), a.event.Authority)
}

func newInsufficientAuthorityError(challenger, incumbent primitive.Level) error {
	return errcode.Errorf(errcode.InsufficientAuthority,
		"insufficient authority: %s may not override or remove an incumbent of %s", challenger, incumbent).
		WithHint("dispute it with `dent8 contradict`, or append the change to .dent8/proposals.jsonl " +
			"for a person to review")
}

func newCanonicalContradictionError() error {
	return errcode.Errorf(errcode.CanonicalContradiction, "a canonical fact may not be contradicted").
		WithHint("only `dent8 supersede` at canonical replaces it")
}
