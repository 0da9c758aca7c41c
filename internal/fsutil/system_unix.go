//go:build unix

package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

const errReadOnlyFileSystem = syscall.EROFS

// SyncDir makes the entries of directory durable.
func SyncDir(directory string) error {
	// O_NONBLOCK saves package os four fcntl calls.
	file, err := os.OpenFile(directory, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}

	err = file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network and virtual file systems cannot sync a directory
	}
	return errors.Join(err, file.Close())
}

// Rename atomically replaces newPath with oldPath. [SyncDir] makes that durable.
func Rename(oldPath, newPath string) error { return os.Rename(oldPath, newPath) }

// renameExclusive is like [Rename], but returns [fs.ErrExist] if newPath exists.
func renameExclusive(oldPath, newPath string) error {
	err := os.Link(oldPath, newPath)
	if err == nil {
		return os.Remove(oldPath)
	}
	if errors.Is(err, fs.ErrExist) {
		return &fs.PathError{Op: "create", Path: newPath, Err: fs.ErrExist}
	}

	// Without hard links, an empty file reserves newPath first.
	placeholder, err := os.OpenFile(newPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(placeholder.Close(), Rename(oldPath, newPath))
}

func lockFile(file *os.File, exclusive, blocking bool) error {
	operation := syscall.LOCK_SH
	if exclusive {
		operation = syscall.LOCK_EX
	}
	if !blocking {
		operation |= syscall.LOCK_NB
	}

	for {
		err := syscall.Flock(int(file.Fd()), operation)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return ErrBusy
		}
		if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func unlockFile(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }
