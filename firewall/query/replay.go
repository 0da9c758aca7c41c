package query

import (
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// A Step is the effect of one event on one fact.
type Step struct {
	EventID primitive.Hash `json:"event_id"`
	FactID  primitive.Hash `json:"fact_id"`
	// Kind is fact.asserted, fact.superseded, fact.retrieved and so on.
	Kind       string          `json:"kind"`
	Details    StepDetails     `json:"details"`
	Value      *result.Value   `json:"value"`
	Authority  primitive.Level `json:"authority"`
	Source     string          `json:"source"`
	Signer     string          `json:"signer"`
	RecordedAt primitive.Time  `json:"recorded_at"`
	Commit     gitstore.ID     `json:"commit"`
}

// StepDetails are the fields of a [Step] that depend on its kind.
type StepDetails struct {
	// By is the fact that superseded or contradicted this one.
	By               primitive.Hash  `json:"by,omitzero"`
	Basis            *primitive.Name `json:"basis,omitempty"`
	Purpose          string          `json:"purpose,omitempty"`
	Decision         string          `json:"decision,omitempty"`
	Evidence         []fact.Evidence `json:"evidence,omitempty"`
	Cites            []string        `json:"cites,omitempty"`
	QuarantineReason string          `json:"held,omitempty"`
	fact.Applicability
}

// A ReplayResult is the history of a stream.
type ReplayResult struct {
	result.Header
	primitive.Name
	EventCount int          `json:"event_count"`
	Current    *Explanation `json:"current"`
	Events     []Step       `json:"events"`
}

// Replay returns the history of one stream, with parent commits before children and otherwise by time.
func (r *Reader) Replay(ctx context.Context, q Query) (*ReplayResult, error) {
	return r.withQueryView(ctx, q, func(v *view.View, target Target) (*ReplayResult, error) {
		name := target.Name
		stream := v.Stream(name.Stream())
		replayed := &ReplayResult{Header: result.NewHeader("replay"), Name: name, Current: explainTarget(v, target)}

		isExcluded := func(entry *index.Entry) bool { return !v.IncludesEvent(&entry.Event) }
		history := slices.DeleteFunc(v.Tx.Index.LoadHistory(stream.Key, true), isExcluded)
		authorities := mapFactAuthorities(history)
		for _, entry := range history {
			replayed.Events = append(replayed.Events, describeSteps(v, entry, authorities)...)
		}

		replayed.Events = selectTargetSteps(v, target, replayed.Events)
		replayed.EventCount = len(replayed.Events)
		if replayed.EventCount == 0 {
			return nil, newNotFoundError(v, name)
		}
		return replayed, nil
	})
}

// mapFactAuthorities returns the authority of each fact in history, by fact ID.
func mapFactAuthorities(history []*index.Entry) map[primitive.Hash]primitive.Level {
	authorities := map[primitive.Hash]primitive.Level{}
	for _, entry := range history {
		if entry.Op.CreatesFact() {
			authorities[entry.ID] = entry.Authority
		}
	}
	return authorities
}

// describeSteps returns the effects of entry on the facts in authorities.
func describeSteps(v *view.View, entry *index.Entry, authorities map[primitive.Hash]primitive.Level) []Step {
	var steps []Step
	addStep := func(verb string, factID primitive.Hash, details StepDetails) {
		steps = append(steps, Step{
			EventID:    entry.ID,
			FactID:     factID,
			Kind:       "fact." + verb,
			Details:    details,
			Authority:  entry.Authority,
			Source:     entry.Source,
			Signer:     entry.OriginalSigner(),
			RecordedAt: entry.At,
			Commit:     entry.Commit,
		})
	}

	text := v.DescribeEvent(&entry.Event)
	details := newStepDetails(&entry.Event, text)
	if entry.Op.CreatesFact() {
		addStep("asserted", entry.ID, details)
		steps[0].Value = text.Value
		details = StepDetails{By: entry.ID}
	}

	for _, id := range entry.Closes {
		if authority, ok := authorities[id]; ok && authority <= entry.Authority {
			addStep(belief.GetClosedLifecycle(entry.Op).Verb(), id, details)
		}
	}
	for _, id := range entry.Facts {
		if _, ok := authorities[id]; ok { // the basis facts of a derivation are in another stream
			addStep(getReferenceVerb(entry.Op), id, details)
		}
	}
	return steps
}

// getReferenceVerb returns the effect of an event with the operation op on the facts that it refers to.
func getReferenceVerb(op fact.Op) string {
	switch {
	case op.CreatesFact():
		return "contradicted"
	case op == fact.Reinforce:
		return "reinforced"
	}
	return string(op)
}

func newStepDetails(event *fact.Event, text view.EventText) StepDetails {
	details := StepDetails{QuarantineReason: text.QuarantineReason}
	if text.IsHidden {
		return details
	}

	details.Basis = event.Basis
	details.Evidence = slices.Concat(event.ListReferences(), event.Marks)
	details.Applicability = event.GetApplicability()
	if event.Op == fact.Retrieved {
		details.Purpose = event.Note
	} else {
		details.Decision = event.Note
	}
	for _, cited := range fact.OmitMentions(event.Cites) {
		details.Cites = append(details.Cites, cited.String())
	}
	return details
}
