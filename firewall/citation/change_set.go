package citation

import (
	"context"
	"iter"
	"slices"
	"strings"
)

// A changeSet is the difference between a commit and its first parent, or between the index and HEAD, with the renames
// that git detects.
type changeSet struct {
	// commit is "" for the index.
	commit string
	parent string
	// renames maps each path that no longer exists to its new path, or to "" if the file was deleted.
	renames map[string]string
	// added are the new files that are not the target of a rename.
	added []string
	// edited are the files with new content, including those that were added.
	edited []string
	// removed has the sorted keys of renames. It is computed on first use.
	removed []string
}

// loadChangeSet returns the changes of commit. It is empty for a root commit.
func (c *Checkout) loadChangeSet(ctx context.Context, commit string) *changeSet {
	index := slices.IndexFunc(c.changeSets, func(changes *changeSet) bool { return changes.commit == commit })
	if index >= 0 {
		return c.changeSets[index]
	}

	changes := &changeSet{}
	if parents := c.loadCommit(ctx, commit).parents; len(parents) > 0 {
		changes = c.readChangeSet(ctx, []string{"diff-tree", "-r"}, parents[0], commit)
		changes.parent = parents[0]
	}
	changes.commit = commit
	c.changeSets = append(c.changeSets, changes)
	return changes
}

// loadStagedChanges returns the difference between HEAD and the index. It is empty for the view of a commit.
func (c *Checkout) loadStagedChanges(ctx context.Context) *changeSet {
	if c.staged != nil {
		return c.staged
	}

	c.staged = &changeSet{}
	if head := c.getHead(ctx); head != "" && c.includesIndex() {
		c.staged = c.readChangeSet(ctx, []string{"diff-index", "--cached"}, head)
	}
	return c.staged
}

// includesIndex reports whether c is a view of the index or of the work tree.
func (c *Checkout) includesIndex() bool {
	files, isSnapshot := c.source.(*snapshot)
	return !isSnapshot || files.revision == indexRevision
}

// readChangeSet runs a git diff command. The result is empty if git fails.
func (c *Checkout) readChangeSet(ctx context.Context, command []string, revisions ...string) *changeSet {
	// Inexact rename detection reads blobs, which a partial clone may omit.
	for _, renameFlag := range []string{"-M", "-M100%"} {
		args := slices.Concat(command, []string{"-z", "--name-status", renameFlag}, revisions, []string{"--"})
		if output, err := c.git.repo.OutputOffline(ctx, "", args...); err == nil {
			return parseChangeSet(output)
		}
	}
	return &changeSet{}
}

// parseChangeSet parses NUL-terminated fields: a status and a path, or for a rename a status and two paths.
func parseChangeSet(output string) *changeSet {
	readField := func() string {
		field, rest, _ := strings.Cut(output, "\x00")
		output = rest
		return field
	}

	changes := &changeSet{renames: make(map[string]string, strings.Count(output, "\x00R"))}
	for output != "" {
		status := readField()
		path := readField()
		switch {
		case strings.HasPrefix(status, "R"):
			newPath := readField()
			changes.renames[path] = newPath
			if status != "R100" {
				changes.edited = append(changes.edited, newPath)
			}
		case status == "D":
			changes.renames[path] = ""
		case status == "A" || status == "U":
			changes.added = append(changes.added, path)
			changes.edited = append(changes.edited, path)
		default:
			changes.edited = append(changes.edited, path)
		}
	}
	return changes
}

// findNewPath returns the new path of the file or directory at path, or "" if git detected no rename. isRemoved is true
// if the file, or a file in the directory, no longer exists. A directory is renamed to where most of its files are.
func (s *changeSet) findNewPath(path string) (newPath string, isRemoved bool) {
	if renamed, ok := s.renames[path]; ok {
		return renamed, true
	}
	if s.removed == nil {
		s.removed = make([]string, 0, len(s.renames))
		for oldPath := range s.renames {
			s.removed = append(s.removed, oldPath)
		}
		slices.Sort(s.removed)
	}

	fileCount := 0
	fileCountsByDirectory := map[string]int{}
	for oldPath := range selectByPrefix(s.removed, path+"/") {
		fileCount++
		if directory, ok := strings.CutSuffix(s.renames[oldPath], oldPath[len(path):]); ok {
			fileCountsByDirectory[directory]++
		}
	}
	for directory, count := range fileCountsByDirectory {
		if 2*count > fileCount {
			return directory, true
		}
	}
	return "", fileCount > 0
}

// selectByPrefix yields the elements of sortedPaths that start with prefix.
func selectByPrefix(sortedPaths []string, prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, _ := slices.BinarySearch(sortedPaths, prefix)
		for _, path := range sortedPaths[start:] {
			if !strings.HasPrefix(path, prefix) || !yield(path) {
				return
			}
		}
	}
}
