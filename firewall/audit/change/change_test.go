package change_test

import (
	"slices"
	"testing"

	"dent8/firewall/audit/change"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func newRepoWithFiles(t *testing.T) (*testrepo.Dir, *gitstore.Repo) {
	dir := testrepo.NewRepo(t)
	dir.Write("modified", "old\n")
	dir.Write("deleted", "old\n")
	dir.Write("unchanged", "marker\n")
	dir.Commit("start")

	repo, err := gitstore.Open(dir.Path, dir.Env)
	testrepo.RequireNoError(t, err)
	return dir, repo
}

func assertPaths(t *testing.T, files []change.File, expected ...string) {
	t.Helper()
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	if !slices.Equal(paths, expected) {
		t.Errorf("paths = %q, expected %q", paths, expected)
	}
}

func TestOpenStagedReadsTheIndex(t *testing.T) {
	dir, repo := newRepoWithFiles(t)
	dir.Write("added", "staged\n")
	dir.Write("modified", "staged\n")
	dir.Git("rm", "-q", "deleted")
	dir.Git("add", "-A")
	dir.Write("modified", "unstaged\n")

	staged, err := change.OpenStaged(t.Context(), repo)
	testrepo.RequireNoError(t, err)
	defer staged.Close()

	assertPaths(t, staged.Files, "added", "modified")
	for path, expected := range map[string]string{"modified": "staged\n", "deleted": ""} {
		content, isChanged, err := staged.ReadVersion(t.Context(), path)
		if err != nil || !isChanged || string(content) != expected {
			t.Errorf("ReadVersion(%q) = %q, %v, %v; expected %q", path, content, isChanged, err, expected)
		}
	}

	versions, err := staged.ReadEarlierVersions(t.Context(), "modified")
	if err != nil || len(versions) != 1 || string(versions[0]) != "old\n" {
		t.Errorf("ReadEarlierVersions = %q, %v; expected the committed content", versions, err)
	}
	for path, expected := range map[string]bool{"added": true, "modified": false} {
		if actual := staged.IntroducesCitation(fact.Citation{Path: path}); actual != expected {
			t.Errorf("IntroducesCitation(%q) = %v, expected %v", path, actual, expected)
		}
	}
}

func TestOnlyIdenticalContentIsMoved(t *testing.T) {
	dir, repo := newRepoWithFiles(t)
	dir.Git("mv", "unchanged", "renamed")
	dir.Git("mv", "deleted", "edited")
	dir.Write("edited", "new\n")
	dir.Git("add", "-A")

	staged, err := change.OpenStaged(t.Context(), repo)
	testrepo.RequireNoError(t, err)
	defer staged.Close()
	assertPaths(t, slices.DeleteFunc(staged.Files, func(file change.File) bool { return !file.IsMoved }), "renamed")
}

func TestOpenSinceListsIntermediateVersions(t *testing.T) {
	dir, repo := newRepoWithFiles(t)
	dir.Write("temporary", "draft\n")
	dir.Commit("add")
	dir.Git("rm", "-q", "temporary")
	dir.Write("modified", "new\n")
	dir.Commit("remove")

	since, err := change.OpenSince(t.Context(), repo, "HEAD~2")
	testrepo.RequireNoError(t, err)
	defer since.Close()
	assertPaths(t, since.Files, "modified")
	assertPaths(t, since.IntermediateFiles, "temporary")

	if _, err := change.OpenSince(t.Context(), repo, "missing"); !errcode.Is(err, errcode.InvalidArgument) {
		t.Errorf("OpenSince(missing) = %v, expected %s", err, errcode.InvalidArgument)
	}
}

func TestOpenTrackedSelectsByContentOrPath(t *testing.T) {
	dir, repo := newRepoWithFiles(t)
	dir.Write("untracked", "marker\n")
	include := func(path string) bool { return path == "modified" }

	for text, expected := range map[string][]string{"marker": {"modified", "unchanged"}, "absent": {"modified"}} {
		tracked, err := change.OpenTracked(t.Context(), repo, include, text)
		testrepo.RequireNoError(t, err)
		assertPaths(t, tracked.Files, expected...)
		tracked.Close()
	}
}
