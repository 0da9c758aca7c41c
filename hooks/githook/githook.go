// Package githook installs git hooks that check each commit and sync facts on each push.
//
// It adds one line to each of two hooks, or to the files of husky or lefthook if one of those runs the hooks. An
// existing hook keeps its path, its stdin and its exit status. The lines do nothing where dent8 is not installed.
// core.hooksPath is honored and never set.
//
// It edits only shell scripts and block-style YAML, and writes through no symbolic link. For any other file it reports
// the command to add. The hooks are advisory: --no-verify skips them.
package githook

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/config"
	"dent8/gitstore"
	"dent8/hooks"
	"dent8/internal/environ"
	"dent8/internal/fsutil"
)

// A hook is a git hook and the shell command that dent8 runs in it.
type hook struct {
	name    string
	command string
	// args are the arguments of dent8 in command.
	args []string
	// lefthookFiles is the `files` option of the lefthook command, or "".
	lefthookFiles string
}

// listHooks returns the hooks that dent8 installs. Neither consumes the hook's stdin. Facts are pushed to dent8's
// configured remote and not to the target of the push, which may be a public fork or a deployment.
func listHooks() []hook {
	const installProbe = "command -v dent8 >/dev/null 2>&1"
	return []hook{
		{
			name:    "pre-commit",
			args:    []string{"check", "--staged"},
			command: "if " + installProbe + "; then dent8 check --staged </dev/null || exit; fi",
		},
		{
			name: "pre-push",
			args: []string{"sync"},
			command: "if " + installProbe + " && test -f " + config.TrackedPath + "; then " + prePushVariable + "=1 " +
				"dent8 sync </dev/null >&2 || echo 'dent8 did not sync the facts; the push goes on' >&2; fi",
		},
	}
}

// Hooks is the [hooks.Installer] of a repository's git hooks.
type Hooks struct {
	Repo *gitstore.Repo
	Env  environ.Env
}

// An editFunc returns the new lines of file for h, and may modify lines. Nil lines represent a missing file.
type editFunc func(file hookFile, h hook, lines []string) []string

// Status reports the state of each hook.
func (g Hooks) Status(ctx context.Context) ([]hooks.Entry, error) {
	return g.editHooks(ctx, func(_ hookFile, _ hook, lines []string) []string { return lines })
}

// Install adds dent8's lines, or upgrades those of an earlier release.
func (g Hooks) Install(ctx context.Context) ([]hooks.Entry, error) {
	return g.editHooks(ctx, installCommand)
}

// Uninstall removes dent8's lines, and the files that dent8 created for them.
func (g Hooks) Uninstall(ctx context.Context) ([]hooks.Entry, error) {
	entries, err := g.editHooks(ctx, func(file hookFile, _ hook, lines []string) []string {
		return file.removeCommands(lines)
	})

	// If both hooks are in one file, the first edit has removed both commands.
	if len(entries) == 2 && entries[0].File == entries[1].File {
		entries[1].Changed = entries[0].Changed
	}
	return entries, err
}

// installCommand is the editFunc that adds or upgrades the command of h, unless file already runs dent8 for h.
func installCommand(file hookFile, h hook, lines []string) []string {
	if index := slices.IndexFunc(lines, h.isOwnLine); index >= 0 {
		if h.isOutdatedLine(lines[index]) {
			prefix, _, _ := strings.Cut(lines[index], "if ")
			_, lineEnding, _ := strings.CutLast(lines[index], lineTag)
			lines[index] = prefix + h.command + lineTag + lineEnding
			if h.lefthookFiles != "" {
				indent := strings.Repeat(" ", measureIndent(prefix))
				return insertTaggedLines(lines, index+1, indent+"files: "+h.lefthookFiles)
			}
		}
		return lines
	}

	if file.isCalled(lines, h) {
		return lines
	}
	if edited := file.addCommand(slices.Clone(lines), h); edited != nil {
		return edited
	}
	return lines
}

// editHooks applies edit to the file of each hook, and returns the resulting status.
func (g Hooks) editHooks(ctx context.Context, edit editFunc) ([]hooks.Entry, error) {
	hooksDirectory, err := g.Repo.Output(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(hooksDirectory) {
		hooksDirectory = filepath.Join(g.rootDirectory(), hooksDirectory)
	}

	var entries []hooks.Entry
	for _, h := range listHooks() {
		file := g.locateHookFile(filepath.Clean(hooksDirectory), h)
		if file.isLefthook {
			h = adaptToLefthook(h)
		}

		entry, err := g.editHookFile(file, h, edit)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (g Hooks) editHookFile(file hookFile, h hook, edit editFunc) (hooks.Entry, error) {
	entry := hooks.Entry{Target: "git", Component: h.name, File: file.path}
	relativePath, err := filepath.Rel(g.rootDirectory(), file.path)
	if err == nil && filepath.IsLocal(relativePath) {
		entry.File = filepath.ToSlash(relativePath)
	}

	lines, err := readLines(file.path)
	if err != nil {
		return hooks.Entry{}, err
	}

	info, statErr := os.Lstat(file.path)
	isMissing := errors.Is(statErr, fs.ErrNotExist)
	isTextFile := statErr == nil && info.Mode().IsRegular() && !containsText(lines, "\x00")
	isEditable := isMissing || isTextFile

	if isEditable {
		edited := edit(file, h, slices.Clone(lines))
		entry.Changed = !slices.Equal(edited, lines)
		lines = edited
	}
	if entry.Changed {
		if err := writeLines(file.path, lines, isMissing); err != nil {
			return hooks.Entry{}, err
		}
	}

	entry.State, entry.Note = g.classifyHook(file, h, lines, isEditable)
	return entry, nil
}

// classifyHook returns the state of h in file, whose content is lines, and the note for the user.
func (g Hooks) classifyHook(file hookFile, h hook, lines []string, isEditable bool) (state hooks.State, note string) {
	if !file.isCalled(lines, h) {
		if isEditable && file.addCommand(slices.Clone(lines), h) != nil {
			return hooks.Missing, ""
		}
		return hooks.Manual, "dent8 cannot edit this file; have it run this shell command: " + h.command
	}

	switch {
	case file.inactiveReason != "":
		return hooks.Inactive, file.inactiveReason
	case !fsutil.IsOnPath(g.Env.Get("PATH"), "dent8"):
		return hooks.Inactive, "dent8 is not on PATH, so the hook does nothing"
	case slices.ContainsFunc(lines, h.isOutdatedLine):
		return hooks.Installed, "the line is outdated; run `dent8 hooks install --git` to upgrade it"
	}
	return hooks.Installed, file.note
}

// rootDirectory returns the root of the work tree, or the git directory of a bare repository.
func (g Hooks) rootDirectory() string {
	if g.Repo.WorkTree == "" {
		return g.Repo.GitDir
	}
	return g.Repo.WorkTree
}
