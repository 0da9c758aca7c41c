package query

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// UpdateOptions describe what a reader knows.
type UpdateOptions struct {
	// Facts were in effect at LogVersion. They are checked only if the log has another version now.
	Facts      []TrackedFact
	LogVersion primitive.Hash
	// ChangedPaths are files that have just changed, relative to the root of the work tree.
	ChangedPaths []string
	// DriftedIDs are the facts that are known to be drifted.
	DriftedIDs []primitive.Hash
}

// Updates are the differences from what a reader knows. Each list is in descending order of authority.
type Updates struct {
	LogVersion primitive.Hash
	Closed     []ClosedFact
	// Drifted are the facts whose cited content in one of the changed paths has just stopped matching.
	Drifted []*result.Fact
	// RestoredIDs are the members of [UpdateOptions.DriftedIDs] that match again.
	RestoredIDs []primitive.Hash
}

// A ClosedFact is a tracked fact that is no longer in effect.
type ClosedFact struct {
	TrackedFact
	// Lifecycle is "" if no event closed the fact: it is outranked, stale, unauthorized or quarantined.
	Lifecycle belief.Lifecycle
	// Value is zero if the reader may no longer see it.
	Value fact.Value
	// Replacement is the fact that is in effect instead, or nil. IsRestated is true if it has the same content.
	Replacement *result.Fact
	IsRestated  bool
}

// ListUpdates returns the changes of the facts that a reader has received, and of those that cite changed files.
func (r *Reader) ListUpdates(ctx context.Context, options UpdateOptions) (*Updates, error) {
	version, err := r.store.GetVersion()
	if err != nil {
		return nil, err
	}
	if version == options.LogVersion && len(options.ChangedPaths) == 0 {
		return &Updates{LogVersion: version}, nil
	}

	return r.views.Read(ctx, view.Options{HideQuarantined: true}, func(v *view.View) (*Updates, error) {
		updates := &Updates{LogVersion: version}
		if version != options.LogVersion {
			updates.Closed = listClosedFacts(v, options.Facts)
		}
		return updates, r.collectDrift(ctx, v, options, updates)
	})
}

func isInEffect(value view.StreamValue) bool {
	return value.Freshness == belief.Fresh && !value.IsQuarantined
}

func listClosedFacts(v *view.View, facts []TrackedFact) []ClosedFact {
	var closedFacts []ClosedFact
	valuesByStream := map[primitive.Stream][]view.StreamValue{}

	for _, tracked := range facts {
		document := index.Document{Stream: tracked.Stream, FactID: tracked.ID, GroupKey: tracked.ValueHash}
		if value, found := v.FindValue(document); found && isInEffect(value) {
			continue
		}

		stream := v.Stream(tracked.Stream)
		values, isLoaded := valuesByStream[tracked.Stream]
		if !isLoaded {
			values = slices.DeleteFunc(v.AppendValues(nil, stream), func(value view.StreamValue) bool {
				return !isInEffect(value)
			})
			valuesByStream[tracked.Stream] = values
		}

		// In a stream of many values, the group key of a rival is not its value hash.
		isRival := slices.ContainsFunc(values, func(value view.StreamValue) bool { return value.Fact.ID == tracked.ID })
		if !isRival {
			closedFacts = append(closedFacts, describeClosedFact(v, stream, values, tracked))
		}
	}

	slices.SortStableFunc(closedFacts, func(a, b ClosedFact) int { return cmp.Compare(b.Authority, a.Authority) })
	return closedFacts
}

// describeClosedFact returns the state of tracked, which is not among the values in effect in stream.
func describeClosedFact(
	v *view.View, stream *belief.Stream, values []view.StreamValue, tracked TrackedFact,
) ClosedFact {
	closed := ClosedFact{TrackedFact: tracked}
	old := stream.Fact(tracked.ID)
	if old == nil {
		return closed
	}

	if !v.Quarantine.Check(&old.Event).IsQuarantined() {
		closed.Value = old.Value
	}
	if len(old.Closures) > 0 {
		closed.Lifecycle = old.Closures[0].Lifecycle()
	} else if stream.IsBarred(old.ValueHash, old.Authority) {
		closed.Lifecycle = belief.Retracted
	}

	for _, value := range values {
		if value.Fact.Authority < old.Authority {
			continue
		}
		if value.Fact.ContentHash() == old.ContentHash() {
			closed.Replacement = v.Describe(value)
			closed.IsRestated = true
			break
		}
		if closed.Replacement != nil || value.HasManyValues && !isSuccessor(stream, value.Fact, old.ID) {
			continue
		}
		if described := v.Describe(value); described.IsDeliverable() {
			closed.Replacement = described
		}
	}
	return closed
}

// isSuccessor reports whether f closed the fact with the ID oldID, directly or through a few others.
func isSuccessor(stream *belief.Stream, f *belief.Fact, oldID primitive.Hash) bool {
	const maxVisited = 32

	queue := slices.Clone(f.Closes)
	for i := 0; i < min(len(queue), maxVisited); i++ {
		if earlier := stream.Fact(queue[i]); earlier != nil {
			queue = append(queue, earlier.Closes...)
		}
	}
	return slices.Contains(queue, oldID)
}
