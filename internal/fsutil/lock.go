package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ErrBusy means that a lock could not be acquired before the timeout.
var ErrBusy = errors.New("locked by another process")

// A FileLock is an acquired lock. The operating system releases it when the process exits.
type FileLock struct {
	file *os.File
}

// Lock locks the file at path against other processes and goroutines, and creates the file if it is missing. It returns
// [ErrBusy] after timeout. A shared lock on an existing file requires only read permission.
//
// Operating system locks are unfair: a new caller can overtake a blocked one, and readers can starve a writer. Every
// caller therefore first locks the file path+".queue", and keeps that lock while it waits for path.
func Lock(path string, exclusive bool, timeout time.Duration) (*FileLock, error) {
	deadline := time.Now().Add(timeout)
	file, err := openLockFile(path, !exclusive)
	if err != nil {
		return nil, err
	}

	// The queue lock provides only fairness. If it is unavailable, for example because a stopped process owns it, the
	// caller can still acquire an unlocked path.
	if queueFile, err := openLockFile(path+".queue", true); err == nil {
		queueLock, _ := acquireLock(queueFile, true, deadline)
		defer queueLock.Unlock()
	}
	return acquireLock(file, exclusive, deadline)
}

// Unlock releases the lock. It does nothing if l is nil or already released.
func (l *FileLock) Unlock() {
	if l == nil || l.file == nil {
		return
	}

	// Closing is insufficient, because a child process shares the file between fork and exec.
	unlockFile(l.file)
	_ = l.file.Close()
	l.file = nil
}

func openLockFile(path string, allowReadOnly bool) (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE

	file, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		err = createDirectory(filepath.Dir(path), 0o777)
		if err == nil {
			file, err = os.OpenFile(path, flags, 0o666)
		}
	}

	if allowReadOnly && IsReadOnly(err) {
		if readOnlyFile, err := os.Open(path); err == nil {
			return readOnlyFile, nil
		}
	}
	return file, err
}

// acquireLock locks file before deadline. It closes file on failure.
func acquireLock(file *os.File, exclusive bool, deadline time.Time) (*FileLock, error) {
	err := lockFile(file, exclusive, false)
	timeout := time.Until(deadline)
	if errors.Is(err, ErrBusy) && timeout > 0 {
		// The blocking call returns as soon as the lock is free, but cannot be cancelled.
		result := make(chan error, 1)
		go func() { result <- lockFile(file, exclusive, true) }()

		select {
		case err = <-result:
		case <-time.After(timeout):
			go releaseAfterResult(file, result)
			return nil, &fs.PathError{Op: "lock", Path: file.Name(), Err: ErrBusy}
		}
	}

	if err != nil {
		_ = file.Close()
		return nil, &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return &FileLock{file: file}, nil
}

// releaseAfterResult waits for a lock call that has timed out, then unlocks and closes file.
func releaseAfterResult(file *os.File, result <-chan error) {
	if err := <-result; err == nil {
		unlockFile(file)
	}
	_ = file.Close()
}
