// Package ci runs `dent8 check` in a forge's CI. It provides a GitHub Actions workflow that it installs, a GitLab
// template to copy, and the output of findings in GitHub's formats.
//
// The text of a fact or a path cannot form a workflow command or markup. A modified workflow is neither overwritten nor
// removed. The package calls no forge, so it cannot check whether the runner can read the source of dent8.
package ci

import (
	"context"
	_ "embed" // for workflowTemplate
	"os"
	"path/filepath"
	"strings"

	"dent8/firewall/config"
	"dent8/hooks"
	"dent8/internal/fsutil"
)

//go:embed github.yml
var workflowTemplate string

const workflowPath = ".github/workflows/dent8.yml"

// GitHub is the [hooks.Installer] of the GitHub Actions workflow.
type GitHub struct {
	// WorkTree is the root of the work tree, or "" in a bare repository.
	WorkTree string
	// DefaultSource is written into a new workflow.
	DefaultSource Source
	// Source overrides DefaultSource, and also updates a workflow that is otherwise unmodified.
	Source Source
}

// A workflowFile is the state of the file at workflowPath.
type workflowFile struct {
	path    string
	entry   hooks.Entry
	content string
	// isUnmodified is true if the file equals workflowTemplate after normalizeWorkflow.
	isUnmodified bool
}

// Status reports whether the workflow is installed.
func (g GitHub) Status(context.Context) ([]hooks.Entry, error) {
	file, err := g.inspectWorkflow()
	return []hooks.Entry{file.entry}, err
}

// Install creates the workflow, or applies g.Source to an unmodified one.
func (g GitHub) Install(context.Context) ([]hooks.Entry, error) {
	file, err := g.inspectWorkflow()
	isMissing := file.entry.State == hooks.Missing
	if err != nil || !isMissing && !file.isUnmodified {
		return []hooks.Entry{file.entry}, err
	}

	content := g.Source.applyTo(file.content)
	if isMissing {
		content = g.Source.applyTo(g.DefaultSource.applyTo(workflowTemplate))
		err = fsutil.CreateFile(file.path, []byte(content), 0o644)
	} else if content != file.content {
		err = fsutil.RewriteFile(file.path, []byte(content))
	}

	file.entry.State = hooks.Installed
	file.entry.Changed = content != file.content
	file.entry.Note = formatSourceNote(content)
	return []hooks.Entry{file.entry}, err
}

// Uninstall removes the workflow unless it was modified, and its parent directories if they become empty.
func (g GitHub) Uninstall(context.Context) ([]hooks.Entry, error) {
	file, err := g.inspectWorkflow()
	if !file.isUnmodified {
		return []hooks.Entry{file.entry}, err
	}

	err = os.Remove(file.path)
	file.entry.State = hooks.Missing
	file.entry.Note = ""
	file.entry.Changed = true

	workflowDirectory := filepath.Dir(file.path)
	_ = os.Remove(workflowDirectory) // fails unless the directory is empty
	_ = os.Remove(filepath.Dir(workflowDirectory))
	return []hooks.Entry{file.entry}, err
}

func (g GitHub) inspectWorkflow() (workflowFile, error) {
	entry := hooks.Entry{Target: "github", Component: "workflow", File: workflowPath, State: hooks.Missing}
	if g.WorkTree == "" {
		entry.State = hooks.Manual
		entry.Note = "a bare repository has no work tree for a workflow; install it in a clone"
		return workflowFile{entry: entry}, nil
	}

	path, exists, err := config.ResolveManagedPath(g.WorkTree, workflowPath)
	if err != nil {
		entry.State = hooks.Manual
		entry.Note = err.Error()
	}
	if !exists {
		return workflowFile{path: path, entry: entry}, nil
	}

	data, err := os.ReadFile(path)
	content := normalizeWorkflow(string(data))
	isUnmodified := content == normalizeWorkflow(workflowTemplate)

	switch {
	case isUnmodified:
		entry.State = hooks.Installed
		entry.Note = formatSourceNote(string(data))
	case strings.Contains(content, "dent8 check"):
		entry.State = hooks.Installed
		entry.Note = "the workflow differs from the one that this dent8 writes, so it is left as it is; " +
			"delete it to start again"
	default:
		entry.State = hooks.Manual
		entry.Note = "a workflow of that name does not run `dent8 check`; rename it and install again"
	}
	return workflowFile{path: path, entry: entry, content: string(data), isUnmodified: isUnmodified}, err
}

// normalizeWorkflow removes carriage returns, byte order marks and surrounding whitespace, and masks the source.
func normalizeWorkflow(content string) string {
	masked := Source{URL: "URL", Ref: "REF"}.applyTo(content)
	return strings.TrimSpace(strings.NewReplacer("\r", "", "\ufeff", "").Replace(masked))
}
