package check_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestHusky(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "husky", "node")
	repo := newProject(t)
	remote := addRemote(repo)
	repo.Write(".husky/pre-commit", "echo user hook ran\n")
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.state": "inactive"})
	repo.Run("", "husky")
	runHooksCommand(repo, "install").AssertFields(testrepo.Fields{
		"hooks.0.file":    ".husky/pre-commit",
		"hooks.0.state":   "installed",
		"hooks.0.changed": false,
	})

	assertPreCommitHookRuns(repo)
	execGit(repo, "commit", "--allow-empty", "-m", "Work").RequireExitCode(0).AssertContains("user hook ran")
	assertPushPublishesLog(repo, remote)
	runHooksCommand(repo, "uninstall")
	assertEqual(t, repo.Read(".husky/pre-commit"), "echo user hook ran\n")
}

func TestLefthook(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "lefthook")
	for name, userConfig := range map[string]string{
		"commands": "pre-commit:\n    commands:\n        user:\n            run: echo user hook ran\n",
		"jobs":     "pre-commit:\n  jobs:\n  - name: user\n    run: echo user hook ran",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newProject(t)
			remote := addRemote(repo)
			repo.Write("lefthook.yml", userConfig)
			runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.0.state": "inactive"})
			repo.Run("", "lefthook", "install")
			runHooksCommand(repo, "status").AssertFields(testrepo.Fields{"hooks.1.state": "installed"})
			assertPreCommitHookRuns(repo)
			repo.Git("add", "-A")
			execGit(repo, "commit", "-m", "Work").RequireExitCode(0).AssertContains("user hook ran")
			assertPushPublishesLog(repo, remote)
			runHooksCommand(repo, "uninstall")
			assertEqual(t, repo.Read("lefthook.yml"), userConfig)
		})
	}
}

func TestLefthookSyncsWhenPushChangesNoFile(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "lefthook")
	const outdatedConfig = "pre-push:\n  commands:\n    dent8:\n" +
		"      run: if true; then dent8 sync </dev/null; fi # added by dent8\n"

	for _, initialConfig := range []string{"", outdatedConfig} {
		repo := newProject(t)
		remote := addRemote(repo)
		repo.Git("push", "-q", "-u", "origin", "HEAD")
		repo.Write("lefthook.yml", initialConfig)
		runHooksCommand(repo, "install")
		runHooksCommand(repo, "install").AssertFields(testrepo.Fields{"hooks.1.changed": false})
		repo.Run("", "lefthook", "install")
		assertPushPublishesLog(repo, remote)
	}
}

func TestPreCommitSyncsAndChecksAllFiles(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "pre-commit")
	const configTemplate = "repos:\n- repo: file://%s\n  rev: %s\n  hooks:\n  - id: dent8-system\n  - id: dent8-sync\n"
	manifest, err := os.ReadFile("../../.pre-commit-hooks.yaml")
	testrepo.RequireNoError(t, err)
	source := testrepo.NewRepo(t)
	source.Write(".pre-commit-hooks.yaml", string(manifest))
	source.Commit("Add hooks")

	repo := newProject(t)
	remote := addRemote(repo)
	repo.Write(".pre-commit-config.yaml", fmt.Sprintf(configTemplate, source.Path, source.Git("rev-parse", "HEAD")))
	repo.Commit("Use pre-commit")
	repo.Run("", "pre-commit", "install", "--hook-type", "pre-push")
	runHooksCommand(repo, "status").AssertFields(testrepo.Fields{"hooks.1.file": ".pre-commit-config.yaml"})
	assertPushPublishesLog(repo, remote)
	remote.Clone().Run("", "pre-commit", "run", "--all-files")

	copyIssuerKey(repo, "key")
	repo.Commit("Leak")
	repo.Exec("", "pre-commit", "run", "--all-files").RequireExitCode(1).AssertContains("PRIVATE-KEY")
}

func TestUninstallKeepsUserCommandsUnderGeneratedKeys(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("lefthook.yml", "")
	runHooksCommand(repo, "install")
	repo.Write("lefthook.yml", repo.Read("lefthook.yml")+"    mine:\n      run: make\n")
	runHooksCommand(repo, "uninstall")
	assertEqual(t, repo.Read("lefthook.yml"), "pre-push:\n  commands:\n    mine:\n      run: make\n")
}

// newSourceRepo returns a repository with one commit of the current dent8 source.
func newSourceRepo(t *testing.T) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.Git("--work-tree", strings.TrimSuffix(readGoEnv(t, "GOMOD"), "go.mod"), "add", "-A")
	repo.Git("commit", "-qm", "dent8")
	return repo
}

// withGoToolchain returns repo with an environment that builds offline, with the Go caches of this test.
func withGoToolchain(t *testing.T, repo *testrepo.Dir) *testrepo.Dir {
	return repo.With(
		"GOCACHE="+readGoEnv(t, "GOCACHE"),
		"GOMODCACHE="+readGoEnv(t, "GOMODCACHE"),
		"GOPROXY=off",
		"CGO_ENABLED=0",
		"GOFLAGS=-trimpath",
		"PATH="+readGoEnv(t, "GOROOT")+"/bin"+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func readGoEnv(t *testing.T, name string) string {
	output, err := exec.Command("go", "env", name).Output()
	testrepo.RequireNoError(t, err)
	return strings.TrimSpace(string(output))
}

func TestPreCommit(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "pre-commit")
	const configTemplate = "repos:\n- repo: file://%s\n  rev: %s\n  hooks:\n  - id: %s\n"
	source := newSourceRepo(t)
	revision := source.Git("rev-parse", "HEAD")

	for _, hookID := range []string{"dent8", "dent8-system"} {
		t.Run(hookID, func(t *testing.T) {
			repo := withGoToolchain(t, newProject(t))
			repo.Write(".pre-commit-config.yaml", fmt.Sprintf(configTemplate, source.Path, revision, hookID))
			repo.Commit("Use pre-commit")
			repo.Run("", "pre-commit", "install", "--install-hooks")
			assertPreCommitHookRuns(repo)

			result := runHooksCommand(repo, "install")
			result.AssertFields(testrepo.Fields{"hooks.0.file": ".pre-commit-config.yaml", "hooks.0.changed": false})
		})
	}
}
