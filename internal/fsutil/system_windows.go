package fsutil

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const errReadOnlyFileSystem = windows.ERROR_WRITE_PROTECT

// SyncDir does nothing: Windows cannot sync a directory, so [Rename] writes through.
func SyncDir(string) error { return nil }

// Rename atomically and durably replaces newPath with oldPath.
func Rename(oldPath, newPath string) error {
	return moveFile(oldPath, newPath, windows.MOVEFILE_REPLACE_EXISTING)
}

func renameExclusive(oldPath, newPath string) error { return moveFile(oldPath, newPath, 0) }

func moveFile(oldPath, newPath string, flags uint32) error {
	source, err := windows.UTF16PtrFromString(oldPath)
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(newPath)
	if err != nil {
		return err
	}

	// A reader or a virus scanner that has either file open temporarily blocks the rename.
	for backoff := time.Millisecond; ; backoff *= 2 {
		err := windows.MoveFileEx(source, target, flags|windows.MOVEFILE_WRITE_THROUGH)
		if err == nil {
			return nil
		}
		isInUse := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !isInUse || backoff > time.Second {
			return &os.LinkError{Op: "rename", Old: oldPath, New: newPath, Err: err}
		}
		time.Sleep(backoff)
	}
}

// newLockRange returns an offset far beyond any content, because Windows locks are mandatory.
func newLockRange() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

func lockFile(file *os.File, exclusive, blocking bool) error {
	var flags uint32
	if exclusive {
		flags = windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if !blocking {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}

	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, newLockRange())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return err
}

func unlockFile(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, newLockRange())
}
