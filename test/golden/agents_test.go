package golden

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"dent8/internal/testrepo"
)

func runHooksScenario(r *recorder) {
	const (
		queuePath        = ".dent8/proposals.jsonl"
		acceptedProposal = `{"subject":"repo:app","predicate":"gotcha","value":"CI needs Docker."}` + "\n"
		rejectedProposal = `{"op":"supersede","subject":"repo:app","predicate":"database","value":"mysql"}` + "\n"
		toolCall         = `{"tool_name":"Bash","tool_input":{"command":%q}}`
	)

	r.run("hook start --agent claude-code")
	initializeLog(r)

	for _, host := range []string{"claude-code", "codex", "cursor", "gemini", "copilot"} {
		r.run("hook start --agent " + host)
		r.runWithInput(fmt.Sprintf(toolCall, "dent8 retract repo:app database --as human"), "hook guard --agent "+host)
	}
	r.runWithInput(fmt.Sprintf(toolCall, "go test ./..."), "hook guard --agent claude-code")
	r.runWithInput(fmt.Sprintf(toolCall, "cat ~/.config/dent8/issuer.key"), "hook guard --agent claude-code")
	r.runWithInput("not JSON", "hook guard --agent claude-code")

	r.repo.Write(queuePath, acceptedProposal+rejectedProposal)
	r.runWithInput(`{"hook_event_name":"Stop"}`, "hook flush --agent claude-code")
	r.runWithInput(`{"hook_event_name":"SessionStart","source":"startup"}`, "hook start --agent claude-code")

	r.run("assert repo:app convention Use-tabs --applies-to src --as human")
	r.runWithInput(`{"session_id":"s","prompt":"Which database do we use?"}`, "hook prompt --agent claude-code")
	r.run("supersede repo:app database sqlite --as human")
	r.repo.Write(queuePath, rejectedProposal)
	r.runWithInput(`{"session_id":"s","tool_name":"Write","tool_input":{"file_path":"src/a.go","content":""}}`,
		"hook tool --agent claude-code")
}

// An mcpSession records an exchange with an MCP server, one request at a time.
type mcpSession struct {
	recorder *recorder
	input    io.Writer
	output   *bufio.Reader
}

// runMCPSession starts the server in commandLine, initializes it, calls sendRequests, and records the server's exit.
func runMCPSession(r *recorder, commandLine string, sendRequests func(*mcpSession)) {
	t := r.repo.T
	var stderr strings.Builder
	server := r.repo.Command("dent8", r.buildArguments(commandLine)...)
	server.Stderr = &stderr
	input, err := server.StdinPipe()
	testrepo.RequireNoError(t, err)
	defer input.Close()
	output, err := server.StdoutPipe()
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, server.Start())

	r.recordCommand(commandLine, "")
	session := &mcpSession{recorder: r, input: input, output: bufio.NewReader(output)}
	session.sendRequest("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	sendRequests(session)

	testrepo.RequireNoError(t, input.Close())
	_ = server.Wait() // the exit code is recorded
	r.recordResult("", stderr.String(), server.ProcessState.ExitCode())
}

func (s *mcpSession) sendRequest(method, params string) {
	t := s.recorder.repo.T
	_, err := fmt.Fprintf(s.input, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
	testrepo.RequireNoError(t, err)
	response, err := s.output.ReadString('\n')
	testrepo.RequireNoError(t, err)

	s.recorder.recordStream(method+" "+params, response)
}

func (s *mcpSession) callTool(name, arguments string) {
	s.sendRequest("tools/call", fmt.Sprintf(`{"name":%q,"arguments":{%s}}`, name, arguments))
}

func runMCPScenario(r *recorder) {
	const (
		database = `"subject":"repo:app","predicate":"database"`
		linter   = `"subject":"repo:app","predicate":"linter"`
		driver   = `"subject":"repo:app","predicate":"driver"`
	)

	runMCPSession(r, "mcp serve", func(s *mcpSession) {
		s.sendRequest("tools/list", "{}")
		s.callTool("context", "")
	})

	initializeLog(r)
	runMCPSession(r, "mcp serve", func(s *mcpSession) {
		s.callTool("assert", linter+`,"value":"vet"`)
		s.callTool("supersede", linter+`,"value":"staticcheck"`)
		s.callTool("derive", driver+`,"value":"pgx","basis":"repo:app","basis_predicate":"database"`)
		s.callTool("reinforce", database)
		s.callTool("contradict", database+`,"value":"mysql"`)
		s.callTool("used_in_decision", driver+`,"decision":"Use a connection pool."`)
		s.callTool("expire", driver)
		s.callTool("retract", linter)

		s.callTool("context", "")
		s.callTool("list_facts", "")
		s.callTool("explain", database)
		s.callTool("replay", linter)
		s.callTool("conflicts", "")
		s.callTool("verify", "")

		s.callTool("supersede", database+`,"value":"sqlite"`)
		s.callTool("assert", linter)
		s.callTool("explain", `"subject":"repo:app","predicate":"missing"`)
		s.callTool("no_such_tool", "")

		s.sendRequest("resources/templates/list", "{}")
		s.sendRequest("resources/read", `{"uri":"dent8://repo/app/database"}`)
		s.sendRequest("resources/read", `{"uri":"dent8://repo/app/missing"}`)
		s.sendRequest("resources/list", `{"cursor":"invalid"}`)
		s.sendRequest("resources/list", "{}")
	})
}

func runDaemonScenario(r *recorder) {
	t := r.repo.T
	initializeLog(r)

	// The path of a socket in t.TempDir could exceed the limit of 103 bytes.
	socketDirectory, err := os.MkdirTemp("", "dent8-")
	testrepo.RequireNoError(t, err)
	defer os.RemoveAll(socketDirectory)
	r.normalizer.addPath(socketDirectory)
	r = r.withEnv("DENT8_DAEMON_SOCKET=" + filepath.Join(socketDirectory, "socket"))
	r.runAll(`
		daemon status
		mcp proxy
		assert repo:app linter vet
	`)

	var stdout strings.Builder
	daemon := r.repo.Command("dent8", r.buildArguments("daemon serve")...)
	daemon.Stdout = &stdout
	stderr, err := daemon.StderrPipe()
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, daemon.Start())
	defer func() { _ = daemon.Process.Kill() }() // fails if it has exited
	readyLine, err := bufio.NewReader(stderr).ReadString('\n')
	testrepo.RequireNoError(t, err)

	r.runAll(`
		daemon status
		assert repo:app linter vet
		supersede repo:app database mysql
	`)
	runMCPSession(r, "mcp proxy", func(s *mcpSession) {
		s.callTool("assert", `"subject":"repo:app","predicate":"owner","value":"core"`)
	})

	testrepo.RequireNoError(t, daemon.Process.Signal(os.Interrupt))
	_ = daemon.Wait() // the exit code is recorded
	r.recordCommand("daemon serve", "")
	r.recordResult(stdout.String(), readyLine, daemon.ProcessState.ExitCode())
}
