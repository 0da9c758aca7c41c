package guard

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/internal/fsutil"
)

// maxPathBytes is the longest path that operating systems open. A longer argument is treated as text.
const maxPathBytes = 4096

// resolvePath returns name as an absolute path, after expanding a leading "~".
func (in *inspector) resolvePath(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = in.guard.Env.Home() + name[1:]
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(in.directory, name)
}

// listPathAliases returns the absolute path of name and, if it differs, that path with symbolic links resolved. The
// file need not exist. The result is nil if name is empty or longer than maxPathBytes.
func (in *inspector) listPathAliases(name string) []string {
	if name == "" || len(name) > maxPathBytes {
		return nil
	}

	path := in.resolvePath(name)
	for ancestor := path; ancestor != filepath.Dir(ancestor); ancestor = filepath.Dir(ancestor) {
		if !fsutil.Exists(ancestor) {
			continue
		}
		target, err := filepath.EvalSymlinks(ancestor)
		if err == nil && target != ancestor {
			return []string{path, filepath.Join(target, path[len(ancestor):])}
		}
		break
	}
	return []string{path}
}

// expandPaths returns the aliases of name, and the paths that it matches as a glob pattern.
func (in *inspector) expandPaths(name string) []string {
	paths := in.listPathAliases(name)
	if len(paths) == 0 || !strings.ContainsAny(name, "*?[") {
		return paths
	}

	// Wildcards at several directory levels could traverse the whole file system.
	pattern := paths[0]
	if strings.Count(filepath.Dir(pattern), "*") > 1 {
		return paths
	}

	matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	for _, match := range matches {
		// Shell wildcards do not match hidden names.
		if countHiddenComponents(match) <= countHiddenComponents(pattern) {
			paths = append(paths, match)
		}
	}
	return paths
}

func countHiddenComponents(path string) int { return strings.Count(normalizePath(path), "/.") }

// normalizePath returns path in the form used for comparisons: with forward slashes and a trailing slash, and in lower
// case where file systems are case-insensitive.
func normalizePath(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		path = strings.ToLower(path)
	}
	return strings.TrimSuffix(filepath.ToSlash(path), "/") + "/"
}

// isWithin reports whether path is directory or a descendant of it.
func isWithin(path, directory string) bool {
	return strings.HasPrefix(normalizePath(path), normalizePath(directory))
}

// isWorkTreePath reports whether path is relativePath in any work tree.
func isWorkTreePath(path, relativePath string) bool {
	root, hasSuffix := strings.CutSuffix(normalizePath(path), "/"+normalizePath(relativePath))
	return hasSuffix && fsutil.Exists(root+"/.git")
}

// checkPathAccess checks any use of the path name, including a read.
func (in *inspector) checkPathAccess(name string) DenialReason {
	if in.accesses != nil {
		in.recordAccess(name, false)
		return Allowed
	}
	if slices.ContainsFunc(in.expandPaths(name), in.isKeyPath) {
		return deniedKeyAccess
	}
	return Allowed
}

// isKeyPath reports whether path is a private key, or a directory or an environment file for private keys.
func (in *inspector) isKeyPath(path string) bool {
	if strings.HasSuffix(path, ".pub") {
		return false
	}

	_, relativePath, _ := strings.Cut(normalizePath(path), "/"+config.Dir+"/")
	isEnvironmentFile := strings.HasPrefix(relativePath, "identity-") && strings.HasSuffix(relativePath, ".env/")
	if isEnvironmentFile || strings.HasPrefix(relativePath, "identities/") {
		return true
	}
	return slices.ContainsFunc(in.keyPaths, func(keyPath string) bool { return isWithin(path, keyPath) })
}

// isStatePath reports whether path is in dent8's refs or in the clone's state.
func (in *inspector) isStatePath(path string) bool {
	return isWithin(path, in.guard.Repo.CommonDir) &&
		slices.ContainsFunc(in.listStatePaths(), func(statePath string) bool { return isWithin(path, statePath) })
}

// isStateAncestor reports whether path is in the git directory and contains dent8's refs or the clone's state.
func (in *inspector) isStateAncestor(path string) bool {
	return isWithin(path, in.guard.Repo.CommonDir) &&
		slices.ContainsFunc(in.listStatePaths(), func(statePath string) bool { return isWithin(statePath, path) })
}

func (in *inspector) listStatePaths() []string {
	gitDirectory := in.guard.Repo.CommonDir
	return []string{
		state.ForRepo(in.guard.Repo).Path(""),
		filepath.Join(gitDirectory, "refs", "dent8"),
		filepath.Join(gitDirectory, "refs", "dent8-remotes"),
		filepath.Join(gitDirectory, "packed-refs"),
		filepath.Join(gitDirectory, "reftable"),
	}
}
