package belief

import (
	"slices"

	"dent8/internal/primitive"
)

// An Evaluation is the state of a set of competing facts: a whole stream or, in a stream of many values, one value and
// its rivals. Each list is in [Compare] order.
type Evaluation struct {
	Open []*Fact
	// Believed are the facts of the highest authority among the open facts that meet the floor and are valid now.
	Believed []*Fact
	// OutsideValidity are the facts that would be believed if they were valid now. It is empty unless Believed is.
	OutsideValidity []*Fact
	// Disputing are the outranked facts that a contradiction links to a believed fact of another value.
	Disputing []*Fact
}

// Evaluate returns the evaluation of the open facts at now, or one per [Fact.ContentHash] in a stream of many values.
func (s *Stream) Evaluate(policy primitive.Policy, now primitive.Time) []Evaluation {
	if len(s.Open) == 0 {
		return nil
	}
	if policy.Values != primitive.Many {
		return []Evaluation{evaluateFacts(s.Open, policy, now)}
	}
	groups := groupFacts(s.Open, (*Fact).GroupKey)
	evaluations := make([]Evaluation, 0, len(groups))
	for _, group := range groups {
		if len(group) == 1 { // the common case needs no allocation
			evaluations = append(evaluations, evaluateFacts(group, policy, now))
			continue
		}
		for _, partition := range splitGroup(group) {
			evaluations = append(evaluations, evaluateFacts(partition, policy, now))
		}
	}
	return evaluations
}

// EvaluateFact returns the evaluation that includes f.
func (s *Stream) EvaluateFact(f *Fact, policy primitive.Policy, now primitive.Time) Evaluation {
	if policy.Values == primitive.Many {
		return evaluateFacts(s.listCompetitors(f), policy, now)
	}
	return evaluateFacts(s.Open, policy, now)
}

func evaluateFacts(open []*Fact, policy primitive.Policy, now primitive.Time) Evaluation {
	ev := Evaluation{Open: open}
	candidates := filterFacts(open, func(f *Fact) bool { return !ev.ContradictsCanonical(f) })
	eligible := filterFacts(candidates, func(f *Fact) bool { return f.Authority >= policy.Floor })
	fresh := filterFacts(eligible, func(f *Fact) bool { return FreshnessAt(&f.Claim, now) == Fresh })

	ev.Believed = filterHighestAuthority(fresh)
	if len(ev.Believed) == 0 {
		ev.OutsideValidity = filterHighestAuthority(eligible)
	} else if len(candidates) > len(ev.Believed) {
		ev.Disputing = findDisputingFacts(candidates, ev.Believed)
	}
	return ev
}

// filterHighestAuthority returns the facts of the highest authority. facts must be in [Compare] order.
func filterHighestAuthority(facts []*Fact) []*Fact {
	count := 0
	for count < len(facts) && facts[count].Authority == facts[0].Authority {
		count++
	}
	return facts[:count:count]
}

// ContradictsCanonical reports whether f contradicts an open canonical fact. Such a rival is
// never believed and contests nothing.
func (ev Evaluation) ContradictsCanonical(f *Fact) bool {
	if !f.IsRival() || ev.Open[0].Authority != primitive.Canonical {
		return false
	}
	return slices.ContainsFunc(filterHighestAuthority(ev.Open), func(canonical *Fact) bool {
		return canonical != f && slices.Contains(f.Facts, canonical.ID)
	})
}

func findDisputingFacts(open, believed []*Fact) []*Fact {
	if !slices.ContainsFunc(open, (*Fact).IsRival) {
		return nil
	}

	byID := map[primitive.Hash]*Fact{}
	for _, f := range open {
		byID[f.ID] = f
	}
	isBelieved := map[*Fact]bool{}
	for _, f := range believed {
		isBelieved[f] = true
	}

	inDispute := map[*Fact]bool{}
	for _, rival := range filterFacts(open, (*Fact).IsRival) {
		for _, id := range rival.Facts {
			other := byID[id]
			if other != nil && other.ValueHash != rival.ValueHash && isBelieved[other] != isBelieved[rival] {
				inDispute[rival] = true
				inDispute[other] = true
			}
		}
	}
	return filterFacts(open, func(f *Fact) bool { return inDispute[f] && !isBelieved[f] })
}

// IsContested reports whether the believed facts differ in value or are disputed.
// There is no tie-break between facts of equal authority.
func (ev Evaluation) IsContested() bool {
	hasOtherValue := func(f *Fact) bool { return f.ValueHash != ev.Believed[0].ValueHash }
	return len(ev.Disputing) > 0 || slices.ContainsFunc(ev.Believed, hasOtherValue)
}

// CountRivalValues returns the number of values that conflict with any one believed value.
func (ev Evaluation) CountRivalValues() int {
	if !ev.IsContested() {
		return 0
	}
	return len(GroupByValue(slices.Concat(ev.Believed, ev.Disputing))) - 1
}
