//go:build unix

package faults

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

func TestAppendsDuringCapturesAreAppliedOnce(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	markersByAgent := make([][]string, 4)
	done := make(chan struct{})

	var agents, captures sync.WaitGroup
	for agent := range markersByAgent {
		agents.Go(func() {
			for i := range selectCount(40, 1000) {
				markersByAgent[agent] = append(markersByAgent[agent], enqueueProposals(repo, 2, "agent", agent, i)...)
				time.Sleep(3 * time.Millisecond)
			}
		})
	}
	for range 2 {
		captures.Go(func() {
			repeatUntilDone(done, func() { assertSucceeds(repo, "dent8", "capture", "--consume", queuePath) })
		})
	}
	agents.Wait()
	close(done)
	captures.Wait()

	drainQueue(repo)
	markers := slices.Concat(markersByAgent...)
	assertLoggedOnce(repo, markers...)
	assertLogValid(repo)
	t.Logf("%d lines", len(markers))
}

func TestWritesToOpenQueueFileAreCaptured(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	queue, err := os.OpenFile(repo.Join(queuePath), os.O_WRONLY|os.O_APPEND, 0)
	testrepo.RequireNoError(t, err)
	markers := []string{formatMarker("first"), formatMarker("second"), formatMarker("third")}
	splitLine := formatProposal(1, markers[1])

	for _, chunk := range []string{
		formatProposal(0, markers[0]) + splitLine[:20],
		splitLine[20:] + formatProposal(2, markers[2]),
	} {
		_, err = queue.WriteString(chunk)
		testrepo.RequireNoError(t, err)
		repo.RunJSON("capture", "--consume", queuePath).AssertFields(testrepo.Fields{"invalid": 0})
	}

	testrepo.RequireNoError(t, queue.Close())
	repo.RunDent8("capture", "--consume", queuePath)
	assertLoggedOnce(repo, markers...)
}

func TestInterruptedCapturesProgressWithSlowScanner(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	scannerCommand := "sleep 0.4"
	timeout := time.Second
	if testrepo.IsRaceEnabled() {
		scannerCommand = "sleep 1.2"
		timeout *= 3
	}
	withSlowScanner := withScanner(repo, scannerCommand)
	markers := enqueueProposals(repo, selectCount(12, 60), "line")

	runCount := 1
	for !runWithKillTimeout(withSlowScanner, timeout, "capture", "--consume", queuePath) {
		if runCount > 5*len(markers) {
			t.Fatalf("%d runs captured only %d lines", runCount, len(countMarkers(repo)))
		}
		runCount++
	}

	assertLoggedOnce(repo, markers...)
	if runCount == 1 {
		t.Error("no run was interrupted")
	}
	t.Logf("%d lines in %d runs", len(markers), runCount)
}

func TestKilledCaptureKeepsEachFailedLineOnce(t *testing.T) {
	t.Parallel()
	const rejectedLine = `{"subject":"repo:app","predicate":"database","value":"mysql"}` + "\n"
	repo := newInitializedRepo(t)
	marker := formatMarker("valid")
	repo.Write(queuePath, rejectedLine+formatProposal(0, marker))

	// The scanner kills dent8 on its second call.
	withKillingScanner := withScanner(repo, "test -e ../once && kill -9 $PPID; touch ../once")
	withKillingScanner.Exec("", "dent8", "capture", "--consume", "--keep-failed", queuePath).RequireExitCode(-1)
	repo.Exec("", "dent8", "capture", "--consume", "--keep-failed", queuePath).RequireExitCode(1)

	assertLoggedOnce(repo, marker)
	if queue := repo.Read(queuePath); queue != rejectedLine {
		t.Errorf("queue = %q, expected %q", queue, rejectedLine)
	}
}

func TestJournalsWithoutClaimAreDeleted(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	repo.Write(".git/dent8/claims/gone", "\n"+repo.Join(".dent8/.proposals.jsonl.gone.claim"))
	movedClaimPath := repo.Join("../moved/.dent8/.proposals.jsonl.moved.claim")
	movedJournal := repo.Write(".git/dent8/claims/moved", "\n"+movedClaimPath)

	enqueueProposals(repo, 1, "line")
	drainQueue(repo)

	journals, err := filepath.Glob(repo.Join(".git/dent8/claims/*"))
	testrepo.RequireNoError(t, err)
	if !slices.Contains(journals, movedJournal) {
		t.Error("the journal of a moved work tree was deleted")
	}
	if len(journals) > 1 && runtime.GOOS == "linux" {
		t.Errorf("journals = %s, expected only %s", journals, movedJournal)
	}
}
