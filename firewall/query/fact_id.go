package query

import (
	"context"
	"slices"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Target is a stream, and optionally one of its facts.
type Target struct {
	Name primitive.Name
	// FactID is zero if the whole stream is meant.
	FactID primitive.Hash
}

// IsFactID reports whether text has the form of a fact's ID or of a prefix of one. No subject or URI has that form.
func IsFactID(text string) bool {
	_, err := primitive.ParseIDPrefix(text)
	return err == nil
}

// ResolveFactID returns the open or closed fact whose ID starts with prefix.
func (r *Reader) ResolveFactID(ctx context.Context, prefix string) (Target, error) {
	return r.views.Read(ctx, view.Options{}, func(v *view.View) (Target, error) { return resolveFactID(v, prefix) })
}

func resolveFactID(v *view.View, text string) (Target, error) {
	prefix, err := primitive.ParseIDPrefix(text)
	if err != nil {
		return Target{}, err
	}

	var matches []*fact.Event
	var matchingIDs []string
	for id, event := range v.Tx.Index.FindFactEvents(prefix) {
		matches = append(matches, event)
		matchingIDs = append(matchingIDs, id.String())
	}
	if len(matches) == 0 {
		return Target{}, errcode.Errorf(errcode.NotFound, "no fact has the ID %s", prefix).
			WithHint("`dent8 facts` lists the IDs")
	}
	if len(matches) > 1 {
		slices.Sort(matchingIDs)
		return Target{}, errcode.Errorf(errcode.AmbiguousFact,
			"several fact IDs start with %s: %s", prefix, strings.Join(matchingIDs, ", ")).WithHint("give more digits")
	}

	// The name of a quarantined fact is quarantined text too.
	match := matches[0]
	if v.Quarantine.Check(match).IsQuarantined() && !v.CanReadQuarantinedText(match) {
		return Target{}, errcode.Errorf(errcode.NotFound, "fact %s is quarantined", prefix).
			WithHint("a person can resolve it in `dent8 review`")
	}
	return Target{Name: match.Name, FactID: match.ID}, nil
}

// explainTarget returns nil if the view contains no fact of target.
func explainTarget(v *view.View, target Target) *Explanation {
	stream := v.Stream(target.Name.Stream())
	if target.FactID.IsZero() {
		return explainStream(v, stream)
	}

	f := stream.Fact(target.FactID)
	if f == nil || !f.IsKnown() {
		return nil
	}

	evaluations := v.Evaluate(stream)
	for _, evaluation := range evaluations {
		if slices.Contains(evaluation.Open, f) {
			return explainFact(v, stream, f, evaluation, []belief.Evaluation{evaluation})
		}
	}
	if v.Policy(stream.Key).Values == primitive.Many {
		evaluations = nil // the other values are unrelated
	}
	return explainFact(v, stream, f, belief.Evaluation{}, evaluations)
}

// selectTargetSteps omits the steps of the other facts, if target is one fact in a stream of many values.
func selectTargetSteps(v *view.View, target Target, steps []Step) []Step {
	if target.FactID.IsZero() || v.Policy(target.Name.Stream()).Values != primitive.Many {
		return steps
	}
	return slices.DeleteFunc(steps, func(step Step) bool {
		return step.FactID != target.FactID && step.Details.By != target.FactID
	})
}
