package view

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// Describe returns the result form of a value, without any text that the reader may not see.
func (v *View) Describe(value StreamValue) *result.Fact {
	f := value.Fact
	status := v.Quarantine.Check(&f.Event)
	described := &result.Fact{
		URI:              f.URI(),
		FactID:           f.ID,
		Subject:          f.Subject,
		Predicate:        f.Predicate,
		Value:            result.NewValue(f.Value),
		Applicability:    f.GetApplicability(),
		Authority:        f.Authority,
		Source:           f.Source,
		Signer:           f.OriginalSigner(),
		EventHash:        f.Hash,
		Freshness:        value.Freshness,
		RecordedAt:       f.At,
		ValidFrom:        toNullableTime(f.ValidFrom),
		ExpiresAt:        toNullableTime(f.ExpiresAt()),
		ContestedBy:      value.RivalCount,
		Taint:            v.taints.FindCause(f),
		Marks:            f.Marks,
		QuarantineReason: status.Reason,
	}

	if status.Flag != "" {
		mark := fact.Evidence{Kind: fact.ToolOutput, Locator: "content-check:this clone", Summary: status.Flag}
		described.Marks = append(slices.Clip(described.Marks), mark)
	}
	if described.Taint != "" {
		described.Flags = append(described.Flags, pack.Tainted)
	}
	if len(described.Marks) > 0 {
		described.Flags = append(described.Flags, pack.ContentFlagged)
	}
	v.describeCitations(described, value)

	if status.IsQuarantined() && !v.CanReadQuarantinedText(&f.Event) {
		described.Value = result.NewHiddenValue()
		described.Applicability = fact.Applicability{}
		described.Marks = nil
		described.Citations = nil
		described.OnThisCheckout = nil
	}
	return described
}

func toNullableTime(t primitive.Time) *primitive.Time {
	if t == 0 {
		return nil
	}
	return &t
}

// DescribeRival returns the result form of f, which takes part in evaluation. rivalCount is the result of
// evaluation.CountRivalValues, which callers compute once for all facts.
func (v *View) DescribeRival(
	stream *belief.Stream, evaluation belief.Evaluation, f *belief.Fact, rivalCount int,
) result.Rival {
	value := StreamValue{Stream: stream, Fact: f, Freshness: belief.FreshnessAt(&f.Claim, v.Now)}
	_, isBelieved := slices.BinarySearchFunc(evaluation.Believed, f, belief.Compare)
	if isBelieved {
		value.RivalCount = rivalCount
	}
	return result.Rival{Fact: v.Describe(value), Believed: isBelieved}
}

// An EventText is the text of an event that the reader may see.
type EventText struct {
	// Value is nil for an event without one.
	Value *result.Value
	// QuarantineReason is why agents may not see the text, or "".
	QuarantineReason string
	// IsHidden is true if the reader may see no other field of the event, including its name.
	IsHidden bool
}

// DescribeEvent returns the text of event that the reader may see.
func (v *View) DescribeEvent(event *fact.Event) EventText {
	status := v.Quarantine.Check(event)
	text := EventText{
		QuarantineReason: status.Reason,
		IsHidden:         status.IsQuarantined() && !v.CanReadQuarantinedText(event),
	}

	switch {
	case !text.IsHidden:
		text.Value = result.NewValue(event.Value)
	case event.Op.CreatesFact():
		text.Value = result.NewHiddenValue()
	}
	return text
}
