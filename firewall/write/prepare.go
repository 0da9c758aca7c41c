package write

import (
	"context"
	"encoding/json/jsontext"
	"slices"
	"sync"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/firewall/proposal"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A pendingWrite is one request and its state between the steps of a batch.
type pendingWrite struct {
	request proposal.Request
	// parsed.Event is nil until the request is parsed.
	parsed belief.Proposal
	signer signing.Signer
	// encodedClaim is set together with the event's ID.
	encodedClaim jsontext.Value
	// rejection, once set, excludes the request from all later steps.
	rejection error
	// similar lists the open notes that a new note resembles.
	similar []SimilarFact
	// isInboxed is true if the rejected request was stored in the inbox.
	isInboxed   bool
	suggestions []CiteSuggestion
}

// A preparedBatch is a batch whose requests are parsed and authorized for one log.
type preparedBatch struct {
	options Batch
	logID   gitstore.ID
	writes  []*pendingWrite
}

// applyStep calls step for each write that is not rejected yet. An error from step rejects that write.
func (b *preparedBatch) applyStep(step func(*pendingWrite) error) {
	for _, pending := range b.writes {
		if pending.rejection == nil {
			pending.rejection = step(pending)
		}
	}
}

// isEntirelyRejected reports whether the batch has requests and all of them are rejected.
func (b *preparedBatch) isEntirelyRejected() bool {
	isAlive := func(pending *pendingWrite) bool { return pending.rejection == nil }
	return len(b.writes) > 0 && !slices.ContainsFunc(b.writes, isAlive)
}

// prepareWrites validates the requests, and completes the claim of each one that its key may write.
func (w *Writer) prepareWrites(ctx context.Context, batch Batch) (*preparedBatch, error) {
	checkout := citation.OpenWorkTree(w.ws.Repo)
	defer checkout.Close()

	return w.store.Read(ctx, func(tx *store.Tx) (*preparedBatch, error) {
		loadChecker := sync.OnceValues(func() (quarantine.Checker, error) {
			verdicts, err := w.filter.LoadVerdicts()
			return quarantine.NewChecker(tx.Index, verdicts), err
		})

		prepared := &preparedBatch{options: batch, logID: tx.LogID}
		for _, request := range batch.Requests {
			prepared.writes = append(prepared.writes, &pendingWrite{request: request})
		}

		prepared.applyStep(func(pending *pendingWrite) error { return pending.parseRequest(ctx, w.ws.Now(), checkout) })
		if err := w.authorizeWrites(tx, prepared); err != nil {
			return nil, err
		}
		unifier := kindUnifier{}
		prepared.applyStep(func(pending *pendingWrite) error { return unifier.unifyKind(tx, pending) })
		prepared.applyStep(func(pending *pendingWrite) error {
			return pending.completeReinforcement(ctx, tx, checkout)
		})
		prepared.applyStep(func(pending *pendingWrite) error { return pending.inheritApplicability(tx, loadChecker) })
		w.matchNotes(ctx, tx, checkout, prepared)
		return prepared, nil
	})
}

// parseRequest builds the event and hashes the content that it cites.
func (p *pendingWrite) parseRequest(ctx context.Context, now primitive.Time, checkout *citation.Checkout) error {
	p.request.AppliesTo = relativizeGlobs(checkout, p.request.AppliesTo)

	var err error
	if p.parsed, err = p.request.Parse(now); err != nil {
		return err
	}

	if err := p.addCitations(ctx, checkout); err != nil {
		return err
	}
	return p.parsed.Event.ValidateContent()
}

// authorizeWrites selects the key of each write, and sets its nonce and default TTL. It returns an error only for a
// failure of the system, such as an unwritable key file.
func (w *Writer) authorizeWrites(tx *store.Tx, prepared *preparedBatch) error {
	override := signing.Override{Origin: prepared.options.Origin, Signer: prepared.options.Signer}
	resolver := w.selector.NewResolver(tx.Trust(), override)

	for i, pending := range prepared.writes {
		if pending.rejection != nil {
			continue
		}

		event := pending.parsed.Event
		pending.signer, pending.rejection = resolver.Authorize(event)
		if pending.rejection != nil && errcode.From(pending.rejection).Code.Status() == errcode.StatusFailed {
			return pending.rejection
		}

		event.Nonce = ledger.NewNonce(i)
		if event.Op.CreatesFact() && event.TTL == 0 && event.ValidTo == 0 {
			event.TTL = tx.Trust().Policy(event.Stream()).TTL
		}
	}
	return nil
}
