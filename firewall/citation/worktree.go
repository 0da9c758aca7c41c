package citation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dent8/gitstore"
	"dent8/internal/fsutil"
)

// maxOpenDirectories limits the file descriptors of a workTree.
const maxOpenDirectories = 200

// A workTree is the set of files on disk that git does not ignore.
type workTree struct {
	repo         *gitstore.Repo
	index        *snapshot
	directories  map[string]*openDirectory
	excludeRules *ignoreRules
	untracked    map[string]bool
}

// An openDirectory is cached, so that each of its files costs one lookup instead of a path walk.
type openDirectory struct {
	root  *os.Root
	rules *ignoreRules
	// mayBeIgnored is true if the files in the directory must be checked against git's file list.
	mayBeIgnored bool
}

// A pathLookup is the state of the last component that was visited while resolving a path.
type pathLookup struct {
	info         fs.FileInfo
	mayBeIgnored bool
}

func (w *workTree) readFile(ctx context.Context, name string) ([]byte, error) {
	resolved, info, err := w.statFile(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && w.isOmittedBySparseCheckout(ctx, resolved):
		return w.index.readFile(ctx, resolved)
	case errors.Is(err, fs.ErrNotExist):
		return nil, errMissing
	case err != nil:
		return nil, err
	}
	return readRegularFile(w.directories[path.Dir(resolved)].root, path.Base(resolved), info)
}

// statFile returns name with its symbolic links resolved, and the information about that file.
func (w *workTree) statFile(ctx context.Context, name string) (string, fs.FileInfo, error) {
	if err := w.openRoot(ctx); err != nil {
		return "", nil, fmt.Errorf("open the work tree: %w", err)
	}

	var lookup pathLookup
	resolved, err := resolveSymlinks(w.repo.WorkTree, name, func(current string, isLast bool) (string, error) {
		return w.visitComponent(ctx, current, isLast, &lookup)
	})

	// This takes precedence over err, so that no error reveals what exists at an ignored path.
	if lookup.mayBeIgnored && resolved != "" && !w.isListed(ctx, resolved) {
		return "", nil, errIgnored
	}
	return resolved, lookup.info, err
}

func (w *workTree) hasFile(ctx context.Context, name string) bool {
	_, info, err := w.statFile(ctx, name)
	return err == nil && !info.IsDir()
}

// visitComponent is the [linkReader] of statFile. It opens name if it is a parent directory, and updates lookup.
func (w *workTree) visitComponent(ctx context.Context, name string, isLast bool, lookup *pathLookup) (string, error) {
	if !isLast && w.directories[name] != nil {
		return "", nil
	}

	parent := w.directories[path.Dir(name)]
	baseName := path.Base(name)
	info, err := parent.root.Lstat(baseName)
	isSymlink := err == nil && info.Mode()&fs.ModeSymlink != 0
	isDirectory := !isLast && !isSymlink
	lookup.info = info
	lookup.mayBeIgnored = parent.mayBeIgnored || mayBeAlias(baseName) || parent.rules.mayIgnore(name, isDirectory)

	switch {
	case err != nil:
		return "", err
	case isSymlink && lookup.mayBeIgnored && !w.isListed(ctx, name):
		return "", errIgnored
	case isSymlink:
		return parent.root.Readlink(baseName)
	case isLast:
		return "", nil
	case !info.IsDir():
		return "", fs.ErrNotExist
	}
	return "", w.openSubdirectory(parent, name, lookup.mayBeIgnored)
}

// openRoot opens the root directory if necessary. It first closes all directories if too many are open.
func (w *workTree) openRoot(ctx context.Context) error {
	if len(w.directories) > maxOpenDirectories {
		w.close()
	}
	if w.directories != nil {
		return nil
	}

	root, err := os.OpenRoot(w.repo.WorkTree)
	if err != nil {
		return err
	}
	if w.excludeRules == nil {
		w.excludeRules = loadExcludeRules(ctx, w.repo)
	}
	w.directories = map[string]*openDirectory{".": {root: root, rules: w.excludeRules.withDirectory(root, "")}}
	return nil
}

func (w *workTree) openSubdirectory(parent *openDirectory, name string, mayBeIgnored bool) error {
	root, err := parent.root.OpenRoot(path.Base(name))
	if err != nil {
		return err
	}

	// A nested repository has its own ignore rules, and its files are in no commit of this repository.
	if _, err := root.Lstat(".git"); err == nil {
		root.Close()
		return errNestedRepository
	}

	w.directories[name] = &openDirectory{
		root:         root,
		rules:        parent.rules.withDirectory(root, name+"/"),
		mayBeIgnored: mayBeIgnored,
	}
	return nil
}

// isOmittedBySparseCheckout reports whether name, which is not on disk, is outside the sparse checkout. It starts no
// process unless the work tree has sparse checkout patterns.
func (w *workTree) isOmittedBySparseCheckout(ctx context.Context, name string) bool {
	if !fsutil.Exists(filepath.Join(w.repo.GitDir, "info", "sparse-checkout")) {
		return false
	}
	entries, _ := w.index.loadEntries(ctx)
	return entries[name].isSparse
}

// isListed reports whether git tracks name or would add it. It returns false if git fails.
func (w *workTree) isListed(ctx context.Context, name string) bool {
	entries, _ := w.index.loadEntries(ctx)
	if _, isTracked := entries[name]; isTracked {
		return true
	}

	if w.untracked == nil {
		w.untracked = map[string]bool{}
		paths, _ := w.index.git.listUntracked(ctx)
		for _, untrackedPath := range paths {
			w.untracked[untrackedPath] = true
		}
	}
	return w.untracked[name]
}

func (w *workTree) hasPath(ctx context.Context, name string) bool {
	if err := w.openRoot(ctx); err != nil {
		return false
	}
	_, err := w.directories["."].root.Lstat(filepath.FromSlash(name))
	return err == nil
}

func (w *workTree) listFiles(ctx context.Context) ([]string, error) {
	tracked, trackedErr := w.index.listFiles(ctx)
	untracked, untrackedErr := w.index.git.listUntracked(ctx)
	return slices.Concat(tracked, untracked), errors.Join(trackedErr, untrackedErr)
}

func (w *workTree) listTracked(ctx context.Context) ([]string, error) {
	return w.index.listTracked(ctx)
}

// getIndexStamp returns a string that changes whenever git rewrites the index, or "" if there is no index.
func (w *workTree) getIndexStamp() string {
	info, err := os.Stat(filepath.Join(w.repo.GitDir, "index"))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
}

func (w *workTree) baseRevision() string {
	return w.index.baseRevision()
}

func (w *workTree) close() {
	for _, directory := range w.directories {
		directory.root.Close()
	}
	w.directories = nil
}
