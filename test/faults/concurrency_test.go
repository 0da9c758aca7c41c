//go:build unix

package faults

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

// repeatUntilDone calls action at least once, and then until done is closed.
func repeatUntilDone(done <-chan struct{}, action func()) {
	for {
		action()
		select {
		case <-done:
			return
		default:
		}
	}
}

// assertSucceeds runs a program that must exit with 0. It is safe in any goroutine.
func assertSucceeds(repo *testrepo.Dir, name string, args ...string) {
	if output := repo.Exec("", name, args...); output.Exit != 0 {
		repo.T.Error(output)
	}
}

func TestWritersRunConcurrentlyWithGit(t *testing.T) {
	t.Parallel()
	repo, teammate := newClonePair(t)
	writerCount := selectCount(8, 32)
	writesPerWriter := selectCount(10, 100)
	done := make(chan struct{})
	start := time.Now()

	var writers, background sync.WaitGroup
	var localMarkers []string
	for writer := range writerCount {
		for i := range writesPerWriter {
			localMarkers = append(localMarkers, formatMarker("writer", writer, i))
		}
		writers.Go(func() {
			subject := fmt.Sprint("writer:", writer)
			for i := range writesPerWriter {
				assertSucceeds(repo, "dent8", "assert", subject, "note", formatMarker("writer", writer, i))
			}
		})
	}

	// These git commands run sequentially, because they fail when run concurrently with each other.
	gitCommandCount := 0
	background.Go(func() {
		repeatUntilDone(done, func() {
			for _, command := range []string{"gc -q", "pack-refs --all", "fetch -q"} {
				assertSucceeds(repo, "git", strings.Fields(command)...)
				gitCommandCount++
			}
		})
	})

	var remoteMarkers []string
	background.Go(func() {
		repeatUntilDone(done, func() {
			marker := formatMarker("remote", len(remoteMarkers))
			remoteMarkers = append(remoteMarkers, marker)
			assertSucceeds(teammate, "dent8", "assert", "repo:app", "note", marker)
			assertSucceeds(teammate, "dent8", "sync")
			assertSucceeds(repo, "dent8", "context")
		})
	})

	writers.Wait()
	close(done)
	background.Wait()
	t.Logf("%d writers, %d writes, %d git commands and %d syncs of a teammate in %v",
		writerCount, len(localMarkers), gitCommandCount, len(remoteMarkers), time.Since(start).Round(time.Second))

	repo.RunDent8("sync")
	assertLoggedOnce(repo, append(localMarkers, remoteMarkers...)...)
	assertLogValid(repo)
}

// The test acquires every lock to simulate a stopped writer.
func TestReadsSucceedWhileAllLocksAreTaken(t *testing.T) {
	t.Parallel()
	repo := newInitializedRepo(t)
	var locks []*fsutil.FileLock
	for _, name := range []string{
		"dent8/capture.lock", "dent8/sync.lock", "dent8/log.lock", "dent8/notes.lock", "dent8/index.db", "dent8-refs/turn",
	} {
		lock, err := fsutil.Lock(repo.Join(".git/"+name), true, 0)
		testrepo.RequireNoError(t, err)
		locks = append(locks, lock)
	}

	marker := formatMarker("blocked")
	blockedWriter := repo.Command("dent8", "assert", "repo:app", "note", marker)
	testrepo.RequireNoError(t, blockedWriter.Start())
	repo.AssertPackValues(initialValue)
	repo.RunJSON("explain", "repo:app", "owner").AssertFields(testrepo.Fields{"value.text": initialValue})
	repo.RunDent8("verify")

	for _, lock := range locks {
		lock.Unlock()
	}
	testrepo.RequireNoError(t, blockedWriter.Wait())
	assertLoggedOnce(repo, marker)
}
