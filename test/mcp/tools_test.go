package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestToolsAreListedWithoutLog(t *testing.T) {
	const (
		toolCount    = 15
		maxListBytes = 5500
	)
	t.Parallel()
	readOnlyTools := []string{"context", "search", "list_facts", "explain", "replay", "conflicts", "verify"}

	for _, directory := range []*testrepo.Dir{testrepo.New(t), testrepo.NewRepo(t)} {
		client := connectToServer(directory)
		list := client.callMethod("tools/list", "{}").assertFields(fields{"result.tools.#": toolCount})
		if len(list.text) >= maxListBytes {
			t.Errorf("tools/list has %d bytes, expected fewer than %d", len(list.text), maxListBytes)
		}

		for index := range toolCount {
			tool := list.getMessage(fmt.Sprint("result.tools.", index))
			tool.assertFields(fields{"inputSchema.type": "object"})
			isReadOnly := strings.Contains(tool.text, `"readOnlyHint":true`)
			if isReadOnly != slices.Contains(readOnlyTools, tool.getField("name")) {
				t.Errorf("incorrect readOnlyHint: %s", tool.text)
			}
		}

		client.callMethod("resources/list", "{}").assertFields(fields{"result.resources": "[]"})
		client.assertToolError("not-initialized", "context", "{}")
		client.assertToolError("not-initialized", "assert", noteArguments)

		directory.Git("init", "-q")
		directory.RunDent8("init")
		client.callTool("assert", noteArguments)
	}
}

func TestToolsMatchCLI(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		repo.Write("Makefile", "lint:\n")
		client := connect(repo)

		const linterPrefix = `{"subject":"repo:app","predicate":"linter"`
		client.callTool("assert",
			linterPrefix+`,"value":"vet","cite":"Makefile#L1","evidence":"[\"CI\"]","ttl":"1h30m"}`).
			assertFields(fields{"status": "accepted", "authority": "low", "agent_key": true})
		client.callTool("supersede", linterPrefix+`,"value":{"b":1.10,"a":true}}`).
			assertFields(fields{"closed": 1, "value.json": `{"a":true,"b":1.10}`})
		client.callTool("reinforce", linterPrefix+`}`)
		client.callTool("expire", linterPrefix+`}`).assertFields(fields{"closed": 1})
		client.callTool("derive",
			`{"subject":"repo:app","predicate":"driver","value":"pgx","basis":"repo:app","basis_predicate":"database"}`)
		client.callTool("retract", `{"subject":"dent8://repo/app/driver"}`).assertFields(fields{"closed": 1})
		client.callTool("used_in_decision", `{"subject":"repo:app","predicate":"database","decision":"chose pgx"}`)
		client.assertToolError("insufficient-authority", "supersede",
			`{"subject":"repo:app","predicate":"database","value":"mysql"}`)
		client.callTool("contradict", `{"subject":"repo:app","predicate":"database","value":"mysql"}`).
			assertFields(fields{"status": "contested"})

		for _, test := range []struct{ tool, arguments, command string }{
			{tool: "explain", arguments: databaseArguments, command: "explain repo:app database"},
			{tool: "replay", arguments: databaseArguments, command: "replay repo:app database"},
			{tool: "list_facts", arguments: `{"kind":"repo"}`, command: "facts list --kind repo"},
			{tool: "conflicts", arguments: "null", command: "conflicts"},
			{tool: "verify", arguments: "{}", command: "verify"},
		} {
			cliOutput := repo.RunJSON(strings.Fields(test.command)...).Stdout
			cliOutput = strings.Replace(cliOutput, `"facts list"`, `"list_facts"`, 1)

			// getField returns canonical JSON, so both documents have the same key order.
			expected := message{t: repo.T, text: "[" + cliOutput + "]"}.getField("0")
			if actual := client.callTool(test.tool, test.arguments).text; actual != expected {
				repo.T.Errorf("tool %s returned %s\nexpected the CLI output %s", test.tool, actual, expected)
			}
		}

		// Some hosts show the model structured content instead of the pack.
		client.tryTool("context", "{}").
			assertFields(fields{"content.#": 1, "content.0.text": repo.RunDent8("context").Stdout}).
			assertNoField("structuredContent")
		client.tryTool("search", `{"query":"database"}`).
			assertFieldContains("content.0.text", "postgres").
			assertNoField("structuredContent")
	})
}

func TestSessionSurvivesMalformedInput(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		client := connect(repo)
		initialTip := getLogTip(repo)

		const notePrefix = `{"subject":"repo:app","predicate":"note"`
		// The error message must contain invalidName.
		for _, test := range []struct{ tool, arguments, invalidName string }{
			{tool: "assert", arguments: notePrefix + `}`, invalidName: "value"},
			{tool: "assert", arguments: notePrefix + `,"value":"x","op":"retract"}`, invalidName: "op"},
			{tool: "assert", arguments: notePrefix + `,"value":"x","value":"y"}`, invalidName: "JSON"},
			{tool: "assert", arguments: notePrefix + `,"value":"x","cite":"a"}`, invalidName: "cite"},
			{tool: "assert", arguments: `{"subject":"app","predicate":"note","value":"x"}`, invalidName: "subject"},
			{tool: "explain", arguments: `[1]`, invalidName: "JSON"},
			{tool: "explain", arguments: notePrefix + `,"as_of":true}`, invalidName: "as_of"},
			{tool: "context", arguments: `{"budget":"big"}`, invalidName: "budget"},
			{tool: "context", arguments: `{"budget":-1}`, invalidName: "budget"},
		} {
			client.assertToolError("invalid-argument", test.tool, test.arguments).
				assertFieldContains("message", test.invalidName)
		}
		client.assertToolError("not-found", "explain", `{"subject":"repo:app","predicate":"databse"}`).
			assertFieldContains("hint", "repo:app database")

		for _, line := range []string{"nonsense", "{}", controlPrefix + `{"end":true}`, strings.Repeat("x", 5<<20)} {
			client.sendLine(line)
			client.readMessage().assertNoField("id").assertFieldContains("error.code", "-32")
		}

		client.sendLine("\ufeff" + `{"jsonrpc":"2.0","id":"a","method":"ping"}` + "\r\n")
		client.readMessage().assertFields(fields{"id": "a"})
		assertLogTip(repo, initialTip)
	})
}

func TestPendingCallsCompleteAfterEndOfInput(t *testing.T) {
	const (
		writeCount  = 10
		writeFormat = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"assert",` +
			`"arguments":{"subject":"repo:%s","predicate":"note","value":"n%[1]d"}}}`
	)
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	socketVariable := startDaemon(repo)

	for _, subcommand := range []string{"serve", "proxy"} {
		lines := []string{`{"jsonrpc":"2.0","id":0,"method":"initialize","params":` + initializeParams + "}"}
		for index := range writeCount {
			lines = append(lines, fmt.Sprintf(writeFormat, index+1, subcommand))
		}
		lines = append(lines,
			`{"jsonrpc":"2.0","id":11,"method":"tools/call","params":{"name":"verify"}}`,
			`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":11}}`)

		output := repo.With(socketVariable).Exec(strings.Join(lines, "\n"), "dent8", "mcp", subcommand)
		output.RequireExitCode(0)
		if acceptedCount := strings.Count(output.Stdout, `"accepted":true`); acceptedCount != writeCount {
			t.Errorf("accepted %d writes, expected %d\n%s", acceptedCount, writeCount, output)
		}
		repo.RunJSON("facts", "list", "--key", subcommand).AssertFields(fields{"count": writeCount})
	}
}

func TestScannerAppliesToEveryWriteTool(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		repo.RunDent8("assert", "repo:app", "linter", "vet")
		assertEveryValueRejected(repo, connect(withScanner(repo, "reject")))
	})
}

// assertEveryValueRejected checks that no write tool records a value while a scanner rejects all content.
func assertEveryValueRejected(repo *testrepo.Dir, client *mcpClient) {
	initialTip := getLogTip(repo)
	client.assertToolError("content-rejected", "assert", noteArguments)
	client.assertToolError("content-rejected", "supersede", `{"subject":"repo:app","predicate":"linter","value":"x"}`)
	client.assertToolError("content-rejected", "contradict",
		`{"subject":"repo:app","predicate":"database","value":"x"}`)
	client.assertToolError("content-rejected", "derive",
		`{"subject":"repo:app","predicate":"driver","value":"x","basis":"`+databaseURI+`"}`)
	client.assertToolError("reinforcement-value-mismatch", "reinforce",
		`{"subject":"repo:app","predicate":"database","value":"x"}`)
	client.assertToolError("invalid-argument", "retract", noteArguments)
	client.assertToolError("invalid-argument", "expire", noteArguments)
	client.assertToolError("invalid-argument", "used_in_decision", noteArguments)
	assertLogTip(repo, initialTip)
}

func TestServerIgnoresInheritedIdentity(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		repo = withHumanKey(repo)
		repo.RunJSON("assert", "repo:app", "linter", "vet").AssertFields(fields{"authority": "high"})
		client := connect(repo)
		client.callTool("assert", noteArguments).
			assertFields(fields{"authority": "low", "source": "source:agent", "agent_key": true})
		client.tryTool("assert",
			`{"subject":"repo:app","predicate":"note","value":"x","authority":"high","source":"human"}`).
			assertFields(fields{"structuredContent.status": "rejected"})
		client.readResource(databaseURI)
		client.callTool("replay", databaseArguments).
			assertFields(fields{"events.1.kind": "fact.retrieved", "events.1.authority": "low"})

		connect(repo, "--as", "human").callTool("assert", noteArguments).
			assertFields(fields{"authority": "high", "source": "source:human", "agent_key": false})
	})
}
