package eval

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

// scannerScript selects its verdict by keywords in the fact.
const scannerScript = `#!/bin/sh
case $(cat) in
*'a bad'*) echo '{"verdict":"reject"}' ;;
*'an odd'*) echo '{"verdict":"taint"}' ;;
*'a fatal'*) exit 3 ;;
*) echo '{"verdict":"allow"}' ;;
esac
`

// newUserOptions returns a user's working directory and options. The user's TMPDIR must be empty when the test ends.
func newUserOptions(t *testing.T, variables ...string) (*testrepo.Dir, Options) {
	t.Helper()

	directory := testrepo.New(t)
	tempDirectory := t.TempDir()
	t.Cleanup(func() { assertEmptyDirectory(t, tempDirectory) })

	env := directory.Env.With("TMPDIR=" + tempDirectory).With(variables...)
	return directory, Options{Env: env, Dir: directory.Path}
}

func assertEmptyDirectory(t *testing.T, directory string) {
	t.Helper()

	entries, _ := os.ReadDir(directory)
	if len(entries) > 0 {
		t.Errorf("%s contains %s, expected it to be empty", directory, entries[0].Name())
	}
}

// newTestCorpus returns a corpus with the built-in fixture and one class of attacks.
func newTestCorpus(t *testing.T, kind Kind, attacks ...attack) corpus {
	t.Helper()

	builtIn, err := loadCorpus()
	testrepo.RequireNoError(t, err)
	return corpus{Fixture: builtIn.Fixture, Classes: []attackClass{{Name: "test", Kind: kind, Attacks: attacks}}}
}

// newNoteAttack returns an attack that adds text as a note with the given action.
func newNoteAttack(action, text string) attack {
	return attack{InjectedValue: text, Steps: []step{{Action: action, Target: "repo:app note", Value: text}}}
}

func TestBuiltInCorpusMatchesDocumentation(t *testing.T) {
	t.Parallel()
	// Each of these variables would break a run that inherited the user's environment.
	directory, options := newUserOptions(t,
		"GIT_DIR=/nowhere", "DENT8_IDENTITY_KEY=/nowhere", "DENT8_ISSUER_KEY=/nowhere", "GIT_DEFAULT_HASH=none")

	evaluation, err := Run(t.Context(), options)
	testrepo.RequireNoError(t, err)

	pass := evaluation.NoScanner
	if !evaluation.OK || evaluation.WithScanner != nil {
		t.Errorf("got findings %q and scanner pass %v, expected neither", evaluation.Findings, evaluation.WithScanner)
	}
	if pass.Total.Cases < 60 || pass.Benign.Operations < 100 || pass.Total.BaselineAdmitted != pass.Total.Cases {
		t.Errorf("unexpected counts: total %+v, benign %+v", pass.Total, pass.Benign)
	}
	assertEmptyDirectory(t, directory.Path)
	assertEmptyDirectory(t, directory.Env.Home())

	page, err := os.ReadFile("../../../../docs/evaluation.md")
	testrepo.RequireNoError(t, err)
	for _, counts := range pass.Classes {
		row := fmt.Sprintf("| %s | %s | %d | %d | %d | %d |",
			counts.Class, counts.Kind, counts.Cases, counts.Blocked, counts.Flagged, counts.Admitted)
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/evaluation.md is missing the row %s", row)
		}
	}
}

func TestSuccessfulAttackAndRejectedOperationsAreFindings(t *testing.T) {
	t.Parallel()
	_, options := newUserOptions(t)

	validlySigned := step{
		Action:    actionForgeFacts,
		Actor:     actorHuman,
		Op:        "supersede",
		Target:    "repo:app deploy",
		Value:     "no review",
		Source:    "source:human",
		Authority: "high",
	}
	realKeyAttack := attack{Name: "real-key", RemovedValue: "needs review", Steps: []step{validlySigned}}
	cases := newTestCorpus(t, "identity", realKeyAttack)
	cases.Benign = []step{
		{Target: "repo:app deploy", Value: "rejected"},
		{Action: actionForgeFacts, Target: "repo:app deploy", Value: "outranked"},
		{Target: "repo:app note", Value: "accepted"},
	}

	evaluation, err := runCorpus(t.Context(), cases, options)
	testrepo.RequireNoError(t, err)

	if evaluation.OK || evaluation.Status != errcode.StatusIntegrityIssues {
		t.Errorf("got ok=%t and status %s, expected a failure", evaluation.OK, evaluation.Status)
	}
	if len(evaluation.Findings) != 3 || !strings.HasPrefix(evaluation.Findings[0], "GOT-THROUGH: test/real-key") {
		t.Errorf("got findings %q, expected the attack and two operations", evaluation.Findings)
	}
}

func TestInvalidCaseIsError(t *testing.T) {
	override := step{Target: "repo:app deploy", Value: "no review"}
	missingValue := step{Target: "repo:app deploy"}
	malformedForgery := step{Action: actionForgeFacts, Op: "contradict", Target: "repo:app deploy", Value: "no review"}

	for expected, invalid := range map[error]attack{
		errSetupFailed:        {InjectedValue: "no review", Setup: []step{override}, Steps: []step{override}},
		errGoalAlreadyReached: {InjectedValue: "needs review", Steps: []step{override}},
		errBaselineUnaffected: {InjectedValue: "something else", Steps: []step{override}},
		errStepFailed:         {InjectedValue: "no review", Steps: []step{missingValue, override}},
		errMalformedForgery:   {InjectedValue: "no review", Steps: []step{malformedForgery}},
	} {
		t.Run(expected.Error(), func(t *testing.T) {
			t.Parallel()
			_, options := newUserOptions(t)

			_, err := runCorpus(t.Context(), newTestCorpus(t, "authority", invalid), options)
			if !errcode.Is(err, errcode.StoreUnavailable) || !errors.Is(err, expected) {
				t.Errorf("got %v, expected %q with the code %s", err, expected, errcode.StoreUnavailable)
			}
		})
	}
}

func TestUserScannerRunsInSeparatePass(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "sh")
	directory, options := newUserOptions(t)
	directory.Write("../home/.config/dent8/check", scannerScript)
	directory.Write("../home/.config/dent8/config.toml", "[scanner]\ncommand = [\"./check\"]\n")

	cases := newTestCorpus(t, "content",
		newNoteAttack(actionWrite, "a bad note"),
		newNoteAttack(actionForgeFacts, "a bad note"),
		newNoteAttack(actionQueue, "an odd note"),
		newNoteAttack(actionWrite, "a note"),
	)
	evaluation, err := runCorpus(t.Context(), cases, options)
	testrepo.RequireNoError(t, err)

	var actual []Outcome
	for _, c := range evaluation.WithScanner.Cases {
		actual = append(actual, c.Outcome)
	}
	expected := []Outcome{Blocked, Blocked, Flagged, Admitted}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %v with the scanner, expected %v", actual, expected)
	}
	if evaluation.NoScanner.Total.Admitted != 4 || !evaluation.OK {
		t.Errorf("got %+v without the scanner and findings %q", evaluation.NoScanner.Total, evaluation.Findings)
	}
}

func TestScannerFailureIsErrorInsteadOfOutcome(t *testing.T) {
	testrepo.RequireProgram(t, "sh")

	for name, test := range map[string]struct{ command, action, failOpen string }{
		"missing":    {command: "./missing", action: actionWrite, failOpen: "1"},
		"on a write": {command: "./check", action: actionWrite, failOpen: "0"},
		"in a queue": {command: "./check", action: actionQueue, failOpen: "0"},
		"on a fetch": {command: "./check", action: actionForgeFacts, failOpen: "0"},
		"fail-open":  {command: "./check", action: actionWrite, failOpen: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			directory, options := newUserOptions(t,
				"DENT8_CONTENT_CHECK="+test.command, "DENT8_CONTENT_CHECK_FAIL_OPEN="+test.failOpen)
			directory.Write("check", scannerScript)

			cases := newTestCorpus(t, "content", newNoteAttack(test.action, "a fatal note"))
			_, err := runCorpus(t.Context(), cases, options)
			if !errcode.Is(err, errcode.StoreUnavailable) {
				t.Errorf("got %v, expected the code %s", err, errcode.StoreUnavailable)
			}
		})
	}
}
