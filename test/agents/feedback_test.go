package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const feedbackHeading = "## Fact updates (dent8)"

func TestFeedbackReportsClosedFacts(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	writeNote := func(args ...string) string {
		return repo.RunJSON(append(args, "--as", "human")...).Field("fact_id")[:8]
	}
	firstID := writeNote("assert", "repo:app", "note", "Deploy on Mondays")
	repo.RunDent8("assert", "repo:app", "runtime", "v20")
	agent := newAgentSession(repo, "feedback")
	agent.sendStart("startup")

	// A person's confirmation of an agent's value changes nothing for the agent.
	repo.RunDent8("assert", "repo:app", "runtime", "v20", "--as", "human")
	assertNoOutput(t, agent.sendCommand("true"))

	secondID := writeNote("supersede", "repo:app", "note", "Deploy on Tuesdays", "--fact", firstID)
	thirdID := writeNote("supersede", "repo:app", "note", "Deploy on Fridays", "--fact", secondID)
	writeNote("assert", "repo:app", "note", "An unrelated note")
	repo.RunDent8("retract", "repo:app", "database", "--as", "human")
	agent.sendCommand("true").
		AssertContains(feedbackHeading, firstID, thirdID, "Fridays", "postgres", "retracted").
		AssertNotContains("Tuesdays", "unrelated")
	assertNoOutput(t, agent.sendPrompt("When do we deploy?"))

	repo.RunDent8("retract", "repo:app", "runtime", "--as", "human")
	agent.sendPrompt("ok").AssertContains("v20", "retracted")
}

func TestFeedbackBeyondLimitFollowsWithNextEvent(t *testing.T) {
	const factCount = 25
	repo := newInitializedRepo(t)
	formatProposals := func(op, value string) string {
		var lines strings.Builder
		for index := range factCount {
			proposal := fields{"op": op, "subject": "repo:app", "predicate": fmt.Sprint("p", index), "value": value}
			lines.WriteString(encodeJSON(proposal) + "\n")
		}
		return lines.String()
	}
	captureRules(repo, formatProposals("assert", "old"))
	agent := newAgentSession(repo, "many")
	agent.sendStart("startup")

	captureRules(repo, formatProposals("supersede", "replacement"+strings.Repeat(" text", 25)))
	firstCount := strings.Count(agent.sendCommand("true").Stdout, "replacement")
	secondCount := strings.Count(agent.sendCommand("true").Stdout, "replacement")
	if secondCount == 0 || firstCount+secondCount != factCount {
		t.Errorf("the events reported %d and %d changes, expected %d over both", firstCount, secondCount, factCount)
	}
}

func TestFeedbackReportsEditOfCitedLines(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	citeLine := func(predicate, value, line string) string {
		return repo.RunJSON("assert", "repo:app", predicate, value, "--cite", billingFile+":"+line).Field("fact_id")[:8]
	}
	repo.Commit("Add the sources")
	currencyID := citeLine("currency", "EUR", "5")
	repo.Write(billingFile, strings.Replace(repo.Read(billingFile), "EUR", "USD", 1))
	repo.Commit("Change the currency")
	taxID := citeLine("tax_rate", "19", "3")

	// The fact about the currency drifted before the agent's edit.
	agent := newAgentSession(repo, "edits")
	agent.sendEdit(billingFile, "package billing", "package invoices").AssertNotContains(feedbackHeading)
	agent.sendEdit(billingFile, "19", "21").
		AssertContains(feedbackHeading, taxID, billingFile+":3").
		AssertNotContains(currencyID)
	assertNoOutput(t, agent.sendEdit(billingFile, "21", "22"))
	assertNoOutput(t, agent.sendEdit(billingFile, "22", "19"))

	// A command that names no file changes the lines that a delivered fact cites.
	repo.Write(billingFile, "package billing\n")
	agent.sendCommand("make generate").AssertContains(taxID)
}

func TestFeedbackReportsEditOfUncommittedLines(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	repo.Commit("Add the sources")
	repo.Write(webFile, "export const pageSize = 50\n")
	factID := repo.RunJSON("assert", "repo:app", "page_size", "50", "--cite", webFile+":1").Field("fact_id")[:8]

	newAgentSession(repo, "uncommitted").sendEdit(webFile, "50", "100").AssertContains(feedbackHeading, factID)
}

func TestFeedbackReportsFetchedChange(t *testing.T) {
	t.Parallel()
	origin := testrepo.Origin(t)
	teammate := origin.Clone()
	teammate.RunDent8("init")
	teammate.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	teammate.Commit("Pin the log")
	teammate.Git("push", "-q")
	teammate.RunDent8("sync")

	repo := origin.Clone()
	repo.RunDent8("init")
	agent := newAgentSession(repo, "fetch")
	agent.sendStart("startup").AssertContains("postgres")
	assertNoOutput(t, agent.sendCommand("true"))

	teammate.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
	teammate.RunDent8("sync")
	repo.Git("fetch", "-q")
	agent.sendCommand("git fetch").AssertContains(feedbackHeading, "sqlite")
}

func TestFeedbackReportsRefusedProposals(t *testing.T) {
	repo := newRepoWithHumanFact(t)
	agent := newAgentSession(repo, "proposer")
	bystander := newAgentSession(repo, "bystander")
	agent.sendStart("startup")
	bystander.sendStart("startup")

	repo.Write(queuePath, formatProposal("database", "mysql"))
	assertEqual(t, "stdout of flush", agent.runHook("flush", nil).Stdout, "")
	assertNoOutput(t, bystander.sendPrompt("ok"))
	agent.sendPrompt("ok").AssertContains(feedbackHeading, "`database`", "insufficient-authority")
	assertNoOutput(t, agent.sendPrompt("ok"))

	repo.Write(queuePath, formatProposal("note", "accepted")+"not json\n")
	agent.sendCommand("true").AssertContains("line 2", "invalid-argument").AssertNotContains("line 1")
	assertEqual(t, "inbox length", len(listInbox(repo)), 2)

	repo.Commit("Pin the log")
	workTree := testrepo.New(t).At("other")
	repo.Git("worktree", "add", "-q", workTree.Path)
	workTree.Write(queuePath, formatProposal("database", "oracle"))
	agent.runHook("flush", nil)
	assertNoOutput(t, agent.sendPrompt("ok"))
}

func TestTextAndJSONThatReadTheSameAgree(t *testing.T) {
	repo := newInitializedRepo(t)
	formatWrite := func(op, predicate string, value any) string {
		return encodeJSON(fields{"op": op, "subject": "repo:app", "predicate": predicate, "value": value}) + "\n"
	}
	captureRules(repo, formatWrite("assert", "debug", false))

	for _, lines := range []string{
		formatWrite("assert", "port", "8080") + formatWrite("assert", "workers", 4) +
			formatWrite("assert", "workers", "4"),
		formatWrite("assert", "port", 8080) + formatWrite("assert", "debug", "false") +
			formatWrite("reinforce", "workers", "4"),
	} {
		repo.Exec(lines, "dent8", "capture").RequireExitCode(0)
	}
	repo.RunJSON("context").
		AssertValues("facts.*.value.kind", "json", "text", "json").
		AssertValues("facts.*.contested_by", "0", "0", "0")

	// A supersession may change the kind, and an agent's fact does not determine that of a person's.
	repo.Exec(formatWrite("supersede", "port", 8080), "dent8", "capture").RequireExitCode(0)
	captureRules(repo, formatWrite("assert", "workers", "4"))
	repo.RunJSON("explain", "repo:app", "port").AssertFields(fields{"value.json": "8080"})
	repo.RunJSON("explain", "repo:app", "workers").AssertFields(fields{"value.text": "4"})
}

func TestAgentCorrectsOwnFact(t *testing.T) {
	repo := newInitializedRepo(t)
	agent := newAgentSession(repo, "corrector")
	agent.sendStart("startup").AssertContains("supersede", "applies_to", "cite")

	repo.Write(queuePath, formatProposal("runtime", "v20")+formatProposal("runtime", "v22"))
	agent.sendCommand("true").AssertContains("`runtime`", "supersede")

	repo.Write(queuePath, `{"op":"supersede","subject":"repo:app","predicate":"runtime","value":"v22"}`+"\n")
	assertNoOutput(t, agent.sendCommand("true"))
	repo.AssertPackValues("v22").AssertFields(fields{"facts.0.contested_by": 0})
}
