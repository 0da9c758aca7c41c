//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// A processKiller kills dent8 after a random delay.
type processKiller struct {
	random *rand.Rand
	// maxDelay adapts to the run time of the command, so that the kills cover all of it on any machine.
	maxDelay      time.Duration
	killCount     int
	requiredKills int
}

func newProcessKiller(maxDelay time.Duration, requiredKills int) *processKiller {
	return &processKiller{random: rand.New(rand.NewPCG(8, 8)), maxDelay: maxDelay, requiredKills: requiredKills}
}

func (k *processKiller) isDone() bool { return k.killCount >= k.requiredKills }

// runDent8 reports whether dent8 exited before the kill. If so, it must have succeeded.
func (k *processKiller) runDent8(repo *testrepo.Dir, args ...string) bool {
	repo.T.Helper()
	delay := time.Duration(k.random.Int64N(int64(k.maxDelay)))
	if runWithKillTimeout(repo, delay, args...) {
		k.maxDelay -= k.maxDelay / 3
		return true
	}

	k.maxDelay += k.maxDelay / 8
	k.killCount++
	return false
}

// runWithKillTimeout runs dent8 and kills its process group after timeout, as an agent host does with a slow hook.
// It reports whether dent8 exited before that. If so, it must have succeeded.
func runWithKillTimeout(repo *testrepo.Dir, timeout time.Duration, args ...string) bool {
	repo.T.Helper()
	var output strings.Builder
	cmd := repo.Command("dent8", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdout = &output
	cmd.Stderr = &output
	testrepo.RequireNoError(repo.T, cmd.Start())

	timer := time.AfterFunc(timeout, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	defer timer.Stop()
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		repo.T.Fatalf("dent8 %s: %v\n%s", args, err, &output)
	}
	return cmd.ProcessState.Success()
}

// runKillRounds calls runRound until enough processes were killed, and then validates the log. runRound returns the
// markers that must be in the log exactly once.
func runKillRounds(repo *testrepo.Dir, runRound func(killer *processKiller, round int) []string) {
	repo.T.Helper()
	initialDelay := 20 * time.Millisecond
	if testrepo.IsRaceEnabled() {
		initialDelay *= 10
	}
	killer := newProcessKiller(initialDelay, selectCount(12, 250))

	var markers []string
	round := 0
	for ; !killer.isDone(); round++ {
		markers = append(markers, runRound(killer, round)...)
	}

	assertLoggedOnce(repo, markers...)
	assertLogValid(repo)
	repo.Exec("", "git", "gc", "-q").RequireExitCode(0).AssertNotContains("error", "warning")
	repo.T.Logf("%d kills in %d runs; %d acknowledged events", killer.killCount, round, len(markers))
}

func TestKillWrite(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	runKillRounds(repo, func(killer *processKiller, round int) []string {
		var markers []string
		killedMarker := formatMarker("killed", round)
		if killer.runDent8(repo, "supersede", "repo:app", "owner", killedMarker) {
			markers = append(markers, killedMarker)
		}

		// A partial supersession would leave two open facts, or none.
		repo.RunJSON("explain", "repo:app", "owner").AssertFields(testrepo.Fields{"lifecycle": "Active", "others.#": 0})

		nextMarker := formatMarker("next", round)
		repo.RunDent8("supersede", "repo:app", "owner", nextMarker)
		return append(markers, nextMarker)
	})
}

func TestKillCapture(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	// With a scanner, a capture writes several commits.
	variants := []*testrepo.Dir{repo, withScanner(repo, "")}

	runKillRounds(repo, func(killer *processKiller, round int) []string {
		markers := enqueueProposals(repo, 6, "line", round)
		killer.runDent8(variants[round%2], "capture", "--consume", queuePath)

		// In the other rounds, the next kill interrupts the recovery.
		if round%3 == 0 {
			repo.RunDent8("capture", "--consume", queuePath)
		}
		if killer.isDone() {
			drainQueue(repo)
		}
		return markers
	})
}

func TestKillSync(t *testing.T) {
	t.Parallel()
	repo, teammate := newClonePair(t)
	runKillRounds(repo, func(killer *processKiller, round int) []string {
		localMarker := formatMarker("local", round)
		remoteMarker := formatMarker("remote", round)
		repo.RunDent8("assert", fmt.Sprint("run:", round), "note", localMarker)
		teammate.RunDent8("assert", fmt.Sprint("run:", round), "note", remoteMarker)
		teammate.RunDent8("sync")

		killer.runDent8(repo, "sync")
		repo.RunDent8("sync")
		return []string{localMarker, remoteMarker}
	})

	teammate.RunDent8("sync")
	if repo.Git("rev-parse", logRef) != teammate.Git("rev-parse", logRef) {
		t.Error("the clones have different tips")
	}
	repo.Git("fetch", "-q")
}

func TestKillRebuild(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	for batch := range 10 {
		enqueueProposals(repo, 30, "line", batch)
		drainQueue(repo)
	}
	expectedHistory := repo.RunDent8("replay", "repo:app", "owner").Stdout

	runKillRounds(repo, func(killer *processKiller, _ int) []string {
		testrepo.RequireNoError(t, os.Remove(repo.Join(indexPath)))
		killer.runDent8(repo, "context")
		if output := repo.RunDent8("replay", "repo:app", "owner"); output.Stdout != expectedHistory {
			t.Fatalf("the history differs after an interrupted rebuild\n%s", output)
		}
		return nil
	})
}

// git runs the reference-transaction hook while the tracking ref is locked, so the kill always occurs then.
func TestKillSyncWhileTrackingRefIsLocked(t *testing.T) {
	t.Parallel()
	for name, targetPIDs := range map[string]string{
		"dent8":         "$(cat .git/dent8.pid)",
		"dent8 and git": "$(cat .git/dent8.pid) $PPID",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo, teammate := newClonePair(t)
			marker := formatMarker("remote")
			teammate.RunDent8("assert", "repo:app", "note", marker)
			teammate.RunDent8("sync")

			// A long-running git process, such as an editor's, must not be mistaken for the owner of the lock.
			unrelatedGit := repo.Command("git", "cat-file", "--batch")
			stdin, err := unrelatedGit.StdinPipe()
			testrepo.RequireNoError(t, err)
			testrepo.RequireNoError(t, unrelatedGit.Start())
			defer func() {
				_ = stdin.Close()
				_ = unrelatedGit.Wait()
			}()

			hook := "#!/bin/sh\nrm \"$0\"\nset -- " + targetPIDs + "\nkill -9 $2 $1\nsleep 0.2\n"
			repo.Write(".git/hooks/reference-transaction", hook)
			repo.Exec("", "sh", "-c", "echo $$ > .git/dent8.pid; exec dent8 sync").RequireExitCode(-1)
			if runtime.GOOS != "linux" { // without /proc, a lock is stale only by its age
				lockPath := repo.Join(".git/refs/dent8-remotes/origin/facts.lock")
				_ = os.Chtimes(lockPath, time.Time{}, time.Now().Add(-time.Hour))
			}

			repo.RunDent8("sync")
			assertLoggedOnce(repo, marker)
			assertLogValid(repo)
		})
	}
}

func TestKillInit(t *testing.T) {
	t.Parallel()
	killer := newProcessKiller(40*time.Millisecond, selectCount(8, 100))
	for !killer.isDone() {
		repo := testrepo.NewRepo(t)
		killer.runDent8(repo, "init")

		repo.RunDent8("init")
		repo.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
		assertLogValid(repo)
	}
	t.Logf("%d kills", killer.killCount)
}
