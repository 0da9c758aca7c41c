// Package mcp tests the MCP server, the daemon and the proxy through the dent8 binary.
package mcp

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const (
	databaseURI       = "dent8://repo/app/database"
	databaseArguments = `{"subject":"repo:app","predicate":"database"}`
	noteValue         = "the cart tests need redis"
	noteArguments     = `{"subject":"repo:app","predicate":"note","value":"` + noteValue + `"}`
)

type fields = testrepo.Fields

func TestMain(m *testing.M) { testrepo.Main(m) }

// newRepoWithHumanFact returns a repository that contains `repo:app database postgres` at high authority.
func newRepoWithHumanFact(t testing.TB) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	return repo
}

func getLogTip(repo *testrepo.Dir) string { return repo.Git("rev-parse", "refs/dent8/facts") }

func assertLogTip(repo *testrepo.Dir, expected string) {
	repo.T.Helper()
	if actual := getLogTip(repo); actual != expected {
		repo.T.Errorf("log tip = %s, expected %s", actual, expected)
	}
}

// withScanner returns repo with a scanner in its environment that always returns verdict.
func withScanner(repo *testrepo.Dir, verdict string) *testrepo.Dir {
	script := fmt.Sprintf("#!/bin/sh\ncat >/dev/null\necho '{\"verdict\":%q,\"reason\":\"by rule\"}'\n", verdict)
	return repo.With("DENT8_CONTENT_CHECK=" + repo.Write("../"+verdict+".sh", script))
}

// withHumanKey returns repo with the human key in its environment, as an agent may inherit it from a shell.
func withHumanKey(repo *testrepo.Dir) *testrepo.Dir {
	return repo.With("DENT8_IDENTITY_KEY=" + repo.RunJSON("identity", "status", "--as", "human").Field("key_path"))
}

// newSocketPath returns an unused socket path. A path under t.TempDir can exceed the length limit for sockets.
func newSocketPath(t testing.TB) string {
	directory, err := os.MkdirTemp("", "d8")
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(directory) })
	return filepath.Join(directory, "s")
}

func formatSocketVariable(socketPath string) string { return "DENT8_DAEMON_SOCKET=" + socketPath }

// startDaemon starts a daemon on a new socket and returns the environment variable that selects it.
func startDaemon(repo *testrepo.Dir) string {
	socketPath := newSocketPath(repo.T)
	startDaemonProcess(repo, "--socket", socketPath)
	return formatSocketVariable(socketPath)
}

// startDaemonProcess runs `dent8 daemon serve` until the test ends. It returns when the daemon is listening.
func startDaemonProcess(repo *testrepo.Dir, flags ...string) *exec.Cmd {
	cmd := repo.Command("dent8", append([]string{"daemon", "serve"}, flags...)...)
	stderr, err := cmd.StderrPipe()
	testrepo.RequireNoError(repo.T, err)
	testrepo.RequireNoError(repo.T, cmd.Start())
	repo.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	line, err := bufio.NewReader(stderr).ReadString('\n')
	if !strings.HasPrefix(line, "listening on ") {
		repo.T.Fatalf("daemon did not start: stderr = %q, error = %v", line, err)
	}
	return cmd
}

// A connectFunc starts an MCP server process with flags and returns an initialized client.
type connectFunc func(repo *testrepo.Dir, flags ...string) *mcpClient

func connectToServer(repo *testrepo.Dir, flags ...string) *mcpClient {
	return startClient(repo.T, repo.Command("dent8", append([]string{"mcp", "serve"}, flags...)...))
}

func connectToProxy(repo *testrepo.Dir, flags ...string) *mcpClient {
	return startClient(repo.T, repo.Command("dent8", append([]string{"mcp", "proxy"}, flags...)...))
}

// runWithEachTransport runs test against `mcp serve`, and against a daemon through `mcp proxy`.
func runWithEachTransport(t *testing.T, test func(repo *testrepo.Dir, connect connectFunc)) {
	t.Parallel()
	t.Run("serve", func(t *testing.T) {
		t.Parallel()
		test(newRepoWithHumanFact(t), connectToServer)
	})
	t.Run("proxy", func(t *testing.T) {
		t.Parallel()
		test(newRepoWithHumanFact(t), func(repo *testrepo.Dir, flags ...string) *mcpClient {
			return connectToProxy(repo.With(startDaemon(repo)), flags...)
		})
	})
}
