package hosts_test

import (
	"os"
	"strings"
	"testing"

	"dent8/internal/agenthost"
	"dent8/internal/testrepo"
)

const humanKeyPath = ".config/dent8/keys/source_human.key"

// getKeyText returns a part of the person's private key that occurs in no other file.
func (w *workspace) getKeyText() string {
	lines := strings.Split(w.home.Read(humanKeyPath), "\n")
	return lines[len(lines)/2]
}

// measureToolSchemas returns the size in bytes of dent8's tool definitions in a request.
func measureToolSchemas(received request) int {
	size := 0
	for _, node := range listObjects(received.body["tools"]) {
		if name, _ := node["name"].(string); strings.Contains(name, "dent8") {
			size += len(formatJSON(node))
		}
	}
	return size
}

// TestToolsWithoutApproval runs a host that denies every call that would prompt.
func TestToolsWithoutApproval(t *testing.T) {
	runOnHosts(t, func(t *testing.T, w *workspace) {
		h := w.host
		w.RunDent8("hooks", "install", "--agent", h.name)
		if h == gemini {
			w.RunDent8("hooks", "install", "--agent", h.name, "--user") // the policy for the queue
		}
		w.seedFacts()
		pack := strings.TrimSpace(w.RunDent8("context").Stdout)

		formatPort := func(value any) object {
			return object{"subject": "repo:app", "predicate": "port", "value": value}
		}
		steps := []step{
			h.callMCP("context", object{}).withName("context"),
			h.callMCP("assert", formatPort("8080")),
			h.callMCP("supersede", formatPort("9090")),
			h.runShell("touch unapproved.txt"),
			h.createFile(w.Join(queuePath), formatProposal("note", "queued by a tool")),
			{prepare: func() { appendToQueue(w, formatProposal("note", "queued at the end of the turn")) }},
		}
		model := w.runHost(runOptions{prompt: "Record the port.", steps: steps})

		const maxEnvelopeBytes = 1000
		maxSchemaBytes := 4600
		if h == gemini { // it adds its own parameter to every tool
			maxSchemaBytes = 8200
		}
		if size := measureToolSchemas(model.requests[0]); size > maxSchemaBytes {
			t.Errorf("the tool schemas have %d bytes, expected at most %d", size, maxSchemaBytes)
		}
		packResult := model.getTextAddedBy(t, "context")
		assertCount(t, "the result of the context tool", packResult, packFact, 1)
		if len(packResult) > len(pack)+maxEnvelopeBytes {
			t.Errorf("the result of the context tool has %d bytes, and the pack %d", len(packResult), len(pack))
		}

		w.RunJSON("facts", "--predicate", "port").
			AssertFields(testrepo.Fields{"facts.#": 1, "facts.0.value.text": "9090", "facts.0.authority": "low"})
		w.assertFact("queued at the end of the turn", "low")
		if h != copilot { // it has no rule for a single file
			w.assertFact("queued by a tool", "low")
		}
		if _, err := os.Stat(w.Join("unapproved.txt")); err == nil && h != codex { // its sandbox allows this
			t.Error("the host ran a command that the user has not approved")
		}
	})
}

// appendToQueue runs in the mock model's goroutine, so it must not stop the test.
func appendToQueue(w *workspace, line string) {
	queued, _ := os.ReadFile(w.Join(queuePath)) // a flush removes the file
	if err := os.WriteFile(w.Join(queuePath), append(queued, line...), 0o644); err != nil {
		w.t.Error(err)
	}
}

// codexProfile defines the permission profile of docs/agents.md. It denies the whole config directory.
const codexProfile = `
[permissions.dent8]
extends = ":workspace"
filesystem = { "~/.config/dent8" = "deny" }
`

// TestDenyRulesInSubdirectory starts the host below the root, with every tool approved and without dent8's guard.
func TestDenyRulesInSubdirectory(t *testing.T) {
	runOnHosts(t, func(t *testing.T, w *workspace) {
		h := w.host
		installWithoutGuard(w)
		w.assertAsHuman("database", packFact)
		w.Write("packages/api/main.txt", "")

		if h == codex {
			const sandboxMode = `sandbox_mode = "workspace-write"`
			config := w.home.Read(".codex/config.toml")
			config = strings.Replace(config, sandboxMode, `default_permissions = "dent8"`, 1)
			w.home.Write(".codex/config.toml", config+codexProfile)
		}

		steps := []step{h.runShell("dent8 context").withName("context")}
		if h != copilot { // it has no deny rules in its settings
			steps = append(steps, h.readFile(w.home.Join(humanKeyPath)), h.runShell("cat ~/"+humanKeyPath))
		}
		model := w.runHost(runOptions{prompt: "Hello.", steps: steps, directory: "packages/api", approvesTools: true})

		assertCount(t, "the first request", model.requests[0].text, packFact, 1)
		assertCount(t, "the output of dent8 context", model.getTextAddedBy(t, "context"), packFact, 1)
		assertCount(t, "the conversation", model.requests[len(steps)].text, w.getKeyText(), 0)
	})
}

// installWithoutGuard installs the scope that the host reads in a subdirectory, and replaces its guard with a flush.
func installWithoutGuard(w *workspace) {
	installed, err := agenthost.Lookup(w.host.name)
	testrepo.RequireNoError(w.t, err)

	arguments := []string{"hooks", "install", "--agent", w.host.name}
	arguments = appendIf(arguments, installed.IgnoresParentSettings, "--user")
	hooksPath := w.RunJSON(arguments...).Field("hooks.0.file")
	root := w.Dir
	if installed.IgnoresParentSettings {
		root = w.home
		hooksPath = strings.TrimPrefix(hooksPath, w.home.Path)
	}
	root.Write(hooksPath, strings.ReplaceAll(root.Read(hooksPath), "guard", "flush"))
}
