package agents_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"dent8/hooks/agent/session"
	"dent8/internal/testrepo"
)

const (
	globalRule  = "Commit subjects are imperative"
	billingRule = "Amounts are integer cents"
	webRule     = "Components use named exports"
	billingFile = "billing/invoice.go"
	webFile     = "web/page.ts"
)

// An agentSession sends the events of one agent session to the hooks.
type agentSession struct {
	repo *testrepo.Dir
	// host is the value of --agent, and commonFields are part of every payload.
	host         string
	commonFields fields
}

func newAgentSession(repo *testrepo.Dir, id string) agentSession {
	return agentSession{repo: repo, host: "claude-code", commonFields: fields{"session_id": id, "cwd": repo.Path}}
}

// newRepoWithScopedRules returns a repository with one rule for all files, and one each for billing/ and web/.
func newRepoWithScopedRules(t *testing.T) *testrepo.Dir {
	repo := newInitializedRepo(t)
	repo.Write(billingFile, "package billing\n\nconst taxRate = 19\n\nconst currency = \"EUR\"\n")
	repo.Write(webFile, "export {}\n")
	captureRules(repo, formatRule(globalRule, "")+formatRule(billingRule, "billing/**")+formatRule(webRule, "web/**"))
	return repo
}

func formatRule(text, glob string) string {
	rule := fields{"subject": "repo:app", "predicate": "convention", "value": text}
	if glob != "" {
		rule["applies_to"] = []string{glob}
	}
	return encodeJSON(rule) + "\n"
}

func captureRules(repo *testrepo.Dir, lines string) {
	repo.Exec(lines, "dent8", "capture", "--as", "human").RequireExitCode(0)
}

func (s agentSession) runHook(subcommand string, eventFields fields) testrepo.Output {
	s.repo.T.Helper()
	payload := maps.Clone(s.commonFields)
	maps.Copy(payload, eventFields)
	return runHook(s.repo, encodeJSON(payload), subcommand, "--agent", s.host)
}

func (s agentSession) sendStart(source string) testrepo.Output {
	return s.runHook("start", fields{"source": source})
}

func (s agentSession) sendPrompt(prompt string) testrepo.Output {
	return s.runHook("prompt", fields{"prompt": prompt})
}

func (s agentSession) sendTool(name string, input fields) testrepo.Output {
	return s.runHook("tool", fields{"tool_name": name, "tool_input": input})
}

func (s agentSession) sendRead(path string) testrepo.Output {
	return s.sendTool("Read", fields{"file_path": s.repo.Join(path)})
}

// sendEdit replaces oldText in the file at path, and reports that tool call.
func (s agentSession) sendEdit(path, oldText, newText string) testrepo.Output {
	s.repo.Write(path, strings.Replace(s.repo.Read(path), oldText, newText, 1))
	return s.sendTool("Edit", fields{"file_path": s.repo.Join(path), "old_string": oldText, "new_string": newText})
}

func (s agentSession) sendCommand(command string) testrepo.Output {
	return s.sendTool("Bash", fields{"command": command})
}

// measureDeliveredTotal writes files in directory until nothing is delivered, and returns the bytes received.
func (s agentSession) measureDeliveredTotal(directory string) int {
	total := 0
	for index := 0; ; index++ {
		output := s.sendTool("Write", fields{"file_path": fmt.Sprint(directory, "/", index), "content": ""})
		if output.Stdout == "" {
			return total
		}
		total += len(output.Field("hookSpecificOutput.additionalContext"))
	}
}

func TestToolHookFindsFilesOfEachCall(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	const patch = "*** Begin Patch\n*** Update File: " + billingFile + "\n@@\n-a\n+b\n*** End Patch"

	for index, input := range []fields{
		{"file_path": repo.Join(billingFile)},
		{"filePath": billingFile, "oldString": "a", "newString": "b"},
		{"path": "billing/new.go", "file_text": "package billing"},
		{"command": "sed -n 1,5p " + billingFile + " | head"},
		{"command": "cd billing && grep -n web/page.ts *.go"},
		{"command": "bash -lc 'cat invoice.go'", "workdir": "billing"},
		{"command": "git mv billing/old.go /dev/null; ls web"},
		{"command": "git apply <<'EOF'\n--- a/" + billingFile + "\n+++ b/" + billingFile + "\nEOF"},
		{"command": patch},
		{"patchText": patch},
	} {
		newAgentSession(repo, fmt.Sprint(index)).sendTool("tool", input).
			AssertContains(billingRule).
			AssertNotContains(webRule, globalRule)
	}

	agent := newAgentSession(repo, "no files")
	for _, command := range []string{"ls . billing", "echo " + billingFile, "cat billing/missing.go ../other", ""} {
		assertNoOutput(t, agent.sendCommand(command))
	}
}

func TestPromptAndToolHooksRespondInEachHostFormat(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	const nestedField = "hookSpecificOutput.additionalContext"

	for _, host := range []struct{ name, sessionField, promptEvent, toolEvent, contextField string }{
		{"claude-code", "session_id", "UserPromptSubmit", "PostToolUseFailure", nestedField},
		{"codex", "session_id", "UserPromptSubmit", "PostToolUse", nestedField},
		{"gemini", "session_id", "BeforeAgent", "AfterTool", nestedField},
		{"copilot", "sessionId", "", "", "additionalContext"},
		{"cursor", "conversation_id", "", "postToolUse", "additional_context"},
	} {
		agent := agentSession{repo: repo, host: host.name, commonFields: fields{host.sessionField: host.name}}
		assertResponse := func(subcommand, event string, eventFields fields, expectedText string) {
			eventFields["hook_event_name"] = event
			output := agent.runHook(subcommand, eventFields)
			isDelivered := strings.Contains(output.Field(host.contextField), expectedText)
			assertEqual(t, host.name+" "+subcommand+" delivers the rule", isDelivered, true)
			if host.contextField == nestedField {
				output.AssertFields(fields{"hookSpecificOutput.hookEventName": event})
			}
		}

		assertResponse("prompt", host.promptEvent, fields{"prompt": "Write a commit subject"}, globalRule)
		assertResponse("tool", host.toolEvent, fields{"tool_input": fields{"path": webFile}}, webRule)
	}
}

func TestFactsAreDeliveredOncePerSession(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	agent := newAgentSession(repo, "first")

	agent.sendStart("startup").AssertContains(globalRule).AssertNotContains(billingRule)
	assertNoOutput(t, agent.sendStart("startup"))
	assertNoOutput(t, agent.sendPrompt("Write a commit subject"))

	agent.sendPrompt("Round the amounts to integer cents").AssertContains(billingRule)
	assertNoOutput(t, agent.sendRead(billingFile))

	// Copilot CLI sends the first prompt before the start event.
	other := newAgentSession(repo, "second")
	other.sendPrompt("Write a commit subject").AssertContains(globalRule)
	other.sendStart("new").AssertContains(packHeading, queuePath).AssertNotContains(globalRule)
}

func TestParallelToolCallsDeliverOnce(t *testing.T) {
	agent := newAgentSession(newRepoWithScopedRules(t), "parallel")

	outputs := make([]string, 4)
	var group sync.WaitGroup
	for index := range outputs {
		input := fields{"file_path": fmt.Sprintf("billing/new_%d.go", index/2), "content": ""}
		group.Go(func() { outputs[index] = agent.sendTool("Write", input).Stdout })
	}
	group.Wait()

	assertEqual(t, "delivery count", strings.Count(strings.Join(outputs, ""), billingRule), 1)
}

func TestResumeAddsOnlyChanges(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	agent := newAgentSession(repo, "resumed")
	agent.sendStart("startup")
	assertNoOutput(t, agent.sendStart("resume"))

	repo.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
	repo.RunDent8("assert", "repo:app", "linter", "staticcheck", "--as", "human")
	output := agent.sendStart("resume").AssertContains("staticcheck").AssertNotContains(globalRule, queuePath)
	assertEqual(t, "count of the new value", strings.Count(output.Stdout, "sqlite"), 1)
	assertNoOutput(t, agent.sendStart("resume"))
}

func TestCompactionRestoresPack(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	transcript := testrepo.New(t)
	const (
		quotedMarker = `{"text":"\"text\":\"Got it. Thanks for the additional context!\""}` + "\n"
		summaryReply = `{"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}` + "\n"
	)

	claudeCode := newAgentSession(repo, "claude")
	copilot := agentSession{repo: repo, host: "copilot", commonFields: fields{"sessionId": "copilot"}}
	gemini := agentSession{repo: repo, host: "gemini", commonFields: fields{
		"session_id": "gemini", "transcript_path": transcript.Write("chat.jsonl", summaryReply),
	}}
	for _, agent := range []agentSession{claudeCode, copilot, gemini} {
		agent.sendStart("startup")
		agent.sendRead(billingFile).AssertContains(billingRule).AssertNotContains(globalRule)
	}

	claudeCode.sendStart("compact").AssertContains(globalRule)
	assertNoOutput(t, claudeCode.sendStart("compact"))
	claudeCode.sendRead(billingFile).AssertContains(billingRule)
	claudeCode.sendStart("compact").AssertContains(globalRule)

	assertNoOutput(t, copilot.runHook("start", fields{"trigger": "auto"}))
	copilot.sendCommand("true").AssertContains(globalRule, queuePath)
	copilot.sendRead(billingFile).AssertContains(billingRule).AssertNotContains(globalRule)

	transcript.Write("chat.jsonl", summaryReply+quotedMarker)
	assertNoOutput(t, gemini.sendRead(billingFile))
	transcript.Write("chat.jsonl", summaryReply+quotedMarker+summaryReply)
	gemini.sendRead(billingFile).AssertContains(globalRule, billingRule)
	assertNoOutput(t, gemini.sendPrompt("Write a commit subject"))

	// Gemini CLI also drops the context of hooks when it resumes a session.
	gemini.sendStart("resume").AssertContains(globalRule)
}

func TestSubagentHasOwnRecord(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	parent := newAgentSession(repo, "shared")
	subagent := newAgentSession(repo, "shared")
	subagent.commonFields["agent_id"] = "explorer"

	parent.sendStart("startup")
	parent.sendRead(billingFile).AssertContains(billingRule)
	subagent.runHook("start", fields{"hook_event_name": "SubagentStart"}).AssertContains(globalRule)
	subagent.sendRead(billingFile).AssertContains(billingRule)
	subagent.sendRead(webFile).AssertContains(webRule)
	parent.sendRead(webFile).AssertContains(webRule)

	// Copilot CLI gives a subagent its own session ID, and prepends the start context to its prompt.
	copilot := agentSession{repo: repo, host: "copilot", commonFields: fields{"sessionId": "parent"}}
	startContext := copilot.runHook("start", fields{"agentId": "child"}).Field("additionalContext")
	copilot.commonFields["sessionId"] = "child"
	assertNoOutput(t, copilot.sendPrompt(startContext+"\n\nWrite a commit subject"))
	copilot.sendPrompt(startContext + "\n\nUse named exports").AssertContains(webRule)
}

func TestToolHookRanksAgainstPromptWithoutStoringIt(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	rules := formatRule("Retry a webhook at most three times", "billing/**") +
		formatRule("Refunds need an audit entry", "billing/**")
	captureRules(repo, rules)

	// The agent has touched web/ only, so the prompt delivers no rule for billing/.
	for word, expectedFirst := range map[string]string{"webhook": "Retry a", "refunds": "Refunds need"} {
		agent := newAgentSession(repo, expectedFirst)
		agent.sendRead(webFile)
		assertNoOutput(t, agent.sendPrompt("<hook_context>audit retry cents</hook_context>\n\nFix zanzibar "+word))
		assertNoOutput(t, agent.sendPrompt("ok"))

		text := agent.sendRead(billingFile).Field("hookSpecificOutput.additionalContext")
		_, items, _ := strings.Cut(text, "\n  - ")
		assertEqual(t, "first rule for "+word, items[:len(expectedFirst)], expectedFirst)
	}

	err := filepath.WalkDir(repo.Join(".git"), func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "zanzibar") {
			t.Errorf("%s contains a word of the prompt", path)
		}
		return err
	})
	testrepo.RequireNoError(t, err)
}

func TestSessionTotalIsBoundedPerAuthority(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	formatRules := func(label, glob string) string {
		var lines strings.Builder
		for index := range 90 {
			lines.WriteString(formatRule(fmt.Sprint(label, " ", index, strings.Repeat(" padding", 85)), glob))
		}
		return lines.String()
	}
	repo.Exec(formatRules("agent", "scripts/**"), "dent8", "capture").RequireExitCode(0)
	captureRules(repo, formatRules("person", "billing/**"))

	agent := newAgentSession(repo, "long")
	if total := agent.measureDeliveredTotal("scripts"); total < 6000 || total > 9000 {
		t.Errorf("size of the agents' facts = %d, expected 6000 to 9000", total)
	}
	if total := agent.measureDeliveredTotal("billing"); total < 30000 || total > 33000 {
		t.Errorf("size of the person's facts = %d, expected 30000 to 33000", total)
	}
}

func TestExpiredAndCorruptRecordsAreReplaced(t *testing.T) {
	repo := newRepoWithScopedRules(t)
	listRecords := func() []string {
		paths, err := filepath.Glob(repo.Join(".git/dent8/" + session.Directory + "/*.json"))
		testrepo.RequireNoError(t, err)
		return paths
	}

	agent := newAgentSession(repo, "old")
	agent.sendStart("startup")
	newAgentSession(repo, "abandoned").sendStart("startup")
	expiredTime := time.Now().Add(-session.Retention - time.Hour)
	for _, path := range listRecords() {
		testrepo.RequireNoError(t, os.Chtimes(path, expiredTime, expiredTime))
	}

	agent.sendStart("resume").AssertContains(globalRule)
	assertEqual(t, "record count", len(listRecords()), 1)

	testrepo.RequireNoError(t, os.WriteFile(listRecords()[0], []byte(strings.Repeat("{", 5000)), 0o644))
	agent.sendRead(webFile).AssertContains(webRule)
	assertNoOutput(t, agent.sendRead(webFile))
}
