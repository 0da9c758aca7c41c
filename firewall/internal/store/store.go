// Package store provides transactions on the log. It owns the log lock, the index and the ref.
//
// Before a transaction's callback runs, every commit on the ref and on the tracking refs is verified and ingested,
// however it got there (ingest.go). Any number of processes may use one clone at once, and no lock outlives a call.
package store

import (
	"context"
	"errors"
	"os"
	"time"

	"dent8/firewall/config"
	"dent8/firewall/internal/index"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
)

// Ref is the ref that contains the log in every clone.
const Ref = config.DefaultRef

// readLockTimeout is how long a read waits for a writer before it folds the log in memory instead.
const readLockTimeout = time.Second

// maxAttempts limits how often a writable transaction is retried.
const maxAttempts = 10

var errIndexOutdated = errors.New("the index is not up to date")

// Options configure a [Store].
type Options struct {
	// AllowNewerFormat permits transactions although the log requires a later format. A revocation needs this,
	// because the requirement may come from the key that it revokes.
	AllowNewerFormat bool
}

// A Store is the log of one clone.
type Store struct {
	ws      *workspace.Workspace
	options Options
}

// New returns the store of ws. It performs no I/O.
func New(ws *workspace.Workspace, options Options) *Store {
	return &Store{ws: ws, options: options}
}

// GetLogID returns the ID of the log that the clone has joined, or else that of the pinned log.
func (s *Store) GetLogID() (gitstore.ID, error) {
	if logID := s.ws.State.ReadID(state.Log); logID != "" {
		return logID, nil
	}
	if s.ws.Config.Log != "" {
		return s.ws.Config.Log, nil
	}
	return "", errcode.Errorf(errcode.NotInitialized, "this repository has no dent8 log").WithHint("run `dent8 init`")
}

// Read calls fn on the current log and returns its result. It needs no write permission: if the index file cannot be
// updated, new commits are ingested in memory. fn is called again if the index is corrupt.
func (s *Store) Read[T any](ctx context.Context, fn func(*Tx) (T, error)) (T, error) {
	var value T
	err := s.runRead(ctx, storeResult(&value, fn))
	return value, err
}

// Update calls fn on the current log under the exclusive lock and returns its result. fn is called again if the ref
// moves or the index is corrupt.
func (s *Store) Update[T any](ctx context.Context, fn func(*Tx) (T, error)) (T, error) {
	logID, err := s.GetLogID()
	if err != nil {
		var zero T
		return zero, err
	}
	return s.UpdateLog(ctx, UpdateOptions{LogID: logID}, fn)
}

// UpdateOptions configure [Store.UpdateLog].
type UpdateOptions struct {
	// LogID is the log to open. The clone joins it if it has not joined one yet.
	LogID gitstore.ID
	// BeforeIngest, if set, is called before fetched commits are ingested.
	BeforeIngest func(*Tx)
}

// UpdateLog is like [Store.Update] for the log that options names.
func (s *Store) UpdateLog[T any](ctx context.Context, options UpdateOptions, fn func(*Tx) (T, error)) (T, error) {
	var value T
	err := s.withExclusiveLock(ctx, options, state.WriteLockTimeout, storeResult(&value, fn))
	return value, err
}

// Inspect is like [Store.Read], but never modifies the index, the ref or the clone's state.
func (s *Store) Inspect[T any](ctx context.Context, fn func(*Tx) (T, error)) (T, error) {
	var value T
	logID, err := s.GetLogID()
	if err != nil {
		return value, err
	}

	callback := afterIngest(ctx, storeResult(&value, fn))
	if _, err := os.Stat(s.ws.State.Path(state.Index)); err == nil {
		if err := s.withSharedLock(ctx, logID, callback); err == nil {
			return value, nil
		}
	}
	err = s.NewMemoryTx(logID).Run(callback)
	return value, err
}

// ReadTrust returns the current trust state.
func (s *Store) ReadTrust(ctx context.Context) (*identity.Trust, error) {
	return s.Read(ctx, func(tx *Tx) (*identity.Trust, error) { return tx.Trust(), nil })
}

// NewMemoryTx returns an empty transaction on an in-memory index. It takes no lock and cannot move the ref.
func (s *Store) NewMemoryTx(logID gitstore.ID) *Tx {
	return s.newTx(logID, index.New(logID))
}

// LoadLog verifies and folds the log logID up to tip in memory.
func (s *Store) LoadLog(ctx context.Context, logID, tip gitstore.ID) (*Tx, error) {
	tx := s.NewMemoryTx(logID)
	tx.Tip = tip
	return tx, tx.Ingest(ctx, tip)
}

func (s *Store) newTx(logID gitstore.ID, ix *index.Index) *Tx {
	return &Tx{Index: ix, LogID: logID, store: s, ws: s.ws}
}

// storeResult adapts fn to a callback that stores its result in value.
func storeResult[T any](value *T, fn func(*Tx) (T, error)) func(*Tx) error {
	return func(tx *Tx) (err error) {
		*value, err = fn(tx)
		return err
	}
}

// afterIngest returns a callback that updates the transaction's index before it calls fn.
func afterIngest(ctx context.Context, fn func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := tx.updateIndex(ctx); err != nil {
			return err
		}
		return fn(tx)
	}
}
