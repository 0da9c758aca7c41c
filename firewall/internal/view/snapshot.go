package view

import (
	"context"
	"maps"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/internal/primitive"
)

// A Snapshot contains the believed values of streams. It remains valid after its transaction ends.
type Snapshot map[primitive.Stream][]StreamValue

// TakeSnapshot returns the believed values of every stream of tx. It consults no scanner.
func TakeSnapshot(ctx context.Context, ws *workspace.Workspace, tx *store.Tx) Snapshot {
	v := New(ctx, ws, tx, &quarantine.Verdicts{}, Options{})
	snapshot := Snapshot{}
	for stream := range tx.Index.OpenStreams(nil) {
		snapshot[stream.Key] = v.ListBelievedValues(stream)
	}
	return snapshot
}

// ListBelievedValues returns the values of stream that are believed at v.Now.
func (v *View) ListBelievedValues(stream *belief.Stream) []StreamValue {
	isOutsideValidity := func(value StreamValue) bool { return value.Freshness != belief.Fresh }
	return slices.DeleteFunc(v.AppendValues(nil, stream), isOutsideValidity)
}

// HideRedacted quarantines the values of s that tx, a later state of the log, has redacted.
func (s Snapshot) HideRedacted(tx *store.Tx) {
	checker := quarantine.NewImitationChecker(tx.Index)
	for _, values := range s {
		for i := range values {
			values[i].IsQuarantined = values[i].IsQuarantined || checker.IsRedacted(&values[i].Fact.Event)
		}
	}
}

// CompareSnapshots returns the streams whose believed values differ, without quarantined text.
func CompareSnapshots(before, after Snapshot, verdicts *quarantine.Verdicts) []result.Change {
	union := maps.Clone(before)
	maps.Copy(union, after)

	var changes []result.Change
	for _, stream := range slices.Sorted(maps.Keys(union)) {
		var change result.Change
		change.Before = describeBeliefs(&change, subtractValues(before[stream], after[stream]), verdicts)
		change.After = describeBeliefs(&change, subtractValues(after[stream], before[stream]), verdicts)
		if len(change.Before) > 0 || len(change.After) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

// subtractValues returns the values that excluded does not contain with the same authority and contested state.
func subtractValues(values, excluded []StreamValue) []StreamValue {
	type beliefKey struct {
		contentHash primitive.Hash
		authority   primitive.Level
		isContested bool
	}
	getKey := func(value StreamValue) beliefKey {
		return beliefKey{
			contentHash: value.Fact.ContentHash(),
			authority:   value.Fact.Authority,
			isContested: value.RivalCount > 0,
		}
	}

	excludedKeys := make(map[beliefKey]bool, len(excluded))
	for _, value := range excluded {
		excludedKeys[getKey(value)] = true
	}

	var remaining []StreamValue
	for _, value := range values {
		if !excludedKeys[getKey(value)] {
			remaining = append(remaining, value)
		}
	}
	return remaining
}

// describeBeliefs converts values, and sets the name of change from one that is not quarantined.
func describeBeliefs(change *result.Change, values []StreamValue, verdicts *quarantine.Verdicts) []result.Belief {
	var beliefs []result.Belief
	for _, value := range values {
		f := value.Fact
		described := result.Belief{Value: result.NewHiddenValue(), Authority: f.Authority, Contested: value.RivalCount > 0}
		if !verdicts.Check(&f.Event).IsQuarantined() && !value.IsQuarantined {
			described.Value = result.NewValue(f.Value)
			change.URI = f.URI()
			change.Subject = f.Subject
			change.Predicate = f.Predicate
		}
		beliefs = append(beliefs, described)
	}
	return beliefs
}
