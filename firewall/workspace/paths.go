package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/config"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/safetext"
)

// ResolvePath returns the absolute form of a path that the user gave. An empty path stays empty.
func (w *Workspace) ResolvePath(userPath string) string {
	if userPath == "" || filepath.IsAbs(userPath) {
		return userPath
	}
	return filepath.Join(w.Dir, userPath)
}

// FormatPathArgument converts rootPath, which is relative to the root of the work tree, to a quoted shell word that
// names the same file in a command run from w.Dir.
func (w *Workspace) FormatPathArgument(rootPath string) string {
	return safetext.QuoteShell(w.convertToUserPath(rootPath))
}

// FormatCiteArgument returns the quoted shell word that denotes cited in a command run from w.Dir.
func (w *Workspace) FormatCiteArgument(cited fact.Citation) string {
	cited.Path = w.convertToUserPath(cited.Path)
	return safetext.QuoteShell(cited.String())
}

func (w *Workspace) convertToUserPath(rootPath string) string {
	checkout := citation.OpenWorkTree(w.Repo)
	defer checkout.Close()

	directory := w.Dir
	subdirectory, err := checkout.ResolvePath("", directory)
	if err != nil || w.Repo.WorkTree == "" {
		return filepath.Join(w.Repo.WorkTree, rootPath)
	}
	// git starts hooks and aliases at the root, and exports the user's subdirectory.
	if prefix := w.Env.Get("GIT_PREFIX"); subdirectory == "." && filepath.IsLocal(prefix) {
		subdirectory = prefix
		directory = filepath.Join(directory, prefix)
	}

	argument, _ := filepath.Rel(subdirectory, rootPath) // verified below
	if resolved, err := checkout.ResolvePath(directory, argument); err != nil || resolved != rootPath {
		// The directory was entered through a symbolic link, so ".." leads elsewhere.
		argument = filepath.Join(w.Repo.WorkTree, rootPath)
	}
	if strings.HasPrefix(argument, "-") {
		argument = "./" + argument
	}
	return filepath.ToSlash(argument)
}

// ResolveManagedPath returns the absolute path of one of dent8's files in the work tree.
func (w *Workspace) ResolveManagedPath(name string) (string, error) {
	if w.Repo.WorkTree == "" {
		return "", errcode.Errorf(errcode.InvalidArgument, "cannot write %s: a bare repository has no work tree", name).
			WithHint("run this command in a checkout")
	}
	resolved, _, err := config.ResolveManagedPath(w.Repo.WorkTree, name)
	return resolved, err
}

// CreateManagedFile creates one of dent8's files in the work tree, unless it exists.
func (w *Workspace) CreateManagedFile(name, content string) error {
	resolved, err := w.ResolveManagedPath(name)
	if err != nil {
		return err
	}

	err = fsutil.CreateFile(resolved, []byte(content), 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// CreateIgnoreFile creates the .gitignore that excludes dent8's private files from git, unless it exists.
func (w *Workspace) CreateIgnoreFile() error {
	const content = "# Keys, queues and env files stay out of git.\n*\n!/.gitignore\n!/config.toml\n"
	return w.CreateManagedFile(config.Dir+"/.gitignore", content)
}
