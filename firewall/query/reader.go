// Package query implements the reads: the pack, lists, explanations, histories and the review queue.
//
// No read adds an event, and none returns text that its reader may not see; see package view.
package query

import (
	"context"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/proposal"
	"dent8/firewall/workspace"
	"dent8/internal/primitive"
)

// A Reader reads the log of one clone.
type Reader struct {
	ws     *workspace.Workspace
	store  *store.Store
	filter *quarantine.Filter
	views  *view.Loader
}

// NewReader returns a reader. It performs no I/O.
func NewReader(ws *workspace.Workspace, logStore *store.Store, filter *quarantine.Filter) *Reader {
	return &Reader{ws: ws, store: logStore, filter: filter, views: view.NewLoader(ws, logStore, filter)}
}

// A Query names a stream, and the times at which to evaluate it.
type Query struct {
	// Subject is kind:key. If Predicate is empty, it is the stream's URI or the ID of one of its facts.
	Subject   string `json:"subject"`
	Predicate string `json:"predicate,omitempty"`
	// AsOf omits the events that were recorded after it. A date includes that day.
	AsOf proposal.TimeSpec `json:"as_of,omitempty"`
	// ValidAt is the time at which validity periods are evaluated. It defaults to AsOf, or else to now.
	ValidAt proposal.TimeSpec `json:"valid_at,omitempty"`
}

// withQueryView calls fn with the view and the target that q specifies.
func (r *Reader) withQueryView[T any](
	ctx context.Context, q Query, fn func(*view.View, Target) (T, error),
) (T, error) {
	var zero T
	isFactID := q.Predicate == "" && IsFactID(q.Subject)
	name, err := primitive.ParseName(q.Subject, q.Predicate)
	if err != nil && !isFactID {
		return zero, err
	}
	asOf, err := q.AsOf.ParseCutoff("as-of", r.ws.Now())
	if err != nil {
		return zero, err
	}
	validAt, err := q.ValidAt.ParseStart("valid-at", r.ws.Now())
	if err != nil {
		return zero, err
	}

	return r.views.Read(ctx, view.Options{}, func(v *view.View) (T, error) {
		target := Target{Name: name}
		if isFactID {
			resolved, err := resolveFactID(v, q.Subject)
			if err != nil {
				return zero, err
			}
			target = resolved
		}

		if asOf != 0 {
			v = v.Restrict(func(event *fact.Event) bool { return event.At <= asOf })
			v.Now = asOf
		}
		if validAt != 0 {
			v.Now = validAt
		}
		return fn(v, target)
	})
}
