package rules

import (
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"dent8/internal/agenthost"
)

// IsFile reports whether name, at any depth, is the path of an instruction file. It does not access the file system,
// and ignores letter case on macOS and Windows.
func IsFile(name string) bool {
	name = foldCase(path.Clean("/" + filepath.ToSlash(name)))
	hasName := func(file string) bool { return strings.HasSuffix(name, "/"+foldCase(file)) }
	isUnder := func(directory string) bool { return strings.Contains(name, "/"+directory+"/") }
	return slices.ContainsFunc(agenthost.InstructionFiles(), hasName) ||
		slices.ContainsFunc(agenthost.RuleDirectories(), isUnder)
}

// MayAffectDiscovery reports whether adding the path name can change the result of [Discover]: it is an instruction
// file, or a link of that name could lead to some.
func MayAffectDiscovery(name string) bool {
	return IsFile(name) || isHostDirectory(name) || IsInRuleDirectory(name+"/")
}

func foldCase(name string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(name)
	}
	return name
}

// IsInRuleDirectory reports whether name is under a directory such as .cursor/rules.
func IsInRuleDirectory(name string) bool {
	return slices.ContainsFunc(agenthost.RuleDirectories(), func(directory string) bool {
		return strings.Contains("/"+name, "/"+directory+"/")
	})
}

// GetScopeDirectory returns the directory to which the instruction file name applies, or "." for the repository
// root. It is "web" for web/AGENTS.md, web/.claude/CLAUDE.md and web/.cursor/rules/a.mdc.
func GetScopeDirectory(name string) string {
	for _, directory := range agenthost.RuleDirectories() {
		if parent, _, found := strings.Cut("/"+name, "/"+directory+"/"); found {
			return path.Clean("./" + parent)
		}
	}

	parent := path.Dir(name)
	if isHostDirectory(parent) && (path.Base(parent) != ".github" || path.Base(name) == "copilot-instructions.md") {
		return path.Dir(parent)
	}
	return parent
}

// isHostDirectory reports whether name is a directory such as .claude, which contains a rule directory.
func isHostDirectory(name string) bool {
	return slices.ContainsFunc(agenthost.RuleDirectories(), func(directory string) bool {
		return path.Base(name) == path.Dir(directory)
	})
}

// GetScope returns the globs, relative to the repository root, to which the file name applies. It returns nil if the
// file applies to every path. The directory of a file that is not an instruction file is not a scope.
func GetScope(name string, frontMatter FrontMatter) []string {
	prefix := ""
	if directory := GetScopeDirectory(name); directory != "." && IsFile(name) {
		prefix = escapeGlob(directory) + "/"
	}

	// Hosts ignore front matter in files such as CLAUDE.md, which some project generators copy from a Cursor rule.
	if IsFile(name) && !IsInRuleDirectory(name) {
		frontMatter.Globs = nil
	}

	var globs []string
	for _, glob := range frontMatter.Globs {
		pattern := strings.TrimPrefix(strings.TrimPrefix(glob.Pattern, "./"), "/")
		if pattern == "" || strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		globs = append(globs, prefix+strings.TrimPrefix(pattern, prefix))
	}
	if len(globs) == 0 && prefix != "" {
		return []string{prefix + "**"}
	}

	slices.Sort(globs)
	return slices.Compact(globs)
}

func escapeGlob(name string) string {
	var escaped strings.Builder
	for _, char := range []byte(name) {
		if strings.IndexByte(`\*?[]{}`, char) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(char)
	}
	return escaped.String()
}
