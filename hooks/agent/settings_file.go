package agent

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"dent8/internal/fsutil"
)

var errNotRegularFile = errors.New("not a regular file")

// A settingsRoot is the directory that contains a host's settings in one scope.
type settingsRoot struct {
	// directory is "" in a bare repository, and for a user without a home directory.
	directory string
	// isUser is true for the user's own directory, and false for a work tree.
	isUser bool
}

// formatPath returns the path of the file name as [hooks.Entry] reports it.
func (r settingsRoot) formatPath(name string) string {
	if r.isUser {
		return filepath.Join(r.directory, name)
	}
	return name
}

// readFile returns the content of the file name, or "" if it does not exist. Users link one host's settings to
// another's, so symbolic links are followed. They must not leave a work tree, because a repository could point one at
// any of the user's files.
func (r settingsRoot) readFile(name string) (string, error) {
	files := os.DirFS(r.directory)
	if !r.isUser {
		root, err := os.OpenRoot(r.directory)
		if err != nil {
			return "", err
		}
		defer root.Close()
		files = root.FS()
	}

	info, err := fs.Stat(files, name)
	if err != nil {
		_, lstatErr := fs.Lstat(files, name)
		isDanglingLink := lstatErr == nil
		if errors.Is(err, fs.ErrNotExist) && !isDanglingLink {
			return "", nil
		}
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errNotRegularFile
	}

	content, err := fs.ReadFile(files, name)
	return string(content), err
}

// writeFile replaces the content of a file that readFile has accepted. If content is "", it removes the file, and the
// parent directories that become empty.
func (r settingsRoot) writeFile(name, content string) error {
	filePath := filepath.Join(r.directory, name)
	if content != "" {
		return fsutil.RewriteFile(filePath, []byte(content))
	}

	// A symbolic link belongs to the user, so it is kept, and its target must remain valid.
	if info, err := os.Lstat(filePath); err == nil && !info.Mode().IsRegular() {
		if path.Ext(name) == ".json" {
			content = "{}\n"
		}
		return fsutil.RewriteFile(filePath, []byte(content))
	}

	if err := os.Remove(filePath); err != nil {
		return err
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		removeEmptyDirectory(filepath.Join(r.directory, parent))
	}
	if r.isUser {
		removeEmptyDirectory(r.directory)
	}
	return nil
}

func removeEmptyDirectory(directory string) {
	if info, err := os.Lstat(directory); err == nil && info.IsDir() {
		_ = os.Remove(directory) // fails unless the directory is empty
	}
}
