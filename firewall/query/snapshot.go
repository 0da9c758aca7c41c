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
	"dent8/identity"
	"dent8/internal/primitive"
)

// The limits on the number of events that a history in a [LogSnapshot] has for each open fact of its stream.
const (
	minEventsPerFact = 5
	maxEventsPerFact = 200
)

// ClosureVoid is the [FactSnapshot.Closure] of a basis that is not a valid fact of the log.
const ClosureVoid = "void"

// A LogSnapshot is the whole log at one time, without quarantined text.
type LogSnapshot struct {
	Log     gitstore.ID
	Tip     gitstore.ID
	Commits int
	At      primitive.Time
	Streams []*StreamSnapshot
	// Findings are the problems of the history that the index has recorded.
	Findings []result.Finding
	// AgentKeys are the keys that have written without a grant.
	AgentKeys map[Writer]AgentKey
}

// A Writer is the fingerprint of a key and a source that it writes as.
type Writer struct {
	Fingerprint string
	Source      string
}

// An AgentKey is the state of a [Writer] that has no grant.
type AgentKey struct {
	FirstWrite primitive.Time
	CanWrite   bool
	// RestrictedSince is the time of the latest policy change that prevents its writes, or 0.
	RestrictedSince primitive.Time
}

// A StreamSnapshot contains the facts of a stream and the end of its history.
type StreamSnapshot struct {
	// Name is zero if all of the stream's facts are quarantined.
	Name   primitive.Name
	Policy primitive.Policy
	// Facts are the open facts, followed by the closed facts that Steps or other facts refer to.
	Facts []FactSnapshot
	// OmittedFactCount is the number of closed facts that are not in Facts.
	OmittedFactCount int
	// Steps are the effects of the latest events. EarlierCount is the number of events before them.
	Steps        []StepSnapshot
	EarlierCount int
	// RetrievedCount and UsedCount are the numbers of audit events, which have no steps.
	RetrievedCount int
	UsedCount      int
}

// A FactSnapshot is a fact and the reasons why it needs review, if any.
type FactSnapshot struct {
	FactDetails
	ReviewReasons []string
	// Closure is "superseded", "retracted", "expired" or [ClosureVoid], or "" for an open fact.
	Closure string
}

// A StepSnapshot is a step and the holder of the key that signed it.
type StepSnapshot struct {
	Step
	Holder string
}

// TakeSnapshot reads every stream in one transaction. The streams have about totalEvents history events together.
func (r *Reader) TakeSnapshot(ctx context.Context, totalEvents int) (*LogSnapshot, error) {
	options := view.Options{HideQuarantined: true, SkipIntegrityChecks: true}
	return r.views.Read(ctx, options, func(v *view.View) (*LogSnapshot, error) {
		ix := v.Tx.Index
		snapshot := &LogSnapshot{
			Log:       v.Tx.LogID,
			Tip:       ix.Heads()[0],
			Commits:   ix.CommitCount(),
			At:        v.Now,
			Findings:  v.ListHistoryFindings(),
			AgentKeys: map[Writer]AgentKey{},
		}

		streams := slices.AppendSeq(slices.Collect(ix.OpenStreams(nil)), ix.ClosedStreams(nil))
		shareCount := 0
		for _, stream := range streams {
			shareCount += max(len(stream.Open), 1)
		}
		eventsPerFact := min(max(totalEvents/max(shareCount, 1), minEventsPerFact), maxEventsPerFact)

		snapshotsByKey := map[primitive.Stream]*StreamSnapshot{}
		for _, stream := range streams {
			history := ix.LoadHistory(stream.Key, true)
			snapshot.addAgentKeys(v.Tx.Trust(), history)

			streamSnapshot := snapshotStream(v, stream, history, eventsPerFact*max(len(stream.Open), 1))
			if len(streamSnapshot.Facts) > 0 {
				snapshot.Streams = append(snapshot.Streams, streamSnapshot)
				snapshotsByKey[stream.Key] = streamSnapshot
			}
		}
		snapshot.addClosedBases(v, snapshotsByKey)
		return snapshot, ctx.Err()
	})
}

// addAgentKeys adds the writers of the events in history that have no grant.
func (s *LogSnapshot) addAgentKeys(trust *identity.Trust, history []*index.Entry) {
	for _, entry := range history {
		if !entry.Grant.IsZero() || entry.Author != "" {
			continue
		}

		writer := Writer{Fingerprint: entry.Signer, Source: entry.Source}
		key, isListed := s.AgentKeys[writer]
		if !isListed {
			key = describeAgentKey(trust, entry)
		}
		key.FirstWrite = min(key.FirstWrite, entry.At)
		s.AgentKeys[writer] = key
	}
}

// describeAgentKey returns whether the signer of entry could write it now.
func describeAgentKey(trust *identity.Trust, entry *index.Entry) AgentKey {
	err := trust.CheckAuthorization(entry.Authorization(), identity.NextPosition)
	key := AgentKey{FirstWrite: entry.At, CanWrite: err == nil}

	isSourceRestricted := trust.Ceiling(entry.Source, identity.NextPosition) != primitive.Low
	requiresGrants := trust.GrantsRequired(identity.NextPosition)
	for _, event := range trust.Events {
		changesSource := event.Op == identity.SetSource && event.Source == entry.Source
		if isSourceRestricted && changesSource || requiresGrants && event.Op == identity.RequireGrants {
			key.RestrictedSince = max(key.RestrictedSince, event.At)
		}
	}
	return key
}

func snapshotStream(v *view.View, stream *belief.Stream, history []*index.Entry, maxEvents int) *StreamSnapshot {
	snapshot := &StreamSnapshot{Policy: v.Policy(stream.Key)}
	isListed := map[primitive.Hash]bool{}
	for _, evaluation := range v.Evaluate(stream) {
		rivalCount := evaluation.CountRivalValues()
		for _, f := range evaluation.Open {
			details := describeDetails(v, f, v.DescribeRival(stream, evaluation, f, rivalCount))
			reasons := listSnapshotReasons(evaluation, f, details)
			snapshot.Facts = append(snapshot.Facts, FactSnapshot{FactDetails: details, ReviewReasons: reasons})
			isListed[f.ID] = true
		}
	}

	factCount := snapshot.addSteps(v, history, maxEvents)
	for _, step := range slices.Backward(snapshot.Steps) {
		if isListed[step.FactID] {
			continue
		}
		if f := stream.Fact(step.FactID); f != nil {
			snapshot.Facts = append(snapshot.Facts, snapshotClosedFact(v, stream, f))
			isListed[f.ID] = true
		}
	}
	snapshot.OmittedFactCount = factCount - len(snapshot.Facts)

	hasName := func(f FactSnapshot) bool { return f.URI != "" }
	if i := slices.IndexFunc(snapshot.Facts, hasName); i >= 0 {
		snapshot.Name = snapshot.Facts[i].Name()
	}
	return snapshot
}

func listSnapshotReasons(evaluation belief.Evaluation, f *belief.Fact, details FactDetails) []string {
	var reasons []string
	_, isDisputing := slices.BinarySearchFunc(evaluation.Disputing, f, belief.Compare)
	if isDisputing || details.ContestedBy > 0 {
		reasons = append(reasons, ReasonContested)
	} else if evaluation.ContradictsCanonical(f) {
		reasons = append(reasons, ReasonAlarm)
	}

	if details.Believed {
		reasons = append(reasons, details.ListReviewReasons()...)
	}
	return reasons
}

func snapshotClosedFact(v *view.View, stream *belief.Stream, f *belief.Fact) FactSnapshot {
	described := v.Describe(view.StreamValue{Stream: stream, Fact: f, Freshness: belief.NoLongerBelieved})
	lifecycle := belief.Retracted // a fact without closures is barred by a retraction of its value
	if len(f.Closures) > 0 {
		lifecycle = f.Closures[0].Lifecycle()
	}
	return FactSnapshot{FactDetails: describeDetails(v, f, result.Rival{Fact: described}), Closure: lifecycle.Verb()}
}

// addSteps adds the steps of the latest maxEvents of entries, and returns the number of facts that entries create.
func (s *StreamSnapshot) addSteps(v *view.View, entries []*index.Entry, maxEvents int) int {
	var history []*index.Entry
	for _, entry := range entries {
		switch entry.Op {
		case fact.Retrieved:
			s.RetrievedCount++
		case fact.UsedInDecision:
			s.UsedCount++
		default:
			history = append(history, entry)
		}
	}

	authorities := mapFactAuthorities(history)
	s.EarlierCount = max(len(history)-maxEvents, 0)
	for _, entry := range history[s.EarlierCount:] {
		// A supersession closes the previous facts before it asserts the new one.
		for _, step := range slices.Backward(describeSteps(v, entry, authorities)) {
			s.Steps = append(s.Steps, StepSnapshot{Step: step, Holder: v.Tx.Trust().Holder(step.Signer)})
		}
	}
	return len(authorities)
}

// addClosedBases adds the closed and void facts that the listed facts depend on, directly or not.
func (s *LogSnapshot) addClosedBases(v *view.View, snapshotsByKey map[primitive.Stream]*StreamSnapshot) {
	var queue []FactDetails
	isListed := map[primitive.Hash]bool{}
	for _, stream := range s.Streams {
		for _, f := range stream.Facts {
			isListed[f.FactID] = true
			if f.Basis != nil {
				queue = append(queue, f.FactDetails)
			}
		}
	}

	for i := 0; i < len(queue); i++ {
		for _, id := range queue[i].RestsOn {
			if isListed[id] {
				continue
			}
			isListed[id] = true

			stream := v.Stream(queue[i].Basis.Stream())
			snapshot := snapshotsByKey[stream.Key]
			if snapshot == nil {
				snapshot = &StreamSnapshot{Name: *queue[i].Basis, Policy: v.Policy(stream.Key)}
				snapshotsByKey[stream.Key] = snapshot
				s.Streams = append(s.Streams, snapshot)
			}

			basis := stream.Fact(id)
			if basis == nil {
				snapshot.Facts = append(snapshot.Facts, snapshotVoidFact(id))
				continue
			}
			closed := snapshotClosedFact(v, stream, basis)
			snapshot.Facts = append(snapshot.Facts, closed)
			snapshot.OmittedFactCount = max(snapshot.OmittedFactCount-1, 0)
			queue = append(queue, closed.FactDetails)
		}
	}
}

// snapshotVoidFact returns a fact that has only an ID, because the text of a void event is never scanned.
func snapshotVoidFact(id primitive.Hash) FactSnapshot {
	details := FactDetails{Rival: result.Rival{Fact: &result.Fact{FactID: id}}}
	return FactSnapshot{FactDetails: details, Closure: ClosureVoid}
}
