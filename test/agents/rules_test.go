package agents_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestHooksDeliverRulesOfInstructionFilesOnce(t *testing.T) {
	const (
		rootRule   = "Regenerate the changelog before a release"
		nestedRule = "Components use named exports [web/AGENTS.md:1]"
		cursorRule = "Amounts are integer cents [.cursor/rules/billing.mdc:4]"
	)
	repo := newInitializedRepo(t)
	repo.Write(billingFile, "package billing\n")
	repo.Write(webFile, "export {}\n")
	repo.Write("CLAUDE.md", rootRule+"\n")
	repo.Write("web/AGENTS.md", webRule+"\n")
	repo.Write(".cursor/rules/billing.mdc", "---\nglobs: billing/**\n---\n"+billingRule+"\n")
	repo.Commit("Add rules")

	claude := newAgentSession(repo, "claude")
	assertNoOutput(t, claude.sendPrompt("prepare the changelog for the release"))
	claude.sendRead(webFile).AssertContains(nestedRule).AssertNotContains(billingRule)

	codex := newAgentSession(repo, "codex")
	codex.host = "codex"
	codex.sendPrompt("prepare the changelog for the release").AssertContains(rootRule + " [CLAUDE.md:1]")
	codex.sendCommand("cat " + billingFile).AssertContains(cursorRule)

	// Neither a new line number nor an agent's copy of the rule causes a second delivery.
	repo.Write(".cursor/rules/billing.mdc", "---\nglobs: billing/**\n---\nRound half up\n\n"+billingRule+"\n")
	repo.Commit("Add a rule")
	repo.RunDent8("remember", billingRule, "--applies-to", "billing/**")
	assertNoOutput(t, codex.sendPrompt("go on"))
	codex.sendCommand("cat " + billingFile).AssertContains("Round half up").AssertNotContains(billingRule)

	inSubdirectory := newAgentSession(repo, "codex in web")
	inSubdirectory.host = "codex"
	inSubdirectory.commonFields["cwd"] = repo.Join("web")
	assertNoOutput(t, inSubdirectory.sendCommand("cat page.ts"))
}

func TestRulesHaveTheirOwnSessionLimit(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	var rules, notes strings.Builder
	for index := range 90 {
		padding := strings.Repeat(" padding", 85)
		fmt.Fprint(&rules, "- Step ", index, padding, "\n")
		notes.WriteString(formatRule(fmt.Sprint("Note ", index, padding), "scripts/**"))
	}
	repo.Write("tools/AGENTS.md", rules.String())
	repo.Commit("Add rules")
	repo.Exec(notes.String(), "dent8", "capture").RequireExitCode(0)

	agent := newAgentSession(repo, "long")
	agent.measureDeliveredTotal("scripts")
	if total := agent.measureDeliveredTotal("tools"); total < 30000 || total > 33000 {
		t.Errorf("size of the rules = %d, expected 30000 to 33000", total)
	}
	agent.sendRead(billingFile).AssertContains(billingRule)
}
