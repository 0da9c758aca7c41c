package view

import (
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/workspace"
	"dent8/internal/primitive"
)

// A View is the log as one reader sees it. It is valid as long as its transaction.
type View struct {
	Tx *store.Tx
	// Now is the time at which validity periods are evaluated.
	Now        primitive.Time
	Quarantine quarantine.Checker
	Checkout   *citation.Checkout

	ctx                context.Context
	citationCtx        context.Context
	ws                 *workspace.Workspace
	canReadQuarantined bool
	taints             *belief.TaintResolver
	// includesEvent, if set, restricts the fold to some events. filteredStreams caches those folds.
	includesEvent   func(*fact.Event) bool
	filteredStreams map[primitive.Stream]*belief.Stream
}

// New returns a view of tx at the current time. ctx limits the checking of citations.
func New(
	ctx context.Context, ws *workspace.Workspace, tx *store.Tx, verdicts *quarantine.Verdicts, options Options,
) *View {
	v := &View{
		Tx:                 tx,
		Now:                ws.Now(),
		Quarantine:         quarantine.NewChecker(tx.Index, verdicts),
		Checkout:           options.Checkout,
		ctx:                ctx,
		citationCtx:        ctx,
		ws:                 ws,
		canReadQuarantined: ws.Caller == workspace.Person && !options.HideQuarantined,
	}
	v.taints = belief.NewTaintResolver(v.Stream)
	return v
}

// Restrict returns a view of the events of v for which includesEvent is true.
func (v *View) Restrict(includesEvent func(*fact.Event) bool) *View {
	restricted := *v
	restricted.includesEvent = func(event *fact.Event) bool { return v.IncludesEvent(event) && includesEvent(event) }
	restricted.filteredStreams = map[primitive.Stream]*belief.Stream{}
	restricted.taints = belief.NewTaintResolver(restricted.Stream)
	return &restricted
}

// IncludesEvent reports whether event is part of the view.
func (v *View) IncludesEvent(event *fact.Event) bool {
	return v.includesEvent == nil || v.includesEvent(event)
}

// Stream returns the fold of the view's events in one stream.
func (v *View) Stream(key primitive.Stream) *belief.Stream {
	if v.includesEvent == nil {
		return v.Tx.Stream(key)
	}
	if stream := v.filteredStreams[key]; stream != nil {
		return stream
	}

	stream := &belief.Stream{Key: key}
	for _, entry := range v.Tx.Index.LoadHistory(key, false) {
		if v.includesEvent(&entry.Event) {
			stream.Apply(&entry.Event)
		}
	}
	v.filteredStreams[key] = stream
	return stream
}

// Policy returns the policy of a stream.
func (v *View) Policy(key primitive.Stream) primitive.Policy { return v.Tx.Trust().Policy(key) }

// Evaluate returns what is believed in stream at v.Now.
func (v *View) Evaluate(stream *belief.Stream) []belief.Evaluation {
	return stream.Evaluate(v.Policy(stream.Key), v.Now)
}

// CanReadQuarantinedText reports whether the reader may see the text of event even if it is quarantined. Only a
// person may, and never a credential or redacted text.
func (v *View) CanReadQuarantinedText(event *fact.Event) bool {
	return v.canReadQuarantined && event.Credential == "" && !v.Quarantine.Imitations.IsRedacted(event)
}

// SelectVisible returns the first of facts that is not quarantined. If all are, it returns the first and true.
func (v *View) SelectVisible(facts []*belief.Fact) (selected *belief.Fact, isQuarantined bool) {
	for _, f := range facts {
		if !v.Quarantine.Check(&f.Event).IsQuarantined() {
			return f, false
		}
	}
	return facts[0], true
}

// FindLastFact returns the fact that represents a stream in which nothing is or can become believed, or nil.
func (v *View) FindLastFact(stream *belief.Stream) *belief.Fact {
	if len(stream.Open) > 0 {
		return stream.Open[0]
	}
	if !stream.LastClosedID.IsZero() {
		return stream.Fact(stream.LastClosedID)
	}

	// Every fact of the stream is barred, or it has none.
	for _, entry := range slices.Backward(v.Tx.Index.LoadHistory(stream.Key, false)) {
		if f := stream.Fact(entry.ID); f != nil {
			return f
		}
	}
	return nil
}
