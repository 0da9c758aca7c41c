package agents_test

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const (
	agentVariable    = "CODEX_THREAD_ID=1"
	identityRejected = "identity-rejected"
)

func getHumanKeyPath(repo *testrepo.Dir) string {
	return filepath.Join(repo.Env.ConfigDir(), "keys", "source_human.key")
}

func getIssuerKeyPath(repo *testrepo.Dir) string {
	return filepath.Join(repo.Env.ConfigDir(), "issuer.key")
}

// grantKey creates a key for source in the user's key directory, and grants it up to ceiling.
func grantKey(repo *testrepo.Dir, source, ceiling string) {
	issuer := repo.With("DENT8_ISSUER_KEY=" + getIssuerKeyPath(repo))
	issuer.RunDent8("authority", "add", source, ceiling)
	fingerprint := repo.RunDent8("identity", "request", source, "-o", "json").Field("fingerprint")
	issuer.RunDent8("identity", "approve", fingerprint, "--max", ceiling)
}

func TestEveryHostIsDetected(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	initialTip := getLogTip(repo)
	for _, name := range []string{
		"CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION", "AI_AGENT", "CODEX_THREAD_ID", "CODEX_SESSION_ID",
		"CODEX_CI", "GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_SESSION_ID", "COPILOT_CLI",
		"COPILOT_AGENT_SESSION_ID", "OPENCODE", "OPENCODE_PID", "CURSOR_AGENT",
	} {
		repo.With(name+"=1").
			RequireErrorCode(identityRejected, "supersede", "repo:app", "database", "mysql", "--as", "human")
	}
	assertEqual(t, "tip", getLogTip(repo), initialTip)
	assertEqual(t, "inbox length", len(listInbox(repo)), 1)

	editorTerminal := repo.With("CLAUDECODE=1", "CURSOR_TRACE_ID=1", "TERM_PROGRAM=vscode", "AGENT=1")
	result := editorTerminal.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human", "-o", "json")
	assertEqual(t, "authority", result.Field("authority"), "high")
}

func TestAgentWritesWithHumanKeyGoToInbox(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	initialTip := getLogTip(repo)
	agent := repo.With(agentVariable)
	repo.Run("", "cp", getHumanKeyPath(repo), repo.Join("copy.key"))
	repo.Write("batch.jsonl", formatProposal("captured", "x"))
	repo.Write("consumed.jsonl", formatProposal("consumed", "x"))
	repo.Write("notes.md", "```dent8\n"+formatProposal("imported", "x")+"```\n")

	routes := []struct {
		dir     *testrepo.Dir
		command string
	}{
		{dir: agent, command: "assert repo:app flag x --as human"},
		{dir: agent, command: "assert repo:app lowered x --as source:human --authority low"},
		{dir: agent, command: "assert repo:app source x --source human"},
		{dir: agent, command: "retract repo:app database --as human"},
		{dir: agent.With("DENT8_IDENTITY_KEY=copy.key"), command: "assert repo:app key x"},
		{dir: agent.With("DENT8_GRANT=.dent8/grants/source_human.grant.json"), command: "assert repo:app grant x"},
		{dir: agent.With("HOME=" + t.TempDir()), command: "assert repo:app home x --as human"},
		{dir: agent, command: "capture batch.jsonl --as human"},
		{dir: agent, command: "capture consumed.jsonl --consume --as human"},
		{dir: agent, command: "import notes.md --as human"},
	}
	for index, route := range routes {
		route.dir.Exec("", "dent8", strings.Fields(route.command)...).RequireExitCode(1).AssertNotContains("--as")
		assertEqual(t, "inbox length after "+route.command, len(listInbox(repo)), index+1)
	}

	repo.Write(queuePath, formatProposal("flushed", "x"))
	runHook(agent, "", "flush", "--as", "human")
	assertEqual(t, "inbox length after the flush", len(listInbox(repo)), len(routes)+1)
	assertEqual(t, "tip", getLogTip(repo), initialTip)
}

func TestPersonApprovesARefusedWriteWithItsCitation(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	repo.Write("deploy/compose.yaml", "db:\n  image: mysql\n")
	refusal := repo.With(agentVariable).RequireErrorCode(identityRejected,
		"-C", "deploy", "supersede", "repo:app", "database", "mysql", "--cite", "compose.yaml:2", "--as", "human")
	assertEqual(t, "inboxed", refusal.Field("inboxed"), "true")

	itemID := repo.RunDent8("review", "-o", "json").Field("items.0.id")
	repo.With(agentVariable).RequireErrorCode(identityRejected, "review", "accept", itemID, "--as", "human")
	repo.RunDent8("review", "accept", itemID, "--as", "human")

	facts := repo.RunDent8("context", "-o", "json")
	assertEqual(t, "value", facts.Field("facts.0.value.text"), "mysql")
	assertEqual(t, "authority", facts.Field("facts.0.authority"), "high")
	assertEqual(t, "cited path", facts.Field("facts.0.citations.0.path"), "deploy/compose.yaml")
	assertEqual(t, "inbox length", len(listInbox(repo)), 0)
}

func TestRefusedCredentialIsNotStored(t *testing.T) {
	repo := newInitializedRepo(t)
	token := "ghp_" + "q7Zx2LmN8vB4cK1tR9wY5sD3fH6jP0aEuGiO"
	repo.With(agentVariable).
		RequireErrorCode("credential-detected", "assert", "repo:app", "note", token, "--as", "human").
		AssertNotContains(token)
	assertEqual(t, "inbox length", len(listInbox(repo)), 0)
}

func TestInheritedKeyDoesNotBlockLowWritesOrReads(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	agent := repo.With(agentVariable, "DENT8_IDENTITY_KEY="+getHumanKeyPath(repo))
	result := agent.RunDent8("assert", "repo:app", "note", "x", "--source", "agent", "-o", "json")
	assertEqual(t, "agent_key", result.Field("agent_key"), "true")
	agent.RunDent8("context", "--record-retrieval")
	assertEqual(t, "inbox length", len(listInbox(repo)), 0)
}

func TestAgentUsesTheIssuerKeyOnlyToCreateALog(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	agent := repo.With(agentVariable)
	assertEqual(t, "action", agent.RunDent8("init", "-o", "json").Field("action"), "founded")
	initialTip := getLogTip(repo)

	issuerKey := getIssuerKeyPath(repo)
	for _, command := range []string{
		"authority add agent high", "identity rotate-source human", "identity revoke --source human",
		"verify --acknowledge " + initialTip, "init --refound",
	} {
		args := strings.Fields(command)
		agent.With("DENT8_ISSUER_KEY="+issuerKey).RequireErrorCode(identityRejected, args...).
			AssertNotContains("--issuer-key")
		agent.RequireErrorCode(identityRejected, append(args, "--issuer-key", issuerKey)...)
	}
	agent.RequireErrorCode(identityRejected, "identity", "request", "human", "--new-key")
	assertEqual(t, "tip", getLogTip(repo), initialTip)
}

// callTool calls one tool of `dent8 mcp serve` and returns its structured result as JSON.
func callTool(repo *testrepo.Dir, tool, arguments string, flags ...string) string {
	repo.T.Helper()
	cmd := repo.Command("dent8", append([]string{"mcp", "serve"}, flags...)...)
	stdin, err := cmd.StdinPipe()
	testrepo.RequireNoError(repo.T, err)
	stdout, err := cmd.StdoutPipe()
	testrepo.RequireNoError(repo.T, err)
	testrepo.RequireNoError(repo.T, cmd.Start())

	reader := bufio.NewReader(stdout)
	var response string
	for _, request := range []string{
		`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
			`"clientInfo":{"name":"test","version":"1"}}`,
		fmt.Sprintf(`"id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}`, tool, arguments),
	} {
		_, err = fmt.Fprintf(stdin, "{\"jsonrpc\":\"2.0\",%s}\n", request)
		testrepo.RequireNoError(repo.T, err)
		response, err = reader.ReadString('\n')
		testrepo.RequireNoError(repo.T, err)
	}
	testrepo.RequireNoError(repo.T, stdin.Close())
	testrepo.RequireNoError(repo.T, cmd.Wait())

	result, err := testrepo.Field(response, "result.structuredContent")
	testrepo.RequireNoError(repo.T, err)
	return result
}

func TestProgramKeySignsAboveLowOnlyInAServer(t *testing.T) {
	repo := newInitializedRepo(t)
	grantKey(repo, "docs-bot", "medium")
	grantKey(repo, "lint-bot", "low")
	grantKey(repo, "ci", "medium")
	grantKey(repo, "maintainer", "high")
	agent := repo.With(agentVariable)
	const arguments = `{"subject":"repo:app","predicate":"docs","value":"mkdocs"}`

	result := callTool(agent, "assert", arguments, "--as", "docs-bot")
	assertEqual(t, "authority", getField(t, result, "authority"), "medium")
	for _, source := range []string{"human", "ci", "maintainer"} {
		result := callTool(agent, "assert", arguments, "--as", source)
		assertEqual(t, source+" code", getField(t, result, "code"), identityRejected)
	}

	agent.RunDent8("assert", "repo:app", "lint", "vet", "--as", "lint-bot")
	for _, source := range []string{"docs-bot", "ci", "maintainer"} {
		agent.RequireErrorCode(identityRejected, "assert", "repo:app", source, "x", "--as", source)
		repo.RunDent8("assert", "repo:app", source, "x", "--as", source)
	}
}

func TestAgentOutputNeverSuggestsHumanKey(t *testing.T) {
	repo := testrepo.NewRepo(t)
	t.Parallel()
	repo.Write(".dent8/memory.jsonl", "")
	repo.Write("CLAUDE.md", "- Use tabs.\n")
	agent := repo.With(agentVariable)
	agent.RunDent8("init").AssertNotContains("--as")
	repo.RunDent8("assert", "repo:app", "style", "tabs", "--cite", "CLAUDE.md:1", "--as", "human")
	repo.Write("CLAUDE.md", "- Use spaces.\n")

	for _, command := range []string{
		"supersede repo:app style spaces", "assert repo:app database mysql --authority high",
		"import --draft CLAUDE.md",
		"check", "review", "doctor", "identity status", "--help", "assert --help", "import --help",
		"review accept --help", "help retract",
	} {
		agent.Exec("", "dent8", strings.Fields(command)...).AssertNotContains("--as human")
	}
}

func TestAgentVerifyKeepsARollbackFinding(t *testing.T) {
	repo := newInitializedRepo(t)
	initialTip := getLogTip(repo)
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	repo.Git("update-ref", "refs/dent8/facts", initialTip)
	repo.RunDent8("assert", "repo:app", "note", "x")

	assertEqual(t, "ok over MCP", getField(t, callTool(repo, "verify", "{}"), "ok"), "false")
	repo.With(agentVariable).Exec("", "dent8", "verify").RequireExitCode(1)

	finding := repo.Exec("", "dent8", "verify", "-o", "json").RequireExitCode(1).Field("findings.0")
	class, _, _ := strings.Cut(finding, ":")
	assertEqual(t, "finding class", class, "ROLLBACK")
	repo.RunDent8("verify")
}
