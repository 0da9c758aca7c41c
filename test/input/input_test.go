// Package input_test checks how the dent8 binary reads arguments and proposals, and runs the commands that it prints.
package input_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

const queuePath = ".dent8/proposals.jsonl"

func TestMain(m *testing.M) { testrepo.Main(m) }

func newInitializedRepo(t *testing.T) *testrepo.Dir {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("a.txt", "one\ntwo\nthree\n")
	repo.Write("sub/dir/keep.txt", "keep\n")
	repo.RunDent8("init")
	return repo
}

// assertFields compares fields of the JSON in output. expected alternates paths and values.
func assertFields(t *testing.T, output testrepo.Output, expected ...string) {
	t.Helper()
	for index := 0; index < len(expected); index += 2 {
		if actual := output.Field(expected[index]); actual != expected[index+1] {
			t.Errorf("%s is %q, expected %q\n%s", expected[index], actual, expected[index+1], output)
		}
	}
}

func TestArgumentsThatLookLikeFlags(t *testing.T) {
	repo := newInitializedRepo(t)

	repo.RunDent8("assert", "repo:app", "offset", "--json", "-5", "--evidence", "--version")
	assertFields(t, repo.RunDent8("explain", "repo:app", "offset", "-ojson"),
		"value.json", "-5", "evidence.0.locator", "--version")

	repo.RequireErrorCode("invalid-argument", "assert", "repo:app", "flag", "--version")
	repo.RequireErrorCode("invalid-argument", "assert", "repo:app", "flag", "x", "-test.v")

	usageError := repo.Exec("", "dent8", "assert", "--evidence", "-ojson").RequireExitCode(2)
	if usageError.Stdout != "" {
		t.Errorf("a flag's value selected JSON output\n%s", usageError)
	}
}

func TestDashReadsStdin(t *testing.T) {
	repo := newInitializedRepo(t)
	runAssert := func(stdin string, flags ...string) testrepo.Output {
		return repo.Exec(stdin, "dent8", append([]string{"assert", "repo:app", "note", "-", "-ojson"}, flags...)...)
	}

	assertFields(t, runAssert("\ufefffirst\r\n  second\r\n"), "value.text", "first\n  second")
	assertFields(t, runAssert("\xff\xfeh\x00i\x00\r\x00\n\x00"), "value.text", "hi")
	assertFields(t, runAssert("{\n \"a\": 1\n}\n", "--json"), "value.json", `{"a":1}`)
	assertFields(t, runAssert("-\n"), "value.text", "-")
	assertFields(t, runAssert(""), "code", "invalid-argument")
	assertFields(t, runAssert("x", "--evidence", "-"), "code", "invalid-argument")
	assertFields(t, runAssert(strings.Repeat("x", 1<<20)), "code", "limit-exceeded")
}

func TestDatesIncludeTheirDay(t *testing.T) {
	repo := newInitializedRepo(t)

	nextDay := fmt.Sprint(time.Date(2999, time.March, 2, 0, 0, 0, 0, time.UTC).UnixMilli())
	written := repo.RunDent8("assert", "repo:app", "freeze", "on", "--valid-to", "2999-03-01", "-ojson")
	assertFields(t, written, "freshness", "fresh", "expires_at", nextDay)

	explain := func(flag, value string) testrepo.Output {
		return repo.RunDent8("explain", "repo:app", "freeze", flag, value, "-ojson")
	}
	assertFields(t, explain("--valid-at", "2999-03-01 23:59"), "freshness", "fresh")
	assertFields(t, explain("--valid-at", "2999-03-02"), "freshness", "stale")
	assertFields(t, explain("--as-of", time.Now().UTC().Format(time.DateOnly)), "value.text", "on")

	assertFields(t, repo.RunDent8("assert", "repo:app", "old", "x", "--valid-to", "2020", "-ojson"),
		"freshness", "stale")
	captured := repo.Exec(`{"subject":"repo:app","predicate":"older","value":"x","valid_to":2019}`,
		"dent8", "capture", "-ojson")
	assertFields(t, captured, "results.0.freshness", "stale")
}

func TestFencedAndConcatenatedProposals(t *testing.T) {
	const template = `{"subject":"repo:app","predicate":"%s","value":"x",%s}`
	line := fmt.Sprintf(template, "first", `"cite":"a.txt#L1-L2"`) +
		fmt.Sprintf(template, "unknown", `"cites":"a.txt"`) +
		fmt.Sprintf(template, "second", `"cite":"[\"a.txt#L3\"]","evidence":"seen in CI"`)

	for name, args := range map[string][]string{
		"queue": {"capture", queuePath, "--consume", "-ojson"},
		"fence": {"import", "notes.md", "-ojson"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newInitializedRepo(t)
			repo.Write(queuePath, "```jsonl\n"+line+"\n```")
			repo.Write("notes.md", "```dent8\n"+line+"\n```\n")

			assertFields(t, repo.Exec("", "dent8", args...).RequireExitCode(2), "accepted", "2", "invalid", "1")
			assertFields(t, repo.RunDent8("explain", "repo:app", "first", "-ojson"),
				"citations.0.path", "a.txt", "citations.0.from", "1", "citations.0.to", "2")
			assertFields(t, repo.RunDent8("explain", "repo:app", "second", "-ojson"),
				"citations.0.from", "3", "evidence.0.locator", "seen in CI")
		})
	}
}
