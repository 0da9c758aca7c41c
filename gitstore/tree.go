package gitstore

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A TreeEntry is a file or a symbolic link in a commit.
type TreeEntry struct {
	ID        ID
	IsSymlink bool
}

// ReadHead returns the commit that is checked out in this work tree, or "" if the branch has no commit yet. With git's
// default ref format it starts no process.
func (r *Repo) ReadHead(ctx context.Context) (ID, error) {
	if _, isFileStore := r.refs.(fileRefStore); isFileStore {
		content := strings.TrimSpace(readOptionalFile(filepath.Join(r.GitDir, "HEAD")))
		if id, isDetached := r.format.parseID(content); isDetached {
			return id, nil
		}
		if branch, isBranch := strings.CutPrefix(content, "ref: refs/heads/"); isBranch {
			if id, err := r.ReadRef("refs/heads/" + branch); err == nil {
				return id, nil
			}
		}
	}

	// Git resolves every other form, such as a branch that is a symbolic ref.
	stdout, err := captureOutput(r.newOfflineCommand(ctx, "rev-parse", "--quiet", "--verify", "HEAD"))
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok && exitErr.ExitCode() == 1 {
		return "", nil
	}
	return ID(stdout), err
}

// ListTree returns the files and symbolic links of commit, by path from the root. It fetches nothing.
func (r *Repo) ListTree(ctx context.Context, commit ID) (map[string]TreeEntry, error) {
	const symlinkMode = "120000"

	if err := r.format.validateIDs(commit); err != nil {
		return nil, err
	}
	stdout, err := captureOutput(r.newOfflineCommand(ctx, "ls-tree", "-r", "-z", "--full-tree", string(commit)))
	if err != nil {
		return nil, err
	}

	entries := make(map[string]TreeEntry, strings.Count(stdout, "\x00"))
	for record := range strings.SplitSeq(stdout, "\x00") {
		attributes, name, _ := strings.Cut(record, "\t")
		if mode, id, isBlob := strings.Cut(attributes, " blob "); isBlob {
			entries[name] = TreeEntry{ID: ID(id), IsSymlink: mode == symlinkMode}
		}
	}
	return entries, nil
}

// ListChangedPaths returns the paths whose content, type or presence differs between two commits. It fetches nothing.
func (r *Repo) ListChangedPaths(ctx context.Context, oldCommit, newCommit ID) ([]string, error) {
	if err := r.format.validateIDs(oldCommit, newCommit); err != nil {
		return nil, err
	}

	stdout, err := captureOutput(r.newOfflineCommand(ctx,
		"diff-tree", "-r", "-z", "--name-only", "--no-renames", string(oldCommit), string(newCommit), "--"))
	return slices.DeleteFunc(strings.Split(stdout, "\x00"), func(name string) bool { return name == "" }), err
}
