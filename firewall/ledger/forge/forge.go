// Package forge appends signed events to a log without the firewall, as a malicious writer with a valid key would. The
// evaluation, the tests and the benchmarks use it to verify that the fold enforces the rules on its own.
//
// It validates nothing and moves no ref.
package forge

import (
	"cmp"
	"time"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A Writer signs events with one key for one log.
type Writer struct {
	Repo   *gitstore.Repo
	Log    gitstore.ID
	Signer ledger.Signer
}

// Build returns commits on parent that contain the events, without storing them. It sets each event's signer and ID,
// and defaults its nonce to a new one and its time to the current time.
func (w Writer) Build(
	parent gitstore.ID, trustEvents []*identity.Event, factEvents []*fact.Event,
) ([]*gitstore.Commit, error) {
	fingerprint := w.Signer.Public().Fingerprint()
	now := primitive.TimeOf(time.Now())

	var entries []ledger.Entry
	for i, event := range trustEvents {
		event.Signer = fingerprint
		event.Nonce = cmp.Or(event.Nonce, ledger.NewNonce(i))
		if event.At == 0 {
			event.At = now
		}

		entry, err := ledger.NewTrustEntry(w.Log, w.Signer, event)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}

	for i, event := range factEvents {
		event.Signer = fingerprint
		event.Nonce = cmp.Or(event.Nonce, ledger.NewNonce(i))
		if event.At == 0 {
			event.At = now
		}

		claim, err := ledger.AssignEventID(w.Log, event)
		if err != nil {
			return nil, err
		}
		entry, err := ledger.NewFactEntry(w.Signer, event, claim)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}

	commits, _, err := ledger.BuildCommits(w.Repo, w.Log, parent, entries)
	return commits, err
}

// StoreFactEvents stores fact events in commits on parent, and returns the new tip.
func (w Writer) StoreFactEvents(parent gitstore.ID, events ...*fact.Event) (gitstore.ID, error) {
	return w.storeEvents(parent, nil, events)
}

// StoreTrustEvents stores trust events in commits on parent, and returns the new tip.
func (w Writer) StoreTrustEvents(parent gitstore.ID, events ...*identity.Event) (gitstore.ID, error) {
	return w.storeEvents(parent, events, nil)
}

func (w Writer) storeEvents(
	parent gitstore.ID, trustEvents []*identity.Event, factEvents []*fact.Event,
) (gitstore.ID, error) {
	commits, err := w.Build(parent, trustEvents, factEvents)
	if err != nil {
		return "", err
	}
	return commits[len(commits)-1].ID, w.Repo.StoreCommits(commits...)
}
