package lint

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/instructions/rules"
	"dent8/gitstore"
)

// A Change finds the references that a change breaks: those that resolve before it and not after it.
type Change struct {
	linter   linter
	baseline *baseline
}

// OpenChange returns the change from the merge base of baseCommit and HEAD to HEAD, or from HEAD to the index if
// baseCommit is "". It returns nil if the change only adds files. The caller must close the result.
func OpenChange(ctx context.Context, repo *gitstore.Repo, baseCommit string) (*Change, error) {
	h := &history{repo: repo, head: "HEAD", isChangeOnly: true}
	h.pendingCommand = []string{"diff-index", "--cached"}
	h.pendingRevisions = []string{"HEAD"}
	openTree := openIndex
	if baseCommit != "" {
		h.head = h.runGit(ctx, "", "merge-base", baseCommit, "HEAD")
		h.pendingCommand = []string{"diff-tree", "-r"}
		h.pendingRevisions = []string{h.head, "HEAD"}
		openTree = openHead
	}

	changed := h.indexChangesSince(ctx, h.head)
	if len(changed.files) == 0 {
		return nil, nil
	}
	files, err := openTree(ctx, repo)
	if err != nil {
		return nil, err
	}
	return &Change{linter: linter{tree: files, history: h}, baseline: &baseline{commit: h.head, changed: changed}}, nil
}

// Close terminates the change's git process. It does nothing to a nil change.
func (c *Change) Close() {
	if c != nil {
		c.linter.tree.close()
	}
}

// CheckFiles returns the broken references in the instruction files, as they are after the change.
func (c *Change) CheckFiles(ctx context.Context) ([]Finding, error) {
	documents, _, err := loadDocuments(ctx, c.linter.tree, nil)
	if err != nil {
		return nil, err
	}
	return c.checkDocuments(ctx, slices.DeleteFunc(documents, (*document).isFixture)), nil
}

// CheckTexts returns, by index, the broken references in texts, which are Markdown with paths relative to the
// repository root. It skips a text that cannot be parsed.
func (c *Change) CheckTexts(ctx context.Context, texts []string) [][]Finding {
	var documents []*document
	indexes := map[*document]int{}
	for index, text := range texts {
		if isBareReference(text) {
			text = "`" + text + "`"
		}
		if !strings.ContainsAny(text, "`/") {
			continue
		}
		if doc, err := parseDocument(strconv.Itoa(index), []byte(text), &rules.Document{}); err == nil {
			documents = append(documents, doc)
			indexes[doc] = index
		}
	}

	findings := make([][]Finding, len(texts))
	for _, finding := range c.checkDocuments(ctx, documents) {
		index := indexes[finding.document]
		findings[index] = append(findings[index], finding)
	}
	return findings
}

// isBareReference reports whether the whole of text is a command or a path, such as "make test".
func isBareReference(text string) bool {
	firstWord, _, hasSeveralWords := strings.Cut(text, " ")
	isCommand := slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "make", "just"}, firstWord)
	isPath := !hasSeveralWords && (strings.Contains(text, "/") || hasFileExtension(text))
	return (isCommand || isPath) && !strings.ContainsAny(text, "`\n")
}

func (c *Change) checkDocuments(ctx context.Context, documents []*document) []Finding {
	l := &c.linter
	changed := c.baseline.changed

	var findings []Finding
	var references []*reference
	for _, doc := range documents {
		references = append(references, extractReferences(doc)...)
		for _, glob := range doc.split.FrontMatter.Globs {
			if doc.matchesGlob(glob, changed.files) && !doc.matchesGlob(glob, l.tree.files) {
				findings = append(findings, doc.newGlobFinding(glob))
			}
		}
	}
	for _, r := range references {
		r.baseline = c.baseline
	}

	// The change is small and the tree is large, so each kind is first narrowed to what the change touches.
	paths := slices.DeleteFunc(selectKinds(references, pathKind, linkKind, importKind), func(r *reference) bool {
		return len(r.findMatches(changed)) == 0
	})
	tasks := slices.DeleteFunc(selectKinds(references, taskKind), func(r *reference) bool {
		return len(r.runner.selectManifests(changed.files)) == 0
	})
	identifiers := l.selectFormerIdentifiers(ctx, selectKinds(references, identifierKind))

	missingPaths, caseFindings := l.selectMissingPaths(ctx, paths)
	return consolidateFindings(slices.Concat(
		findings,
		caseFindings,
		l.reportPaths(ctx, missingPaths),
		l.reportTasks(ctx, l.selectMissingTasks(ctx, tasks)),
		l.reportIdentifiers(ctx, l.selectMissingIdentifiers(ctx, identifiers, changed.files)),
	))
}
