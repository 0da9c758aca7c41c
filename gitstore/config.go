package gitstore

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// maxIncludeDepth is git's limit on nested config includes.
const maxIncludeDepth = 10

// ConfigValues returns every value that a config file may assign to key, which has no subsection, without starting
// git. It follows every include regardless of its condition, and does not determine which value takes precedence. If
// complete is false, there may be further values that only git can resolve.
func (r *Repo) ConfigValues(key string) (values []string, complete bool) {
	complete = r.scanConfig(strings.ToLower(key), func(_, value string) {
		values = append(values, value)
	})
	return values, complete
}

// mayBeSetElsewhere reports whether the lowercase key may be set outside the repository's own config file. If it
// returns true, only git can resolve the value.
func (r *Repo) mayBeSetElsewhere(key string) bool {
	found := false
	complete := r.scanConfig(key, func(path, _ string) {
		if path != r.localConfigPath() {
			found = true
		}
	})
	return found || !complete
}

func (r *Repo) localConfigPath() string {
	return filepath.Join(r.CommonDir, "config")
}

// scanConfig calls visit for each assignment to the lowercase key, and reports whether it has examined every source.
func (r *Repo) scanConfig(key string, visit func(path, value string)) (complete bool) {
	maySetKey := func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		isConfigVariable := name == "GIT_CONFIG_PARAMETERS" || strings.HasPrefix(name, "GIT_CONFIG_KEY_")
		return isConfigVariable && containsAny(strings.ToLower(value), key, "include")
	}

	scanner := configScanner{
		key:      key,
		home:     r.env.Home(),
		visit:    visit,
		seen:     map[string]bool{},
		complete: !slices.ContainsFunc(r.env, maySetKey),
	}
	for _, path := range r.listConfigPaths() {
		scanner.scanFile(path, 0)
	}
	return scanner.complete
}

// listConfigPaths returns the system, global, local and work tree config files, which need not exist.
func (r *Repo) listConfigPaths() []string {
	var paths []string
	if !isTrue(r.env.Get("GIT_CONFIG_NOSYSTEM")) {
		paths = append(paths, cmp.Or(r.env.Get("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
		// Homebrew and Git for Windows install the system config relative to the binary.
		if gitPath, err := findGit(r.env); err == nil {
			paths = append(paths, filepath.Join(gitPath, "..", "..", "etc", "gitconfig"))
		}
	}

	home := r.env.Home()
	if globalPath := r.env.Get("GIT_CONFIG_GLOBAL"); globalPath != "" {
		paths = append(paths, globalPath)
	} else if home != "" {
		configHome := cmp.Or(r.env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		paths = append(paths, filepath.Join(configHome, "git", "config"), filepath.Join(home, ".gitconfig"))
	}
	return append(paths, r.localConfigPath(), filepath.Join(r.GitDir, "config.worktree"))
}

// A configScanner searches config files and their includes for one key.
type configScanner struct {
	key      string
	home     string
	visit    func(path, value string)
	seen     map[string]bool
	complete bool
}

func (s *configScanner) scanFile(path string, depth int) {
	if s.seen[path] || depth > maxIncludeDepth {
		return
	}
	s.seen[path] = true

	isParsed := readConfigFile(path, func(key, value string) {
		switch {
		case key == s.key:
			s.visit(path, value)
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			s.scanFile(s.resolveInclude(path, value), depth+1)
		}
	})
	if !isParsed {
		s.complete = false
	}
}

// resolveInclude returns the path of the file that configPath includes as target.
func (s *configScanner) resolveInclude(configPath, target string) string {
	if relativeToHome, ok := strings.CutPrefix(target, "~/"); ok {
		target = filepath.Join(s.home, relativeToHome)
	}
	// Only git expands ~user and %(prefix).
	if strings.HasPrefix(target, "~") || strings.HasPrefix(target, "%(") {
		s.complete = false
	}
	return resolvePath(filepath.Dir(configPath), target)
}
