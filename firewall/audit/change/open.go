package change

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/citation"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// OpenStaged returns the difference between HEAD and the index.
func OpenStaged(ctx context.Context, repo *gitstore.Repo) (*Change, error) {
	diff, err := readRawDiff(ctx, repo, []string{"diff", "--cached"}, nil)
	if err != nil {
		return nil, err
	}
	change := newChange(diff.files, "HEAD")

	mergeHeads, _ := os.ReadFile(filepath.Join(repo.GitDir, "MERGE_HEAD")) // exists only during a merge
	change.parents = append(change.parents, strings.Fields(string(mergeHeads))...)

	changedBlobs := map[string]string{}
	for path, file := range change.changedFiles {
		changedBlobs[path] = file.blobID
	}
	change.After = citation.OpenStagedOver(repo, changedBlobs)
	change.Before = change.After.At("HEAD")
	return change, nil
}

// OpenSince returns the difference between HEAD and its merge base with revision.
func OpenSince(ctx context.Context, repo *gitstore.Repo, revision string) (*Change, error) {
	base, err := repo.Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil || !primitive.IsCommitID(base) {
		return nil, errcode.Errorf(errcode.InvalidArgument, "the base %q is not a commit of this clone", revision).
			WithHint("fetch it first; in CI, check out the whole history")
	}
	mergeBase, err := repo.Output(ctx, "merge-base", base, "HEAD")
	if err != nil {
		return nil, errcode.Errorf(errcode.InvalidArgument, "HEAD and the base %q have no common ancestor", revision).
			WithHint("in a shallow clone, run `git fetch --unshallow`")
	}

	diff, err := readRawDiff(ctx, repo, []string{"diff-tree", "-r"}, []string{mergeBase, "HEAD"})
	if err != nil {
		return nil, err
	}
	logCommand := []string{"log", "--format=%H", "--no-show-signature"}
	history, err := readRawDiff(ctx, repo, logCommand, []string{base + "..HEAD"})
	if err != nil {
		return nil, err
	}

	change := newChange(diff.files, mergeBase)
	change.commits = history.commits
	change.IntermediateFiles = slices.DeleteFunc(history.files, func(file File) bool {
		isFinalVersion := change.changedFiles[file.Path].blobID == file.blobID
		return !file.isRegular || isFinalVersion
	})
	change.Base = base
	change.After = citation.OpenCommit(repo, "HEAD")
	change.Before = change.After.At(mergeBase)
	return change, nil
}

func newChange(files []File, parent string) *Change {
	isDeletedBlob := map[string]bool{}
	for _, file := range files {
		if file.deletedBlobID != "" {
			isDeletedBlob[file.deletedBlobID] = true
		}
	}

	change := &Change{parents: []string{parent}, changedFiles: make(map[string]File, len(files))}
	for _, file := range files {
		file.IsMoved = isDeletedBlob[file.blobID]
		change.changedFiles[file.Path] = file
		if file.isRegular {
			change.Files = append(change.Files, file)
		}
	}
	return change
}

// OpenTracked returns the work tree. Its Files are the tracked files that contain one of texts, or for whose path
// include returns true.
func OpenTracked(
	ctx context.Context, repo *gitstore.Repo, include func(path string) bool, texts ...string,
) (*Change, error) {
	paths, err := listFilesContaining(ctx, repo, texts)
	if err != nil {
		return nil, err
	}
	tracked, err := repo.ListFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range tracked {
		if include(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)

	change := &Change{After: citation.OpenWorkTree(repo), workTreeRoot: repo.WorkTree}
	for _, path := range slices.Compact(paths) {
		info, err := os.Lstat(filepath.Join(repo.WorkTree, path))
		if err == nil && info.Mode().IsRegular() && info.Size() <= citation.MaxFileBytes {
			change.Files = append(change.Files, File{Path: path})
		}
	}
	return change, nil
}

// listFilesContaining returns the paths of the tracked files that contain one of texts.
func listFilesContaining(ctx context.Context, repo *gitstore.Repo, texts []string) ([]string, error) {
	const exitCodeNoMatch = 1

	args := []string{"grep", "-z", "-l", "-F", "--no-color", "--no-recurse-submodules"}
	for _, text := range texts {
		args = append(args, "-e", text)
	}

	paths, err := repo.OutputRecords(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitCodeNoMatch {
		return nil, nil
	}
	return paths, err
}
