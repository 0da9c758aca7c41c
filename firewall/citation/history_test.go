package citation_test

import (
	"context"
	"strings"
	"testing"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/internal/testrepo"
)

func assertReason(t *testing.T, dir *testrepo.Dir, cited fact.Citation, expected string) {
	t.Helper()
	checkout := openCachedWorkTree(dir)
	defer checkout.Close()
	if statuses, _ := checkout.CheckSets(t.Context(), [][]fact.Citation{{cited}}); statuses[0].Reason != expected {
		t.Errorf("CheckSets(%s) = %+v, expected reason %q", cited, statuses, expected)
	}
}

func TestContentOfAnotherBranch(t *testing.T) {
	for _, isCitedBeforeCommit := range []bool{false, true} {
		dir := newRepoWithSources(t)
		dir.Git("switch", "-qc", "feature")
		dir.Write("cache.yml", "cache: on\n")
		dir.Write("a/a.go", strings.ReplaceAll(goFile, "3", "5"))
		dir.Git("add", "-A")
		if !isCitedBeforeCommit {
			dir.Commit("feature")
		}

		var citations []fact.Citation
		for _, spec := range []string{"cache.yml", "cache.yml#/cache", "exists:cache.yml", "a/a.go#Retry", "a/a.go:4"} {
			citations = append(citations, createCitation(dir, spec))
		}
		assertAll := func(expected string) {
			t.Helper()
			for _, cited := range citations {
				assertReason(t, dir, cited, expected)
			}
		}

		dir.Git("commit", "--allow-empty", "-m", "feature")
		dir.Git("switch", "-q", "-")
		assertAll(citation.NotOnBranch)
		dir.Write("a/a.go", goFile+"\nconst unrelated = 1\n")
		dir.Commit("unrelated")
		assertAll(citation.NotOnBranch)

		// After a squash merge the cited commit is still no ancestor, but the branch has had the content.
		dir.Git("merge", "--squash", "feature")
		dir.Commit("squash")
		assertAll("")
		dir.Git("rm", "-q", "cache.yml", "a/a.go")
		dir.Commit("remove")
		assertAll(citation.Deleted)
	}
}

func TestUncommittedContentThatWasEditedHasDrifted(t *testing.T) {
	dir := newRepoWithSources(t)
	dir.Write("new.yml", "port: 80\n")
	cited := createCitation(dir, "new.yml#/port")

	dir.Write("new.yml", "port: 81\n")
	assertReason(t, dir, cited, citation.Changed)
}

func TestFindCause(t *testing.T) {
	dir := newRepoWithSources(t)
	symbol := createCitation(dir, "a/a.go#Retry")
	lines := createCitation(dir, "a/a.go:4-6")
	path := createCitation(dir, "exists:a/a.go")
	findCause := func(cited fact.Citation) citation.Cause {
		checkout := openWorkTree(dir)
		return checkout.FindCause(t.Context(), checkout.Check(t.Context(), cited))
	}

	edited := strings.Replace(goFile, "return 3", "return 5", 1)
	dir.Write("a/a.go", edited)
	if cause := findCause(symbol); !cause.IsUncommitted || cause.Commit != "" {
		t.Errorf("FindCause = %+v, expected an uncommitted change", cause)
	}

	dir.Commit("Raise the limit")
	editCommit := dir.Git("rev-parse", "HEAD")
	dir.Git("mv", "a/a.go", "a/retry.go")
	dir.Commit("Rename")
	renameCommit := dir.Git("rev-parse", "HEAD")
	dir.Write("a/retry.go", "// Package a retries.\n"+edited)
	dir.Commit("Document")

	expected := citation.Cause{
		Commit:  editCommit,
		Subject: "Raise the limit",
		Diff: "--- a/a/a.go\n+++ b/a/retry.go\n@@ -4,3 +5,3 @@\n" +
			" \tif attempts > 3 {\n-\t\treturn 3\n+\t\treturn 5\n \t}\n",
	}
	if cause := findCause(lines); cause != expected {
		t.Errorf("FindCause(%s) = %+v, expected %+v", lines, cause, expected)
	}
	if cause := findCause(symbol); cause.Commit != editCommit {
		t.Errorf("FindCause(%s) = %+v, expected commit %s", symbol, cause, editCommit)
	}
	if cause := findCause(path); cause.Commit != renameCommit {
		t.Errorf("FindCause(%s) = %+v, expected commit %s", path, cause, renameCommit)
	}
}

func TestDiffOfTOMLValueOmitsOtherKeys(t *testing.T) {
	dir := testrepo.NewRepo(t)
	dir.Write("Cargo.toml", "[package]\nversion = \"1\"\nedition = \"2021\"\n")
	dir.Commit("start")
	cited := createCitation(dir, "Cargo.toml#/package/edition")
	dir.Write("Cargo.toml", "[package]\nversion = \"2\"\nedition = \"2024\"\n")

	const expected = "--- a/Cargo.toml\n+++ b/Cargo.toml\n@@ -1,1 +1,1 @@\n" +
		"-/package/edition = \"2021\"\n+/package/edition = \"2024\"\n"
	checkout := openWorkTree(dir)
	if cause := checkout.FindCause(t.Context(), checkout.Check(t.Context(), cited)); cause.Diff != expected {
		t.Errorf("Diff = %q, expected %q", cause.Diff, expected)
	}
}

func TestFindCauseInsideMergedBranch(t *testing.T) {
	dir := newRepoWithSources(t)
	cited := createCitation(dir, "a/a.go#Retry")
	dir.Git("switch", "-qc", "feature")
	dir.Write("a/a.go", strings.Replace(goFile, "return 3", "return 5", 1))
	dir.Commit("edit")
	expected := dir.Git("rev-parse", "HEAD")

	dir.Git("switch", "-q", "-")
	dir.Write("a/a.go", goFile+"\nconst unrelated = 1\n")
	dir.Commit("unrelated")
	dir.Git("merge", "--no-edit", "feature")

	checkout := openWorkTree(dir)
	if cause := checkout.FindCause(t.Context(), checkout.Check(t.Context(), cited)); cause.Commit != expected {
		t.Errorf("FindCause = %+v, expected commit %s", cause, expected)
	}
}

func TestCachedResultsStartNoProcess(t *testing.T) {
	dir := newRepoWithSources(t)
	expectedReasons := map[fact.Citation]string{
		createCitation(dir, "a/a.go#Retry"):          "",
		createCitation(dir, "a/a.go:4-6"):            "",
		createCitation(dir, "exists:a"):              citation.Renamed,
		createCitation(dir, "package.json#/engines"): citation.Deleted,
	}
	dir.Git("mv", "a", "b")
	dir.Git("rm", "-q", "package.json")
	dir.Commit("change")
	assertAll := func() {
		for cited, expected := range expectedReasons {
			assertReason(t, dir, cited, expected)
		}
	}
	assertAll()

	countProcesses := traceGitProcesses(dir)
	assertAll()
	if count := countProcesses(); count != 0 {
		t.Errorf("the second check started %d git processes, expected 0", count)
	}

	dir.Write(".git/citations", "dent8 citation cache 1\n"+strings.Repeat("corrupt", 20))
	assertAll()
}

func TestCachedLocationIsVerified(t *testing.T) {
	dir := newRepoWithSources(t)
	cited := createCitation(dir, "a/a.go#Retry")
	dir.Git("mv", "a", "b")
	dir.Commit("rename")
	assertReason(t, dir, cited, "")

	dir.Write("b/a.go", strings.ReplaceAll(goFile, "3", "5"))
	assertReason(t, dir, cited, citation.Changed)
	dir.Write("b/a.go", goFile)
	assertReason(t, dir, cited, "")
}

func TestCheckSetsAfterDeadline(t *testing.T) {
	dir := newRepoWithSources(t)
	cited := createCitation(dir, "a/a.go#Retry")
	dir.Git("mv", "a", "b")
	dir.Commit("rename")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	checkout := openCachedWorkTree(dir)
	if _, verdict := checkout.CheckSets(ctx, [][]fact.Citation{{cited}}); verdict != citation.VerdictUnchecked {
		t.Errorf("verdict = %v, expected VerdictUnchecked", verdict)
	}
	checkout.Close()
	assertReason(t, dir, cited, "")
}
