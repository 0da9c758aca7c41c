package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// The locks, in acquisition order. The owner of a lock may acquire only the locks listed after it.
const (
	CaptureLock = "capture.lock" // consuming proposal queues
	SyncLock    = "sync.lock"    // fetching, pushing and joining a log
	LogLock     = "log.lock"     // the ref and the index
	NotesLock   = "notes.lock"   // the inbox and the verdicts
)

// WriteLockTimeout is the maximum time that a writer waits for a lock.
const WriteLockTimeout = 30 * time.Second

// Lock acquires the lock name. If timeout or the deadline of ctx expires first, the error wraps [fsutil.ErrBusy].
func (d Dir) Lock(ctx context.Context, name string, exclusive bool, timeout time.Duration) (*fsutil.FileLock, error) {
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline))
	}

	path := d.Path(name)
	if _, err := os.Stat(path); err != nil {
		if err := d.CreateParents(name); err != nil {
			return nil, err
		}
		// This fails if another user created the file first, because only the owner can change its mode.
		defer func() { _ = d.repo.ApplySharedPermissions(path) }()
	}

	lock, err := fsutil.Lock(path, exclusive, timeout)
	if errors.Is(err, fsutil.ErrBusy) {
		return nil, errcode.Errorf(errcode.StoreUnavailable,
			"another dent8 process has locked %s for %s: %w", path, timeout.Round(time.Second), fsutil.ErrBusy).
			WithHint("try again, or end that process if it is stuck")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the fact log: %w", err)
	}
	return lock, nil
}

// Edit replaces the content of the file name with the result of update, under [NotesLock].
func (d Dir) Edit(ctx context.Context, name string, update func(oldContent string) (string, error)) error {
	lock, err := d.Lock(ctx, NotesLock, true, WriteLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	oldContent, err := d.Read(name)
	if err != nil {
		return err
	}

	newContent, err := update(oldContent)
	if err != nil || newContent == oldContent {
		return err
	}
	return d.Write(name, newContent)
}
