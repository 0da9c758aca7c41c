// Package lint finds stale references, hidden characters and credentials in instruction files such as AGENTS.md.
//
// It prefers a missed finding to a false one. Text that only resembles a reference is reported only if git history
// shows that its target existed when the line was written. The package needs no fact log, uses no network, and runs no
// program from the repository. Only [Options.Fix] writes files.
package lint

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// Options configure [Run].
type Options struct {
	// Files are slash-separated paths relative to the work tree root. The default is every instruction file that is not
	// ignored. The Markdown files that they import are always included.
	Files []string
	// Fix applies every [Finding.Replacement] to the work tree.
	Fix bool
}

// A Result is the outcome of [Run].
type Result struct {
	result.Header
	// OK is true if Findings is empty.
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	// Files are the linted files, after resolving symbolic links.
	Files []string `json:"files"`
	// Findings are ordered by file and line. They exclude Fixed.
	Findings []Finding `json:"findings"`
	Fixed    []Finding `json:"fixed"`
	// IsHistoryComplete is false in a shallow clone, and if git could not read some of the history.
	IsHistoryComplete bool `json:"history_complete"`
}

// A linter is the state of one run.
type linter struct {
	tree    *tree
	history *history
}

// Run lints instruction files as they are in the work tree of repo.
func Run(ctx context.Context, repo *gitstore.Repo, options Options) (*Result, error) {
	if repo.WorkTree == "" {
		return nil, errcode.Errorf(errcode.InvalidArgument, "a bare repository has no files to lint")
	}
	files, err := openWorkTree(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer files.close()

	documents, findings, err := loadDocuments(ctx, files, options.Files)
	if err != nil {
		return nil, err
	}
	outcome := &Result{Header: result.NewHeader("lint")}
	for _, unreadable := range findings {
		outcome.Files = append(outcome.Files, unreadable.File)
	}

	l := &linter{tree: files, history: openHistory(ctx, repo)}
	var references []*reference
	for _, doc := range documents {
		outcome.Files = append(outcome.Files, doc.path)
		findings = append(findings, checkContent(doc)...)
		if len(options.Files) > 0 || !doc.isFixture() {
			findings = append(findings, l.checkScope(ctx, doc)...)
			references = append(references, extractReferences(doc)...)
		}
	}
	findings = slices.Concat(findings, checkSizes(documents), l.checkReferences(ctx, references))
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	slices.Sort(outcome.Files)
	outcome.IsHistoryComplete = !l.history.isIncomplete.Load()
	outcome.Findings = consolidateFindings(findings)
	if options.Fix {
		outcome.Fixed, outcome.Findings, err = applyFixes(repo.WorkTree, outcome.Findings)
		if err != nil {
			return nil, err
		}
	}
	outcome.summarize()
	return outcome, nil
}

// checkReferences returns a finding for each reference whose target is missing.
func (l *linter) checkReferences(ctx context.Context, references []*reference) []Finding {
	paths, findings := l.selectMissingPaths(ctx, selectKinds(references, pathKind, linkKind, importKind))
	tasks := l.selectMissingTasks(ctx, selectKinds(references, taskKind))
	identifiers := l.selectMissingIdentifiers(ctx, selectKinds(references, identifierKind), nil)
	l.history.assignBaselines(ctx, slices.Concat(paths, tasks, identifiers))

	// Of these, only reportTasks uses the tree's object reader.
	var pathFindings, taskFindings, identifierFindings []Finding
	var group sync.WaitGroup
	group.Go(func() { pathFindings = l.reportPaths(ctx, paths) })
	group.Go(func() { taskFindings = l.reportTasks(ctx, tasks) })
	group.Go(func() { identifierFindings = l.reportIdentifiers(ctx, l.selectFormerIdentifiers(ctx, identifiers)) })
	group.Wait()
	return slices.Concat(findings, pathFindings, taskFindings, identifierFindings)
}

func (r *Result) summarize() {
	r.OK = len(r.Findings) == 0
	switch {
	case len(r.Files) == 0:
		r.Summary = "lint found no instruction files"
	case r.OK:
		r.Summary = fmt.Sprintf("lint passed: %d file(s)", len(r.Files))
	default:
		r.Status = errcode.StatusIntegrityIssues
		r.Summary = fmt.Sprintf("lint failed: %d finding(s) in %d file(s) checked", len(r.Findings), len(r.Files))
	}
	if len(r.Fixed) > 0 {
		r.Summary += fmt.Sprintf("; fixed %d reference(s)", len(r.Fixed))
	}
}
