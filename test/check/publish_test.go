package check_test

import (
	"testing"

	"dent8/internal/testrepo"
)

// assertOnlyRealPushPublishes runs each git command in dryRuns, then a real push, with an unpushed fact in repo.
func assertOnlyRealPushPublishes(repo, remote *testrepo.Dir, dryRuns ...[]string) {
	repo.T.Helper()
	repo.Write("code.txt", repo.Git("rev-parse", "HEAD"))
	repo.Git("add", "code.txt")
	repo.Git("commit", "-qnm", "Change the code")
	repo.RunDent8("assert", "repo:app", "note", "written at "+repo.Git("rev-parse", "HEAD"))
	refsBefore := remote.Git("for-each-ref")

	for _, args := range dryRuns {
		output := execGit(repo, args...).RequireExitCode(0)
		if remote.Git("for-each-ref") != refsBefore {
			repo.T.Fatalf("git %v changed a ref on the remote\n%s", args, output)
		}
	}

	output := execGit(repo, "push").RequireExitCode(0)
	if remote.Git("rev-parse", logRef) != repo.Git("rev-parse", logRef) {
		repo.T.Errorf("git push did not push the log\n%s", output)
	}
}

func TestDryRunPublishesNoFacts(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	runHooksCommand(repo, "install")
	repo.Git("config", "alias.preview", "push -n")
	repo.Git("config", "alias.shell-preview", "!git push --dry")

	assertOnlyRealPushPublishes(repo, remote,
		[]string{"push", "--dry-run"},
		[]string{"-C", ".", "push", "origin", "main", "-fn"},
		[]string{"preview"},
		[]string{"shell-preview"})
}

func TestDryRunThroughHookManagers(t *testing.T) {
	t.Parallel()
	const preCommitConfig = "repos:\n- repo: local\n  hooks:\n" +
		"  - {id: sync, name: sync, entry: dent8 sync, language: system, pass_filenames: false, stages: [push]}\n"

	for program, install := range map[string]func(*testrepo.Dir){
		"husky": func(repo *testrepo.Dir) {
			repo.Run("", "husky")
			runHooksCommand(repo, "install")
		},
		"lefthook": func(repo *testrepo.Dir) {
			repo.Write("lefthook.yml", "")
			runHooksCommand(repo, "install")
			repo.Run("", "lefthook", "install")
		},
		"pre-commit": func(repo *testrepo.Dir) {
			repo.Write(".pre-commit-config.yaml", preCommitConfig)
			repo.Commit("Configure pre-commit")
			repo.Run("", "pre-commit", "install", "--hook-type", "pre-push")
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			testrepo.RequireProgram(t, program)
			repo := newProject(t)
			remote := addRemote(repo)
			install(repo)

			assertOnlyRealPushPublishes(repo, remote, []string{"push", "-n"})
		})
	}
}

func TestHookOfFirstReleaseRespectsDryRunAndIsUpgraded(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	runHooksCommand(repo, "install")
	currentHook := repo.Read(".git/hooks/pre-push")
	replaceInFile(repo, ".git/hooks/pre-push", "DENT8_PRE_PUSH=1 ", "")

	assertOnlyRealPushPublishes(repo, remote, []string{"push", "-n"})

	if runHooksCommand(repo, "status").Field("hooks.1.note") == "" {
		t.Error("hooks status has no note for the outdated line")
	}
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.1.changed": true})
	assertEqual(t, repo.Read(".git/hooks/pre-push"), currentHook)
}

func TestLogIsNotPushedAsFirstBranch(t *testing.T) {
	t.Parallel()
	const logBranch = "refs/heads/dent8/facts"
	repo := newProject(t)
	remote := testrepo.NewRepo(t, "--bare")
	repo.Git("remote", "add", "origin", remote.Path)
	repo.Write(configPath, repo.Read(configPath)+"remote_ref = \""+logBranch+"\"\n")
	runHooksCommand(repo, "install")

	repo.RequireErrorCode("store-unavailable", "sync").RequireExitCode(3)
	assertEqual(t, remote.Git("for-each-ref"), "")

	repo.Git("push", "-qu", "origin", "main")
	assertEqual(t, remote.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main")

	repo.Git("push", "-q")
	assertEqual(t, remote.Git("rev-parse", logBranch), repo.Git("rev-parse", logRef))
}

func TestInstallIgnoresOtherCommandsInHook(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write(".git/hooks/pre-commit", "#!/bin/sh\necho 'remember to run dent8 checkpoint'\n")

	runHooksCommand(repo, "status").AssertFields(testrepo.Fields{"hooks.0.state": "missing"})
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.changed": true})
	assertPreCommitHookRuns(repo)
}
