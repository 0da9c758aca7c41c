package agents_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"dent8/internal/testrepo"
)

// A hostDialect contains the JSON that one host sends to hooks and expects from them. SESSION, CWD, ROOTS, COMMAND
// and TEXT are placeholders.
type hostDialect struct {
	// agentFlags are the --agent values of the hook entries that the host runs.
	agentFlags []string

	commonFields string
	startFields  string
	toolFields   string
	endFields    string

	startResponse  string
	denialResponse string
}

func listHostDialects() map[string]hostDialect {
	const (
		commandInput = `"tool_input":{"command":"COMMAND"}`
		nestedStart  = `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":TEXT}}`
		nestedDenial = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",` +
			`"permissionDecisionReason":TEXT}}`
	)
	return map[string]hostDialect{
		"Claude Code": {
			agentFlags:     []string{"claude-code"},
			commonFields:   `"session_id":SESSION,"transcript_path":"/t.jsonl","cwd":CWD,"permission_mode":"default"`,
			startFields:    `"hook_event_name":"SessionStart","source":"startup"`,
			toolFields:     `"hook_event_name":"PreToolUse","tool_name":"Bash",` + commandInput,
			endFields:      `"hook_event_name":"Stop","stop_hook_active":false`,
			startResponse:  nestedStart,
			denialResponse: nestedDenial,
		},
		"Codex": {
			agentFlags:     []string{"codex"},
			commonFields:   `"session_id":SESSION,"transcript_path":null,"cwd":CWD,"model":"m"`,
			startFields:    `"hook_event_name":"SessionStart","source":"resume"`,
			toolFields:     `"hook_event_name":"PreToolUse","turn_id":"1","tool_name":"Bash",` + commandInput,
			endFields:      `"hook_event_name":"SessionEnd","reason":"other"`,
			startResponse:  nestedStart,
			denialResponse: nestedDenial,
		},
		"Gemini": {
			agentFlags:     []string{"gemini"},
			commonFields:   `"session_id":SESSION,"cwd":CWD,"timestamp":"2026-01-01T00:00:00Z"`,
			startFields:    `"hook_event_name":"SessionStart","source":"startup"`,
			toolFields:     `"hook_event_name":"BeforeTool","tool_name":"run_shell_command",` + commandInput,
			endFields:      `"hook_event_name":"AfterAgent"`,
			startResponse:  nestedStart,
			denialResponse: `{"decision":"deny","reason":TEXT}`,
		},
		"Cursor": {
			agentFlags:     []string{"cursor", "claude-code"},
			commonFields:   `"conversation_id":SESSION,"cursor_version":"2.4","workspace_roots":ROOTS`,
			startFields:    `"hook_event_name":"sessionStart"`,
			toolFields:     `"hook_event_name":"preToolUse","tool_name":"Shell",` + commandInput,
			endFields:      `"hook_event_name":"stop"`,
			startResponse:  `{"additional_context":TEXT}`,
			denialResponse: `{"permission":"deny","user_message":TEXT,"agent_message":TEXT}`,
		},
		"Copilot CLI": {
			agentFlags:     []string{"copilot", "claude-code"},
			commonFields:   `"sessionId":SESSION,"timestamp":1767225600000,"cwd":CWD`,
			startFields:    `"source":"new"`,
			toolFields:     `"toolName":"bash","toolArgs":"{\"command\":\"COMMAND\"}"`,
			endFields:      `"reason":"complete"`,
			startResponse:  `{"additionalContext":TEXT}`,
			denialResponse: `{"permissionDecision":"deny","permissionDecisionReason":TEXT}`,
		},
		"Copilot in VS Code": {
			agentFlags:     []string{"copilot", "claude-code"},
			commonFields:   `"sessionId":SESSION,"timestamp":"2026-01-01T00:00:00Z","cwd":CWD`,
			startFields:    `"hookEventName":"SessionStart","source":"new"`,
			toolFields:     `"hookEventName":"PreToolUse","tool_name":"run_in_terminal",` + commandInput,
			endFields:      `"hookEventName":"Stop"`,
			startResponse:  nestedStart,
			denialResponse: nestedDenial,
		},
	}
}

func TestHooksRespondInEachHostDialect(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	startContext := getStartContext(repo)
	instructions, startsWithPack := strings.CutPrefix(startContext, repo.RunDent8("context").Stdout)
	subject := repo.RunJSON("init").Field("subject")
	if !startsWithPack || !strings.Contains(instructions, `"subject": "`+subject) {
		t.Fatalf("expected the pack, then an example proposal for %s:\n%s", subject, startContext)
	}
	denialReason := runHook(repo, deniedPayload, "guard").Field("hookSpecificOutput.permissionDecisionReason")

	sessionCount := 0
	for host, dialect := range listHostDialects() {
		startResponse := strings.ReplaceAll(dialect.startResponse, "TEXT", encodeJSON(startContext)) + "\n"
		denialResponse := strings.ReplaceAll(dialect.denialResponse, "TEXT", encodeJSON(denialReason)) + "\n"

		for _, agent := range append(dialect.agentFlags, "") {
			for bomCount := range 3 {
				// The payload locates the repository, except in the last case, where the working directory does.
				workingDirectory := testrepo.New(t)
				roots := encodeJSON([]string{repo.Path})
				if bomCount == 2 {
					workingDirectory = repo
					roots = "[]"
				}

				assertResponse := func(subcommand, eventFields, command, expected string) {
					t.Helper()
					sessionCount++
					payload := strings.Repeat("\ufeff", bomCount) + strings.NewReplacer(
						"SESSION", fmt.Sprintf(`"s%d"`, sessionCount),
						"CWD", encodeJSON(repo.Path),
						"ROOTS", roots,
						"COMMAND", command,
					).Replace("{"+dialect.commonFields+","+eventFields+"}")

					output := runHook(workingDirectory, payload, subcommand, "--agent="+agent)
					if output.Stdout != expected || output.Stderr != "" {
						t.Errorf("%s payload %s\nexpected %s\n%s", host, payload, expected, output)
					}
				}
				assertResponse("start", dialect.startFields, "", startResponse)
				assertResponse("guard", dialect.toolFields, "dent8 log --as human", denialResponse)
				assertResponse("guard", dialect.toolFields, "go test ./...", "")
				assertResponse("flush", dialect.endFields, "", "")
			}
		}
	}
}

func TestPackFitsHostLimit(t *testing.T) {
	const noteCount = 100
	repo := newInitializedRepo(t)
	repo.Write(".dent8/config.toml", repo.Read(".dent8/config.toml")+"budget = 0\n")
	repo.RunDent8("assert", "repo:zoo", "database", "postgres", "--as", "human")

	padding := strings.Repeat("語🙂", 100)
	var proposals strings.Builder
	for index := range noteCount {
		proposals.WriteString(formatProposal("note", fmt.Sprint(index, padding)))
	}
	repo.Write(queuePath, proposals.String())

	for agent, measureSize := range map[string]func(string) int{
		"claude-code": func(text string) int { return len(utf16.Encode([]rune(text))) },
		"codex":       func(text string) int { return len(text) },
	} {
		text := getStartContext(repo, "--agent", agent)
		if size := measureSize(text); size < 8500 || size > 10000 {
			t.Errorf("%s: size = %d, expected 8500 to 10000", agent, size)
		}
		assertEqual(t, agent+" gets the high fact", strings.Contains(text, "postgres"), true)

		omittedCount := noteCount - strings.Count(text, padding)
		if omittedCount == 0 || !strings.Contains(text, fmt.Sprintf(" %d ", omittedCount)) {
			t.Errorf("%s: expected the pack to report %d omitted facts:\n%s", agent, omittedCount, text)
		}
	}

	// Gemini has no limit, so the configured budget applies.
	assertEqual(t, "note count", strings.Count(getStartContext(repo, "--agent", "gemini"), padding), noteCount)
}

func TestDuplicateStartEventGetsNoPack(t *testing.T) {
	repo := newInitializedRepo(t)

	const cursorStart = `{"conversation_id":"a","hook_event_name":"sessionStart"}`
	runHook(repo, cursorStart, "start", "--agent", "cursor").AssertContains(packHeading)
	assertEqual(t, "duplicate stdout", runHook(repo, cursorStart, "start", "--agent", "claude-code").Stdout, "")

	runHook(repo, `{"session_id":"b","source":"startup"}`, "start").AssertContains(packHeading)
	assertEqual(t, "duplicate stdout", runHook(repo, `{"session_id":"b","source":"startup"}`, "start").Stdout, "")
	runHook(repo, `{"session_id":"b","source":"compact"}`, "start").AssertContains(packHeading)
	runHook(repo, `{"session_id":"b","agent_id":"c","hook_event_name":"SubagentStart"}`, "start").
		AssertFields(fields{"hookSpecificOutput.hookEventName": "SubagentStart"})
}
