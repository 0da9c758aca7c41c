package workspace

import (
	"context"
	"path/filepath"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/pack"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// LoadConfig reads the tracked config into w.Config. A linked work tree without one uses that of the main work tree,
// because its branch may be older than the pin.
func (w *Workspace) LoadConfig() error {
	if w.Repo.WorkTree == "" {
		return w.loadCommittedConfig(context.Background())
	}

	tracked, found, err := config.LoadTracked(w.Repo.WorkTree)
	w.Config = tracked
	isMainWorkTree := w.Repo.GitDir == w.Repo.CommonDir
	if found || err != nil || isMainWorkTree {
		return err
	}

	workTrees, err := w.Repo.ListWorkTrees()
	if len(workTrees) > 0 {
		w.Config, _, err = config.LoadTracked(workTrees[0])
	}
	return err
}

// warnOfConfigProblems reports the settings of the tracked config that have no effect.
func (w *Workspace) warnOfConfigProblems() {
	const maxWarnings = 5

	problems := w.Config.Problems
	for _, problem := range problems[:min(len(problems), maxWarnings)] {
		w.Warnf("%s: %s", config.TrackedPath, problem.Message)
	}
	if len(problems) > maxWarnings {
		w.Warnf("%s: %d more problem(s); `dent8 doctor` lists them", config.TrackedPath, len(problems)-maxWarnings)
	}
}

// WithConfig returns a workspace for the same repository in which tracked replaces the work tree's config.
func (w *Workspace) WithConfig(tracked config.Tracked) *Workspace {
	other := *w
	other.Config = tracked
	return &other
}

// LoadCommittedPin reads the config from HEAD if the work tree has none, as in a sparse checkout.
func (w *Workspace) LoadCommittedPin(ctx context.Context) error {
	_, found, _ := config.ResolveManagedPath(w.Repo.WorkTree, config.TrackedPath)
	if found || w.Repo.WorkTree == "" {
		return nil
	}
	return w.loadCommittedConfig(ctx)
}

func (w *Workspace) loadCommittedConfig(ctx context.Context) error {
	tracked, found, err := config.LoadAtCommit(ctx, w.Repo, "HEAD")
	if found {
		w.Config = tracked
	}
	return err
}

// WritePin writes logID and checkpoint to the tracked config. An empty checkpoint removes that key.
func (w *Workspace) WritePin(logID, checkpoint gitstore.ID) error {
	settings := []struct{ key, value string }{
		{key: "log", value: string(logID)},
		{key: "checkpoint", value: string(checkpoint)},
		{key: "subject", value: w.Subject()},
	}
	for _, setting := range settings {
		if err := config.SetTrackedValue(w.Repo.WorkTree, setting.key, setting.value); err != nil {
			return err
		}
	}
	return w.LoadConfig()
}

// Subject returns the subject that denotes this repository: the configured one, or one derived from its directory.
func (w *Workspace) Subject() string {
	if w.Config.Subject != "" {
		return w.Config.Subject
	}

	directory := w.Repo.CommonDir
	if filepath.Base(directory) == ".git" {
		directory = filepath.Dir(directory)
	}
	subject, err := primitive.ParseSubject("repo:" + strings.TrimSuffix(filepath.Base(directory), ".git"))
	if err != nil {
		return "repo:this"
	}
	return subject.String()
}

// Budget returns the default size limit of a Markdown pack, in characters.
func (w *Workspace) Budget() int { return w.Config.BudgetLimit(pack.DefaultBudget) }

// ReadGitConfig returns the value of a git config key, or "" if it is not set.
func (w *Workspace) ReadGitConfig(ctx context.Context, name string) string {
	value, _ := w.Repo.Output(ctx, "config", "--get", name) // git fails if the key is not set
	return strings.TrimSpace(value)
}
