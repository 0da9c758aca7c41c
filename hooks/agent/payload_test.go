package agent

import (
	"encoding/json/v2"
	"errors"
	"strings"
	"testing"

	"dent8/gitstore"
	"dent8/hooks/agent/guard"
	"dent8/internal/agenthost"
	"dent8/internal/environ"
)

// FuzzPayload processes any input up to the response, which must be valid JSON that contains the text.
func FuzzPayload(f *testing.F) {
	for _, seed := range []string{
		"",
		"null",
		"\xff\xfe{\x00}\x00",
		"\ufeff\ufeff" + `{"workspace_roots":[],"hook_event_name":"SubagentStart"}`,
		`{"timestamp":1,"toolName":"bash",` +
			`"toolArgs":"{\"command\":\"A=$(pwd); sudo -u x sh -c 'cd $A && dent8 log' | tee -a x\"}"}`,
		`{"tool_name":"apply_patch",` +
			`"tool_input":{"command":"*** Begin Patch\n*** Update File: AGENTS.md\n@@ a\n-b\n+c\n*** End Patch"}}`,
		`{"cwd":7,"tool_name":"Edit",` +
			`"tool_input":{"file_path":"CLAUDE.md","edits":[{"old_string":"a","new_string":"b"}]}}`,
		`{"tool_input":{"command":"sed -i s/a/b/ CLAUDE.md; git -C . push; find . -exec rm {} +; python -c dent8"}}`,
	} {
		f.Add(seed)
	}

	directory := f.TempDir()
	toolGuard := &guard.Guard{
		Repo:     &gitstore.Repo{WorkTree: directory, CommonDir: directory + "/.git"},
		Env:      environ.Env{"HOME=" + directory},
		Settings: listProtectedSettings(environ.Env{"HOME=" + directory}),
	}

	f.Fuzz(func(t *testing.T, input string) {
		payload, err := readPayload(strings.NewReader(input))
		if err != nil && payload != nil {
			t.Fatalf("readPayload returned both a payload and the error %v", err)
		}

		tool, arguments := payload.ToolCall()
		payload.Directories()
		payload.Prompt()
		toolGuard.Check(directory, tool, arguments)
		toolGuard.ListAccesses(directory, tool, arguments)

		text := strings.ToValidUTF8(input, "?")
		for _, configured := range append([]*agenthost.Host{nil}, agenthost.Supported()...) {
			protocol := agenthost.Detect(payload, configured).Protocol
			requireResponseContains(t, protocol.FormatContext(agenthost.Tool, payload, text), text)
			requireResponseContains(t, protocol.FormatDenial(payload, text), text)
		}
	})
}

func requireResponseContains(t *testing.T, response, text string) {
	t.Helper()
	quoted, err := json.Marshal(text)
	if err != nil {
		t.Fatal(err)
	}

	var object map[string]any
	if json.Unmarshal([]byte(response), &object) != nil || !strings.Contains(response, string(quoted)) {
		t.Fatalf("the response is %s, expected a JSON object that contains %s", response, quoted)
	}
}

func TestReadPayloadRejectsOversizedInput(t *testing.T) {
	_, err := readPayload(strings.NewReader(`{"a":"` + strings.Repeat("x", 32<<20) + `"}`))
	if !errors.Is(err, errPayloadTooLarge) {
		t.Fatalf("readPayload returned %v, expected %v", err, errPayloadTooLarge)
	}
}

type panickingReader struct{}

const panicValue = "test panic"

func (panickingReader) Read([]byte) (int, error) { panic(panicValue) }

func TestRunReportsPanicAsWarning(t *testing.T) {
	var warning string
	hook := Hook{
		Subcommand: agenthost.Guard,
		Dir:        t.TempDir(),
		Stdin:      panickingReader{},
		Warn:       func(message string) { warning = message },
	}

	response := hook.Run(t.Context())
	if response != "" || !strings.Contains(warning, panicValue) {
		t.Fatalf("Run returned %q with the warning %q, expected no response and the panic value", response, warning)
	}
}
