// Package agents_test runs the agent hooks as hosts do. The payloads follow the vendors' documentation.
package agents_test

import (
	"encoding/json/v2"
	"testing"

	"dent8/firewall/proposal/inbox"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/testrepo"
)

const (
	queuePath   = ".dent8/proposals.jsonl"
	packHeading = "## Project facts (dent8)"

	// deniedPayload is a tool call that the guard denies in every initialized repository.
	deniedPayload = `{"tool_input":{"command":"dent8 log --as human"}}`
)

type fields = testrepo.Fields

func TestMain(m *testing.M) { testrepo.Main(m) }

// newInitializedRepo marks t as parallel and returns a repository in which `dent8 init` has run with initFlags.
func newInitializedRepo(t *testing.T, initFlags ...string) *testrepo.Dir {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RunDent8(append([]string{"init"}, initFlags...)...)
	return repo
}

// newRepoWithHumanFact returns a repository that contains `repo:app database postgres` at high authority.
func newRepoWithHumanFact(t *testing.T) *testrepo.Dir {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	return repo
}

// runHook runs `dent8 hook` with payload on stdin and requires exit code 0.
func runHook(repo *testrepo.Dir, payload string, args ...string) testrepo.Output {
	repo.T.Helper()
	return repo.Exec(payload, "dent8", append([]string{"hook"}, args...)...).RequireExitCode(0)
}

// getStartContext returns the text that the start hook adds to the agent's context.
func getStartContext(repo *testrepo.Dir, flags ...string) string {
	repo.T.Helper()
	return runHook(repo, "", append([]string{"start"}, flags...)...).Field("hookSpecificOutput.additionalContext")
}

func getLogTip(repo *testrepo.Dir) string { return repo.Git("rev-parse", "refs/dent8/facts") }

func listInbox(repo *testrepo.Dir) []inbox.Item {
	repository, err := gitstore.Open(repo.Path, repo.Env)
	testrepo.RequireNoError(repo.T, err)
	items, err := inbox.List(state.ForRepo(repository))
	testrepo.RequireNoError(repo.T, err)
	return items
}

func encodeJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// formatProposal returns one queue line about repo:app.
func formatProposal(predicate, value string) string {
	return encodeJSON(map[string]string{"subject": "repo:app", "predicate": predicate, "value": value}) + "\n"
}

func getField(t testing.TB, document, path string) string {
	t.Helper()
	value, err := testrepo.Field(document, path)
	if err != nil {
		t.Fatalf("%v: %s", err, document)
	}
	return value
}

func assertEqual[T comparable](t testing.TB, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s = %v, expected %v", name, actual, expected)
	}
}

func assertNoOutput(t testing.TB, output testrepo.Output) {
	t.Helper()
	if output.Stdout != "" || output.Stderr != "" {
		t.Errorf("expected no output\n%s", output)
	}
}
