package lint

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dent8/internal/fsutil"
)

// listExactPaths returns the paths that the reference denotes relative to each base directory of its document.
func (r *reference) listExactPaths() []string {
	var names []string
	for _, directory := range r.document.baseDirectories {
		if name := path.Join(directory, r.target); fs.ValidPath(name) {
			names = append(names, name)
		}
	}
	return names
}

// allowsShorthand reports whether the reference may omit leading directories. Tools resolve links and imports exactly.
func (r *reference) allowsShorthand() bool {
	return r.kind == pathKind
}

// getSuffix returns the target without leading "../" components.
func (r *reference) getSuffix() string {
	suffix := r.target
	for strings.HasPrefix(suffix, "../") {
		suffix = suffix[len("../"):]
	}
	return suffix
}

// findMatches returns the paths in index that the reference may denote.
func (r *reference) findMatches(index *pathIndex) []string {
	matches := slices.DeleteFunc(r.listExactPaths(), not(index.contains))
	if len(matches) > 0 {
		return matches[:1]
	}
	if r.allowsShorthand() {
		return index.findBySuffix(r.getSuffix())
	}
	return nil
}

// selectMissingPaths returns the references that resolve to nothing, and findings for those that differ only in case.
func (l *linter) selectMissingPaths(ctx context.Context, references []*reference) ([]*reference, []Finding) {
	var unresolved []*reference
	var candidates []string
	for _, r := range references {
		if !l.isResolved(r) {
			unresolved = append(unresolved, r)
			candidates = append(candidates, l.listCandidatePaths(r)...)
		}
	}

	isIgnored := l.tree.findIgnored(ctx, candidates)
	var missing []*reference
	var findings []Finding
	for _, r := range unresolved {
		actual := l.findCaseVariant(r)
		switch {
		case slices.ContainsFunc(l.listCandidatePaths(r), func(name string) bool { return isIgnored[name] }):
		case actual != "" && r.isExplicit:
			removed := removal{replacement: l.formatReplacement(r, r.getWrittenPath(actual), actual)}
			findings = append(findings, r.newFinding(RulePathCase, "differs in case from the file", removed))
		case actual == "" || l.history.isChangeOnly:
			missing = append(missing, r)
		}
	}
	demoteForeignPaths(references, missing)
	return missing, findings
}

// isResolved reports whether the target exists, or is in a location that cannot be inspected.
func (l *linter) isResolved(r *reference) bool {
	exactPaths := r.listExactPaths()
	if len(exactPaths) == 0 || len(r.findMatches(l.tree.pathIndex)) > 0 {
		return true
	}
	if slices.ContainsFunc(exactPaths, l.tree.isOpaque) {
		return true
	}

	// An import specifier omits the extension, or has that of the compiled file.
	suffix := strings.TrimSuffix(r.getSuffix(), ".js")
	for _, name := range l.tree.byStem[getStem(suffix)] {
		isCompiled := strings.HasPrefix(path.Ext(name), ".ts") && strings.HasPrefix(r.text, ".")
		isSpecifier := (suffix == r.getSuffix() || isCompiled) && r.kind != importKind &&
			!strings.HasSuffix(r.text, "/")
		if isSpecifier && hasPathSuffix(strings.TrimSuffix(name, path.Ext(name)), suffix) {
			return true
		}
	}

	// Git does not list empty directories.
	return l.tree.isWorkTree && l.findCaseVariant(r) == "" && slices.ContainsFunc(exactPaths, func(name string) bool {
		return fsutil.Exists(filepath.Join(l.tree.repo.WorkTree, name))
	})
}

// findCaseVariant returns the only path that matches the reference if letter case is ignored, or "".
func (l *linter) findCaseVariant(r *reference) string {
	var variants []string
	for _, name := range l.tree.byStem[getStem(r.target)] {
		isExact := slices.ContainsFunc(r.listExactPaths(), func(exact string) bool {
			return strings.EqualFold(exact, name)
		})
		if isExact {
			return name
		}
		if r.allowsShorthand() && hasPathSuffix(strings.ToLower(name), strings.ToLower(r.getSuffix())) {
			variants = append(variants, name)
		}
	}
	if len(variants) != 1 {
		return ""
	}
	return variants[0]
}

// getWrittenPath returns the path that the reference would denote if actual had the reference's letter case.
func (r *reference) getWrittenPath(actual string) string {
	components := strings.Split(actual, "/")
	omittedCount := max(0, len(components)-1-strings.Count(r.getSuffix(), "/"))
	return path.Join(path.Join(components[:omittedCount]...), r.getSuffix())
}

// listCandidatePaths returns the full paths at which the missing target would be.
func (l *linter) listCandidatePaths(r *reference) []string {
	const maxParentCount = 20

	candidates := r.listExactPaths()
	suffix := r.getSuffix()
	if !r.allowsShorthand() || l.startsAtBase(r) {
		return candidates
	}
	for directory := path.Dir(suffix); directory != "."; directory = path.Dir(directory) {
		parents := l.tree.findBySuffix(directory)
		for _, parent := range parents[:min(len(parents), maxParentCount)] {
			candidates = append(candidates, parent+strings.TrimPrefix(suffix, directory))
		}
		if len(parents) > 0 {
			break
		}
	}
	return candidates
}

// isAnchored reports whether the directories of a missing path show that it belongs to this repository.
func (l *linter) isAnchored(r *reference) bool {
	if r.kind != pathKind {
		return true
	}
	isUntracked := isDependencyOrOutput(r.target) || hasComponent(r.target, "tmp", "temp", ".git")
	isToolState := strings.HasPrefix(r.target, ".") && !isBelow(r.target, ".github") // includes "../"
	if isUntracked || isToolState {
		return false
	}

	parent := path.Dir(r.target)
	return l.startsAtBase(r) || strings.Contains(parent, "/") && len(l.tree.findBySuffix(parent)) > 0
}

// startsAtBase reports whether the first component of the target is in a base directory of the document.
func (l *linter) startsAtBase(r *reference) bool {
	first, _, _ := strings.Cut(r.target, "/")
	return slices.ContainsFunc(r.document.baseDirectories, func(directory string) bool {
		return l.tree.isDirectory(path.Join(directory, first))
	})
}

// demoteForeignPaths clears isExplicit in each document in which most paths are missing. Such a document is a plan, or
// describes another repository.
func demoteForeignPaths(references, missing []*reference) {
	const minMissingCount = 6

	isImplicit := func(r *reference) bool { return !r.isExplicit || r.kind != pathKind }
	getDocument := func(r *reference) *document { return r.document }
	_, allByDocument := groupBy(slices.DeleteFunc(slices.Clone(references), isImplicit), getDocument)
	_, missingByDocument := groupBy(slices.DeleteFunc(slices.Clone(missing), isImplicit), getDocument)
	for doc, group := range missingByDocument {
		if len(group) < minMissingCount || 2*len(group) <= len(allByDocument[doc]) {
			continue
		}
		for _, r := range group {
			r.isExplicit = false
		}
	}
}

// reportPaths returns findings for the missing paths that were in their baseline, or that their document asserts.
func (l *linter) reportPaths(ctx context.Context, missing []*reference) []Finding {
	var formerPaths []string
	for _, r := range missing {
		r.formerPaths = slices.DeleteFunc(r.findMatches(r.baseline.changed), l.tree.contains)
		formerPaths = append(formerPaths, r.formerPaths...)
	}
	isIgnored := l.tree.findIgnored(ctx, formerPaths)

	var reported []*reference
	var searchedPaths []string
	for _, r := range missing {
		switch {
		case slices.ContainsFunc(r.formerPaths, func(name string) bool { return isIgnored[name] }):
			continue
		case len(r.formerPaths) > 0 && !r.isExemptAfterRemoval():
		case !l.history.isChangeOnly && l.isAnchored(r) && r.isAsserted():
			r.formerPaths = l.listCandidatePaths(r)
		default:
			continue
		}
		reported = append(reported, r)
		searchedPaths = append(searchedPaths, r.formerPaths...)
	}

	deletions := l.history.findDeletions(ctx, searchedPaths)
	successors := l.followRenames(ctx, deletions)
	ruleByKind := map[referenceKind]string{
		pathKind:   RuleMissingPath,
		linkKind:   RuleBrokenLink,
		importKind: RuleBrokenImport,
	}
	var findings []Finding
	for _, r := range reported {
		// Git does not track an empty directory, so one that never had a file may be where files are meant to go.
		wasDeleted := slices.ContainsFunc(r.formerPaths, func(name string) bool {
			_, isDeleted := deletions[name]
			return isDeleted || r.baseline.changed.contains(name)
		})
		if wasDeleted || r.kind != pathKind || !strings.HasSuffix(r.text, "/") {
			removed := l.describeRemoval(r, deletions, successors)
			findings = append(findings, r.newFinding(ruleByKind[r.kind], "does not exist", removed))
		}
	}
	return findings
}

// describeRemoval returns what all deleted paths that the reference may denote have in common.
func (l *linter) describeRemoval(r *reference, deletions, successors map[string]string) removal {
	var common removal
	isFirst := true
	for _, name := range r.formerPaths {
		commit, isDeleted := deletions[name]
		if !isDeleted {
			continue
		}

		replacement := l.formatReplacement(r, name, successors[name])
		if isFirst {
			common = removal{commit: commit, replacement: replacement}
		}
		isFirst = false
		if commit != common.commit {
			common.commit = ""
		}
		if replacement != common.replacement {
			common.replacement = ""
		}
	}
	return common
}

// formatReplacement spells newPath in the way that the reference spells oldPath. It returns "" if newPath is empty,
// belongs elsewhere in a listing, or has characters that would change the syntax of the line.
func (l *linter) formatReplacement(r *reference, oldPath, newPath string) string {
	if newPath == "" || r.isInListing && path.Dir(newPath) != path.Dir(oldPath) {
		return ""
	}

	base := strings.TrimSuffix(oldPath, r.getSuffix())
	isExact := false
	for _, directory := range r.document.baseDirectories {
		if !isExact && path.Join(directory, r.target) == oldPath {
			base = directory
			isExact = true
		}
	}
	relativePath, err := filepath.Rel(path.Clean("./"+base), newPath)
	text := filepath.ToSlash(relativePath)
	leavesBase := strings.HasPrefix(text, "../")

	switch {
	case err != nil || text == "." || leavesBase && r.kind == pathKind && !strings.HasPrefix(r.text, "../"):
		text = newPath
	case strings.HasPrefix(r.text, "./") && !leavesBase:
		text = "./" + text
	case strings.HasPrefix(r.text, "/"):
		text = "/" + text
	}
	isSplit := l.tree.isDirectory(newPath) && hasFileExtension(oldPath)
	if strings.HasSuffix(r.text, "/") || isSplit {
		text += "/"
	}

	if r.kind == linkKind {
		text = strings.ReplaceAll(text, " ", "%20")
	}
	if !isLiteralPath(strings.ReplaceAll(text, "%20", "_")) || isSplit && r.kind == importKind {
		return ""
	}
	return text
}
