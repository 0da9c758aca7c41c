package capture

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"dent8/firewall/config"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

// trackedQueues maps the absolute path of each queue or claim that git tracks to its path in the repository.
// Such a file arrives with a checkout, so its author may have no write access to the log. It is never captured.
type trackedQueues map[string]string

// listTrackedQueues returns the queues and claims in the index or HEAD of the work tree that contains directory.
// It runs git, so callers first check that there is a proposal to capture.
func listTrackedQueues(ctx context.Context, ws *workspace.Workspace, directory string) (trackedQueues, error) {
	owner, err := ws.OpenWorkTree(directory)
	if errcode.Is(err, errcode.NotInitialized) { // directory is in no repository
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	// HEAD is included because `git rm --cached` leaves the content on disk. There is no pathspec, because
	// variables such as GIT_LITERAL_PATHSPECS would change what it matches.
	repo := owner.Repo
	names, err := repo.ListFiles(ctx, "--with-tree=HEAD")
	if err != nil { // HEAD is unborn
		names, err = repo.ListFiles(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the tracked files of %s: %w", repo.WorkTree, err)
	}

	tracked := trackedQueues{}
	for _, name := range names {
		absolutePath := filepath.Join(repo.WorkTree, name)
		switch {
		case hasQueueName(name):
			tracked[absolutePath] = name
		case config.IsDirPath(name): // a submodule, whose files all arrive with the checkout
			for _, file := range listQueueFiles(filepath.Join(absolutePath, path.Base(config.QueuePath))) {
				tracked[file] = name
			}
		}
	}
	return tracked, nil
}

// hasQueueName reports whether the last two elements of name are those of a queue or a claim.
func hasQueueName(name string) bool {
	directory, base := path.Split(filepath.ToSlash(name))
	return config.IsQueuePath(path.Base(directory) + "/" + base)
}

// listQueueFiles returns the path of queue and the paths of its claims.
func listQueueFiles(queue string) []string { return append(listClaims(queue), queue) }

// checkFile returns an error if the file that info describes is tracked and not empty.
func (t trackedQueues) checkFile(info fs.FileInfo) error {
	for absolutePath, name := range t {
		trackedInfo, err := os.Stat(absolutePath)
		if err != nil || !os.SameFile(info, trackedInfo) || info.Size() == 0 {
			continue
		}
		return errcode.Errorf(errcode.InvalidArgument, "cannot capture %s: git tracks the file", absolutePath).
			WithHint("a queue must be local to one checkout; in that work tree, run `git rm -f -- %s` and commit",
				safetext.QuoteShell(":/"+name))
	}
	return nil
}

// checkPath is [trackedQueues.checkFile] for a path. A missing file is not an error.
func (t trackedQueues) checkPath(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return nil
	}
	return t.checkFile(info)
}

// checkUntracked returns an error if info describes a tracked queue or claim of the work tree at directory.
func checkUntracked(ctx context.Context, ws *workspace.Workspace, directory string, info fs.FileInfo) error {
	if info.Size() == 0 {
		return nil
	}

	tracked, err := listTrackedQueues(ctx, ws, directory)
	if err != nil {
		return err
	}
	return tracked.checkFile(info)
}

// findQueueWorkTree returns the work tree whose queue or claim info describes, under any name, or "".
func findQueueWorkTree(ws *workspace.Workspace, info fs.FileInfo) string {
	workTrees, _ := ws.Repo.ListWorkTrees() // the current one is searched in any case
	for _, workTree := range append(workTrees, ws.Repo.WorkTree) {
		for _, name := range listQueueFiles(filepath.Join(workTree, config.QueuePath)) {
			queueInfo, err := os.Stat(name)
			if err == nil && os.SameFile(info, queueInfo) {
				return workTree
			}
		}
	}
	return ""
}
