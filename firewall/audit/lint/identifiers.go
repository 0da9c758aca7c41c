package lint

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// getSymbolPattern matches a span that is a qualified name, possibly with arguments. Group 1 is the name.
var getSymbolPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[<@$.]?([A-Za-z_]\w*(?:(?:\.|::|->|#)[A-Za-z_]\w*)*)(?:!?\(.*\)|<.*>|!| ?/?>)?$`)
})

// getCompoundPattern matches a name of several words, which is unlikely to be prose.
var getCompoundPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_+[A-Za-z0-9]`)
})

func (e *extractor) extractIdentifiers(span string, offset int) {
	const minLength = 5

	match := getSymbolPattern().FindStringSubmatchIndex(span)
	if match == nil || hasFileExtension(span) || strings.HasPrefix(span, "mcp__") { // hosts compose those names
		return
	}
	for _, name := range splitWords(span[match[2]:match[3]], ".:->#") {
		isCall := strings.HasPrefix(span[match[2]+name.offset+len(name.text):], "(")
		if len(name.text) >= minLength && (isCall || getCompoundPattern().MatchString(name.text)) {
			column := offset + match[2] + name.offset
			e.add(&reference{kind: identifierKind, text: name.text, column: column, target: name.text})
		}
	}
}

// selectMissingIdentifiers returns the references to identifiers that occur in no source file and name no file. It
// searches likelyPaths first, and stops when it has found every identifier.
func (l *linter) selectMissingIdentifiers(
	ctx context.Context, references []*reference, likelyPaths []string,
) []*reference {
	references = slices.DeleteFunc(references, func(r *reference) bool {
		return len(l.tree.byStem[getStem(r.target)]) > 0
	})
	if len(references) == 0 {
		return nil
	}

	var items []searchItem
	for _, name := range slices.Concat(likelyPaths, l.tree.files) {
		entry, exists := l.tree.entries[name]
		if !exists || entry.mode == submoduleMode || !isSourceFile(name) {
			continue
		}
		item := searchItem{blobID: entry.blobID}
		if l.tree.isWorkTree {
			item.workTreePath = name
		}
		items = append(items, item)
	}

	set := newWordSet(references)
	isPresent := map[string]bool{}
	isComplete := searchWords(ctx, l.tree.repo, set, items, func(_ searchItem, found map[string]bool) bool {
		maps.Copy(isPresent, found)
		return len(isPresent) < len(set.words)
	})
	if !isComplete { // the identifier may be in a file that a partial clone does not have
		l.history.isIncomplete.Store(true)
		return nil
	}
	return slices.DeleteFunc(references, func(r *reference) bool { return isPresent[r.target] })
}

// selectFormerIdentifiers returns the references to identifiers that a changed source file defined in the baseline,
// within the scope of the document. It sets their formerPaths.
func (l *linter) selectFormerIdentifiers(ctx context.Context, references []*reference) []*reference {
	type searchScope struct {
		baseline  *baseline
		directory string
	}
	scopes, byScope := groupBy(references, func(r *reference) searchScope {
		return searchScope{baseline: r.baseline, directory: r.document.scopeDirectory}
	})

	var items []searchItem
	wordsByBlob := map[string]map[string]bool{}
	sourceFiles := map[searchScope][]string{}
	for _, scope := range scopes {
		for _, name := range scope.baseline.changed.files {
			entry := scope.baseline.changed.entries[name]
			isOwnCode := entry.mode != submoduleMode && isSourceFile(name) && !isDependencyOrOutput(name)
			if !isOwnCode || !isBelow(name, scope.directory) {
				continue
			}
			sourceFiles[scope] = append(sourceFiles[scope], name)
			if _, isListed := wordsByBlob[entry.blobID]; !isListed {
				wordsByBlob[entry.blobID] = nil
				items = append(items, searchItem{blobID: entry.blobID})
			}
		}
	}

	set := newWordSet(references)
	set.isDefinitionOnly = true
	isComplete := searchWords(ctx, l.tree.repo, set, items, func(item searchItem, found map[string]bool) bool {
		wordsByBlob[item.blobID] = found
		return true
	})
	if !isComplete {
		l.history.isIncomplete.Store(true)
	}

	for _, scope := range scopes {
		for _, name := range sourceFiles[scope] {
			found := wordsByBlob[scope.baseline.changed.entries[name].blobID]
			if len(found) == 0 {
				continue
			}
			for _, r := range byScope[scope] {
				if found[r.target] {
					r.formerPaths = append(r.formerPaths, name)
				}
			}
		}
	}
	return slices.DeleteFunc(references, func(r *reference) bool {
		return len(r.formerPaths) == 0 || r.isExemptAfterRemoval()
	})
}

// reportIdentifiers returns a finding for each reference, which must be both missing and former.
func (l *linter) reportIdentifiers(ctx context.Context, references []*reference) []Finding {
	names, byName := groupBy(references, func(r *reference) string { return r.target })
	removals := mapConcurrently(names, func(name string) removal {
		return l.history.findIdentifierRemoval(ctx, byName[name][0])
	})

	// The new name may have been removed in turn.
	var replacements []*reference
	var likelyPaths []string
	for index, removed := range removals {
		if removed.replacement != "" {
			replacements = append(replacements, &reference{target: removed.replacement})
			likelyPaths = append(likelyPaths, byName[names[index]][0].formerPaths...)
		}
	}
	missingReplacements := newWordSet(l.selectMissingIdentifiers(ctx, replacements, likelyPaths))

	var findings []Finding
	for index, removed := range removals {
		if missingReplacements.words[removed.replacement] {
			removed.replacement = ""
		}
		for _, r := range byName[names[index]] {
			findings = append(findings, r.newFinding(RuleRemovedIdentifier, "is no longer in the code", removed))
		}
	}
	return findings
}

// findIdentifierRemoval returns the commit that removed the last occurrence of an identifier, and its new name. It
// searches only the files that contained the identifier, and those to which it moved.
func (h *history) findIdentifierRemoval(ctx context.Context, r *reference) removal {
	pickaxe := []string{"--no-renames", "--pickaxe-regex", "-S(^|[^A-Za-z0-9_])" + r.target + "([^A-Za-z0-9_]|$)"}
	listFiles := func(commit string) []string {
		output := h.runDiff(ctx, commit, append([]string{"--name-only", "-z"}, pickaxe...))
		return slices.DeleteFunc(strings.Split(output, "\x00"), func(name string) bool {
			return name == "" || !isSourceFile(name)
		})
	}

	commit := uncommitted
	var files []string
	if len(h.listChanges(ctx, uncommitted)) > 0 {
		files = listFiles(uncommitted)
	}
	searched := r.formerPaths[:min(len(r.formerPaths), maxPathspecCount)]
	for attempt := 0; len(files) == 0; attempt++ {
		if attempt == maxRenameCount || h.isChangeOnly {
			return removal{}
		}
		options := []string{"log", "-1", "--format=%H", "--no-show-signature", "--no-textconv", "--no-follow"}
		revisions := []string{r.baseline.commit + ".." + h.head, "--"}
		latest := h.runGit(ctx, "", slices.Concat(options, pickaxe, revisions, searched)...)
		if latest == "" {
			return removal{}
		}

		changed := listFiles(latest)
		unsearched := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
			return slices.Contains(searched, name)
		})
		if latest == commit || len(unsearched) == 0 {
			files = changed
		}
		commit = latest
		searched = slices.Concat(searched, unsearched[:min(len(unsearched), maxPathspecCount)])
	}

	for _, change := range h.listChanges(ctx, commit) {
		if change.newPath != "" && change.newPath != change.oldPath && slices.Contains(files, change.oldPath) {
			files = append(files, change.newPath)
		}
	}
	patch := h.runDiff(ctx, commit, []string{"-p", "-M", "-U1000000"}, files[:min(len(files), maxPathspecCount)]...)
	return removal{commit: commit, replacement: findRenamedIdentifier(r.target, patch)}
}

// findRenamedIdentifier returns the new name that patch gives to name, or "". The patch must have whole files as its
// context. At least 80% of the removed lines that contain name must reappear with one name that the files did not have.
func findRenamedIdentifier(name, patch string) string {
	var removedLines, addedLines []string
	isOldWord := map[string]bool{}
	for line := range strings.Lines(patch) {
		content := strings.TrimSpace(line[1:])
		if line[0] == '+' {
			addedLines = append(addedLines, content)
		}
		if line[0] != '-' && line[0] != ' ' {
			continue
		}

		words := strings.FieldsFunc(content, func(char rune) bool { return char > 127 || !isWordByte(byte(char)) })
		for _, oldWord := range words {
			isOldWord[oldWord] = true
		}
		if line[0] == '-' && slices.Contains(words, name) {
			removedLines = append(removedLines, content)
		}
	}

	replacement := ""
	matchCount := 0
	for _, removed := range removedLines {
		prefix, _, _ := strings.Cut(removed, name)
		isMatched := false
		for _, added := range addedLines {
			rest, hasPrefix := strings.CutPrefix(added, prefix)
			length := 0
			for hasPrefix && length < len(rest) && isWordByte(rest[length]) {
				length++
			}
			candidate := rest[:length]
			isNewName := candidate != "" && candidate[0] > '9' && !isOldWord[candidate]
			if !isNewName || strings.ReplaceAll(removed, name, candidate) != added {
				continue
			}
			if replacement != "" && candidate != replacement {
				return ""
			}
			replacement = candidate
			isMatched = true
		}
		if isMatched {
			matchCount++
		}
	}

	if 5*matchCount < 4*len(removedLines) {
		return ""
	}
	return replacement
}
