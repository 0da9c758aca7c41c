package check_test

import (
	"os"
	"testing"

	"dent8/internal/testrepo"
)

const (
	queuePath        = ".dent8/proposals.jsonl"
	claimPath        = ".dent8/.proposals.jsonl.1a.claim"
	outsiderProposal = `{"subject":"repo:app","predicate":"note","value":"from a pull request"}` + "\n"
)

func commitProposal(repo *testrepo.Dir, path string) {
	repo.Write(path, outsiderProposal)
	repo.Git("add", "-f", path)
	repo.Git("commit", "-qm", "Add a queue")
}

func TestTrackedQueueIsNeverCaptured(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	linked := repo.At("../linked")
	repo.Git("worktree", "add", "-q", "-b", "topic", linked.Path)
	commitProposal(linked, queuePath)
	commitProposal(linked, claimPath)
	testrepo.RequireNoError(t, os.Symlink(linked.Join(queuePath), repo.Join("alias.jsonl")))
	tipBefore := repo.Git("rev-parse", logRef)

	linked.RunDent8("hook", "start", "--agent", "claude-code")
	repo.RunDent8("hook", "flush")
	linked.With("GIT_LITERAL_PATHSPECS=1").RunDent8("hook", "flush")
	linked.RequireErrorCode("invalid-argument", "capture", queuePath, "--consume")
	linked.RequireErrorCode("invalid-argument", "capture", claimPath)
	repo.RequireErrorCode("invalid-argument", "capture", linked.Join(queuePath))
	repo.RequireErrorCode("invalid-argument", "capture", "alias.jsonl", "--consume")
	linked.Exec("", "sh", "-c", "dent8 capture < "+queuePath).RequireExitCode(2)
	assertEqual(t, linked.Git("status", "--porcelain"), "")

	linked.Git("rm", "-q", "--cached", queuePath, claimPath)
	linked.RunDent8("hook", "flush")
	assertEqual(t, repo.Git("rev-parse", logRef), tipBefore)
}

func TestTrackedClaimDoesNotBlockLocalQueue(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	commitProposal(repo, claimPath)
	repo.Write(queuePath, `{"subject":"repo:app","predicate":"note","value":"from the local agent"}`+"\n")

	repo.RunDent8("hook", "flush")

	repo.AssertPackValues("make test", "from the local agent")
	assertEqual(t, repo.Read(claimPath), outsiderProposal)
}

func TestCheckFailsOnTrackedQueue(t *testing.T) {
	t.Parallel()
	for _, path := range []string{queuePath, claimPath, ".dent8/Proposals.JSONL"} {
		repo := newProject(t)
		assertFails := func(args ...string) {
			t.Helper()
			result := assertCheckFails(t, runCheck(repo, args...), "TRACKED-QUEUE")
			result.AssertFields(testrepo.Fields{"details.0.file": path})
		}

		repo.Write(path, outsiderProposal)
		runCheck(repo).RequireExitCode(0)
		repo.Git("add", "-f", path)
		assertFails("--staged")
		repo.Git("commit", "-qm", "Add a queue")
		assertFails()
		assertFails("--base", "HEAD~")

		applyFix(repo, runCheck(repo), "git rm")
		runCheck(repo, "--staged").RequireExitCode(0)
		runCheck(repo).RequireExitCode(0)
	}
}

func TestFlushOfEmptyQueueRunsNoGitProcess(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write(queuePath, "")
	tracePath := repo.Write("../git-trace", "")

	repo.With("GIT_TRACE="+tracePath).RunDent8("hook", "flush")

	assertEqual(t, repo.Read("../git-trace"), "")
}
