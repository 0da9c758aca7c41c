package belief

import (
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A scope is the set of facts that an operation applies to.
type scope struct {
	open     []*Fact
	believed []*Fact
	// target is the fact that the operation's selector matches, or nil.
	target *Fact
}

func newScope(evaluation Evaluation, target *Fact) scope {
	return scope{open: evaluation.Open, believed: evaluation.Believed, target: target}
}

// selectScope returns the scope of an operation. A stream of many values requires selector or value, unless only one
// value is open. claim may be nil if value is zero.
func (s *Stream) selectScope(
	selector string, value fact.Value, claim *fact.Claim, policy primitive.Policy, now primitive.Time,
) (scope, error) {
	if selector != "" {
		target, err := s.FindOpenFact(selector)
		if err != nil {
			return scope{}, err
		}
		return newScope(s.EvaluateFact(target, policy, now), target), nil
	}

	if policy.Values == primitive.Many {
		if !value.IsZero() {
			facts, err := s.findPartition(value, claim)
			return newScope(evaluateFacts(facts, policy, now), nil), err
		}
		if len(GroupByContent(s.Open)) > 1 {
			return scope{}, newAmbiguousFactError("several values are open", s.Open)
		}
	}
	return newScope(evaluateFacts(s.Open, policy, now), nil), nil
}

func newAmbiguousFactError(reason string, facts []*Fact) error {
	const maxListedIDs = 20
	var ids []string
	for _, sameValue := range GroupByContent(facts) {
		if len(ids) == maxListedIDs {
			ids = append(ids, "…")
			break
		}
		ids = append(ids, sameValue[0].ID.Short())
	}
	return errcode.Errorf(errcode.AmbiguousFact, "%s: %s", reason, strings.Join(ids, ", ")).
		WithHint("select one with --fact ID, or \"fact\" in a proposal or a tool call; " +
			"`dent8 explain` shows their values")
}

// requireBelieved returns the believed facts that the operation refers to, or a not-found error if there are none.
func (s scope) requireBelieved() ([]*Fact, error) {
	facts := s.believed
	if s.target != nil {
		facts = filterByValue(facts, s.target.ValueHash)
		if len(facts) == 0 {
			return nil, errcode.Errorf(errcode.NotFound, "fact %s is not believed", s.target.ID.Short())
		}
	}

	if len(facts) == 0 {
		return nil, errcode.Errorf(errcode.NotFound, "nothing is believed in this stream").
			WithHint("record a fact with `dent8 assert`")
	}
	return facts, nil
}

// SelectBasis returns the IDs of the believed facts that a derivation from this stream depends on. A non-empty
// selector restricts them to one value.
func (s *Stream) SelectBasis(selector string, policy primitive.Policy, now primitive.Time) ([]primitive.Hash, error) {
	selected, err := s.selectScope(selector, fact.Value{}, nil, policy, now)
	if err != nil {
		return nil, err
	}

	facts, err := selected.requireBelieved()
	return listReferenceIDs(facts), err
}
