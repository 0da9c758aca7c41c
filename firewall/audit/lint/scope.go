package lint

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
	"dent8/firewall/search"
)

// checkScope returns findings for the globs in the front matter that match no file. In a list of which some glob
// matches, a glob such as **/*.jsx is a provision for future files, and is reported only if its directory is missing.
func (l *linter) checkScope(ctx context.Context, doc *document) []Finding {
	globs := doc.split.FrontMatter.Globs
	unmatched := slices.DeleteFunc(slices.Clone(globs), func(glob rules.Glob) bool {
		return doc.matchesGlob(glob, l.tree.files)
	})

	var directories []string
	for _, glob := range unmatched {
		directories = append(directories, getLiteralPrefix(doc.resolveGlob(glob)))
	}
	isIgnored := l.tree.findIgnored(ctx, directories)

	var findings []Finding
	for index, glob := range unmatched {
		directory := directories[index]
		isProvision := len(unmatched) < len(globs) && l.tree.contains(directory)
		isUnlisted := isIgnored[directory] || hasComponent(directory, ".git") ||
			l.tree.isOpaque(path.Join(directory, "*"))
		if !isProvision && !isUnlisted {
			findings = append(findings, doc.newGlobFinding(glob))
		}
	}
	return findings
}

func (d *document) newGlobFinding(glob rules.Glob) Finding {
	finding := d.newFinding(glob.Line, RuleUnmatchedGlob, fmt.Sprintf("the scope `%s` matches no file", glob.Pattern))
	finding.Reference = glob.Pattern
	return finding
}

// resolveGlob returns glob relative to the repository root, or "**" if hosts ignore the file's front matter.
func (d *document) resolveGlob(glob rules.Glob) string {
	name := path.Base(d.path)
	if len(d.names) > 0 {
		name = d.names[0]
	}
	scope := rules.GetScope(name, rules.FrontMatter{Globs: []rules.Glob{glob}})
	if len(scope) == 0 {
		return "**"
	}
	return scope[0]
}

// matchesGlob reports whether glob matches one of files. A negated glob is always considered to match.
func (d *document) matchesGlob(glob rules.Glob, files []string) bool {
	patterns := []string{d.resolveGlob(glob)}
	if !strings.Contains(glob.Pattern, "/") { // as in .gitignore, some hosts match this at any depth
		patterns = append(patterns, "**/"+glob.Pattern)
	}
	return strings.HasPrefix(glob.Pattern, "!") ||
		slices.ContainsFunc(files, func(name string) bool { return search.MatchPath(patterns, name) })
}

// getLiteralPrefix returns the leading components of pattern that have no metacharacter, or ".".
func getLiteralPrefix(pattern string) string {
	if index := strings.IndexAny(pattern, `*?[{\`); index >= 0 {
		pattern = path.Dir(pattern[:index] + "_")
	}
	if !fs.ValidPath(pattern) {
		return "."
	}
	return pattern
}
