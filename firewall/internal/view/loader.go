// Package view converts stored facts to results for one reader: at one time, in one checkout, and with quarantined
// text removed. Every read obtains a fact's text from [View.Describe] or [View.DescribeEvent], so none can leak it.
package view

import (
	"context"

	"dent8/firewall/citation"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
)

// A Loader opens views on the log of one clone.
type Loader struct {
	ws     *workspace.Workspace
	store  *store.Store
	filter *quarantine.Filter
}

// NewLoader returns a loader. It performs no I/O.
func NewLoader(ws *workspace.Workspace, logStore *store.Store, filter *quarantine.Filter) *Loader {
	return &Loader{ws: ws, store: logStore, filter: filter}
}

// Options configure a view.
type Options struct {
	// HideQuarantined hides quarantined text even from a person. Set it for output that agents or others will read.
	HideQuarantined bool
	// SkipIntegrityChecks opens the view even if the log does not match the pin or the checkpoint.
	SkipIntegrityChecks bool
	// Checkout is where citations are checked. It defaults to the work tree, and is closed when the read ends.
	Checkout *citation.Checkout
}

// Read calls fn on a view of the current log and returns its result. If fn encounters facts that are not scanned yet,
// Read scans them outside the lock and calls fn again.
func (l *Loader) Read[T any](ctx context.Context, options Options, fn func(*View) (T, error)) (T, error) {
	var zero T
	if options.Checkout == nil {
		options.Checkout = citation.OpenWorkTree(l.ws.Repo)
	}
	options.Checkout.UseCacheFile(l.ws.State.Path(state.Citations))
	defer options.Checkout.Close()

	verdicts, err := l.filter.LoadVerdicts()
	if err != nil {
		return zero, err
	}

	citationCtx, cancel := newCitationContext(ctx)
	defer cancel()
	readView := func(tx *store.Tx) (T, error) {
		if !options.SkipIntegrityChecks {
			if err := l.checkIntegrity(tx); err != nil {
				return zero, err
			}
		}
		v := New(ctx, l.ws, tx, verdicts, options)
		v.citationCtx = citationCtx
		return fn(v)
	}

	value, err := l.store.Read(ctx, readView)
	if err != nil || !verdicts.HasPending() {
		return value, err
	}
	l.filter.ScanPending(ctx, verdicts, quarantine.ReadScanTimeout)
	return l.store.Read(context.WithoutCancel(ctx), readView)
}

// checkIntegrity warns of a mismatched pin, and returns an error for a missing checkpoint.
func (l *Loader) checkIntegrity(tx *store.Tx) error {
	if err := tx.CheckPin(); err != nil {
		l.ws.Warnf("%v; %s", err, errcode.From(err).Hint)
	}
	return tx.CheckCheckpoint()
}
