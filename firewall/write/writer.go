// Package write is the only path by which facts enter the log. Every interface submits the same [proposal.Request].
//
// A batch passes these steps, each in the file of that name:
//
//  1. prepare: parse the request, resolve its citations, select and authorize the key.
//  2. approval: store a request for a person's key by an agent in the inbox.
//  3. scan: run the credential guard and the scanners, outside all locks.
//  4. arbitrate: decide each request against its stream, under the exclusive lock.
//  5. commit: sign the events and move the ref. A write is durable once it is acknowledged.
package write

import (
	"context"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/proposal"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// Options configure a [Writer].
type Options struct {
	// AfterCommit, if set, receives the results of each batch once it is durable.
	AfterCommit func(ctx context.Context, results []*Result)
	// Screen, if set, is an additional scan of each new fact, after the scanners. It may append marks to the event.
	Screen func(ctx context.Context, event *fact.Event) error
}

// A Writer writes to the log of one clone.
type Writer struct {
	ws       *workspace.Workspace
	store    *store.Store
	selector *signing.Selector
	filter   *quarantine.Filter
	options  Options
}

// NewWriter returns a writer. It performs no I/O.
func NewWriter(
	ws *workspace.Workspace,
	logStore *store.Store,
	selector *signing.Selector,
	filter *quarantine.Filter,
	options Options,
) *Writer {
	return &Writer{ws: ws, store: logStore, selector: selector, filter: filter, options: options}
}

// ForWorkTree returns a writer with the same scanners that resolves citations in another work tree of the repository.
func (w *Writer) ForWorkTree(workTree string) (*Writer, error) {
	ws, err := w.ws.OpenWorkTree(workTree)
	if err != nil {
		return nil, err
	}
	if ws == w.ws {
		return w, nil
	}

	logStore := store.New(ws, store.Options{})
	return NewWriter(ws, logStore, w.selector.ForWorkspace(ws, logStore), w.filter, w.options), nil
}

// HasScanner reports whether any scanner is configured.
func (w *Writer) HasScanner() bool { return w.filter.HasScanner() }

// A Batch is a list of requests that are decided in order, each against those before it, and committed by one update
// of the ref.
type Batch struct {
	Requests []proposal.Request
	// Origin specifies who authored the requests, which restricts the keys that are selected automatically.
	Origin workspace.Origin
	// Signer, if set, signs all requests, so that one unlocked key serves several batches.
	Signer signing.Signer
	// Atomic makes one rejection fail the whole batch.
	Atomic bool
	// DryRun returns the decisions, including those of the scanners, and signs and stores nothing.
	DryRun bool
	// SkipInbox is for a caller that stores rejected requests itself. By default, a request that is rejected because
	// an agent asked for a person's key is stored in the inbox.
	SkipInbox bool
	// SkipAfterCommit omits the call of [Options.AfterCommit].
	SkipAfterCommit bool
	// Prepared, if set, is called with the results and the new tip just before the ref moves. An error aborts the
	// batch.
	Prepared func(results []*Result, tip gitstore.ID) error

	// skipScanners is set only together with DryRun.
	skipScanners bool
}

// Write submits one request. The result is never nil: after a rejection or a failure it reports the error too.
func (w *Writer) Write(ctx context.Context, request proposal.Request) (*Result, error) {
	return w.writeSingle(ctx, Batch{Requests: []proposal.Request{request}})
}

// DryRunWithoutScan returns the decision on one request without running the scanners, because a person may be about
// to overrule their verdict. signer may be nil.
func (w *Writer) DryRunWithoutScan(
	ctx context.Context, request proposal.Request, signer signing.Signer,
) (*Result, error) {
	batch := Batch{Requests: []proposal.Request{request}, Signer: signer, DryRun: true, skipScanners: true}
	return w.writeSingle(ctx, batch)
}

func (w *Writer) writeSingle(ctx context.Context, batch Batch) (*Result, error) {
	results, err := w.WriteAll(ctx, batch)
	if err != nil {
		pending := &pendingWrite{request: batch.Requests[0]}
		results = []*Result{w.newRejection(pending, batch.Origin, w.addQueueHint(pending.request, err))}
	}
	return results[0], results[0].Err()
}

// WriteAll submits a batch. A rejection is reported in the result of its request and adds nothing to the log. An error
// means that nothing was written.
func (w *Writer) WriteAll(ctx context.Context, batch Batch) ([]*Result, error) {
	if !batch.skipScanners {
		if _, err := w.filter.ListScanners(); err != nil {
			return nil, err
		}
	}

	prepared, err := w.prepareWrites(ctx, batch)
	if err != nil {
		return nil, err
	}
	if !batch.DryRun && !batch.SkipInbox {
		if err := w.saveForApproval(ctx, prepared); err != nil {
			return nil, err
		}
	}
	if err := w.scanPendingWrites(ctx, prepared); err != nil {
		return nil, err
	}

	if batch.DryRun || prepared.isEntirelyRejected() && batch.Prepared == nil {
		return w.store.Read(ctx, func(tx *store.Tx) ([]*Result, error) {
			decisions, err := w.arbitrateBatch(tx, prepared)
			return listResults(decisions), err
		})
	}

	results, err := w.store.Update(ctx, func(tx *store.Tx) ([]*Result, error) {
		if tx.LogID != prepared.logID {
			return nil, errcode.Errorf(errcode.LogMismatch, "this clone joined another log during the write")
		}
		decisions, err := w.arbitrateBatch(tx, prepared)
		if err != nil {
			return nil, err
		}
		return w.commitDecisions(tx, decisions, batch.Prepared)
	})
	if err != nil {
		return nil, err
	}
	w.warnOfIgnoredVariables()
	if w.options.AfterCommit != nil && !batch.SkipAfterCommit {
		w.options.AfterCommit(ctx, results)
	}
	return results, nil
}

// warnOfIgnoredVariables reports the variables with which the Rust dent8 selected a store.
func (w *Writer) warnOfIgnoredVariables() {
	for _, name := range []string{"DENT8_LOG", "DENT8_STORE_URL"} {
		if w.ws.Env.Get(name) != "" {
			w.ws.Warnf("%s has no effect: writes go to %s in %s", name, store.Ref, w.ws.Repo.CommonDir)
		}
	}
}
