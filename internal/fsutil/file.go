// Package fsutil provides crash-safe file writes, file locks that are released when their process exits, and file
// lookups.
//
// A write that returns nil is durable, and a reader sees either the old or the new content. A killed writer may leave a
// temporary file next to its target; a later write in that directory removes it. Locks are advisory, and on a network
// file system they are only as reliable as the server.
package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// maxSymlinks is the longest chain of symbolic links that Linux follows.
	maxSymlinks = 40

	tempPrefix = ".dent8-"
	tempSuffix = ".tmp"
)

// WriteFile atomically replaces path with a file whose mode is exactly perm, and creates missing parent directories. A
// symbolic link at path is replaced, not followed.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return writeAtomically(path, data, writeOptions{perm: perm, ignoreUmask: true, rename: Rename})
}

// CreateFile is like [WriteFile], but returns [fs.ErrExist] if path exists. The umask applies to perm.
func CreateFile(path string, data []byte, perm fs.FileMode) error {
	return writeAtomically(path, data, writeOptions{perm: perm, rename: renameExclusive})
}

// RewriteFile is like [WriteFile] for a file that the user maintains: it follows symbolic links and preserves the mode.
// The umask determines the mode of a new file.
func RewriteFile(path string, data []byte) error {
	for range maxSymlinks {
		// Resolve the directory first, because ".." in a link target is relative to the link's real directory.
		directory, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(directory); err == nil {
			path = filepath.Join(resolved, name)
		}

		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return writeAtomically(path, data, writeOptions{perm: 0o666, rename: Rename})
		case err != nil:
			return err
		case info.Mode().IsRegular():
			return WriteFile(path, data, info.Mode().Perm())
		case info.Mode()&fs.ModeSymlink == 0:
			return fmt.Errorf("%s is not a regular file", path)
		}

		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return fmt.Errorf("%s: too many levels of symbolic links", path)
}

type writeOptions struct {
	perm        fs.FileMode
	ignoreUmask bool
	rename      func(oldPath, newPath string) error
}

// writeAtomically writes data to a temporary file, syncs it and renames it to path.
func writeAtomically(path string, data []byte, options writeOptions) error {
	directory := filepath.Dir(path)
	temp, err := createTempFile(directory, options.perm)
	if err != nil {
		return err
	}
	if options.ignoreUmask {
		_ = temp.Chmod(options.perm) // FAT and some mounts do not support modes
	}

	err = WriteAndClose(temp, data)
	if err == nil {
		err = options.rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}

	removeStaleTempFiles(directory)
	return SyncDir(directory)
}

// createTempFile creates a file in directory. It creates a missing directory, which is private if perm is.
func createTempFile(directory string, perm fs.FileMode) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL

	path := filepath.Join(directory, tempPrefix+strconv.FormatUint(rand.Uint64(), 36)+tempSuffix)
	file, err := os.OpenFile(path, flags, perm)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}

	directoryPerm := fs.FileMode(0o777)
	if perm&0o077 == 0 {
		directoryPerm = 0o700
	}
	if err := createDirectory(directory, directoryPerm); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags, perm)
}

// removeStaleTempFiles removes the temporary files of killed writers. If such a writer is still running, its write
// fails and no data is lost.
func removeStaleTempFiles(directory string) {
	const staleAge = 10 * time.Minute

	entries, _ := os.ReadDir(directory) // the next write retries
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), tempPrefix) || !strings.HasSuffix(entry.Name(), tempSuffix) {
			continue
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > staleAge {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
}

// WriteAndClose writes data to file, syncs it and closes it. It closes file even if the write fails.
func WriteAndClose(file *os.File, data []byte) error {
	_, err := file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// createDirectory is a durable [os.MkdirAll].
func createDirectory(directory string, perm fs.FileMode) error {
	parent := filepath.Dir(directory)
	err := os.Mkdir(directory, perm)
	if errors.Is(err, fs.ErrNotExist) && parent != directory {
		if err := createDirectory(parent, perm); err != nil {
			return err
		}
		err = os.Mkdir(directory, perm)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncDir(parent)
}

// IsReadOnly reports whether err is caused by missing permissions or a read-only file system.
func IsReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, errReadOnlyFileSystem)
}
