package gitstore

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// A walk reads loose commits up to these limits before it starts git.
const (
	maxLooseCommits = 64
	maxLooseBytes   = 1 << 20
)

// WalkCommits visits every commit that is reachable from tip but not from known, once each and in no particular order.
// It may also visit commits that are reachable from known.
//
// A commit of more than maxBytes bytes is visited as [Commit.Oversized]. A commit that is missing or does not match its
// ID ends the walk with a [*DamagedError], and a shallow boundary ends it with [ErrShallow]. visit runs on the caller's
// goroutine and may retain the commit; an error from it ends the walk.
func (r *Repo) WalkCommits(ctx context.Context, tip ID, known []ID, maxBytes int, visit func(*Commit) error) error {
	if tip == "" || slices.Contains(known, tip) {
		return nil
	}
	if err := r.format.validateIDs(tip); err != nil {
		return err
	}
	shallowBoundary, err := r.readShallowBoundary()
	if err != nil {
		return err
	}

	walker := &commitWalker{
		repo:            r,
		maxBytes:        maxBytes,
		visit:           visit,
		shallowBoundary: shallowBoundary,
		done:            map[ID]bool{},
		pending:         map[ID]bool{tip: true},
	}
	for _, id := range known {
		if r.format.validateIDs(id) == nil {
			walker.done[id] = true
		}
	}

	if commits, ok := walker.readLooseCommits(tip); ok {
		for _, commit := range commits {
			if err := walker.visitCommit(ctx, commit); err != nil {
				return err
			}
		}
		return nil
	}

	isComplete, err := walker.walkInBulk(ctx, tip)
	if isComplete || err != nil {
		return err
	}
	return walker.walkSequentially(ctx)
}

// A commitWalker is the state of one call of [Repo.WalkCommits].
type commitWalker struct {
	repo            *Repo
	maxBytes        int
	visit           func(*Commit) error
	shallowBoundary map[ID]bool
	done            map[ID]bool // known or visited
	pending         map[ID]bool // the tip and the parents of visited commits, unless done
}

func (w *commitWalker) visitCommit(ctx context.Context, commit *Commit) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.shallowBoundary[commit.ID] && len(commit.Parents) > 0 {
		return errcode.Errorf(errcode.StoreUnavailable, "%w at commit %s", ErrShallow, commit.ID).
			WithHint("run `dent8 fetch`, which fetches the remaining facts without deepening the code history")
	}

	w.done[commit.ID] = true
	delete(w.pending, commit.ID)
	for _, parent := range commit.Parents {
		if !w.done[parent] {
			w.pending[parent] = true
		}
	}
	return w.visit(commit)
}

// readLooseCommits returns all commits between tip and the known commits if they are loose and within the limits, as
// they are after most fetches.
func (w *commitWalker) readLooseCommits(tip ID) (commits []*Commit, ok bool) {
	queue := []ID{tip}
	totalBytes := 0
	for i := 0; i < len(queue); i++ {
		commit, err := w.repo.readLooseCommit(queue[i], w.maxBytes)
		if err != nil {
			return nil, false
		}
		commits = append(commits, commit)
		totalBytes += len(commit.Payload) + len(commit.Signature)

		for _, parent := range commit.Parents {
			if w.done[parent] || slices.Contains(queue, parent) {
				continue
			}
			if len(queue) == maxLooseCommits || totalBytes > maxLooseBytes {
				return nil, false
			}
			queue = append(queue, parent)
		}
	}
	return commits, true
}

// walkInBulk pipes git rev-list into git cat-file. After a read failure it returns false and no error, and
// walkSequentially determines the cause.
func (w *commitWalker) walkInBulk(ctx context.Context, tip ID) (isComplete bool, err error) {
	processCtx, cancel := context.WithCancel(ctx)
	defer cancel()

	hasKnownCommits := len(w.done) > 0
	revList, catFile, err := w.startPipeline(processCtx, tip)
	if err != nil {
		return false, err
	}

	reachedEnd, err := w.visitStream(ctx, catFile)
	if !reachedEnd {
		cancel()
	}
	exitErr := errors.Join(catFile.wait(), revList.Wait())

	// If git succeeded, the parents that are still pending are reachable from a known commit.
	pendingAreKnown := reachedEnd && exitErr == nil && hasKnownCommits && w.done[tip]
	return len(w.pending) == 0 || pendingAreKnown, err
}

// startPipeline starts `git rev-list | git cat-file --batch` for the commits between tip and w.done.
func (w *commitWalker) startPipeline(ctx context.Context, tip ID) (*exec.Cmd, *BatchProcess, error) {
	revisions := []string{string(tip)}
	for id := range w.done {
		revisions = append(revisions, "^"+string(id))
	}

	idReader, idWriter, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer idReader.Close()
	defer idWriter.Close()

	// Request the tip explicitly, because rev-list prints nothing if it is missing or is not a commit.
	if _, err := io.WriteString(idWriter, string(tip)+"\n"); err != nil {
		return nil, nil, err
	}

	revList := w.repo.newOfflineCommand(ctx, "rev-list", "--ignore-missing", "--stdin")
	revList.Env = append(revList.Env, "GIT_FLUSH=0")
	revList.Stdin = strings.NewReader(strings.Join(revisions, "\n") + "\n")
	revList.Stdout = idWriter
	if err := revList.Start(); err != nil {
		return nil, nil, err
	}

	cmd := w.repo.newOfflineCommand(ctx, "cat-file", "--batch", "--buffer")
	cmd.Stdin = idReader
	catFile := &BatchProcess{}
	if err := catFile.start(cmd); err != nil {
		_ = revList.Process.Kill()
		_ = revList.Wait()
		return nil, nil, err
	}
	return revList, catFile, nil
}

// visitStream visits the pending commits that catFile prints. It stops early, without an error, at a commit that is
// unreadable or is not a parent of a visited commit.
func (w *commitWalker) visitStream(ctx context.Context, catFile *BatchProcess) (reachedEnd bool, err error) {
	for {
		commit, readErr := w.repo.format.readBatchCommit(catFile.stdout, w.maxBytes)
		if readErr != nil {
			return readErr == io.EOF, nil //nolint:errorlint // a wrapped EOF indicates a truncated object
		}

		switch {
		case w.pending[commit.ID]:
			if err := w.visitCommit(ctx, commit); err != nil {
				return false, err
			}
		case !w.done[commit.ID]:
			return false, nil
		}
	}
}

// walkSequentially requests one commit at a time, so that it can identify the commit that git cannot read.
func (w *commitWalker) walkSequentially(ctx context.Context) error {
	catFile := &BatchProcess{newCommand: w.newCatFileCommand}
	defer catFile.Close()

	for len(w.pending) > 0 {
		for _, id := range slices.Sorted(maps.Keys(w.pending)) {
			response, err := catFile.Send(ctx, string(id))
			if err != nil {
				return w.diagnoseReadError(ctx, id, err)
			}
			commit, err := w.repo.format.readBatchCommit(response, w.maxBytes)
			if err != nil {
				return w.diagnoseReadError(ctx, id, err)
			}
			if err := w.visitCommit(ctx, commit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *commitWalker) newCatFileCommand(ctx context.Context) *exec.Cmd {
	return w.repo.newOfflineCommand(ctx, "cat-file", "--batch")
}

// diagnoseReadError returns a [*DamagedError] for id, unless git fails in this repository even without a request.
func (w *commitWalker) diagnoseReadError(ctx context.Context, id ID, cause error) error {
	if _, err := captureOutput(w.newCatFileCommand(ctx)); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}

	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("git cannot read the object")
	}
	hint := "fetch the commit again from a remote or a clone that has it: git fetch --refetch origin " + string(id)
	if w.repo.objectDirectory != "" && fsutil.Exists(w.repo.looseObjectPath(id)) {
		hint = "delete " + w.repo.looseObjectPath(id) + ", and " + hint
	}
	return errcode.Errorf(errcode.StoreUnavailable, "%w", &DamagedError{ID: id, Err: cause}).WithHint("%s", hint)
}
