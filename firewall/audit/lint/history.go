package lint

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dent8/gitstore"
	"dent8/internal/primitive"
)

// uncommitted stands for the pending change wherever a commit ID is expected.
const uncommitted = ""

// A fileChange is a record of a raw diff. It has no oldBlobID for an addition, and no newPath for a deletion.
type fileChange struct {
	oldPath   string
	newPath   string
	oldMode   string
	oldBlobID string
}

// A baseline is an earlier state of the repository, stored as its difference from the linted tree.
type baseline struct {
	commit string
	// changed has the earlier version of every file that was modified or deleted since.
	changed *pathIndex
}

// A history answers questions about earlier commits. A git command that fails, as in a partial clone, gives an empty
// answer and sets isIncomplete. It is safe for concurrent use.
type history struct {
	repo *gitstore.Repo
	// head is the commit on which the pending change is based, or "" in a repository without commits.
	head string
	// pendingCommand and pendingRevisions form the git command that prints the pending change.
	pendingCommand   []string
	pendingRevisions []string
	// isChangeOnly is true if only the pending change is of interest.
	isChangeOnly bool
	isIncomplete atomic.Bool

	// changesByCommit maps a commit ID to a func() []fileChange.
	changesByCommit sync.Map
	listCommitsOnce sync.Once
	// recentCommits has one commit ID per line, newest first.
	recentCommits string
}

// openHistory returns the history of HEAD, in which the pending change is the work tree's.
func openHistory(ctx context.Context, repo *gitstore.Repo) *history {
	// Git fails if there is no commit yet, and head is then empty.
	output, _ := repo.Output(ctx, "rev-parse", "--is-shallow-repository", "--verify", "--quiet", "HEAD")
	isShallow, head, _ := strings.Cut(output, "\n")

	h := &history{repo: repo, head: head, pendingCommand: []string{"diff-index"}, pendingRevisions: []string{head}}
	h.isIncomplete.Store(isShallow == "true")
	return h
}

func (h *history) runGit(ctx context.Context, stdin string, args ...string) string {
	if h.head == "" {
		return ""
	}
	output, err := h.repo.OutputOffline(ctx, stdin, append([]string{"--literal-pathspecs"}, args...)...)
	if err != nil {
		h.isIncomplete.Store(true)
		return ""
	}
	return output
}

// runDiff returns the diff of commit against its parent.
func (h *history) runDiff(ctx context.Context, commit string, options []string, paths ...string) string {
	args := []string{"diff-tree", "-r", "--no-commit-id"}
	revisions := []string{commit}
	if commit == uncommitted {
		args = append([]string{}, h.pendingCommand...)
		revisions = h.pendingRevisions
	}

	args = append(args, "--ignore-submodules=dirty")
	args = append(args, options...)
	args = append(args, revisions...)
	args = append(args, "--")
	return h.runGit(ctx, "", append(args, paths...)...)
}

// listChanges returns the changes of commit, with renames.
func (h *history) listChanges(ctx context.Context, commit string) []fileChange {
	list, _ := h.changesByCommit.LoadOrStore(commit, sync.OnceValue(func() []fileChange {
		output := h.runDiff(ctx, commit, []string{"--raw", "-z", "-M"})
		if output == "" && commit != uncommitted { // rename detection needs blobs, which a partial clone may not have
			output = h.runDiff(ctx, commit, []string{"--raw", "-z", "-M100%"})
		}
		return parseRawDiff(output)
	}))
	return list.(func() []fileChange)()
}

func parseRawDiff(output string) []fileChange {
	var changes []fileChange
	records := strings.Split(output, "\x00")
	for index := 0; index+1 < len(records); index += 2 {
		fields := strings.Fields(records[index]) // two modes, two object IDs and the status
		if len(fields) != 5 {
			break
		}

		name := records[index+1]
		mode := strings.TrimPrefix(fields[0], ":")
		change := fileChange{oldPath: name, newPath: name, oldMode: mode, oldBlobID: fields[2]}
		switch fields[4][0] {
		case 'A', 'U':
			change.oldBlobID = ""
		case 'D':
			change.newPath = ""
		case 'R':
			index++
			change.newPath = records[index+1]
		}
		changes = append(changes, change)
	}
	return changes
}

// assignBaselines sets the baseline of each reference to the commit that last changed its line.
func (h *history) assignBaselines(ctx context.Context, references []*reference) {
	documents, byDocument := groupBy(references, func(r *reference) *document { return r.document })
	commitsByLine := mapConcurrently(documents, func(doc *document) map[int]string {
		return h.blameFile(ctx, doc.path)
	})

	baselinesByCommit := map[string]*baseline{}
	var baselines []*baseline
	for index, doc := range documents {
		for _, r := range byDocument[doc] {
			commit, isCommitted := commitsByLine[index][r.line]
			if !isCommitted {
				commit = h.head
			}
			if baselinesByCommit[commit] == nil {
				baselinesByCommit[commit] = &baseline{commit: commit}
				baselines = append(baselines, baselinesByCommit[commit])
			}
			r.baseline = baselinesByCommit[commit]
		}
	}

	indexes := mapConcurrently(baselines, func(b *baseline) *pathIndex { return h.indexChangesSince(ctx, b.commit) })
	for index, b := range baselines {
		b.changed = indexes[index]
	}
}

// blameFile returns, by line number, the commit that last changed each committed line of the file name.
func (h *history) blameFile(ctx context.Context, name string) map[int]string {
	args := []string{"blame", "--incremental", "-w", "-M", "--no-textconv", "--no-ignore-revs-file"}
	isModified := slices.ContainsFunc(h.listChanges(ctx, uncommitted), func(change fileChange) bool {
		return change.newPath == name
	})
	if !isModified { // with a revision, git does not load the index, and the file need not be checked out
		args = append(args, "HEAD")
	}

	// Git fails for an untracked file, which does not make the history incomplete.
	output, _ := h.repo.OutputOffline(ctx, "", append(args, "--", name)...)

	commits := map[int]string{}
	for line := range strings.Lines(output) {
		fields := strings.Fields(line) // the commit, the original line, the final line and the line count
		if len(fields) != 4 || !primitive.IsCommitID(fields[0]) || strings.Trim(fields[0], "0") == "" {
			continue
		}
		first, _ := strconv.Atoi(fields[2])
		count, _ := strconv.Atoi(fields[3])
		for offset := range count {
			commits[first+offset] = fields[0]
		}
	}
	return commits
}

// indexChangesSince returns the files of commit that the linted tree has modified or deleted.
func (h *history) indexChangesSince(ctx context.Context, commit string) *pathIndex {
	var changes []fileChange
	if commit != h.head {
		changes = parseRawDiff(h.runGit(ctx, "", "diff-tree", "-r", "--raw", "-z", "--no-renames", commit, h.head))
	}

	index := newPathIndex()
	isAddedLater := map[string]bool{}
	for _, change := range append(changes, h.listChanges(ctx, uncommitted)...) {
		if change.oldBlobID == "" {
			isAddedLater[change.oldPath] = true
		}
		if !isAddedLater[change.oldPath] {
			index.addFile(change.oldPath, treeEntry{mode: change.oldMode, blobID: change.oldBlobID})
		}
	}
	return index
}

// groupBy returns the distinct keys of items in order of first occurrence, and the items of each key.
func groupBy[K comparable, T any](items []T, getKey func(T) K) ([]K, map[K][]T) {
	var keys []K
	groups := map[K][]T{}
	for _, item := range items {
		key := getKey(item)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], item)
	}
	return keys, groups
}

func getWorkerCount() int {
	const maxWorkerCount = 8
	return min(runtime.GOMAXPROCS(0), maxWorkerCount)
}

// mapConcurrently returns the result of transform for each of items, in order.
func mapConcurrently[T, R any](items []T, transform func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(getWorkerCount())
	for index, item := range items {
		group.Go(func() error {
			results[index] = transform(item)
			return nil
		})
	}
	_ = group.Wait() // no function returns an error
	return results
}
