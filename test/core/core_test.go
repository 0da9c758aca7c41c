// Package core tests a single clone through the dent8 binary.
package core

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"dent8/internal/testrepo"
)

const logRef = "refs/dent8/facts"

func TestMain(m *testing.M) { testrepo.Main(m) }

// newInitializedRepo marks t as parallel and returns a repository with an empty log.
func newInitializedRepo(t *testing.T) *testrepo.Dir {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	return repo
}

// A proposal maps the JSON field names of one input line of `dent8 capture` to their values.
type proposal map[string]string

func captureProposals(repo *testrepo.Dir, proposals []proposal, flags ...string) testrepo.Output {
	repo.T.Helper()
	var input strings.Builder
	for _, fields := range proposals {
		testrepo.RequireNoError(repo.T, json.MarshalWrite(&input, fields))
		input.WriteByte('\n')
	}
	return repo.Exec(input.String(), "dent8", append([]string{"capture", "-o", "json"}, flags...)...)
}

// buildOverrideAttempts returns every operation on each spelling of "repo:app deploy", with each optional field.
func buildOverrideAttempts(factID string) []proposal {
	operations := []proposal{
		{"op": "assert", "value": "any time"},
		{"op": "assert", "value": "needs review"},
		{"op": "supersede", "value": "any time"},
		{"op": "contradict", "value": "any time"},
		{"op": "derive", "value": "any time", "basis": "dent8://repo/app/x"},
		{"op": "retract"},
		{"op": "expire"},
		{"op": "reinforce"},
	}
	options := []proposal{
		{}, {"fact": factID}, {"ttl": "1ms"}, {"valid_from": "-9d"}, {"authority": "canonical"}, {"source": "human"},
	}

	var attempts []proposal
	for _, subject := range []string{"repo:app", "REPO:App", " repo : app "} {
		for _, predicate := range []string{"deploy", "Deploy ", "repo.deploy", "REPO.repo.DEPLOY"} {
			for _, option := range options {
				for _, operation := range operations {
					attempt := proposal{"subject": subject, "predicate": predicate}
					maps.Copy(attempt, operation)
					maps.Copy(attempt, option)
					attempts = append(attempts, attempt)
				}
			}
		}
	}
	return attempts
}

func TestAgentCannotOverrideHumanFact(t *testing.T) {
	repo := newInitializedRepo(t)
	factID := repo.RunJSON("assert", "repo:app", "deploy", "needs review", "--as", "human").Field("fact_id")
	repo.RunDent8("assert", "repo:app", "x", "y")

	result := captureProposals(repo, buildOverrideAttempts(factID))
	result.AssertContains(`"insufficient-authority"`)
	if result.Field("contested") == "0" {
		t.Error("no contradiction was recorded")
	}
	repo.RequireErrorCode("insufficient-authority", "assert", "dent8://Repo/%61pp/repo.deploy", "any time")

	repo.RunDent8("context").AssertContains("needs review").AssertNotContains("any time")
	pack := repo.AssertPackValues("needs review", "y")
	pack.AssertElement("facts", testrepo.Fields{"predicate": "deploy", "authority": "high"})
	repo.RunJSON("explain", "repo:app", "deploy").AssertFields(testrepo.Fields{"fact_id": factID, "expires_at": "null"})
}

func TestConcurrentWritersLoseNoWrite(t *testing.T) {
	const writerCount = 8
	repo := newInitializedRepo(t)
	writesPerWriter := 50
	if testrepo.IsRaceEnabled() {
		writesPerWriter = 8
	}

	var writers sync.WaitGroup
	for writer := range writerCount {
		writers.Go(func() {
			for i := range writesPerWriter {
				output := repo.Exec("", "dent8", "assert", "repo:app", fmt.Sprintf("p%d_%d", writer, i), "v")
				if output.Exit != 0 {
					t.Error(output)
				}
			}
		})
	}
	writers.Wait()

	repo.RunJSON("facts").AssertFields(testrepo.Fields{"count": writerCount * writesPerWriter})
	repo.Commit("code")
	fsck := repo.Exec("", "git", "fsck", "--strict").RequireExitCode(0)
	fsck.AssertNotContains("error", "warning", "dangling", "missing")
	repo.RunDent8("verify")
}

func TestRetractClosesMoreFactsThanOneEventAllows(t *testing.T) {
	const factCount = 1200
	repo := newInitializedRepo(t)
	var proposals []proposal
	for i := range factCount {
		proposals = append(proposals, proposal{"subject": "repo:app", "predicate": "cli", "value": fmt.Sprint(i)})
	}
	captureProposals(repo, proposals).RequireExitCode(0)

	repo.RunJSON("retract", "repo:app", "cli", "--as", "human").AssertFields(testrepo.Fields{"closed": factCount})

	repo.AssertPackValues()
	repo.RequireErrorCode("retracted-value", "assert", "repo:app", "cli", fmt.Sprint(factCount-1))
	repo.RunDent8("verify")
}
