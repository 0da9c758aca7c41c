package lint

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"dent8/internal/primitive"
)

const (
	// maxCommitCount is the number of recent commits that are searched for a deletion.
	maxCommitCount = 20_000
	// maxRenameCount is the length of the longest chain of renames that is followed.
	maxRenameCount = 8
	// maxPathspecCount keeps a git command line below the length limit of Windows.
	maxPathspecCount = 100
)

// findDeletions returns, for each of names that was deleted, the latest commit that deleted it or a file below it.
func (h *history) findDeletions(ctx context.Context, names []string) map[string]string {
	deletions := map[string]string{}
	isRequested := map[string]bool{}
	for _, name := range names {
		isRequested[name] = true
	}
	recordDeletion := func(deleted, commit string) {
		for name := deleted; name != "."; name = path.Dir(name) {
			if _, isRecorded := deletions[name]; isRequested[name] && !isRecorded {
				deletions[name] = commit
			}
		}
	}

	for _, change := range h.listChanges(ctx, uncommitted) {
		if change.oldPath != change.newPath {
			recordDeletion(change.oldPath, uncommitted)
		}
	}
	if h.isChangeOnly || len(names) == 0 {
		return deletions
	}

	h.listCommitsOnce.Do(func() {
		limit := "--max-count=" + strconv.Itoa(maxCommitCount)
		h.recentCommits = h.runGit(ctx, "", "rev-list", "--no-merges", limit, h.head) + "\n"
	})
	chunks := slices.Collect(slices.Chunk(slices.Compact(slices.Sorted(slices.Values(names))), maxPathspecCount))
	outputs := mapConcurrently(chunks, func(chunk []string) string {
		args := []string{"diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D", "--"}
		return h.runGit(ctx, h.recentCommits, append(args, chunk...)...)
	})

	commit := ""
	for record := range strings.SplitSeq(strings.Join(outputs, ""), "\x00") {
		if primitive.IsCommitID(record) {
			commit = record
		} else if record != "" && !path.IsAbs(record) {
			recordDeletion(record, commit)
		}
	}
	return deletions
}

// followRenames returns the current path of each deleted path that was renamed, possibly several times.
func (l *linter) followRenames(ctx context.Context, deletions map[string]string) map[string]string {
	currentPaths := map[string]string{}
	var pending []string
	for name := range deletions {
		currentPaths[name] = name
		pending = append(pending, name)
	}

	successors := map[string]string{}
	for range maxRenameCount {
		renamed := mapConcurrently(pending, func(original string) string {
			name := currentPaths[original]
			commit, isDeleted := deletions[name]
			if !isDeleted {
				return ""
			}
			return findSuccessor(name, l.history.listChanges(ctx, commit))
		})

		var stillMissing, missingPaths []string
		for index, original := range pending {
			name := renamed[index]
			currentPaths[original] = name
			if l.tree.contains(name) {
				successors[original] = name
			} else if name != "" {
				stillMissing = append(stillMissing, original)
				missingPaths = append(missingPaths, name)
			}
		}
		if len(stillMissing) == 0 {
			break
		}
		pending = stillMissing
		deletions = l.history.findDeletions(ctx, missingPaths)
	}
	return successors
}

// findSuccessor returns the path to which changes move the file or directory name, or "" if there is not exactly one.
func findSuccessor(name string, changes []fileChange) string {
	index := slices.IndexFunc(changes, func(change fileChange) bool { return change.oldPath == name })
	if index < 0 {
		return findDirectorySuccessor(name, changes)
	}

	// A module that was split, such as v2.rs into v2/*.rs, is its directory rather than its most similar part.
	directory := strings.TrimSuffix(name, path.Ext(name))
	isAddedBelow := func(change fileChange) bool {
		return isBelow(change.newPath, directory) && (change.oldBlobID == "" || !isBelow(change.oldPath, directory))
	}
	if addedCount := len(slices.DeleteFunc(slices.Clone(changes), not(isAddedBelow))); addedCount > 1 {
		return directory
	}

	// Git pairs files with identical content arbitrarily. A new file of the same name is an equally likely successor.
	renamed := changes[index]
	keepsName := path.Base(renamed.newPath) == path.Base(name)
	isAmbiguous := slices.ContainsFunc(changes, func(other fileChange) bool {
		isIdentical := other.oldBlobID == renamed.oldBlobID && other.oldPath != other.newPath
		hasSameName := other.oldBlobID == "" && path.Base(other.newPath) == path.Base(name)
		return other != renamed && (isIdentical || hasSameName && !keepsName)
	})
	if isAmbiguous {
		return ""
	}
	return renamed.newPath
}

// findDirectorySuccessor returns the one directory to which changes move most files of directory, or "".
func findDirectorySuccessor(directory string, changes []fileChange) string {
	successor := ""
	fileCount := 0
	movedCount := 0
	for _, change := range changes {
		if !isBelow(change.oldPath, directory) {
			continue
		}
		fileCount++
		destination, keepsName := strings.CutSuffix(change.newPath, strings.TrimPrefix(change.oldPath, directory))
		if !keepsName {
			continue
		}
		if successor != "" && destination != successor {
			return ""
		}
		successor = destination
		movedCount++
	}

	if 2*movedCount <= fileCount {
		return ""
	}
	return successor
}

func not[T any](predicate func(T) bool) func(T) bool {
	return func(value T) bool { return !predicate(value) }
}
