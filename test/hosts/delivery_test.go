package hosts_test

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const packHeading = "## Project facts (dent8)"

// The texts that identify facts in a request.
const (
	packFact    = "postgres-17"
	promptFact  = "Invoices are rounded with the banker method"
	fileFact    = "The retry limit matches the gateway quota"
	updatedFact = "mysql-9"
	resumeFact  = "valkey-8"
	lateFact    = "nats-2"
)

// newIdleStep returns a step that changes nothing, so that the following hooks can respond.
func (w *workspace) newIdleStep(name string) step {
	return w.host.runShell("echo " + name).withName(name)
}

// seedFacts writes more facts than a pack contains. The start pack has packFact, but not promptFact or fileFact.
func (w *workspace) seedFacts() {
	w.Write("src/retry.txt", "limit = 3\ndelay = 10\n")
	w.Commit("Add a file to cite")

	var proposals strings.Builder
	for index := range 70 {
		value := strings.Repeat("déjà écrit ", 9) + "ici"
		proposals.WriteString(formatProposal(fmt.Sprintf("rule_%02d", index), value))
	}
	w.RunDent8("capture", w.home.Write("seed.jsonl", proposals.String()), "--as", "human")
	w.assertAsHuman("database", packFact)
	w.assertAsHuman("cache", "redis-7")

	// These rank last, and are too long for the space that the pack has left.
	padding := strings.Repeat(", encore une fois", 12)
	w.RunDent8("assert", "repo:app", "note", promptFact+padding)
	w.RunDent8("assert", "repo:app", "gotcha", fileFact+padding, "--cite", "src/retry.txt:1")
}

// getStartContext returns the text that dent8 gives the host at the start of a session.
func (w *workspace) getStartContext() string {
	var response any
	output := w.Exec("{}", "dent8", "hook", "start", "--agent", w.host.name).Stdout
	testrepo.RequireNoError(w.t, json.Unmarshal([]byte(output), &response))

	longest := slices.MaxFunc(listStrings(response), func(a, b string) int { return len(a) - len(b) })
	return strings.TrimSpace(longest)
}

// TestDelivery installs both the project's and the user's hooks, so every event may call dent8 twice.
func TestDelivery(t *testing.T) {
	runOnHosts(t, func(t *testing.T, w *workspace) {
		w.RunDent8("hooks", "install", "--agent", w.host.name)
		w.RunDent8("hooks", "install", "--agent", w.host.name, "--user")
		w.seedFacts()

		checkFirstSession(t, w)
		checkResumedSession(t, w)
	})
}

func checkFirstSession(t *testing.T, w *workspace) {
	h := w.host
	startContext := w.getStartContext()
	assertCount(t, "the start pack", startContext, promptFact, 0)
	assertCount(t, "the start pack", startContext, fileFact, 0)

	citedPath := w.Join("src/retry.txt")
	supersedeAsHuman := func() { w.ExecJSON("supersede", "repo:app", "database", updatedFact, "--as", "human") }
	refusedProposal := strings.TrimSpace(formatProposal("cache", "memcached"))
	steps := slices.Concat([]step{
		h.readFile(citedPath).withName("read"),
		h.runShell("cat src/retry.txt").withName("read again").withPreparation(supersedeAsHuman),
		h.editFile(citedPath, "limit = 3", "limit = 5").withName("edit"),
		h.runShell("echo '" + refusedProposal + "' >> " + queuePath).withName("propose"),
		h.runShell("dent8 supersede repo:app database sqlite --as human").withName("sign as human"),
	}, h.subagentSteps)
	model := w.runHost(runOptions{prompt: "How are invoices rounded?", steps: steps, approvesTools: true})

	first := model.getTextBefore(t, "read")
	assertCount(t, "the first request", first, startContext, 1)
	assertCount(t, "the first request", first, promptFact, 1)
	assertCount(t, "the first request", first, fileFact, 0)

	assertCount(t, "the result of the read", model.getTextAddedBy(t, "read"), fileFact, 1)
	for _, fact := range []string{promptFact, fileFact, updatedFact} {
		assertCount(t, "the request after the second read", model.getTextAfter(t, "read again"), fact, 1)
	}
	assertCount(t, "the result of the edit", model.getTextAddedBy(t, "edit"), "src/retry.txt:1", 1)
	assertCount(t, "the result of the proposal", model.getTextAddedBy(t, "propose"), "insufficient-authority", 1)
	assertContains(t, "the result of --as", model.getTextAddedBy(t, "sign as human"), "dent8: --as")

	if len(h.subagentSteps) > 0 {
		if len(model.subagentRequests) == 0 {
			t.Fatal("the subagent sent no request")
		}
		assertCount(t, "the subagent's request", model.subagentRequests[0].text, updatedFact, 1)
	}
}

func checkResumedSession(t *testing.T, w *workspace) {
	w.RunDent8("supersede", "repo:app", "cache", resumeFact, "--as", "human")

	// lateFact has no path and matches no prompt, so only a new start pack delivers it.
	assertLateFact := func() { w.ExecJSON("assert", "repo:app", "broker", lateFact, "--as", "human") }
	overflow := w.newIdleStep("overflow").withPreparation(assertLateFact)
	overflow.inputTokens = w.host.compactionTokens
	steps := []step{w.newIdleStep("first"), overflow, w.newIdleStep("second"), w.newIdleStep("last")}
	model := w.runHost(runOptions{prompt: "Continue.", steps: steps, approvesTools: true, resumes: true})

	resumed := model.getTextBefore(t, "first")
	assertCount(t, "the resumed request", resumed, packHeading, 1)
	assertCount(t, "the resumed request", resumed, resumeFact, 1)

	if model.summaryCount == 0 {
		t.Fatal("the host did not compact the conversation")
	}
	compacted := model.getTextAfter(t, "last")
	assertCount(t, "the request after compaction", compacted, packFact, 0)
	assertCount(t, "the request after compaction", compacted, lateFact, 1)
}
