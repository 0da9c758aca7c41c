package citation

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const maxSymlinks = 8

// Resolve returns name with its symbolic links resolved. name and the result are relative to root, the work tree, and
// use forward slashes. The file may be missing or ignored, but not outside the work tree or in a git directory.
func Resolve(root, name string) (string, error) {
	return resolveSymlinks(root, name, func(current string, _ bool) (string, error) {
		absolute := filepath.Join(root, current)
		info, err := os.Lstat(absolute)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return "", err
		}
		return os.Readlink(absolute)
	})
}

// ReadFile reads the file that [Resolve] returns, which must be a regular file of at most [MaxFileBytes].
func ReadFile(root, name string) ([]byte, error) {
	resolved, err := Resolve(root, name)
	if err != nil {
		return nil, err
	}

	directory, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer directory.Close()

	info, err := directory.Lstat(resolved)
	if err != nil {
		return nil, err
	}
	return readRegularFile(directory, resolved, info)
}

// readRegularFile reads the file whose Lstat result is info. It fails if name was replaced after that call.
func readRegularFile(directory *os.Root, name string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	file, err := directory.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	opened, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !opened.Mode().IsRegular() || !os.SameFile(info, opened):
		return nil, errReplaced
	case opened.Size() > MaxFileBytes:
		return nil, errTooLarge
	}

	data := make([]byte, opened.Size(), opened.Size()+1) // capacity for a final newline
	_, err = io.ReadFull(file, data)
	return data, err
}

// A linkReader returns the target of path if it is a symbolic link, and "" otherwise. isLast is false if path is a
// parent directory of the path being resolved.
type linkReader func(path string, isLast bool) (target string, err error)

// resolveSymlinks returns name with its symbolic links resolved. It calls readLink for each directory in order, and
// then for the file. If readLink fails, the returned path includes the components that were not visited.
//
// The operating system would follow links without reporting their targets, and a link that stays inside the work tree
// may still end in .git or at an ignored file.
func resolveSymlinks(root, name string, readLink linkReader) (string, error) {
	directory := "."
	remaining := strings.Split(name, "/")
	linkCount := 0

	for len(remaining) > 0 {
		component := remaining[0]
		remaining = remaining[1:]
		switch {
		case component == ".." && directory == ".":
			return "", errOutsideWorkTree
		case component == "" || component == "." || component == "..":
			directory = path.Join(directory, component)
			continue
		case strings.EqualFold(component, ".git"):
			return "", errGitDirectory
		case !filepath.IsLocal(component) || filepath.Base(component) != component:
			return "", errOutsideWorkTree
		}

		current := path.Join(directory, component)
		target, err := readLink(current, len(remaining) == 0)
		switch {
		case err != nil:
			return strings.Join(append([]string{current}, remaining...), "/"), err
		case target == "" && len(remaining) == 0:
			return current, nil
		case target == "":
			directory = current
			continue
		}

		if filepath.IsAbs(target) && root != "" {
			target = makeRelative(root, target)
			directory = "."
		}
		target = filepath.ToSlash(target)
		if path.IsAbs(target) || filepath.VolumeName(target) != "" {
			return "", errOutsideWorkTree
		}

		linkCount++
		if linkCount > maxSymlinks {
			return "", errTooManySymlinks
		}
		remaining = slices.Concat(strings.Split(target, "/"), remaining)
	}
	return "", errNotRegular
}
