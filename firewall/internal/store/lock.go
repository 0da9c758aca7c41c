package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dent8/firewall/internal/index"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/fsutil"
)

// runRead tries each way to obtain an up-to-date index, from the cheapest to the most expensive, until fn has run.
func (s *Store) runRead(ctx context.Context, fn func(*Tx) error) error {
	logID, err := s.GetLogID()
	if err != nil {
		return err
	}

	wasCalled := false
	call := func(tx *Tx) error {
		wasCalled = true
		return fn(tx)
	}

	// The index file as it is.
	err = s.withSharedLock(ctx, logID, func(tx *Tx) error {
		if !tx.isIndexCurrent() {
			return errIndexOutdated
		}
		return call(tx)
	})
	if wasCalled && !errors.Is(err, index.ErrCorrupt) {
		return err
	}
	wasCalled = false

	// The index file, updated under the exclusive lock.
	if !errors.Is(err, fsutil.ErrBusy) {
		err = s.withExclusiveLock(ctx, UpdateOptions{LogID: logID}, readLockTimeout, call)
		if wasCalled || ctx.Err() != nil {
			return err
		}
	}

	// The index file, with the new commits overlaid in memory.
	if !errors.Is(err, fsutil.ErrBusy) {
		err = s.withSharedLock(ctx, logID, afterIngest(ctx, call))
		if wasCalled && !errors.Is(err, index.ErrCorrupt) {
			return err
		}
	}

	// The whole log in memory.
	return s.NewMemoryTx(logID).Run(afterIngest(ctx, call))
}

// withSharedLock calls fn on the index file as it is, under the shared log lock.
func (s *Store) withSharedLock(ctx context.Context, logID gitstore.ID, fn func(*Tx) error) error {
	lock, err := s.ws.State.Lock(ctx, state.LogLock, false, readLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	ix, err := index.Open(s.ws.State.Path(state.Index), logID, false)
	if err != nil {
		return err
	}
	return s.newTx(logID, ix).Run(fn)
}

// withExclusiveLock waits up to timeout for the log lock and calls fn in a writable transaction.
func (s *Store) withExclusiveLock(
	ctx context.Context, options UpdateOptions, timeout time.Duration, fn func(*Tx) error,
) error {
	lock, err := s.ws.State.Lock(ctx, state.LogLock, true, timeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return s.runWithRetry(ctx, options, fn)
}

// runWithRetry calls fn in a writable transaction, and again if the index is corrupt or git moves the ref meanwhile.
// The caller must have the exclusive log lock.
func (s *Store) runWithRetry(ctx context.Context, options UpdateOptions, fn func(*Tx) error) error {
	var err error
	for range maxAttempts {
		err = s.runWritable(ctx, options, fn)
		if errors.Is(err, index.ErrCorrupt) {
			if err := s.ws.State.Remove(state.Index); err != nil {
				return err
			}
		} else if !errors.Is(err, gitstore.ErrMoved) {
			break
		}
	}
	return err
}

func (s *Store) runWritable(ctx context.Context, options UpdateOptions, fn func(*Tx) error) error {
	indexPath := s.ws.State.Path(state.Index)
	ix, err := index.Open(indexPath, options.LogID, true)
	if err != nil {
		return fmt.Errorf("cannot open the index: %w", err)
	}
	if ix.CommitCount() == 0 {
		_ = s.ws.Repo.ApplySharedPermissions(indexPath) // other users can replace a file that they cannot write
	}

	tx := s.newTx(options.LogID, ix)
	tx.isWritable = true
	tx.beforeIngest = options.BeforeIngest
	return tx.Run(afterIngest(ctx, fn))
}
