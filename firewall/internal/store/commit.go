package store

import (
	"context"
	"errors"
	"fmt"

	"dent8/firewall/internal/index"
	"dent8/firewall/ledger"
	"dent8/firewall/state"
	"dent8/gitstore"
)

// Append signs entries as commits on tx.Tip, stores them, and ingests them like any other commit. It is the only way
// in which events are created. It returns the ID of the commit that contains each entry.
//
// The commits are not part of the log until [Tx.Publish] or [Store.SwitchLog] moves the ref. If tx has no log ID yet,
// the first commit becomes its genesis.
func (tx *Tx) Append(entries []ledger.Entry) ([]gitstore.ID, error) {
	if len(entries) == 0 {
		return nil, nil
	}

	commits, entryCommits, err := ledger.BuildCommits(tx.ws.Repo, tx.LogID, tx.Tip, entries)
	if err != nil {
		return nil, err
	}
	tx.Tip = commits[len(commits)-1].ID
	if tx.LogID == "" {
		tx.LogID = tx.Tip
		tx.Index = index.New(tx.LogID)
	}
	return entryCommits, tx.storeCommits(commits...)
}

// Publish moves the ref to tx.Tip, which makes the appended commits durable. It returns [gitstore.ErrMoved] if another
// process has moved the ref.
func (tx *Tx) Publish() error {
	if err := tx.Index.Err(); err != nil || tx.Tip == tx.refTip {
		return err
	}
	return tx.moveRef(tx.Tip)
}

// storeCommits writes a chain of new commits to the object database, and verifies and ingests them meanwhile.
func (tx *Tx) storeCommits(commits ...*gitstore.Commit) error {
	storeDone := make(chan error, 1)
	go func() { storeDone <- tx.ws.Repo.StoreCommits(commits...) }()

	oldCount := tx.Index.CommitCount()
	ingestErr := tx.Index.Ingest(commits[len(commits)-1].ID, index.NewSource(commits...))
	if err := <-storeDone; err != nil {
		return err
	}
	if ingestErr != nil {
		return ingestErr
	}

	tx.streams = nil
	if finding, ok := tx.Index.FindInertSince(oldCount); ok {
		return fmt.Errorf("the new commit %s", finding.Reason)
	}
	return tx.Index.Err()
}

// moveRef moves the ref to tip, which the index must contain, and then saves the index.
func (tx *Tx) moveRef(tip gitstore.ID) error {
	if err := tx.Index.Err(); err != nil {
		return err
	}
	if tip != tx.refTip {
		if err := tx.ws.Repo.UpdateRef(Ref, tx.refTip, tip); err != nil {
			return err
		}
	}
	tx.refTip = tip
	tx.Tip = tip

	// The events are durable now. The recorded tip and the index can be recomputed.
	err := errors.Join(tx.ws.State.RecordTip(tip), tx.Index.Save())
	if err == nil {
		return nil
	}
	tx.ws.Warnf("the index was not saved, and will be rebuilt: %v", err)
	tx.Index.Close()
	_ = tx.ws.State.Remove(state.Index) // a file that remains is out of date, but never wrong
	tx.Index = index.New(tx.LogID)
	return tx.Ingest(context.Background(), tip)
}
