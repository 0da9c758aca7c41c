//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"dent8/firewall/fact"
)

// manyRules has the shape of imported instruction files: prose with a Zipf distribution of words, mostly path-scoped.
var manyRules = logFixture{name: "10,000 rules", commitCount: 85, eventsPerCommit: 1, extend: addRules}

// formatWord returns the pseudo-word with the given rank in frequency.
func formatWord(rank uint64) string {
	const consonants = "bcdfghjklmnprtvw"

	random := rand.New(rand.NewPCG(rank, 0))
	var word []byte
	for range 3 {
		word = append(word, consonants[random.IntN(len(consonants))], "aiou"[random.IntN(4)])
	}
	return string(word)
}

func addRules(g *generator) {
	const (
		vocabularySize = 8000
		wordsPerRule   = 15
		packageCount   = 200
	)

	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 8, vocabularySize)
	g.signBatch(9800, func(i int) *fact.Event {
		var text strings.Builder
		for range wordsPerRule {
			text.WriteString(formatWord(words.Uint64()) + " ")
		}

		event := newEvent(fact.Assert, "convention", text.String())
		if i%5 != 0 {
			scope := fact.Applicability{AppliesTo: []string{fmt.Sprintf("src/pkg%d/**", i%packageCount)}}
			event.Evidence = scope.ToEvidence()
		}
		return event
	})
}

// TestDelivery times the prompt and tool hooks, in agent sessions that have received the start pack.
func TestDelivery(t *testing.T) {
	const (
		readFields    = `"tool_name":"Read","tool_input":{"file_path":"src/pkg1/file1.go"}`
		editFields    = `"tool_name":"Edit","tool_input":{"file_path":"src/pkg1/file1.go","old_string":"a"}`
		commandFields = `"tool_name":"Bash","tool_input":{"command":"go test ./... | tail -5"}`
	)

	repo := manyRules.copyRepo(t)

	// The prompt contains a part of one rule, so that the hook has facts to deliver.
	ruleWords := strings.Fields(repo.RunJSON("search", formatWord(900)).Field("facts.0.value.text"))
	promptFields := `"prompt":"Please fix this, so that it works with ` + strings.Join(ruleWords[:10], " ") + `"`

	sessionCount := 0
	formatPayload := func(eventFields string) string {
		return fmt.Sprintf(`{"session_id":"%d",%s}`, sessionCount, eventFields)
	}
	runHook := func(hook, eventFields string) string {
		return repo.Run(formatPayload(eventFields), "dent8", "hook", hook, "--agent", "claude-code")
	}

	// Before each timed call, prepare sends the earlier events of a new session.
	newHookJob := func(name, hook, eventFields string, expectsOutput bool, prepare func()) *job {
		hookJob := newDent8Job(name+", "+manyRules.name, repo, "hook", hook, "--agent", "claude-code")
		hookJob.withSetup(func() {
			sessionCount++
			runHook("start", `"source":"startup"`)
			prepare()
			hookJob.withStdin(formatPayload(eventFields))
		})

		hookJob.setup()
		if output := runHook(hook, eventFields); (output != "") != expectsOutput {
			t.Fatalf("%s printed %q, expected output: %v", name, output, expectsOutput)
		}
		return hookJob
	}
	sendCommand := func() { runHook("tool", commandFields) }
	sendPrompt := func() { runHook("prompt", promptFields) }
	sendRead := func() {
		sendPrompt()
		runHook("tool", readFields)
	}

	measureJobs(t, 60,
		newHookJob("hook prompt (target 3.5 R)", "prompt", promptFields, true, sendCommand),
		newHookJob("hook tool, a read (3.5 R)", "tool", readFields, true, sendPrompt),
		newHookJob("hook tool, an edit (3.5 R)", "tool", editFields, true, sendPrompt),
		newHookJob("hook tool, a file read again (2.5 R)", "tool", readFields, false, sendRead),
		newHookJob("hook tool, no file (2.5 R)", "tool", commandFields, false, sendRead),
		newDent8Job("dent8 --version", repo, "--version"))
}
