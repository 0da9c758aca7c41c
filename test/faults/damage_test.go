//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// requireAtomicWrite checks that a write either succeeded and logged marker once, or exited with 3 and logged nothing.
// It reports whether the write succeeded.
func requireAtomicWrite(repo *testrepo.Dir, output testrepo.Output, marker string) bool {
	repo.T.Helper()
	count := countMarkers(repo)[marker]
	succeeded := output.Exit == 0 && count == 1
	failedCleanly := output.Exit == 3 && count == 0
	if !succeeded && !failedCleanly {
		repo.T.Fatalf("the log contains %s %d times after\n%s", marker, count, output)
	}
	return succeeded
}

func TestFileSizeLimits(t *testing.T) {
	t.Parallel()
	repo, teammate := newClonePair(t)
	var markers []string
	countByOutcome := map[bool]int{}

	for _, blockCount := range []int{0, 1, 2, 8, 32, 64, 256, 4096} {
		limit := fmt.Sprint("-f ", blockCount)
		writeMarker := formatMarker("write", blockCount)
		write := runWithUlimit(repo, limit, "supersede", "repo:app", "owner", writeMarker)
		countByOutcome[requireAtomicWrite(repo, write, writeMarker)]++

		markers = append(markers, enqueueProposals(repo, 4, "line", blockCount)...)
		runWithUlimit(repo, limit, "capture", "--consume", queuePath).AssertNotContains("panic")

		remoteMarker := formatMarker("remote", blockCount)
		markers = append(markers, remoteMarker)
		teammate.RunDent8("assert", "repo:app", "note", remoteMarker)
		teammate.RunDent8("sync")
		runWithUlimit(repo, limit, "sync").AssertNotContains("panic")

		testrepo.RequireNoError(t, os.RemoveAll(repo.Join(indexPath)))
		runWithUlimit(repo, limit, "context").RequireExitCode(0).AssertContains("owner")
		drainQueue(repo)
		repo.RunDent8("sync")
	}

	assertLoggedOnce(repo, markers...)
	if len(countByOutcome) != 2 {
		t.Errorf("expected both successful and failed writes, got %v", countByOutcome)
	}
	assertLogValid(repo)
}

// corruptIndex returns a corrupt copy of original, and the offset of the corruption. round selects the kind.
func corruptIndex(random *rand.Rand, original []byte, round int) (corrupt []byte, offset int) {
	const pageSize = 4096
	corrupt = slices.Clone(original)
	offset = random.IntN(len(original))
	page := corrupt[offset&^(pageSize-1):][:pageSize]

	switch round % 6 {
	case 0:
		corrupt = corrupt[:offset]
	case 1:
		corrupt[offset] ^= 1 << random.IntN(8)
	case 2:
		page[offset%32] = byte(random.Uint32()) // the page header
	case 3:
		clear(page)
	case 4:
		copy(page, original[random.IntN(len(original))&^(pageSize-1):])
	case 5:
		for i := range min(200, len(original)-offset) {
			corrupt[offset+i] = byte(random.Uint32())
		}
	}
	return corrupt, offset
}

func TestCorruptIndexChangesNoResult(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	var input strings.Builder
	for i := range 100 {
		fmt.Fprintf(&input, `{"subject":"file:%d","predicate":"owner","value":"team %d"}`+"\n", i, i)
	}
	repo.Exec(input.String(), "dent8", "capture").RequireExitCode(0)
	repo.RunDent8("assert", "repo:app", "deploy", "needs review", "--as", "human")
	validIndex := []byte(repo.Read(indexPath))
	expectedFacts := repo.RunDent8("facts").Stdout
	random := rand.New(rand.NewPCG(8, 8))

	for round := range selectCount(18, 600) {
		corrupt, offset := corruptIndex(random, validIndex, round)
		label := fmt.Sprintf("round %d, offset %d", round, offset)

		repo.Write(indexPath, string(corrupt))
		if output := runWithMemoryLimit(repo, "facts"); output.Exit != 0 || output.Stdout != expectedFacts {
			t.Fatalf("%s: the list of facts changed\n%.1500s", label, output)
		}

		repo.Write(indexPath, string(corrupt))
		if output := runWithMemoryLimit(repo, "supersede", "repo:app", "deploy", "any time"); output.Exit != 1 {
			t.Fatalf("%s: expected a rejection\n%.1500s", label, output)
		}

		refTip := repo.Git("rev-parse", logRef)
		recordedTip := repo.Read(".git/dent8/tip")
		if output := runWithMemoryLimit(repo, "assert", "file:50", "note", "written"); output.Exit != 0 {
			t.Fatalf("%s: a valid write failed\n%.1500s", label, output)
		}
		output := runWithMemoryLimit(repo, "facts")
		if output.Exit != 0 || strings.Count(output.Stdout, "team") != strings.Count(expectedFacts, "team") {
			t.Fatalf("%s: facts are missing after a write\n%.1500s", label, output)
		}

		// Undo the write for the next round.
		repo.Write(".git/"+logRef, refTip+"\n")
		repo.Write(".git/dent8/tip", recordedTip)
	}
}

func TestCorruptStateFiles(t *testing.T) {
	t.Parallel()
	names := []string{"log", "tip", "seal", "foreign", "verdicts", "inbox.jsonl", "remotes/origin", "index.db"}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, _ := newClonePair(t)
			for i, content := range []string{"", "\x00\x00\x00\x00", `{"cut`} {
				repo.Write(".git/dent8/"+name, content)
				repo.AssertPackValues(initialValue)

				marker := formatMarker("line", i)
				repo.Write(queuePath, "not a proposal\n"+formatProposal(1, marker))
				repo.Exec("", "dent8", "capture", "--consume", queuePath).RequireExitCode(2)
				repo.RunDent8("sync")
				assertLoggedOnce(repo, marker)
			}
		})
	}
}

func TestMissingOrCorruptCommit(t *testing.T) {
	t.Parallel()
	const (
		affectedValue = "in the corrupt commit"
		laterValue    = "in the next commit"
	)
	for name, corruptObject := range map[string]func(content string) string{
		"missing":     nil,
		"empty":       func(string) string { return "" },
		"truncated":   func(content string) string { return content[:len(content)/2] },
		"overwritten": func(content string) string { return content[:100] + "garbage" + content[107:] },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, _ := newClonePair(t)
			commit := repo.RunJSON("assert", "repo:app", "note", affectedValue).Field("commit")
			repo.RunDent8("assert", "repo:app", "note", laterValue)
			repo.RunDent8("sync")

			objectPath := ".git/objects/" + commit[:2] + "/" + commit[2:]
			content := repo.Read(objectPath)
			testrepo.RequireNoError(t, os.Remove(repo.Join(objectPath)))
			if corruptObject != nil {
				repo.Write(objectPath, corruptObject(content))
			}

			// The commit was indexed while it was valid.
			repo.AssertPackValues(initialValue, affectedValue, laterValue)
			repo.ExecJSON("verify").RequireExitCode(1).AssertFinding("MALFORMED", commit[:12])

			testrepo.RequireNoError(t, os.Remove(repo.Join(indexPath)))
			repo.RequireErrorCode("store-unavailable", "assert", "repo:app", "note", "other").AssertContains(commit)
			failure := repo.RequireErrorCode("store-unavailable", "context")
			failure.AssertContains(commit).AssertNotContains(laterValue)

			// Follow the hint.
			if corruptObject != nil {
				failure.AssertContains(repo.Join(objectPath))
				testrepo.RequireNoError(t, os.Remove(repo.Join(objectPath)))
			}
			repo.Run("", "sh", "-c", failure.ExtractCommand("hint", "git fetch "))
			repo.AssertPackValues(initialValue, affectedValue, laterValue)
			assertLogValid(repo)
		})
	}
}
