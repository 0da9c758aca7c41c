package gitstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"dent8/internal/fsutil"
)

// The recovery directory, in the common directory, contains the files that let a process clean up after a killed one:
// temporary refs, the lock that guards them, and a marker. Every dent8 version in a clone must use the same names.
const (
	recoveryDirectoryName = "dent8-refs"
	updateLockName        = "turn"
	recoveryMarkerName    = "unfinished"
)

func (r *Repo) recoveryPath(name string) string {
	return filepath.Join(r.CommonDir, recoveryDirectoryName, name)
}

// ensureFile creates an empty file at path unless one exists.
func (r *Repo) ensureFile(path string) error {
	if fsutil.Exists(path) {
		return nil
	}

	err := r.createInDirectory(filepath.Dir(path), func() error { return r.writeNewFile(path, nil, 0o666) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (s fileRefStore) tempRefPath(name string) string {
	return s.repo.recoveryPath(strings.ReplaceAll(name, "/", "~"))
}

// lockRefUpdates excludes the ref updates of all other dent8 processes. Any temporary ref then belongs to a terminated
// process, so it removes each one, together with the ref lock created from it.
func (s fileRefStore) lockRefUpdates() (*fsutil.FileLock, error) {
	lockPath := s.repo.recoveryPath(updateLockName)
	if err := s.repo.ensureFile(lockPath); err != nil {
		return nil, err
	}
	lock, err := fsutil.Lock(lockPath, true, 3*lockTimeout)
	if err != nil {
		return nil, err
	}

	entries, err := os.ReadDir(filepath.Dir(lockPath))
	for _, entry := range entries {
		refName := strings.ReplaceAll(entry.Name(), "~", "/")
		if validateRefName(refName) == nil {
			err = errors.Join(err, removeTempRef(s.tempRefPath(refName), s.lockPath(refName)))
		}
	}
	if err != nil {
		lock.Unlock()
		return nil, err
	}
	return lock, nil
}

// removeTempRef removes tempPath, and lockPath if it is a hard link to the same file.
func removeTempRef(tempPath, lockPath string) error {
	tempInfo, err := os.Lstat(tempPath)
	if err != nil {
		return err
	}

	lockInfo, err := os.Lstat(lockPath)
	if err == nil && os.SameFile(tempInfo, lockInfo) {
		if err := os.Remove(lockPath); err != nil {
			return err
		}
	}
	return os.Remove(tempPath)
}

// runWithRecoveryMarker calls run, which starts a git command that deletes a ref or deepens a history. The marker file
// remains if git is killed.
//
// Those commands acquire repository-wide locks that the user's own git also needs, and may keep for a long time from
// a container or another host, where the process is not visible. Such a lock is therefore removed only if the marker
// shows that a git process started by dent8 was killed while it could have owned the lock.
func (r *Repo) runWithRecoveryMarker(ctx context.Context, run func() error) error {
	markerPath := r.recoveryPath(recoveryMarkerName)
	if err := errors.Join(r.recoverMarkedLocks(ctx), r.ensureFile(markerPath)); err != nil {
		return err
	}

	err := run()
	exitErr, isExitErr := errors.AsType[*exec.ExitError](err)
	exitedNormally := err == nil || (isExitErr && exitErr.Exited())
	if exitedNormally {
		_ = os.Remove(markerPath) // another process may have removed it
	}
	return err
}

// recoverMarkedLocks removes the stale repository-wide locks that were created shortly after the recovery marker, and
// then the marker.
func (r *Repo) recoverMarkedLocks(ctx context.Context) error {
	markerPath := r.recoveryPath(recoveryMarkerName)
	marker, err := os.Lstat(markerPath)
	if err != nil {
		return nil
	}

	// Git creates packed-refs.new while it owns packed-refs.lock, so the order matters.
	for _, name := range []string{"packed-refs.new", "packed-refs.lock", "shallow.lock"} {
		lockPath := filepath.Join(r.CommonDir, name)
		err := r.retryWhileLocked(ctx, lockPath, func() error {
			if isCreatedAfterMarker(lockPath, marker) {
				return errLocked
			}
			return nil
		})
		if err != nil {
			return err
		}
	}

	_ = os.Remove(markerPath) // another process may have removed it
	return nil
}

func isCreatedAfterMarker(lockPath string, marker os.FileInfo) bool {
	lock, err := os.Lstat(lockPath)
	if err != nil {
		return false
	}
	delay := lock.ModTime().Sub(marker.ModTime())
	return delay >= 0 && delay < staleLockAgeWithoutProcessList
}
