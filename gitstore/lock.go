package gitstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// A git lock file does not identify its owner, so staleness is inferred from its age and from the running processes.
const (
	// lockTimeout limits the wait for a lock whose owner may be alive.
	lockTimeout = 10 * time.Second
	// minLockObservation is how long a lock must be observed unchanged, regardless of its modification time.
	minLockObservation = time.Second
	// staleLockAge applies if no process that could own the lock is running.
	staleLockAge = 3 * time.Second
	// staleLockAgeWithoutProcessList applies if processes cannot be listed.
	staleLockAgeWithoutProcessList = 2 * time.Minute
)

// errLocked means that an attempt conflicted with another writer and should be retried.
var errLocked = errors.New("locked")

// runLockingCommand runs a git command that acquires a lock. It returns errLocked on a conflict.
func runLockingCommand(cmd *exec.Cmd) error {
	cleanup := bindProcessTree(cmd)
	defer cleanup()

	_, err := captureOutput(cmd)
	return markLockConflict(err)
}

// markLockConflict wraps err in errLocked if git failed because of another writer.
func markLockConflict(err error) error {
	isConfigLocked := stderrContains(err, "could not lock config file") && stderrContains(err, "File exists")
	if isRefConflict(err) || isConfigLocked {
		return fmt.Errorf("%w: %w", errLocked, err)
	}
	return err
}

// isRefConflict matches the messages that git versions and hosting services print for a ref that is locked or has
// moved.
func isRefConflict(err error) bool {
	return stderrContains(err,
		".lock': File exists",
		"cannot lock references",
		"data is locked",
		"but expected",
		"reference already exists",
		"incorrect old value provided",
		"reference does not exist",
		"failed to lock",
	)
}

// retryWhileLocked repeats attempt while it returns errLocked, and removes lockPath if it is stale. After lockTimeout
// it returns an error wrapping [fsutil.ErrBusy].
func (r *Repo) retryWhileLocked(ctx context.Context, lockPath string, attempt func() error) error {
	const (
		initialBackoff = 200 * time.Microsecond
		maxBackoff     = 50 * time.Millisecond
	)
	var (
		observed      os.FileInfo
		observedSince time.Time
		deadline      time.Time
	)

	for backoff := initialBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := attempt()
		if !errors.Is(err, errLocked) {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(lockTimeout)
		}

		if !isFileUnchanged(lockPath, observed) {
			observed, _ = os.Lstat(lockPath)
			observedSince = time.Now()
		} else if r.removeStaleLock(lockPath, observed, time.Since(observedSince)) {
			continue
		}

		if time.Now().After(deadline) {
			return newLockTimeoutError(lockPath, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(backoff/2 + rand.N(backoff)):
		}
	}
}

func newLockTimeoutError(lockPath string, lastErr error) error {
	detail := lockPath
	if commandErr, ok := errors.AsType[*commandError](lastErr); ok {
		detail = commandErr.Error() // git may have failed on a different lock
	}
	return errcode.Errorf(errcode.StoreUnavailable, "%w: %s", fsutil.ErrBusy, detail).
		WithHint("let the running git command finish; if there is none, delete that lock file")
}

func isFileUnchanged(path string, previous os.FileInfo) bool {
	current, err := os.Lstat(path)
	if err != nil || previous == nil {
		return false
	}
	return os.SameFile(previous, current) && previous.ModTime().Equal(current.ModTime())
}

// removeStaleLock removes lockPath if its owner has terminated, and reports whether it did. The file has matched
// observed for the duration observedFor.
func (r *Repo) removeStaleLock(lockPath string, observed os.FileInfo, observedFor time.Duration) bool {
	age := max(time.Since(observed.ModTime()), observedFor)
	if observedFor < minLockObservation || age < staleLockAge {
		return false
	}

	found, hasProcessList := r.findPossibleLockOwner(observedFor, age)
	isStale := !found && (hasProcessList || age > staleLockAgeWithoutProcessList)
	// The lock may have been replaced while the processes were listed.
	if !isStale || !isFileUnchanged(lockPath, observed) {
		return false
	}
	return os.Remove(lockPath) == nil
}
