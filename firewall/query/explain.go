package query

import (
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// An Explanation describes the leading fact of a stream and its support.
type Explanation struct {
	result.Rival
	Lifecycle   belief.Lifecycle `json:"lifecycle"`
	Holder      string           `json:"holder,omitempty"`
	Fresh       bool             `json:"fresh"`
	NotYetValid bool             `json:"not_yet_valid"`
	// Policy is that of the stream.
	Policy   primitive.Policy `json:"policy"`
	Evidence []fact.Evidence  `json:"evidence"`
	Basis    *primitive.Name  `json:"basis,omitempty"`
	// EvidenceCount is the number of evidence items and citations of the fact, plus those of its reinforcements.
	EvidenceCount int `json:"evidence_count"`
	// Corroboration is the number of writers who have stated or reinforced the value.
	Corroboration  int              `json:"corroboration"`
	SupersededBy   *primitive.Hash  `json:"superseded_by"`
	ContradictedBy []primitive.Hash `json:"contradicted_by"`
	// ChainVerified is true if the log contains no inert commit other than acknowledged ones.
	ChainVerified bool `json:"chain_verified"`
	// Others are the other open facts of the stream.
	Others []result.Rival `json:"others"`
}

// An ExplainResult is the result of [Reader.Explain].
type ExplainResult struct {
	result.Header
	*Explanation
}

// Explain returns what is believed in one stream, and why.
func (r *Reader) Explain(ctx context.Context, q Query) (*ExplainResult, error) {
	return r.withQueryView(ctx, q, func(v *view.View, target Target) (*ExplainResult, error) {
		explanation := explainTarget(v, target)
		if explanation == nil {
			return nil, newNotFoundError(v, target.Name)
		}

		explained := &ExplainResult{Header: result.NewHeader("explain"), Explanation: explanation}
		if explanation.Lifecycle == belief.Contested {
			explained.Status = errcode.StatusContested
		}
		return explained, nil
	})
}

// explainStream returns nil for a stream without facts.
func explainStream(v *view.View, stream *belief.Stream) *Explanation {
	evaluations := v.Evaluate(stream)
	leading, evaluation := selectLeadingFact(v, stream, evaluations)
	if leading == nil {
		return nil
	}
	return explainFact(v, stream, leading, evaluation, evaluations)
}

// explainFact explains leading, whose evaluation is zero if it is closed. The open facts of evaluations are the others.
func explainFact(
	v *view.View, stream *belief.Stream, leading *belief.Fact,
	evaluation belief.Evaluation, evaluations []belief.Evaluation,
) *Explanation {
	rival := v.DescribeRival(stream, evaluation, leading, evaluation.CountRivalValues())
	_, hasInertCommit := v.Tx.Index.FindInertSince(0)
	explanation := &Explanation{
		Rival:         rival,
		Lifecycle:     belief.Active,
		Holder:        v.Tx.Trust().Holder(rival.Signer),
		Fresh:         rival.Freshness == belief.Fresh,
		NotYetValid:   rival.Freshness == belief.NotYetValid,
		Policy:        v.Policy(stream.Key),
		ChainVerified: !hasInertCommit,
	}
	if !rival.Value.IsHidden() {
		explanation.Evidence = leading.ListReferences()
		explanation.Basis = leading.Basis
		explanation.Drift = v.ExplainDrift(rival.Fact)
	}

	if len(evaluation.Open) > 0 {
		explanation.setContradictions(leading, evaluation)
	} else {
		explanation.setClosure(leading)
	}
	explanation.setSupport(leading, evaluation)

	for _, other := range evaluations {
		rivalCount := other.CountRivalValues()
		for _, f := range other.Open {
			if f != leading {
				explanation.Others = append(explanation.Others, v.DescribeRival(stream, other, f, rivalCount))
			}
		}
	}
	return explanation
}

// selectLeadingFact returns the first believed fact, or else the first that is outside its validity period, or else
// the first open one, or else the last closed one. The evaluation is zero for a closed fact.
func selectLeadingFact(
	v *view.View, stream *belief.Stream, evaluations []belief.Evaluation,
) (*belief.Fact, belief.Evaluation) {
	for _, getFacts := range []func(belief.Evaluation) []*belief.Fact{
		func(e belief.Evaluation) []*belief.Fact { return e.Believed },
		func(e belief.Evaluation) []*belief.Fact { return e.OutsideValidity },
		func(e belief.Evaluation) []*belief.Fact { return e.Open },
	} {
		var best belief.Evaluation
		var bestFacts []*belief.Fact
		for _, evaluation := range evaluations {
			facts := getFacts(evaluation)
			if len(facts) > 0 && (bestFacts == nil || belief.Compare(facts[0], bestFacts[0]) < 0) {
				best = evaluation
				bestFacts = facts
			}
		}

		if bestFacts != nil {
			leading, _ := v.SelectVisible(belief.GroupByContent(bestFacts)[0])
			return leading, best
		}
	}
	return v.FindLastFact(stream), belief.Evaluation{}
}

func (e *Explanation) setContradictions(f *belief.Fact, evaluation belief.Evaluation) {
	for _, other := range slices.Concat(evaluation.Believed, evaluation.Disputing) {
		if other.ValueHash != f.ValueHash {
			e.Lifecycle = belief.Contested
			e.ContradictedBy = append(e.ContradictedBy, other.ID)
		}
	}
}

func (e *Explanation) setClosure(f *belief.Fact) {
	e.Freshness = belief.NoLongerBelieved
	e.Fresh = false
	e.Lifecycle = belief.Retracted // a fact without closures is barred

	for _, closure := range slices.Backward(f.Closures) {
		e.Lifecycle = closure.Lifecycle()
		if e.Lifecycle == belief.Superseded {
			e.SupersededBy = &closure.Event
		}
	}
}

func (e *Explanation) setSupport(f *belief.Fact, evaluation belief.Evaluation) {
	type writerKey struct{ signer, source string }

	writers := map[writerKey]bool{}
	for _, other := range append([]*belief.Fact{f}, evaluation.Open...) {
		if other.ValueHash != f.ValueHash {
			continue
		}
		writers[writerKey{signer: other.OriginalSigner(), source: other.Source}] = true
		for _, reinforcement := range other.Reinforcements {
			writers[writerKey{signer: reinforcement.Signer, source: reinforcement.Source}] = true
		}
	}
	e.Corroboration = len(writers)

	e.EvidenceCount = len(f.ListReferences()) + len(fact.OmitMentions(f.Cites))
	for _, reinforcement := range f.Reinforcements {
		e.EvidenceCount += reinforcement.EvidenceCount
	}
}
