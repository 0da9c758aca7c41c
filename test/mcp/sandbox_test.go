//go:build linux

package mcp

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// A sandboxCommand is the program and leading arguments that run dent8 with a read-only git directory.
type sandboxCommand []string

func mountGitDirectoryReadOnly(repo *testrepo.Dir) sandboxCommand {
	testrepo.RequireProgram(repo.T, "unshare", "mount")
	const script = `mount --bind -o ro "$0" "$0" && exec dent8 "$@"`
	sandbox := sandboxCommand{"unshare", "-rm", "sh", "-c", script, repo.Join(".git")}
	if output := sandbox.runDent8(repo, "--version"); output.Exit != 0 {
		testrepo.Skip(repo.T, "needs user namespaces: "+output.Stderr)
	}
	return sandbox
}

func removeWritePermissions(repo *testrepo.Dir) sandboxCommand {
	repo.Run("", "chmod", "-R", "a-w", ".git")
	repo.T.Cleanup(func() { repo.Run("", "chmod", "-R", "u+w", ".git") })
	if os.Geteuid() != 0 {
		return sandboxCommand{"dent8"}
	}

	// Root ignores file modes unless it drops CAP_DAC_OVERRIDE.
	testrepo.RequireProgram(repo.T, "setpriv")
	return sandboxCommand{"setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", "dent8"}
}

func (s sandboxCommand) runDent8(repo *testrepo.Dir, args ...string) testrepo.Output {
	return repo.Exec("", s[0], slices.Concat(s[1:], args)...)
}

func (s sandboxCommand) newCommand(repo *testrepo.Dir, args ...string) *exec.Cmd {
	return repo.Command(s[0], slices.Concat(s[1:], args)...)
}

func TestReadOnlyGitDirectory(t *testing.T) {
	t.Parallel()
	for name, createSandbox := range map[string]func(*testrepo.Dir) sandboxCommand{
		"mount": mountGitDirectoryReadOnly,
		"modes": removeWritePermissions,
	} {
		for _, indexState := range []string{"present", "missing"} {
			t.Run(name+"/index "+indexState, func(t *testing.T) {
				t.Parallel()
				repo := newRepoWithHumanFact(t)
				if indexState == "missing" {
					testrepo.RequireNoError(t, os.Remove(repo.Join(".git/dent8/index.db")))
				}
				sandbox := createSandbox(repo)

				for _, command := range []string{
					"context", "facts list", "explain repo:app database", "replay repo:app database",
				} {
					sandbox.runDent8(repo, strings.Fields(command)...).RequireExitCode(0).AssertContains("postgres")
				}
				sandbox.runDent8(repo, "verify").RequireExitCode(0)
				hint := sandbox.runDent8(repo, "assert", "repo:app", "note", noteValue, "-o", "json").
					RequireExitCode(3).Field("hint")

				client := startClient(t, sandbox.newCommand(repo, "mcp", "serve"))
				client.callTool("explain", databaseArguments).assertFields(fields{"value.text": "postgres"})
				client.readResource(databaseURI).assertFields(fields{"value.text": "postgres"})
				client.assertToolError("store-unavailable", "assert", noteArguments).
					assertFields(fields{"hint": hint})

				// The hint ends with the proposal line for the queue.
				repo.Run("", "chmod", "-R", "u+w", ".git")
				instruction, proposal, _ := strings.Cut(hint, "{")
				if !strings.Contains(instruction, ".dent8/proposals.jsonl") {
					t.Errorf("hint = %q, expected it to contain the queue path", hint)
				}
				repo.Exec("{"+proposal, "dent8", "capture").RequireExitCode(0)
				repo.RunJSON("explain", "repo:app", "note").AssertFields(fields{"value.text": noteValue})
			})
		}
	}
}

func TestDaemonWritesForSandboxedClient(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	sandbox := mountGitDirectoryReadOnly(repo)
	repo = repo.With(startDaemon(repo))

	sandbox.runDent8(repo, "assert", "repo:app", "linter", "vet").RequireExitCode(0)
	sandbox.runDent8(repo, "explain", "repo:app", "linter", "-o", "json").
		RequireExitCode(0).AssertFields(fields{"value.text": "vet"})

	client := startClient(t, sandbox.newCommand(repo, "mcp", "proxy"))
	client.callTool("assert", noteArguments)
	client.readResource(databaseURI)
	repo.RunJSON("replay", "repo:app", "database").AssertElement("events", fields{"kind": "fact.retrieved"})
	repo.RunDent8("verify")
}
