// Package instructions reads and writes the instruction files that coding agents load by themselves, such as
// AGENTS.md and CLAUDE.md.
//
// dent8 owns one managed block in such a file. Writing the block changes no other byte. A fact's text cannot end the
// block or form an @ import, and parses back unchanged. No symbolic link is followed out of the work tree, and no
// special file is opened.
//
// The package does not access the log. Anyone can type a receipt, so the result of [Parse] is unverified: compare it
// with the log, or submit it to the firewall.
package instructions

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/firewall/instructions/rules"
	"dent8/gitstore"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// A File is an instruction file in a work tree. Paths are relative to the root, with forward slashes.
type File struct {
	Path string
	// Links are the instruction file names that resolve to Path through symbolic links.
	Links   []string
	Content []byte
	// Err is set if the file could not be read.
	Err error
}

// Find returns each instruction file of the work tree once, in order of path. It includes ignored files such as
// CLAUDE.local.md, but does not search ignored directories such as node_modules, other than an agent host's own.
func Find(ctx context.Context, repo *gitstore.Repo) ([]File, error) {
	if repo.WorkTree == "" {
		return nil, nil
	}
	names, err := listFileNames(ctx, repo)
	if err != nil {
		return nil, err
	}

	files := map[string]File{}
	for _, name := range names {
		resolvedPath, err := citation.Resolve(repo.WorkTree, name)
		if err != nil {
			resolvedPath = name // Read returns the same error
		}

		file, isKnown := files[resolvedPath]
		if !isKnown {
			file.Path = resolvedPath
			file.Content, file.Err = Read(repo.WorkTree, resolvedPath)
		}
		if errors.Is(file.Err, fs.ErrNotExist) {
			continue
		}
		if name != resolvedPath {
			file.Links = append(file.Links, name)
		}
		files[resolvedPath] = file
	}
	return slices.SortedFunc(maps.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) }), nil
}

// listFileNames returns the sorted names of the tracked, untracked and ignored instruction files.
func listFileNames(ctx context.Context, repo *gitstore.Repo) ([]string, error) {
	visiblePaths, err := repo.ListFiles(ctx, "--exclude-standard", "--cached", "--others")
	if err != nil {
		return nil, err
	}
	ignoredPaths, err := repo.ListFiles(ctx, "--exclude-standard", "--others", "--ignored", "--directory")
	if err != nil {
		return nil, err
	}

	var names []string
	for _, name := range slices.Concat(visiblePaths, ignoredPaths) {
		names = append(names, expandPath(repo.WorkTree, strings.TrimSuffix(name, "/"))...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// expandPath returns the instruction file names at or under a path that git listed. Git lists an ignored directory,
// or a link to a directory, without its files.
func expandPath(root, name string) []string {
	hasHiddenComponent := strings.HasPrefix(name, ".") || strings.Contains(name, "/.")
	if !hasHiddenComponent {
		if rules.IsFile(name) {
			return []string{name}
		}
		return nil
	}

	var names []string
	for _, directory := range agenthost.RuleDirectories() {
		if path.Base(name) != path.Dir(directory) {
			continue
		}
		names = append(names, walkPath(root, path.Join(name, path.Base(directory)))...)
		for _, file := range agenthost.InstructionFiles() {
			names = append(names, walkPath(root, path.Join(name, path.Base(file)))...)
		}
	}

	isRuleDirectory := rules.IsFile(name + "/rule")
	if rules.IsFile(name) || isRuleDirectory {
		names = append(names, walkPath(root, name)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !rules.IsFile(name) })
}

// walkPath returns name, or the names under it if it resolves to a directory of the work tree.
func walkPath(root, name string) []string {
	resolvedPath, err := citation.Resolve(root, name)
	if err != nil {
		if !fsutil.Exists(filepath.Join(root, name)) {
			return nil
		}
		return []string{name}
	}

	var names []string
	_ = fs.WalkDir(os.DirFS(root), resolvedPath, func(entryPath string, entry fs.DirEntry, err error) error {
		// An unreadable entry is listed too, so that reading it reports the error.
		if err != nil || !entry.IsDir() {
			names = append(names, name+strings.TrimPrefix(entryPath, resolvedPath))
		}
		return nil
	})
	return names
}

// Read reads the file name in the work tree at root. If the file is missing, the error wraps [fs.ErrNotExist].
func Read(root, name string) ([]byte, error) {
	content, err := citation.ReadFile(root, name)
	if err != nil {
		return nil, errcode.Errorf(errcode.InvalidArgument, "cannot read %s: %w", name, err)
	}
	return content, nil
}
