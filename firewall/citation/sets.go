package citation

import (
	"context"
	"slices"

	"dent8/firewall/fact"
)

// A Verdict is the state of a fact's citations in one checkout.
type Verdict int

// The verdicts, from the best to the worst. A fact has the best verdict among its citation sets.
const (
	// VerdictMatches applies if every citation of a set matches, and to a fact without citations.
	VerdictMatches Verdict = iota
	VerdictUnchecked
	VerdictDrifted
	VerdictNotOnBranch
)

// CheckSets returns the verdict for a fact's citation sets, which are ordered oldest first. statuses are those of the
// newest set that has this verdict.
func (c *Checkout) CheckSets(ctx context.Context, sets [][]fact.Citation) (statuses []Status, verdict Verdict) {
	// An outdated set is not traced through history while another one matches.
	for _, set := range slices.Backward(sets) {
		if matching, ok := c.matchSetWithoutHistory(ctx, set); ok {
			return matching, VerdictMatches
		}
	}

	for _, set := range slices.Backward(sets) {
		checked := make([]Status, len(set))
		for i, cited := range set {
			checked[i] = c.Check(ctx, cited)
		}

		setVerdict := evaluateSet(checked)
		if statuses == nil || setVerdict < verdict {
			statuses = checked
			verdict = setVerdict
		}
		if verdict == VerdictMatches {
			break
		}
	}
	return statuses, verdict
}

func (c *Checkout) matchSetWithoutHistory(ctx context.Context, set []fact.Citation) (statuses []Status, ok bool) {
	for _, cited := range set {
		status, isKnown := c.checkWithoutHistory(ctx, cited)
		if !isKnown || !status.Matches {
			return nil, false
		}
		statuses = append(statuses, status)
	}
	return statuses, true
}

// evaluateSet returns the worst verdict among statuses. A set in which one citation is from another branch describes
// that branch, whatever became of its other citations here.
func evaluateSet(statuses []Status) Verdict {
	verdict := VerdictMatches
	for _, status := range statuses {
		switch {
		case status.Matches:
		case status.Reason == Unchecked:
			verdict = max(verdict, VerdictUnchecked)
		case status.Reason == NotOnBranch:
			verdict = VerdictNotOnBranch
		default:
			verdict = max(verdict, VerdictDrifted)
		}
	}
	return verdict
}
