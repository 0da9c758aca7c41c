package gitstore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"dent8/internal/fsutil"
)

// resolvePath returns path with symbolic links resolved. A relative path is interpreted from base.
func resolvePath(base, path string) string {
	if !filepath.IsAbs(path) {
		// filepath.Join would remove ".." before symbolic links are resolved.
		path = base + string(filepath.Separator) + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func isNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// openNonblocking opens path for reading. O_NONBLOCK prevents blocking on a named pipe, and saves package os four
// system calls.
func openNonblocking(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// readSmallFile returns the first 4096 bytes of a file that contains an ID or a path, without trailing newlines. It
// returns [fs.ErrNotExist] for a directory.
func readSmallFile(path string) (string, error) {
	file, err := openNonblocking(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	var buffer [4096]byte
	byteCount, err := file.Read(buffer[:])
	if err != nil && !errors.Is(err, io.EOF) {
		info, statErr := file.Stat()
		if statErr == nil && info.IsDir() {
			return "", fs.ErrNotExist
		}
		return "", err
	}
	return strings.TrimRight(string(buffer[:byteCount]), "\r\n"), nil
}

// readOptionalFile is like readSmallFile, but returns "" on any error.
func readOptionalFile(path string) string {
	content, _ := readSmallFile(path)
	return content
}

// createInDirectory calls create, which creates an entry in directory, and creates directory if it is missing. It
// retries, because git may remove an empty directory at any time.
func (r *Repo) createInDirectory(directory string, create func() error) error {
	const maxRetries = 10

	err := create()
	for retry := 0; retry < maxRetries && errors.Is(err, fs.ErrNotExist); retry++ {
		err = r.createDirectory(directory)
		if err == nil {
			err = create()
		}
	}
	return err
}

// createDirectory durably creates directory and its missing parents below the common directory.
func (r *Repo) createDirectory(directory string) error {
	if directory == r.CommonDir {
		return fs.ErrNotExist // the repository has been deleted
	}

	parent := filepath.Dir(directory)
	err := r.createInDirectory(parent, func() error { return os.Mkdir(directory, 0o777) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}

	if err := r.ApplySharedPermissions(directory); err != nil {
		return err
	}
	return fsutil.SyncDir(parent)
}

// writeNewFile durably writes a file that must not exist. It removes the file if writing fails.
func (r *Repo) writeNewFile(path string, data []byte, perm fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
	if err != nil {
		return err
	}

	err = errors.Join(r.ApplySharedPermissions(path), fsutil.WriteAndClose(file, data))
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// syncDirectory makes the entries of directory durable. A missing directory is not an error, because git removes it
// after packing its content.
func syncDirectory(directory string) error {
	if err := fsutil.SyncDir(directory); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
