package check_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dent8/internal/testrepo"
)

func runHooksCommand(repo *testrepo.Dir, subcommand string) testrepo.Output {
	return repo.RunJSON("hooks", subcommand, "--git")
}

// assertPreCommitHookRuns checks that a commit with drift gets a warning, and that one with a private key fails.
func assertPreCommitHookRuns(repo *testrepo.Dir) {
	repo.T.Helper()
	editCitedLines(repo)
	execGit(repo, "commit", "-am", "Drift").RequireExitCode(0).AssertContains("DRIFTED")

	copyIssuerKey(repo, "key")
	repo.Git("add", "key")
	execGit(repo, "commit", "-m", "Leak").RequireExitCode(1).AssertContains("PRIVATE-KEY")
	repo.Git("rm", "-qf", "key")
}

// assertPushPublishesLog writes a fact, checks that git push also pushes the log, and returns the output of git push.
func assertPushPublishesLog(repo, remote *testrepo.Dir) testrepo.Output {
	repo.T.Helper()
	repo.RunDent8("assert", "repo:app", "note", "pushed from "+filepath.Base(repo.Path))
	output := execGit(repo, "push", "origin", "HEAD").RequireExitCode(0)
	if remote.Git("rev-parse", logRef) != repo.Git("rev-parse", logRef) {
		repo.T.Errorf("the facts were not pushed\n%s", output)
	}
	return output
}

func TestHooksInLinkedWorktree(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	linked := repo.At("../linked")
	repo.Git("worktree", "add", "-q", "-b", "topic", linked.Path)
	hookPath := repo.Join(".git/hooks/pre-commit")

	runHooksCommand(linked, "install").AssertFields(testrepo.Fields{"hooks.0.file": hookPath})
	assertPreCommitHookRuns(linked)
	assertPushPublishesLog(linked, remote)
	assertEqual(t, repo.Git("status", "--porcelain")+linked.Git("status", "--porcelain"), "")

	runHooksCommand(repo, "uninstall")
	if _, err := os.Lstat(hookPath); err == nil {
		t.Error("the pre-commit hook exists after uninstall")
	}
}

func TestHookChecksOnlyCommittedContent(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	runHooksCommand(repo, "install")
	replaceInFile(repo, "Makefile", "go vet", "staticcheck")
	repo.Git("add", "Makefile")
	editCitedLines(repo)
	execGit(repo, "commit", "-m", "Lint").RequireExitCode(0).AssertNotContains("DRIFTED")

	repo.Git("add", "Makefile")
	replaceInFile(repo, "Makefile", "go test -race", "go test")
	repo.Write("docs/page", "text\n")
	repo.Git("add", "docs")
	partialCommit := execGit(repo, "-C", "docs", "commit", "-m", "Only the page", "page")
	partialCommit.RequireExitCode(0).AssertNotContains("DRIFTED")
	execGit(repo, "-C", "docs", "commit", "-m", "Race").RequireExitCode(0).AssertContains("DRIFTED")
}

func TestExistingHookStillRuns(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	const userHook = "#!/usr/bin/env bash\nset -eu\nexec \"$(dirname \"$0\")/lib/$(basename \"$0\")\" \"$@\""
	for _, name := range []string{"pre-commit", "pre-push"} {
		repo.Write(".git/hooks/"+name, userHook)
		repo.Write(".git/hooks/lib/"+name, "#!/bin/sh\necho \"user hook ran: $1 $(cat)\"\nexit \"${STATUS:-0}\"\n")
	}
	runHooksCommand(repo, "install")
	installedHook := repo.Read(".git/hooks/pre-push")
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.1.changed": false})
	assertEqual(t, repo.Read(".git/hooks/pre-push"), installedHook)

	assertPreCommitHookRuns(repo)
	withFailingHook := repo.With("STATUS=1")
	execGit(withFailingHook, "commit", "--allow-empty", "-m", "No").RequireExitCode(1).AssertContains("user hook ran")
	execGit(withFailingHook, "push").RequireExitCode(1)
	assertPushPublishesLog(repo, remote).AssertContains("user hook ran: origin HEAD " + repo.Git("rev-parse", "HEAD"))

	runHooksCommand(repo, "uninstall")
	assertEqual(t, repo.Read(".git/hooks/pre-commit")+repo.Read(".git/hooks/pre-push"), userHook+userHook)
}

func TestUninstallRestoresOriginalContent(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	for name, contents := range map[string][]string{
		".git/hooks/pre-commit": {
			"#!/bin/sh", "#!/bin/sh\n", "", "npm test", "#!/bin/sh\r\ntrue\r\n", "\ufeff#!/bin/sh\ntrue\n",
		},
		"lefthook.yml": {
			"", "colors: false", "pre-commit:", "\ufeffpre-commit:\r\n    commands:\r\n        a:\r\n            run: b\r\n",
		},
	} {
		for _, content := range contents {
			repo.Write(name, content)
			runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.file": name})
			repo.Exec("", "cat", name).AssertContains("dent8 check --staged")
			runHooksCommand(repo, "uninstall")
			assertEqual(t, repo.Read(name), content)
		}
		testrepo.RequireNoError(t, os.Remove(repo.Join(name)))
	}
}

func TestUnsupportedHookFilesAreNotModified(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		".git/hooks/pre-commit": "#!/usr/bin/env python3\nprint()\n",
		"lefthook.yml":          "pre-commit: {commands: {}}\npre-push: {commands: {}}\n",
		"lefthook.toml":         "colors = false\n",
		"linked":                "#!/bin/sh\n",
	} {
		repo := testrepo.NewRepo(t)
		repo.Write(name, content)
		if name == "linked" {
			testrepo.RequireNoError(t, os.Symlink("../../linked", repo.Join(".git/hooks/pre-commit")))
		}

		result := runHooksCommand(repo, "install").AssertContains("dent8 check --staged")
		result.AssertFields(testrepo.Fields{"hooks.0.state": "manual"})
		assertEqual(t, repo.Read(name), content)
	}
}

func TestNonExecutableHookStaysDisabled(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	testrepo.RequireNoError(t, os.Chmod(repo.Write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n"), 0o644))
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.state": "inactive"})
	repo.Commit("The hook is still off")
}

func TestSharedHooksPathWorksWithoutDent8Installed(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	repo.Git("config", "core.hooksPath", "tools/hooks")
	gitConfigBefore := repo.Read(".git/config")
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.file": "tools/hooks/pre-commit"})
	assertEqual(t, repo.Read(".git/config"), gitConfigBefore)
	repo.Commit("Share the hooks")
	assertPreCommitHookRuns(repo)
	assertPushPublishesLog(repo, remote)

	gitPath, err := exec.LookPath("git")
	testrepo.RequireNoError(t, err)
	binDirectory := testrepo.New(t)
	testrepo.RequireNoError(t, os.Symlink(gitPath, binDirectory.Join("git")))
	teammate := remote.Clone("-c", "core.hooksPath=tools/hooks").With("PATH=" + binDirectory.Path)
	runHooksCommand(teammate, "status").AssertFields(testrepo.Fields{"hooks.0.state": "inactive"})
	execGit(teammate, "commit", "--allow-empty", "-m", "Work").RequireExitCode(0).AssertNotContains("dent8")
	execGit(teammate, "push", "-q").RequireExitCode(0).AssertNotContains("dent8")
}

func TestFailedSyncDoesNotBlockPush(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	runHooksCommand(repo, "install")
	remote.Write("hooks/update", "#!/bin/sh\ntest \"$1\" != "+logRef+"\n")
	repo.RunDent8("assert", "repo:app", "note", "rejected by the remote")
	repo.Commit("Work")
	logTipBefore := remote.Git("rev-parse", logRef)

	// The error of the sync names the rejected ref.
	execGit(repo, "push").RequireExitCode(0).AssertContains(logRef)

	assertEqual(t, remote.Git("rev-parse", logRef), logTipBefore)
	assertEqual(t, remote.Git("rev-parse", "main"), repo.Git("rev-parse", "main"))
}
