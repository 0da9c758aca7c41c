// Package checkouts runs init, writes, reads and sync in every kind of git checkout.
package checkouts

import (
	"os"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const logRef = "refs/dent8/facts"

func TestMain(m *testing.M) { testrepo.Main(m) }

// snapshotUserState returns the refs, HEAD, index, file status and shallowness of repo. dent8 must change none of them.
func snapshotUserState(repo *testrepo.Dir) string {
	return repo.Git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes") +
		repo.Exec("", "git", "rev-parse", "--symbolic-full-name", "HEAD").Stdout +
		repo.Exec("", "git", "ls-files", "--stage", ":/").Stdout +
		repo.Exec("", "git", "status", "--porcelain", "--untracked-files=no").Stdout +
		repo.Git("rev-parse", "--is-shallow-repository")
}

func formatNoteProposal(note string) string {
	return `{"subject":"repo:app","predicate":"note","value":"` + note + `"}`
}

func captureNote(repo *testrepo.Dir, note string) {
	repo.T.Helper()
	repo.Exec(formatNoteProposal(note), "dent8", "capture").RequireExitCode(0)
}

// assertRepoValid checks that git fsck passes, and that the pack has expectedValues after git gc and an index rebuild.
func assertRepoValid(repo *testrepo.Dir, expectedValues ...string) {
	repo.T.Helper()
	const fsck = "fsck --strict --no-dangling"
	for _, command := range []string{fsck, "gc -q --prune=now", fsck} {
		output := repo.Exec("", "git", strings.Fields(command)...).RequireExitCode(0)
		output.AssertNotContains("error", "warning", "fatal")
	}

	commonDirectory := repo.Git("rev-parse", "--path-format=absolute", "--git-common-dir")
	testrepo.RequireNoError(repo.T, os.Remove(commonDirectory+"/dent8/index.db"))
	repo.AssertPackValues(expectedValues...)
	repo.RunJSON("verify").AssertFields(testrepo.Fields{"findings.#": 0})
}

func TestEveryCheckout(t *testing.T) {
	for name, createCheckout := range testrepo.Checkouts() {
		t.Run(name, func(t *testing.T) {
			repo := createCheckout(t)
			stateBefore := snapshotUserState(repo)
			repo.RequireErrorCode("not-initialized", "context")
			repo.RunDent8("init")
			repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
			repo.RequireErrorCode("insufficient-authority", "supersede", "repo:app", "database", "mysql")
			captureNote(repo, "before the first sync")
			repo.RunJSON("explain", "repo:app", "database").AssertFields(testrepo.Fields{"value.text": "postgres"})
			repo.RunDent8("sync")

			teammate := testrepo.New(t)
			teammate.Git("clone", "-q", repo.Git("remote", "get-url", "origin"), ".")
			if teammate.Git("rev-parse", "--show-object-format") != repo.Git("rev-parse", "--show-object-format") {
				t.Fatal("the clones have different object formats")
			}
			teammate.RunDent8("init")
			captureNote(teammate, "from a teammate")
			teammate.RunDent8("sync")

			captureNote(repo, "written concurrently")
			repo.RunDent8("sync")
			teammate.RunDent8("sync")
			if repo.Git("rev-parse", logRef) != teammate.Git("rev-parse", logRef) {
				t.Error("the clones have different tips after a sync")
			}
			assertRepoValid(repo, "postgres", "before the first sync", "from a teammate", "written concurrently")

			repo.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
			repo.RunDent8("sync")
			if stateAfter := snapshotUserState(repo); stateAfter != stateBefore {
				t.Errorf("the user's refs, index or files changed from\n%s\nto\n%s", stateBefore, stateAfter)
			}

			captureNote(teammate, "by git fetch")
			teammate.RunDent8("sync")
			repo.Git("fetch", "-q")
			repo.RunDent8("context").AssertContains("sqlite", "by git fetch")
		})
	}
}

func TestFactsSurviveWorktreeRemoval(t *testing.T) {
	t.Parallel()
	for _, cloneFlags := range [][]string{nil, {"--bare"}} {
		repo := testrepo.Origin(t).Clone(cloneFlags...)
		repo.Git("worktree", "add", "-q", "../first")
		repo.Git("worktree", "add", "-q", "../second")
		first := repo.At("../first")
		second := repo.At("../second")
		first.RunDent8("init")
		first.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
		second.RunDent8("assert", "repo:app", "note", "from the second")

		repo.Git("worktree", "remove", "--force", "../first")
		testrepo.RequireNoError(t, os.RemoveAll(second.Path))

		repo.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
		repo.RunDent8("sync")
		assertRepoValid(repo, "sqlite", "from the second")
	}
}

func TestOrphanedWorktreeDoesNotUseEnclosingRepository(t *testing.T) {
	t.Parallel()
	repo := testrepo.Origin(t).Clone()
	repo.RunDent8("init")
	repo.Git("worktree", "add", "-q", "inner")
	testrepo.RequireNoError(t, os.RemoveAll(repo.Join(".git/worktrees")))

	repo.At("inner").RequireErrorCode("not-initialized", "assert", "repo:app", "note", "lost")
	repo.AssertPackValues()
}
