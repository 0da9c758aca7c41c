package query

import (
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// An OpenFact is a current value, with what is needed to decide whether to keep it.
type OpenFact struct {
	FactDetails
	// IsNote is true if the stream's policy allows many values.
	IsNote bool
	// IsBasis is true if an open fact is derived from the value.
	IsBasis bool
	// LastUsedAt is the time of the latest event that states, reinforces, retrieves or uses the value.
	LastUsedAt primitive.Time
	// IDs are those of all open facts that state the value.
	IDs []primitive.Hash
}

// ListOpenFacts returns the current values that filter selects, without the quarantined ones.
func (r *Reader) ListOpenFacts(ctx context.Context, filter Filter) ([]OpenFact, error) {
	return r.views.Read(ctx, view.Options{HideQuarantined: true}, func(v *view.View) ([]OpenFact, error) {
		matcher, err := r.newValueMatcher(v, filter)
		if err != nil {
			return nil, err
		}

		var openFacts []OpenFact
		isBasis := map[primitive.Hash]bool{}
		for stream := range v.Tx.Index.OpenStreams(nil) {
			for _, f := range stream.Open {
				if f.Basis == nil {
					continue
				}
				for _, id := range f.Facts {
					isBasis[v.Stream(f.Basis.Stream()).FindRestatement(id)] = true
				}
			}
			if filter.includesStream(stream.Key) {
				openFacts = append(openFacts, describeOpenFacts(v, stream, matcher)...)
			}
		}

		isBasisID := func(id primitive.Hash) bool { return isBasis[id] }
		for i := range openFacts {
			openFacts[i].IsBasis = slices.ContainsFunc(openFacts[i].IDs, isBasisID)
		}
		return openFacts, nil
	})
}

func describeOpenFacts(v *view.View, stream *belief.Stream, matcher valueMatcher) []OpenFact {
	idsByContent := map[primitive.Hash][]primitive.Hash{}
	for _, f := range stream.Open {
		idsByContent[f.ContentHash()] = append(idsByContent[f.ContentHash()], f.ID)
	}
	useTimes := loadUseTimes(v, stream.Key)
	values := v.AppendValues(nil, stream)
	slices.SortFunc(values, view.CompareByStream)

	var openFacts []OpenFact
	for _, value := range values {
		if value.IsQuarantined || !matcher.matchesValue(value) {
			continue
		}

		rival := result.Rival{Fact: v.Describe(value), Believed: value.Freshness == belief.Fresh}
		openFact := OpenFact{
			FactDetails: describeDetails(v, value.Fact, rival),
			IsNote:      value.HasManyValues,
			IDs:         idsByContent[value.Fact.ContentHash()],
		}
		for _, id := range openFact.IDs {
			openFact.LastUsedAt = max(openFact.LastUsedAt, useTimes[id])
		}
		openFacts = append(openFacts, openFact)
	}
	return openFacts
}

// loadUseTimes returns, by fact ID, the time of the latest event of stream that creates or refers to the fact. Marking
// a fact as seen is not a use.
func loadUseTimes(v *view.View, stream primitive.Stream) map[primitive.Hash]primitive.Time {
	useTimes := map[primitive.Hash]primitive.Time{}
	for _, entry := range v.Tx.Index.LoadHistory(stream, true) {
		useTimes[entry.ID] = entry.At
		if entry.Op == fact.Reinforce || entry.Op.IsAudit() && entry.Note != SeenPurpose {
			for _, id := range entry.Facts {
				useTimes[id] = max(useTimes[id], entry.At)
			}
		}
	}
	return useTimes
}
