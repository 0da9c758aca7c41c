package write

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// RejectionPrefix starts the message of every write that arbitration rejects.
const RejectionPrefix = "firewall rejected the write: "

// An encodedEvent is an event with its claim as it will be stored.
type encodedEvent struct {
	event *fact.Event
	claim jsontext.Value
}

// A decidedWrite is the outcome of arbitration for one request.
type decidedWrite struct {
	outcome *Result
	signer  signing.Signer
	// events is empty if the request was rejected or is redundant.
	events []encodedEvent
}

func listResults(decisions []decidedWrite) []*Result {
	results := make([]*Result, len(decisions))
	for i, decided := range decisions {
		results[i] = decided.outcome
	}
	return results
}

// arbitrateBatch decides the writes in order. It returns an error only for a rejection in an atomic batch.
func (w *Writer) arbitrateBatch(tx *store.Tx, prepared *preparedBatch) ([]decidedWrite, error) {
	imitations := quarantine.NewImitationChecker(tx.Index)
	decisions := make([]decidedWrite, len(prepared.writes))

	for i, pending := range prepared.writes {
		err := pending.rejection
		if err == nil {
			decisions[i], err = arbitrateWrite(tx, imitations, pending)
		}
		if err == nil {
			continue
		}

		rejection := w.newRejection(pending, prepared.options.Origin, err)
		if prepared.options.Atomic {
			return nil, rejection.Err()
		}
		if imitations.IsRedactedValue(pending.request.Value) {
			rejection.Value = nil
		}
		decisions[i] = decidedWrite{outcome: rejection}
	}
	return decisions, nil
}

// arbitrateWrite decides one write, and applies its events to the transaction's stream so that later writes of the
// batch are decided against them.
func arbitrateWrite(
	tx *store.Tx, imitations *quarantine.ImitationChecker, pending *pendingWrite,
) (decidedWrite, error) {
	event := *pending.parsed.Event // a copy, because the transaction may be retried
	parsed := pending.parsed
	parsed.Event = &event

	if err := tx.Trust().CheckAuthorization(event.Authorization(), identity.NextPosition); err != nil {
		return decidedWrite{}, err
	}
	if event.Basis != nil {
		basis := event.Basis.Stream()
		basisIDs, err := tx.Stream(basis).SelectBasis(parsed.Fact, tx.Trust().Policy(basis), event.At)
		if err != nil {
			return decidedWrite{}, fmt.Errorf("basis %s: %w", event.Basis, err)
		}
		event.Facts = basisIDs
	}

	stream, policy := tx.LoadForProposal(parsed)
	var decision belief.Decision
	var err error
	if pending.request.Redact {
		decision, err = arbitrateRedaction(tx, stream, parsed)
	} else {
		decision, err = stream.Arbitrate(parsed, policy)
	}
	if err == nil && decision.Op.CreatesFact() {
		err = imitations.CheckWrite(&event, tx.OpenStream(stream.Key).HighestAuthority())
	}
	if err != nil {
		return decidedWrite{}, fmt.Errorf("%s%w", RejectionPrefix, err)
	}

	decided := decidedWrite{signer: pending.signer}
	if !decision.Redundant {
		requested := encodedEvent{event: new(event), claim: pending.encodedClaim}
		decided.events, err = buildEvents(tx.LogID, requested, decision)
		if err != nil {
			return decidedWrite{}, err
		}
	}
	for _, encoded := range decided.events {
		stream.Apply(encoded.event)
	}

	target := decision.Target
	if target == nil {
		target = stream.Fact(event.ID)
	}
	statesValue := event.Op.CreatesFact() || event.Op == fact.Reinforce
	isContested := statesValue && stream.EvaluateFact(target, policy, event.At).IsContested()
	decided.outcome = newAcceptance(pending, decision, target.ID, isContested)
	return decided, nil
}

// buildEvents converts a decision to events. There are several if it closes or bars more than one event can list.
func buildEvents(logID gitstore.ID, requested encodedEvent, decision belief.Decision) ([]encodedEvent, error) {
	next := requested
	if decision.Op != requested.event.Op {
		next = encodedEvent{event: newValuelessEvent(requested.event, decision.Op)}
		next.event.Evidence = requested.event.Evidence
		next.event.Cites = requested.event.Cites
	}
	next.event.Effect = decision.Effect

	continuationOp := fact.Expire
	if requested.event.Op == fact.Retract {
		continuationOp = fact.Retract
	}

	var events []encodedEvent
	closes := decision.Closes
	bars := decision.Bars
	for {
		next.event.Closes, closes = splitHashes(closes)
		next.event.Bars, bars = splitHashes(bars)
		if next.claim == nil {
			claim, err := ledger.AssignEventID(logID, next.event)
			if err != nil {
				return nil, err
			}
			next.claim = claim
		}

		events = append(events, next)
		if len(closes) == 0 && len(bars) == 0 {
			return events, nil
		}
		next = encodedEvent{event: newValuelessEvent(requested.event, continuationOp)}
	}
}

// splitHashes returns as many hashes as one event can list, and the rest.
func splitHashes(hashes []primitive.Hash) (head, rest []primitive.Hash) {
	count := min(len(hashes), fact.MaxNamedFacts)
	return slices.Clip(hashes[:count]), hashes[count:]
}

// newValuelessEvent returns an event with the operation op and the signer, time and name of template.
func newValuelessEvent(template *fact.Event, op fact.Op) *fact.Event {
	return &fact.Event{
		Signer:    template.Signer,
		Op:        op,
		Nonce:     ledger.NewNonce(0),
		At:        template.At,
		Grant:     template.Grant,
		Source:    template.Source,
		Authority: template.Authority,
		Name:      template.Name,
	}
}
