package query

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
)

// A FactsResult lists the believed values of each stream, or its last value if none is believed.
type FactsResult struct {
	result.Header
	Count int            `json:"count"`
	Facts []*result.Fact `json:"facts"`
	// QuarantinedCount is the number of values that are omitted because the reader may not see them.
	QuarantinedCount int `json:"held"`
	// OmittedCount is the number of values that [FactsResult.KeepLatest] has removed.
	OmittedCount int `json:"omitted,omitzero"`
}

// KeepLatest removes all but the limit most recently recorded facts, and keeps their order. A limit of 0 keeps all.
func (r *FactsResult) KeepLatest(limit uint) {
	if limit == 0 || limit >= uint(r.Count) {
		return
	}

	byTime := slices.Clone(r.Facts)
	slices.SortStableFunc(byTime, func(a, b *result.Fact) int { return cmp.Compare(a.RecordedAt, b.RecordedAt) })
	r.OmittedCount = r.Count - int(limit)
	isOmitted := map[*result.Fact]bool{}
	for _, f := range byTime[:r.OmittedCount] {
		isOmitted[f] = true
	}

	r.Facts = slices.DeleteFunc(r.Facts, func(f *result.Fact) bool { return isOmitted[f] })
	r.Count = len(r.Facts)
}

// ListFacts returns the values that filter selects.
func (r *Reader) ListFacts(ctx context.Context, filter Filter) (*FactsResult, error) {
	return r.views.Read(ctx, view.Options{}, func(v *view.View) (*FactsResult, error) {
		matcher, err := r.newValueMatcher(v, filter)
		if err != nil {
			return nil, err
		}

		var values []view.StreamValue
		for stream := range v.Tx.Index.OpenStreams(filter.includesStream) {
			values = appendValuesOrLast(v, values, stream)
		}
		for stream := range v.Tx.Index.ClosedStreams(filter.includesStream) {
			values = appendValuesOrLast(v, values, stream)
		}
		slices.SortFunc(values, view.CompareByStream)

		listed := &FactsResult{Header: result.NewHeader("facts list")}
		for _, value := range values {
			if v.IsHidden(value) {
				listed.QuarantinedCount++
			} else if matcher.matchesValue(value) {
				listed.Facts = append(listed.Facts, v.Describe(value))
			}
		}
		listed.Count = len(listed.Facts)
		if listed.Count == 0 && filter.IsRestrictive() {
			listed.Message = NoMatchMessage
		}
		return listed, nil
	})
}

// appendValuesOrLast appends the values of stream, or its last fact if it has none.
func appendValuesOrLast(v *view.View, values []view.StreamValue, stream *belief.Stream) []view.StreamValue {
	extended := v.AppendValues(values, stream)
	if len(extended) > len(values) {
		return extended
	}

	last := v.FindLastFact(stream)
	if last == nil {
		return values
	}
	return append(values, view.StreamValue{
		Stream:        stream,
		Fact:          last,
		Freshness:     belief.NoLongerBelieved,
		IsQuarantined: v.Quarantine.Check(&last.Event).IsQuarantined(),
	})
}
