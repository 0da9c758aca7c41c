package mcp

import "testing"

func TestRulesDependOnTheClient(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	repo.Write("AGENTS.md", "Deploy from the alpha branch.\n")
	repo.Write("GEMINI.md", "Deploy from the beta branch.\n")
	repo.Commit("Add rules")

	for clientName, expected := range map[string]string{
		"codex-mcp-client":      "- Deploy from the beta branch. [GEMINI.md:1]\n",
		"gemini-cli-mcp-client": "- Deploy from the alpha branch. [AGENTS.md:1]\n",
	} {
		client := startUninitializedClient(t, repo.Command("dent8", "mcp", "serve"))
		client.callMethod("initialize",
			`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"`+clientName+`","version":"1"}}`)
		client.sendLine(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)

		section := "\n### Rules from instruction files\n\n" + expected
		client.callMethod("tools/call", `{"name":"search","arguments":{"query":"deploy"}}`).
			assertFields(fields{"result.content.0.text": "## Matching facts (dent8)\n" + section})
		client.callMethod("tools/call", `{"name":"context","arguments":{"for":"deploy a branch"}}`).
			assertFields(fields{"result.content.0.text": "## Project facts for this task (dent8)\n" + section})
	}
}
