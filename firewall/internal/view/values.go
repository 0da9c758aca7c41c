package view

import (
	"cmp"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// A StreamValue is one value of a stream, with the fact that represents it.
type StreamValue struct {
	Stream    *belief.Stream
	Fact      *belief.Fact
	Freshness belief.Freshness
	// RivalCount is the number of values that contest this one.
	RivalCount int
	// HasManyValues is true if the stream's policy allows many values.
	HasManyValues bool
	// IsQuarantined is true if every fact with this value is quarantined.
	IsQuarantined bool
	// IsAlways is true if a visible fact above low puts this value first in the start pack.
	IsAlways bool
	// SupportCount is the number of facts and reinforcements that state the value.
	SupportCount int
}

// CompareByStream orders values by stream, then by authority and recording time.
func CompareByStream(a, b StreamValue) int {
	if a.Stream.Key != b.Stream.Key {
		return cmp.Compare(a.Stream.Key, b.Stream.Key)
	}
	return belief.Compare(a.Fact, b.Fact)
}

// IsHidden reports whether the reader may not see the text of value.
func (v *View) IsHidden(value StreamValue) bool {
	return value.IsQuarantined && !v.CanReadQuarantinedText(&value.Fact.Event)
}

// AppendValues appends the believed values of stream, and those that would be believed but for their validity period.
// Each value is appended once per path scope and heading.
func (v *View) AppendValues(values []StreamValue, stream *belief.Stream) []StreamValue {
	policy := v.Policy(stream.Key)
	hasManyValues := policy.Values == primitive.Many
	startIndex := len(values)
	hasRival := false

	for _, evaluation := range stream.Evaluate(policy, v.Now) {
		facts := evaluation.Believed
		if len(facts) == 0 {
			facts = evaluation.OutsideValidity
		}
		rivalCount := evaluation.CountRivalValues()

		for _, sameValue := range belief.GroupByContent(facts) {
			f, isQuarantined := v.SelectVisible(sameValue)
			values = append(values, StreamValue{
				Stream:        stream,
				Fact:          f,
				Freshness:     belief.FreshnessAt(&f.Claim, v.Now),
				RivalCount:    rivalCount,
				SupportCount:  len(sameValue) + len(f.Reinforcements),
				HasManyValues: hasManyValues,
				IsQuarantined: isQuarantined,
				IsAlways:      slices.ContainsFunc(sameValue, v.isAlways),
			})
			hasRival = hasRival || f.IsRival()
		}
	}

	// In a stream of many values, a rival's value may also be believed by itself.
	if hasRival && hasManyValues {
		return append(values[:startIndex], mergeDuplicateValues(values[startIndex:])...)
	}
	return values
}

func (v *View) isAlways(f *belief.Fact) bool {
	isMarker := func(item fact.Evidence) bool { return item.Kind == fact.AlwaysKind }
	return f.Authority > primitive.Low && slices.ContainsFunc(f.Evidence, isMarker) && v.Quarantine.IsVisible(&f.Event)
}

// mergeDuplicateValues keeps the freshest entry for each value, with the highest rival count among its entries.
func mergeDuplicateValues(values []StreamValue) []StreamValue {
	slices.SortStableFunc(values, func(a, b StreamValue) int {
		return cmp.Or(cmp.Compare(a.Freshness, b.Freshness), belief.Compare(a.Fact, b.Fact))
	})

	var merged []StreamValue
	indexByHash := map[primitive.Hash]int{}
	for _, value := range values {
		if i, ok := indexByHash[value.Fact.ContentHash()]; ok {
			merged[i].RivalCount = max(merged[i].RivalCount, value.RivalCount)
			continue
		}
		indexByHash[value.Fact.ContentHash()] = len(merged)
		merged = append(merged, value)
	}
	return merged
}
