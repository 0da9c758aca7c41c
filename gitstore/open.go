package gitstore

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

var (
	// errDiscoveryNeedsGit means that only git can locate the repository and determine whether it is trusted.
	errDiscoveryNeedsGit   = errors.New("repository discovery requires git")
	errUntrustedRepository = errors.New("git does not trust this repository")
)

// Open finds the repository that git would use in directory, or returns [ErrNoRepository]. It rejects a repository
// that git does not trust.
func Open(directory string, env environ.Env) (*Repo, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return nil, err
	}
	directory, err = filepath.EvalSymlinks(directory)
	if err != nil {
		return nil, err
	}

	repo := &Repo{env: env, format: sha1Format()}
	err = repo.discoverDirectly(directory)
	if errors.Is(err, errDiscoveryNeedsGit) {
		err = repo.discoverWithGit(directory)
	}
	if err != nil {
		return nil, err
	}

	repo.pinEnvironment(directory)
	repo.getSharedMode = sync.OnceValue(repo.readSharedMode)
	return repo, nil
}

func newNoRepositoryError(directory string) error {
	return errcode.Errorf(errcode.StoreUnavailable, "%w: %s", ErrNoRepository, directory).
		WithHint("run dent8 inside a git checkout, or make one with `git init`")
}

// discoverDirectly implements git's repository search for the common cases, without starting a process.
func (r *Repo) discoverDirectly(start string) error {
	if gitDir := r.env.Get("GIT_DIR"); gitDir != "" {
		if !r.tryGitPath(resolvePath(start, gitDir), start) {
			return errDiscoveryNeedsGit
		}
		return r.applyLayout(start, start)
	}

	for directory := start; ; directory = filepath.Dir(directory) {
		dotGit := filepath.Join(directory, ".git")
		if fsutil.Exists(dotGit) {
			if !r.tryGitPath(resolvePath(directory, ".git"), start) {
				return errDiscoveryNeedsGit
			}
			if !isOwnedByUser(directory) || !isOwnedByUser(dotGit) || !isOwnedByUser(r.GitDir) {
				return errDiscoveryNeedsGit
			}
			return r.applyLayout(start, directory)
		}

		// Inside .git the search continues, so that it also finds the work tree.
		if filepath.Base(directory) != ".git" && r.tryGitDirectory(directory, start) {
			if !isOwnedByUser(directory) || r.mayBeSetElsewhere("safe.barerepository") {
				return errDiscoveryNeedsGit
			}
			return r.applyLayout(start, "")
		}

		if !r.maySearchParent(directory) {
			return newNoRepositoryError(start)
		}
	}
}

// maySearchParent reports whether the search continues above directory. It stops at the root, at a ceiling directory
// and at a file system boundary.
func (r *Repo) maySearchParent(directory string) bool {
	parent := filepath.Dir(directory)
	ceilings := filepath.SplitList(r.env.Get("GIT_CEILING_DIRECTORIES"))
	isCeiling := slices.ContainsFunc(ceilings, func(ceiling string) bool {
		return filepath.IsAbs(ceiling) && resolvePath("", ceiling) == parent
	})
	if parent == directory || isCeiling {
		return false
	}
	return isSameDevice(directory, parent) || r.env.Get("GIT_DISCOVERY_ACROSS_FILESYSTEM") != ""
}

// readGitFile returns the git directory that the .git file at path points to.
func readGitFile(path string) (gitDir string, ok bool) {
	target, ok := strings.CutPrefix(readOptionalFile(path), "gitdir: ")
	if !ok {
		return "", false
	}
	return resolvePath(filepath.Dir(path), target), true
}

// tryGitPath is like tryGitDirectory, but also accepts a .git file.
func (r *Repo) tryGitPath(path, start string) bool {
	if gitDir, ok := readGitFile(path); ok {
		return r.tryGitDirectory(gitDir, start)
	}
	return r.tryGitDirectory(path, start)
}

// tryGitDirectory reports whether directory is a git directory, and if so sets r.GitDir and r.CommonDir.
func (r *Repo) tryGitDirectory(directory, start string) bool {
	head := readOptionalFile(filepath.Join(directory, "HEAD"))
	_, isDetached := sha1Format().parseID(head[:min(len(head), sha1Format().idLength())])
	if !isDetached && !strings.HasPrefix(head, "ref:") {
		return false
	}

	commonDir := directory
	if fromEnv := r.env.Get("GIT_COMMON_DIR"); fromEnv != "" {
		commonDir = resolvePath(start, fromEnv)
	} else if fromFile := readOptionalFile(filepath.Join(directory, "commondir")); fromFile != "" {
		commonDir = resolvePath(directory, fromFile)
	}
	if !fsutil.IsDir(filepath.Join(commonDir, "objects")) || !fsutil.IsDir(filepath.Join(commonDir, "refs")) {
		return false
	}

	r.GitDir = directory
	r.CommonDir = commonDir
	return true
}

// discoverWithGit locates the repository with git rev-parse.
func (r *Repo) discoverWithGit(start string) error {
	runRevParse := func(option string) (string, error) {
		cmd := r.Command(context.Background(), "rev-parse", "--path-format=absolute", option)
		cmd.Dir = start
		return captureOutput(cmd)
	}

	gitDir, err := runRevParse("--git-dir")
	switch {
	case stderrContains(err, "dubious ownership", "unsafe repository", "safe.bareRepository"):
		return errcode.Errorf(errcode.StoreUnavailable, "%w: %w", errUntrustedRepository, err).
			WithHint("if you trust it, allow it with safe.directory or safe.bareRepository in your global git config")
	case stderrContains(err, "not a git repository", "does not point to a valid repository"):
		return newNoRepositoryError(start)
	case err != nil:
		return errcode.Errorf(errcode.StoreUnavailable, "cannot open the repository: %w", err)
	}
	commonDir, err := runRevParse("--git-common-dir")
	if err != nil {
		return err
	}
	r.GitDir = resolvePath(start, gitDir)
	r.CommonDir = resolvePath(start, commonDir)
	if root, err := runRevParse("--show-toplevel"); err == nil && root != "" {
		r.WorkTree = resolvePath(start, root)
	}

	settings, isReliable := r.readLayoutSettings(r.CommonDir)
	isSupported := r.selectBackends(settings)
	if isSupported && isReliable {
		return nil
	}

	r.selectCommandBackends()
	formatName, err := runRevParse("--show-object-format")
	if formatName == "sha256" {
		r.format = sha256Format()
	} else if err == nil && formatName != "sha1" {
		return errcode.Errorf(errcode.StoreUnavailable, "object format %q is not supported", formatName)
	}
	return err
}

// pinEnvironment adjusts r.env so that git, started at the root, finds the repository that was found from start.
func (r *Repo) pinEnvironment(start string) {
	makeAbsolute := func(variable, base string) {
		value := r.env.Get(variable)
		if value != "" && !filepath.IsAbs(value) {
			r.env = r.env.With(variable + "=" + filepath.Join(base, value))
		}
	}
	makeAbsolute("GIT_COMMON_DIR", start)
	// Git interprets these after it has changed to the root of the work tree.
	root := cmp.Or(r.WorkTree, start)
	makeAbsolute("GIT_INDEX_FILE", root)
	makeAbsolute("GIT_OBJECT_DIRECTORY", root)

	// Hooks and helpers inherit GIT_DIR, so it is set only if git needs it.
	isExplicit := r.env.Get("GIT_DIR") != "" || r.env.Get("GIT_WORK_TREE") != ""
	r.env = r.env.Without("GIT_DIR", "GIT_WORK_TREE")
	if !isExplicit && r.GitDir == filepath.Join(r.WorkTree, ".git") {
		return
	}

	r.env = r.env.With("GIT_DIR=" + r.GitDir)
	if r.WorkTree != "" {
		r.env = r.env.With("GIT_WORK_TREE=" + r.WorkTree)
	}
}
