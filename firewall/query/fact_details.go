package query

import (
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/proposal"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// FactDetails is a fact with everything that a person needs to review it. If the reader may not see its text, its name
// is omitted too.
type FactDetails struct {
	result.Rival
	Holder   string          `json:"holder,omitempty"`
	Evidence []fact.Evidence `json:"evidence,omitempty"`
	Basis    *primitive.Name `json:"basis,omitempty"`
	// RestsOn lists the facts of the basis, or their latest restatements.
	RestsOn []primitive.Hash `json:"rests_on,omitempty"`

	// Stream and ValueHash are set even for hidden text, and must not be displayed.
	Stream    primitive.Stream `json:"-"`
	ValueHash primitive.Hash   `json:"-"`
	// ReassertRequest states the fact again, with the source and authority of whoever signs it.
	ReassertRequest proposal.Request `json:"-"`
	// UpdatedCitations cite the current content of the locations that have changed.
	UpdatedCitations []fact.Citation `json:"-"`
}

func describeDetails(v *view.View, f *belief.Fact, rival result.Rival) FactDetails {
	details := FactDetails{
		Rival:     rival,
		Holder:    v.Tx.Trust().Holder(rival.Signer),
		Stream:    f.Stream(),
		ValueHash: f.ValueHash,
	}
	if rival.Value.IsHidden() {
		details.URI = ""
		details.Subject = primitive.Subject{}
		details.Predicate = ""
		details.ReassertRequest = proposal.Request{Subject: f.URI()}
		return details
	}

	details.Evidence = f.ListReferences()
	details.Basis = f.Basis
	if f.Basis != nil {
		for _, id := range f.Facts {
			details.RestsOn = append(details.RestsOn, v.Stream(f.Basis.Stream()).FindRestatement(id))
		}
	}

	request := proposal.FromEvent(&f.Event)
	request.Authority = ""
	request.Source = ""
	request.Cite = nil
	statuses, _ := v.CheckCitations(f)
	for _, status := range statuses {
		if status.Citation.IsMention() { // the write derives it from the text again
			continue
		}
		if status.Matches {
			request.Cite = append(request.Cite, status.Spec())
		} else if updated, err := v.UpdateCitation(status.Citation); err == nil {
			request.Cite = append(request.Cite, updated.String())
			details.UpdatedCitations = append(details.UpdatedCitations, updated)
		}
	}
	details.ReassertRequest = request
	return details
}

// describeEachValue returns the details of one fact for each value among facts, which take part in evaluation.
func describeEachValue(
	v *view.View, stream *belief.Stream, evaluation belief.Evaluation, facts []*belief.Fact,
) []FactDetails {
	var details []FactDetails
	rivalCount := evaluation.CountRivalValues()
	for _, sameValue := range belief.GroupByContent(facts) {
		f, _ := v.SelectVisible(sameValue)
		details = append(details, describeDetails(v, f, v.DescribeRival(stream, evaluation, f, rivalCount)))
	}
	return details
}

// ListReviewReasons returns the problems of the fact itself. Content that is not on this branch is not one, nor is
// drift on a branch where the superseded fact still matches.
func (d FactDetails) ListReviewReasons() []string {
	var reasons []string
	if d.QuarantineReason != "" {
		reasons = append(reasons, ReasonHeld)
	}
	for _, flag := range d.Flags {
		isFromOtherBranch := flag == pack.NotOnBranch || flag == pack.Drifted && d.OnThisCheckout != nil
		if !isFromOtherBranch && flag != pack.Unchecked {
			reasons = append(reasons, flag)
		}
	}
	return reasons
}
