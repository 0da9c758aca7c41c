package agenthost

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	const sessionStart = `{"hook_event_name":"SessionStart","timestamp":1}`

	for _, test := range []struct {
		payload    string
		configured *Host
		expected   string
	}{
		{`{}`, nil, "claude-code"},
		{`{}`, &cursor, "cursor"},
		{`{"conversation_id":"a","turn_id":"b"}`, &claudeCode, "cursor"},
		{`{"conversation_id":"a"}`, &codex, "codex"},
		{`{"hookEventName":"SessionStart","sessionId":"a"}`, &copilot, "claude-code"},
		{`{"toolName":"bash"}`, &claudeCode, "copilot"},
		{`{"turn_id":"a"}`, nil, "codex"},
		{`{"hook_event_name":"BeforeTool","timestamp":1}`, nil, "gemini"},
		{sessionStart, nil, "gemini"},
		{sessionStart, &claudeCode, "copilot"},
		{`{"timestamp":1}`, nil, "copilot"},
	} {
		var payload Payload
		if err := json.Unmarshal([]byte(test.payload), &payload); err != nil {
			t.Fatal(err)
		}
		if actual := Detect(payload, test.configured).Name; actual != test.expected {
			t.Errorf("Detect(%s) = %s, expected %s", test.payload, actual, test.expected)
		}
	}
}

func TestHookEntriesAreValidJSON(t *testing.T) {
	for _, host := range Supported() {
		for _, event := range host.Hooks.Events {
			for _, goos := range []string{"linux", "windows"} {
				entry := host.FormatHookEntry(event, goos)
				call := "dent8 hook " + event.Subcommand + " --agent " + host.Name
				if !jsontext.Value(entry).IsValid() || !strings.Contains(entry, call) {
					t.Errorf("the entry for %s on %s is %s, expected JSON that runs %q", event.Name, goos, entry, call)
				}
			}
		}
	}
}

func TestFindAgentVariable(t *testing.T) {
	for assignment, expected := range map[string]string{
		"CODEX_CI=1":           "CODEX_CI",
		"CODEX_CI=":            "",
		"GEMINI_PROJECT_DIR=/": "GEMINI_PROJECT_DIR",
		"CLAUDECODE=1":         "",
		"AGENT=amp":            "AGENT",
		"AGENT=build-7":        "",
	} {
		name, value, _ := strings.Cut(assignment, "=")
		env := map[string]string{name: value}
		if actual := FindAgentVariable(func(name string) string { return env[name] }); actual != expected {
			t.Errorf("FindAgentVariable with %s = %q, expected %q", assignment, actual, expected)
		}
		if !IsAgentVariable(strings.ToLower(name)) {
			t.Errorf("IsAgentVariable(%q) = false, expected true", strings.ToLower(name))
		}
	}
}

func TestFormatFrontMatter(t *testing.T) {
	for path, expected := range map[string]string{
		"AGENTS.md":                              "",
		".cursor/rules/a.mdc":                    "---\nalwaysApply: true\n---\n",
		".windsurf/rules/a.md":                   "---\ntrigger: always_on\n---\n",
		"web/.devin/rules/a.md":                  "---\ntrigger: always_on\n---\n",
		".github/instructions/a.instructions.md": "---\napplyTo: \"**\"\n---\n",
	} {
		if actual := FormatFrontMatter(path); actual != expected {
			t.Errorf("FormatFrontMatter(%q) = %q, expected %q", path, actual, expected)
		}
	}
}
