package gitstore

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dent8/internal/fsutil"
)

// applyLayout sets the work tree and the backends. defaultWorkTree applies unless a setting overrides it.
func (r *Repo) applyLayout(start, defaultWorkTree string) error {
	settings, isReliable := r.readLayoutSettings(r.GitDir)
	if !isReliable {
		return errDiscoveryNeedsGit
	}
	if isSupported := r.selectBackends(settings); !isSupported {
		return errDiscoveryNeedsGit
	}

	if workTree := r.env.Get("GIT_WORK_TREE"); workTree != "" {
		r.WorkTree = resolvePath(start, workTree)
	} else {
		r.WorkTree = resolveWorkTree(r.GitDir, settings, defaultWorkTree)
	}
	return nil
}

// readLayoutSettings reads the config files that determine the layout of gitDir. Git does not follow includes for
// these settings. isReliable is false if git may interpret them differently.
func (r *Repo) readLayoutSettings(gitDir string) (settings map[string]string, isReliable bool) {
	settings = map[string]string{}
	storeSetting := func(key, value string) { settings[key] = value }
	isParsed := readConfigFile(r.localConfigPath(), storeSetting)
	isLinked := gitDir != r.CommonDir

	if !isTrue(settings["extensions.worktreeconfig"]) {
		if isLinked {
			delete(settings, "core.bare")
			delete(settings, "core.worktree")
		}
		return settings, isParsed
	}

	isWorkTreeConfigParsed := readConfigFile(filepath.Join(gitDir, "config.worktree"), storeSetting)
	// Versions of git differ in how they apply these two settings to a linked work tree.
	isAmbiguous := isLinked && (isTrue(settings["core.bare"]) || settings["core.worktree"] != "")
	return settings, isParsed && isWorkTreeConfigParsed && !isAmbiguous
}

func resolveWorkTree(gitDir string, settings map[string]string, defaultWorkTree string) string {
	switch {
	case isTrue(settings["core.bare"]):
		return ""
	case settings["core.worktree"] != "":
		return resolvePath(gitDir, settings["core.worktree"])
	default:
		return defaultWorkTree
	}
}

// selectBackends selects the ref store and the object directory. If any format in use is unknown, it delegates both to
// git and returns false.
func (r *Repo) selectBackends(settings map[string]string) (isSupported bool) {
	r.refs = fileRefStore{repo: r}
	r.objectDirectory = filepath.Join(r.CommonDir, "objects")

	version := cmp.Or(settings["core.repositoryformatversion"], "0")
	isOverridden := r.env.Get("GIT_OBJECT_DIRECTORY") != "" || r.env.Get("GIT_REFERENCE_BACKEND") != ""
	isSupported = (version == "0" || version == "1") && !isOverridden

	ignoredExtensions := []string{"noop", "partialclone", "preciousobjects", "worktreeconfig", "relativeworktrees"}
	for key, value := range settings {
		extension, isExtension := strings.CutPrefix(key, "extensions.")
		if !isExtension || slices.Contains(ignoredExtensions, extension) {
			continue
		}

		switch {
		case version != "1":
			isSupported = false
		case extension == "objectformat" && value == "sha1", extension == "refstorage" && value == "files":
			// These are the defaults.
		case extension == "objectformat" && value == "sha256":
			r.format = sha256Format()
		case extension == "refstorage" && value == "reftable":
			r.refs = commandRefStore{repo: r}
		default:
			isSupported = false
		}
	}

	if !isSupported {
		r.selectCommandBackends()
	}
	return isSupported
}

// selectCommandBackends delegates all access to refs and objects to git.
func (r *Repo) selectCommandBackends() {
	r.refs = commandRefStore{repo: r}
	r.objectDirectory = ""
}

// ListWorkTrees returns the roots of the existing work trees, starting with the main one.
func (r *Repo) ListWorkTrees() ([]string, error) {
	var roots []string
	addRoot := func(root string) {
		if root != "" && !slices.Contains(roots, root) && fsutil.IsDir(root) {
			roots = append(roots, root)
		}
	}

	if r.GitDir == r.CommonDir {
		addRoot(r.WorkTree)
	}
	defaultWorkTree := ""
	if len(roots) == 0 && filepath.Base(r.CommonDir) == ".git" {
		defaultWorkTree = filepath.Dir(r.CommonDir)
	}
	settings, _ := r.readLayoutSettings(r.CommonDir)
	addRoot(resolveWorkTree(r.CommonDir, settings, defaultWorkTree))

	entries, err := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	if err != nil && !isNotExist(err) {
		return nil, err
	}
	for _, entry := range entries {
		addRoot(findLinkedWorkTree(filepath.Join(r.CommonDir, "worktrees", entry.Name())))
	}

	addRoot(r.WorkTree)
	return roots, nil
}

// findLinkedWorkTree returns the root of the linked work tree of gitDir, or "" if it has been removed.
func findLinkedWorkTree(gitDir string) string {
	recordedPath := readOptionalFile(filepath.Join(gitDir, "gitdir"))
	if recordedPath == "" {
		return ""
	}

	// The directory of a removed work tree may have been reused, so its .git file must point back to gitDir.
	dotGit := resolvePath(gitDir, recordedPath)
	if target, ok := readGitFile(dotGit); !ok || target != gitDir {
		return ""
	}
	return filepath.Dir(dotGit)
}
