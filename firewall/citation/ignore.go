package citation

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dent8/gitstore"
	"dent8/internal/environ"
)

// ignoreRules are the ignore patterns that apply in one directory. They only avoid a git call: a false positive is
// allowed, because git is then queried, but a false negative is not. go-git's matcher has both ([!a], letter case).
type ignoreRules struct {
	parent *ignoreRules
	// pathPrefix is the prefix of the paths that the patterns apply to.
	pathPrefix string
	patterns   []ignorePattern
}

type ignorePattern struct {
	glob string
	// literalPrefix and literalSuffix are in lower case. They exclude most paths without glob matching.
	literalPrefix   string
	literalSuffix   string
	isNegated       bool
	isAnchored      bool
	isDirectoryOnly bool
}

// withDirectory returns r extended by the .gitignore in directory. Like git, it does not follow a symbolic link to
// that file. If the file is unreadable, every path may be ignored.
func (r *ignoreRules) withDirectory(directory *os.Root, pathPrefix string) *ignoreRules {
	info, err := directory.Lstat(".gitignore")
	isSpecial := err == nil && !info.Mode().IsRegular()
	if errors.Is(err, fs.ErrNotExist) || isSpecial {
		return r
	}

	var data []byte
	if err == nil {
		data, err = readRegularFile(directory, ".gitignore", info)
	}
	if err != nil {
		data = []byte("*")
	}
	return &ignoreRules{parent: r, pathPrefix: pathPrefix, patterns: parseIgnorePatterns(data)}
}

func parseIgnorePatterns(data []byte) []ignorePattern {
	content := string(newFileText(".gitignore", data).data)
	patterns := make([]ignorePattern, 0, strings.Count(content, "\n"))
	for line := range strings.SplitSeq(content, "\n") {
		if line != "" && line[0] != '#' {
			patterns = append(patterns, parseIgnorePattern(line))
		}
	}
	return patterns
}

func parseIgnorePattern(line string) ignorePattern {
	glob, isNegated := strings.CutPrefix(strings.TrimRight(line, " "), "!")
	glob, isDirectoryOnly := strings.CutSuffix(glob, "/")
	pattern := ignorePattern{
		glob:            strings.TrimPrefix(glob, "/"),
		isNegated:       isNegated,
		isAnchored:      strings.Contains(glob, "/"),
		isDirectoryOnly: isDirectoryOnly,
	}

	lowerGlob := strings.ToLower(pattern.glob)
	pattern.literalPrefix = lowerGlob
	if firstWildcard := strings.IndexAny(lowerGlob, `*?[\`); firstWildcard >= 0 {
		lastWildcard := strings.LastIndexAny(lowerGlob, `*?[]\`)
		pattern.literalPrefix = lowerGlob[:firstWildcard]
		pattern.literalSuffix = strings.TrimPrefix(lowerGlob[lastWildcard+1:], "/")
	}
	return pattern
}

// mayIgnore reports whether the last pattern that matches name may ignore it. The caller must check the parent
// directories of name.
func (r *ignoreRules) mayIgnore(name string, isDirectory bool) bool {
	baseName := path.Base(name)
	lowerBaseName := strings.ToLower(baseName)

	for rules := r; rules != nil; rules = rules.parent {
		relativePath := name[len(rules.pathPrefix):]
		lowerRelativePath := strings.ToLower(relativePath)

		for i := range slices.Backward(rules.patterns) {
			pattern := &rules.patterns[i]
			subject := baseName
			lowerSubject := lowerBaseName
			if pattern.isAnchored {
				subject = relativePath
				lowerSubject = lowerRelativePath
			}

			isCandidate := (isDirectory || !pattern.isDirectoryOnly) &&
				strings.HasPrefix(lowerSubject, pattern.literalPrefix) &&
				strings.HasSuffix(lowerSubject, pattern.literalSuffix)
			if isCandidate && pattern.decides(subject, lowerSubject) {
				return !pattern.isNegated
			}
		}
	}
	return false
}

// decides reports whether a negated pattern certainly matches subject, or whether another pattern possibly does.
func (p *ignorePattern) decides(subject, lowerSubject string) bool {
	matched, isCertain := matchIgnoreGlob(p.glob, subject)
	if p.isNegated {
		return matched && isCertain
	}

	matchedIgnoringCase, _ := matchIgnoreGlob(strings.ToLower(p.glob), lowerSubject) // core.ignoreCase may be set
	return matched || matchedIgnoringCase || !isCertain
}

// mayBeAlias reports whether a file system may treat name as another name: an NTFS short name or stream, or another
// Unicode normalization form on macOS. Such names are checked against git's file list.
func mayBeAlias(name string) bool {
	if strings.ContainsAny(name, `~\`) || strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		return true
	}
	return runtime.GOOS != "linux" && (strings.Contains(name, ":") || !isASCII(name))
}

// loadExcludeRules returns the ignore rules from outside the work tree. It does not determine which
// core.excludesFile takes precedence: it uses the union of their non-negated patterns.
func loadExcludeRules(ctx context.Context, repo *gitstore.Repo) *ignoreRules {
	paths, isComplete := listExcludeFiles(ctx, repo)

	global := &ignoreRules{}
	if !isComplete { // git decides for every file
		global.patterns = parseIgnorePatterns([]byte("*"))
	}
	for _, name := range paths {
		global.patterns = append(global.patterns, readExcludeFile(name)...)
	}
	global.patterns = slices.DeleteFunc(global.patterns, func(p ignorePattern) bool { return p.isNegated })

	return &ignoreRules{parent: global, patterns: readExcludeFile(filepath.Join(repo.CommonDir, "info", "exclude"))}
}

// listExcludeFiles returns the default exclude file and every value of core.excludesFile. isComplete is false if a
// value could not be read or expanded.
func listExcludeFiles(ctx context.Context, repo *gitstore.Repo) (paths []string, isComplete bool) {
	env := environ.Env(repo.Command(ctx).Env)
	configHome := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
	paths = []string{filepath.Join(configHome, "git", "ignore")}

	values, isComplete := repo.ConfigValues("core.excludesFile")
	for _, name := range values {
		switch {
		case strings.HasPrefix(name, "~/"):
			name = filepath.Join(env.Home(), name[len("~/"):])
		case !filepath.IsAbs(name):
			needsExpansion := strings.HasPrefix(name, "~") || strings.HasPrefix(name, "%(")
			isComplete = isComplete && !needsExpansion
			name = filepath.Join(repo.WorkTree, name)
		}
		paths = append(paths, name)
	}
	return paths, isComplete
}

// readExcludeFile returns the patterns in one of the user's own files. Like git, it treats an unreadable file as empty.
func readExcludeFile(name string) []ignorePattern {
	data, _ := os.ReadFile(name)
	return parseIgnorePatterns(data)
}
