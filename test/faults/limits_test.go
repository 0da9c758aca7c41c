//go:build unix

package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// createHugeFile writes a sparse file of 1 GiB, four times the memory limit, that starts with prefix. It returns path.
func createHugeFile(repo *testrepo.Dir, path, prefix string) string {
	testrepo.RequireNoError(repo.T, os.Truncate(repo.Write(path, prefix), 1<<30))
	return path
}

// writeNoteProposal writes a proposal with the JSON value to a file outside the work tree, and returns its path.
func writeNoteProposal(repo *testrepo.Dir, name, value string) string {
	return repo.Write("../"+name, `{"subject":"repo:app","predicate":"note","value":`+value+"}\n")
}

func buildNoteArgs(value string, flags ...string) []string {
	return append([]string{"assert", "repo:app", "note", value}, flags...)
}

func formatNestedArray(depth int) string {
	return strings.Repeat("[", depth) + strings.Repeat("]", depth)
}

func TestLimitsAreEnforcedWithinMemoryLimit(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	tipBefore := repo.Git("rev-parse", logRef)
	repo.Write("small", "text\n")
	longName := strings.Repeat("k", 257)

	for _, testCase := range []struct {
		limit string
		args  []string
	}{
		{limit: "16384", args: buildNoteArgs(strings.Repeat("v", 16<<10+1))},
		{limit: "256", args: []string{"assert", "repo:" + longName, "note", "v"}},
		{limit: "256", args: []string{"assert", longName + ":app", "note", "v"}},
		{limit: "256", args: []string{"assert", "repo:app", longName, "v"}},
		{limit: "32", args: buildNoteArgs("v", slices.Repeat([]string{"--evidence", "e"}, 33)...)},
		{limit: "32", args: buildNoteArgs("v", slices.Repeat([]string{"--cite", "small"}, 33)...)},
		{limit: "16", args: buildNoteArgs("v", "--cite", createHugeFile(repo, "cited", "text\n"))},
		{limit: "262144", args: []string{"capture", createHugeFile(repo, "../line", `{"value":"`)}},
		{limit: "64", args: []string{"capture", writeNoteProposal(repo, "deep", formatNestedArray(65))}},
		{limit: "64", args: []string{"capture", writeNoteProposal(repo, "deeper", strings.Repeat("[", 100_000))}},
		{limit: "1048576", args: []string{"policy", "apply", createHugeFile(repo, "../policy.toml", "")}},
	} {
		output := runWithMemoryLimit(repo, append([]string{"-o", "json"}, testCase.args...)...)
		output.AssertContains(`"code":"limit-exceeded"`, " "+testCase.limit)
		if output.Exit == 0 {
			t.Errorf("expected a failure\n%.200s", output)
		}
	}

	// The output of a scanner is also limited.
	withEndlessScanner := repo.With("DENT8_CONTENT_CHECK=" + repo.Write("../endless", "#!/bin/sh\nexec yes\n"))
	rejection := runWithMemoryLimit(withEndlessScanner, buildNoteArgs("v", "-o", "json")...).RequireExitCode(1)
	rejection.AssertFields(testrepo.Fields{"code": "content-rejected"}).AssertContains("1 MiB")
	if repo.Git("rev-parse", logRef) != tipBefore {
		t.Error("a rejected write moved the ref")
	}

	// Input exactly at each limit is accepted.
	repo.RunDent8(buildNoteArgs(strings.Repeat("v", 16<<10))...)
	repo.RunDent8("assert", "repo:"+longName[:256], longName[:256], "v")
	repo.RunDent8(buildNoteArgs("v", slices.Repeat([]string{"--evidence", "e"}, 32)...)...)
	repo.RunDent8("capture", writeNoteProposal(repo, "at-limit", formatNestedArray(63)))
	assertLogValid(repo)
}

func TestHugeAndDeeplyNestedConfigFiles(t *testing.T) {
	t.Parallel()
	var manyKeys strings.Builder
	for i := range 1300 {
		fmt.Fprintf(&manyKeys, "%d=1\n", i)
	}
	nestedDocuments := []string{
		"a = " + strings.Repeat("[", 1<<19),
		"a = " + strings.Repeat("[", 9999),
		"a = " + strings.Repeat("{a=", 5000),
		"a = " + strings.Repeat("{a=", 999),
		strings.Repeat("a.", 8000) + "a = 1",
		"[" + strings.Repeat("aaaaaa.", 999) + "a]\n" + manyKeys.String(),
	}

	for _, path := range []string{".dent8/config.toml", ".git/dent8/config.toml", "../home/.config/dent8/config.toml"} {
		repo := newInitializedRepo(t)
		createHugeFile(repo, path, "")
		runWithMemoryLimit(repo, buildNoteArgs("v")...).AssertContains("config.toml", "limit")

		for _, document := range nestedDocuments {
			repo.Write(path, document)
			runWithMemoryLimit(repo, buildNoteArgs("v")...).AssertContains("config.toml").AssertNotContains("goroutine")
		}
	}
}

func TestBatchOverCommitLimitsIsSplit(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	var input strings.Builder
	var markers []string

	// The short values exceed the event count of one commit, and the long values exceed its size.
	for i := range 1400 {
		value := "v"
		if i >= 1100 {
			value = strings.Repeat("v", 16001)
		}
		marker := formatMarker("line", i)
		markers = append(markers, marker)
		fmt.Fprintf(&input, `{"subject":"file:%d","predicate":"note","value":%q,"evidence":[%q]}`+"\n", i, value, marker)
	}

	runWithMemoryLimit(repo, "capture", repo.Write("../lines", input.String())).RequireExitCode(0)
	assertLoggedOnce(repo, markers...)
	assertLogValid(repo)
}

// createOversizedCommit appends an unsigned commit with a message of messageSize bytes to the log on the remote of
// repo, and returns its ID.
func createOversizedCommit(repo *testrepo.Dir, messageSize int) string {
	const script = `{
		git cat-file commit "$1" | sed -n 1p
		echo "parent $(git rev-parse "$1")"
		printf '%s x <x@example.com> 1700000000 +0000\n' author committer
		echo
		yes | head -c "$2"
	} | git hash-object -w -t commit --stdin`

	originPath := strings.TrimPrefix(repo.Git("remote", "get-url", "origin"), "file://")
	origin := &testrepo.Dir{T: repo.T, Path: originPath, Env: repo.Env}
	commit := origin.Run("", "sh", "-ec", script, "sh", logRef, fmt.Sprint(messageSize))
	origin.Write(logRef, commit+"\n")
	return commit
}

func assertOversizedCommitReported(repo *testrepo.Dir, commit string) {
	repo.T.Helper()
	const maxCommitSize = "4194304"
	result := runWithMemoryLimit(repo, "verify", "-o", "json").RequireExitCode(1)
	result.AssertFinding("MALFORMED", commit[:12], maxCommitSize)
}

func TestOversizedCommitOnRemoteIsIgnored(t *testing.T) {
	t.Parallel()
	repo, _ := newClonePair(t)
	commit := createOversizedCommit(repo, 5<<20)

	runWithMemoryLimit(repo, "sync", "-o", "json").RequireExitCode(0).AssertFields(testrepo.Fields{"warnings.#": 1})
	assertOversizedCommitReported(repo, commit)

	repo.RunDent8("assert", "repo:app", "note", "later value")
	repo.AssertPackValues(initialValue, "later value")
}
