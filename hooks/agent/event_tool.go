package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dent8/firewall"
	"dent8/firewall/citation"
	"dent8/firewall/config"
	"dent8/hooks/agent/guard"
	"dent8/hooks/agent/session"
)

// fileTimeResolution is the most by which a modification time precedes the write, on common file systems.
const fileTimeResolution = 20 * time.Millisecond

// buildToolContext returns the feedback, and the new facts for the files that a tool call has read or changed.
func (d *delivery) buildToolContext(ctx context.Context) (string, error) {
	files := d.listAccessedFiles()
	for _, file := range files {
		d.session.AddTouchedPath(file.Path)
	}

	return d.buildTurnContext(ctx, d.listChangedPaths(files), func() (string, error) {
		var paths []string
		for _, file := range files {
			if !slices.Contains(d.session.QueriedFiles, file) {
				d.session.AddQueriedFile(file)
				paths = append(paths, file.Path)
			}
		}
		if len(paths) == 0 {
			return "", nil
		}

		options := firewall.ContextOptions{For: new(""), SelectByPath: true, PriorScores: d.session.PromptScores}
		options.Path = d.listAbsolutePaths(paths)
		return d.buildTaskPack(ctx, options)
	})
}

// listAccessedFiles returns the files of the work tree that the tool call read, wrote or removed. It omits
// directories, because a listing or a search of one would select the facts of everything below it.
func (d *delivery) listAccessedFiles() []session.File {
	toolGuard := guard.Guard{Repo: d.req.repo, Env: d.hook.Env}
	tool, input := d.req.payload.ToolCall()
	checkout := citation.OpenWorkTree(d.req.repo)
	defer checkout.Close()

	var files []session.File
	for _, access := range toolGuard.ListAccesses(d.req.getToolDirectory(), tool, input) {
		info, err := os.Stat(access.Path)
		isRegular := err == nil && info.Mode().IsRegular()
		isRemoved := err != nil && access.IsWrite && !strings.ContainsAny(access.Path, "*?")
		if !isRegular && !isRemoved {
			continue
		}

		path, err := checkout.ResolvePath("", access.Path)
		topDirectory, _, _ := strings.Cut(path, "/")
		file := session.File{Path: path, IsChanged: access.IsWrite}
		if err == nil && topDirectory != ".git" && topDirectory != config.Dir && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// listChangedPaths returns the files that the tool call visibly changed, and the accessed or cited files that were
// modified since the previous event, as by a formatter or a script.
func (d *delivery) listChangedPaths(files []session.File) []string {
	var changedPaths, candidatePaths []string
	for _, file := range files {
		if file.IsChanged {
			changedPaths = append(changedPaths, file.Path)
		} else {
			candidatePaths = append(candidatePaths, file.Path)
		}
	}
	if d.session.LastEventAt.IsZero() {
		return changedPaths
	}

	for _, tracked := range d.session.Facts {
		candidatePaths = append(candidatePaths, tracked.CitedPaths...)
	}
	slices.Sort(candidatePaths)

	threshold := d.session.LastEventAt.Add(-fileTimeResolution)
	for _, path := range slices.Compact(candidatePaths) {
		info, err := os.Lstat(filepath.Join(d.req.repo.WorkTree, path))
		if err != nil || info.ModTime().After(threshold) {
			changedPaths = append(changedPaths, path)
		}
	}
	return changedPaths
}

// listAbsolutePaths converts paths that are relative to the root of the work tree.
func (d *delivery) listAbsolutePaths(paths []string) []string {
	absolutePaths := make([]string, len(paths))
	for index, path := range paths {
		absolutePaths[index] = filepath.Join(d.req.repo.WorkTree, path)
	}
	return absolutePaths
}
