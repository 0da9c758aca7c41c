package mcp

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// dialDaemon starts a daemon and returns its socket path and an uninitialized client connected directly to it.
func dialDaemon(repo *testrepo.Dir) (socketPath string, client *mcpClient) {
	socketPath = newSocketPath(repo.T)
	startDaemonProcess(repo, "--socket", socketPath)

	connection, err := net.Dial("unix", socketPath)
	testrepo.RequireNoError(repo.T, err)
	repo.T.Cleanup(func() { connection.Close() })
	return socketPath, newClient(repo.T, connection, connection)
}

func TestCLIWritesThroughDaemon(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	repo.Commit("Pin the log")
	repo.Git("worktree", "add", "-q", "../other")
	workTree := repo.At("../other/sub").With(startDaemon(repo))
	workTree.Write("only-here.txt", "text\n")

	workTree.RunJSON("assert", "repo:app", "linter", "vet", "--cite", "only-here.txt").
		AssertFields(fields{"agent_key": true})
	workTree.RunJSON("explain", "repo:app", "linter").AssertFields(fields{"citations.0.path": "sub/only-here.txt"})

	factID := repo.RunJSON("explain", "repo:app", "database").Field("fact_id")
	workTree.RunJSON("assert", "repo:app", "database", "postgres").
		AssertFields(fields{"fact_id": factID, "recorded": true})
	workTree.RunDent8("assert", "repo:app", "nothing", "null", "--json")
	workTree.RunJSON("supersede", "repo:app", "database", "sqlite", "--as", "human").
		AssertFields(fields{"authority": "high", "source": "source:human"})
	workTree.RunDent8("reinforce", "repo:app", "database", "sqlite")
	workTree.RunDent8("retract", "repo:app", "linter")

	for _, failingArgs := range [][]string{
		{"supersede", "repo:app", "database", "mysql"},
		{"assert", "repo:app", "note", "x", "-a", "high"},
		{"assert", "repo:app", "note", "\xff"},
		{"expire", "repo:app", "none"},
	} {
		direct := repo.ExecJSON(failingArgs...)
		delegated := workTree.ExecJSON(failingArgs...)
		if delegated.Exit == 0 || delegated.Exit != direct.Exit || delegated.Stdout != direct.Stdout {
			t.Errorf("expected identical failures\ndirect: %s\nthrough the daemon: %s", direct, delegated)
		}
	}
	repo.RunDent8("verify")
}

func TestDaemonRejectsHumanKeyFromAgent(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	initialTip := getLogTip(repo)

	// Only the client has the agent variable, as when a person starts the daemon outside the sandbox.
	person := repo.With(startDaemon(repo))
	agent := person.With("CODEX_THREAD_ID=1")

	agent.RequireErrorCode("identity-rejected", "supersede", "repo:app", "database", "mysql", "--as", "human").
		AssertFields(fields{"inboxed": true})
	assertLogTip(repo, initialTip)
	repo.RunJSON("review").AssertValues("items.*.proposal.code", "identity-rejected")

	// The proxy cannot use the key, so its connection is read-only.
	const arguments = `{"subject":"repo:app","predicate":"database","value":"sqlite"}`
	connectToProxy(agent, "--as", "human").assertToolError("identity-rejected", "supersede", arguments)
	assertLogTip(repo, initialTip)

	// The same daemon accepts both writes from a client without the variable.
	person.RunJSON("supersede", "repo:app", "database", "mysql", "--as", "human").
		AssertFields(fields{"authority": "high"})
	connectToProxy(person, "--as", "human").callTool("supersede", arguments).assertFields(fields{"authority": "high"})
}

func TestDaemonAndClientScannersBothRun(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	repo.RunDent8("assert", "repo:app", "linter", "vet")
	rejectingDaemon := startDaemon(withScanner(repo, "reject"))
	daemonWithoutScanner := startDaemon(repo)

	for _, clientRepo := range []*testrepo.Dir{
		repo.With(rejectingDaemon),
		withScanner(repo, "allow").With(rejectingDaemon, "DENT8_CONTENT_CHECK_FAIL_OPEN=1"),
		withScanner(repo, "reject").With(daemonWithoutScanner),
	} {
		clientRepo.RequireErrorCode("content-rejected", "assert", "repo:app", "note", "x")
		assertEveryValueRejected(repo, connectToProxy(clientRepo))
	}
	withScanner(repo, "taint").With(daemonWithoutScanner).RunJSON("assert", "repo:app", "note", "x").
		AssertValues("flags.*", "content-flagged")

	// capture does not use the daemon.
	repo.With(rejectingDaemon).Exec(noteArguments, "dent8", "capture").RequireExitCode(0)
}

func TestConnectionWithoutKeyIsReadOnly(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	socketPath, directClient := dialDaemon(withHumanKey(repo))
	initialTip := getLogTip(repo)

	for _, client := range []*mcpClient{
		directClient.initializeSession(),
		connectToProxy(repo.With(formatSocketVariable(socketPath)), "--as", "ci"),
	} {
		client.readResource(databaseURI).assertFields(fields{"value.text": "postgres"})
		client.callTool("list_facts", "{}").assertFields(fields{"count": 1})
		client.assertToolError("identity-rejected", "context", `{"record_retrieval":true}`)
		client.assertToolError("identity-rejected", "assert", noteArguments)
	}
	assertLogTip(repo, initialTip)
}

func TestDeniedWriteIsStoredInInbox(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		initialTip := getLogTip(repo)

		// This machine has a key for human, and none for ci.
		for _, identity := range []string{"human", "ci"} {
			client := connect(repo.With("AI_AGENT=1"), "--as", identity)
			client.readResource(databaseURI).assertFields(fields{"value.text": "postgres"})
			arguments := `{"subject":"repo:app","predicate":"note","value":"` + identity + `"}`
			client.assertToolError("identity-rejected", "assert", arguments).
				assertFields(fields{"inboxed": true}).
				assertFieldContains("hint", "dent8 review")
		}

		assertLogTip(repo, initialTip)
		repo.RunJSON("review").AssertValues("items.*.proposal.code", "identity-rejected", "identity-rejected")
	})
}

func TestSocketLifecycle(t *testing.T) {
	t.Parallel()
	socketPath := newSocketPath(t)
	repo := newRepoWithHumanFact(t).With(formatSocketVariable(socketPath))
	repo.RequireErrorCode("store-unavailable", "daemon", "status")
	repo.RequireErrorCode("store-unavailable", "assert", "repo:app", "note", "x").
		AssertContains(socketPath, "DENT8_DAEMON_SOCKET")
	repo.Exec("", "dent8", "mcp", "proxy").RequireExitCode(3).AssertContains("dent8 daemon serve")

	firstDaemon := startDaemonProcess(repo)
	repo.RequireErrorCode("store-unavailable", "daemon", "serve")
	repo.RunJSON("daemon", "status").AssertFields(fields{"pid": firstDaemon.Process.Pid})

	otherRepo := newRepoWithHumanFact(t).With(formatSocketVariable(socketPath))
	mismatch := otherRepo.RequireErrorCode("log-mismatch", "assert", "repo:app", "note", "x")
	otherRepo.Exec("", "dent8", "mcp", "proxy").RequireExitCode(1).AssertContains(mismatch.Field("message"))

	// A killed daemon does not remove its socket. The next daemon replaces it.
	testrepo.RequireNoError(t, firstDaemon.Process.Kill())
	_ = firstDaemon.Wait()
	secondDaemon := startDaemonProcess(repo)
	repo.RunJSON("daemon", "status").AssertFields(fields{"pid": secondDaemon.Process.Pid, "socket": socketPath})

	testrepo.RequireNoError(t, secondDaemon.Process.Signal(os.Interrupt))
	_ = secondDaemon.Wait()
	if _, err := os.Lstat(socketPath); err == nil {
		t.Errorf("socket %s exists after SIGINT", socketPath)
	}
}

func TestDaemonRejectsInvalidSocketPath(t *testing.T) {
	t.Parallel()
	socketPath := newSocketPath(t)
	repo := newRepoWithHumanFact(t).With(formatSocketVariable(socketPath))

	// A regular file at the path is not replaced.
	testrepo.RequireNoError(t, os.WriteFile(socketPath, nil, 0o600))
	repo.RequireErrorCode("invalid-argument", "daemon", "serve").AssertContains(socketPath)
	testrepo.RequireNoError(t, os.Remove(socketPath))

	testrepo.RequireNoError(t, os.Chmod(filepath.Dir(socketPath), 0o755))
	repo.RequireErrorCode("invalid-argument", "daemon", "serve").AssertContains("0700")
	repo.RequireErrorCode("limit-exceeded", "daemon", "serve", "--socket", socketPath+strings.Repeat("x", 100))
}

func TestDefaultSocketIsInGitDirectory(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)
	repo.Path = filepath.Dir(newSocketPath(t))
	repo.Git("init", "-q")
	repo.RunDent8("init")
	startDaemonProcess(repo)

	const expectedSuffix = ".git/dent8/daemon/socket"
	if socketPath := repo.RunJSON("daemon", "status").Field("socket"); !strings.HasSuffix(socketPath, expectedSuffix) {
		t.Errorf("socket = %s, expected the suffix %s", socketPath, expectedSuffix)
	}
	connectToProxy(repo).callTool("assert", noteArguments)
}
