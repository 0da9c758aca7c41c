package gitstore

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

// A runningGit is a git process that is waiting for further input.
type runningGit struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Scanner
}

// startGit starts git with args, and returns after it has printed the first line of its response to request.
func startGit(dir *testrepo.Dir, request string, args ...string) runningGit {
	cmd := dir.Command("git", args...)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	testrepo.RequireNoError(dir.T, cmd.Start())
	dir.T.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
	})

	git := runningGit{cmd: cmd, stdin: stdin, stdout: bufio.NewScanner(stdout)}
	fmt.Fprintln(stdin, request)
	requireEqual(dir.T, git.stdout.Scan(), true)
	return git
}

func setFileAge(t *testing.T, path string, age time.Duration) {
	t.Helper()
	testrepo.RequireNoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func TestUpdateRefRecoversFromKilledWriter(t *testing.T) {
	for _, lastStep := range []string{"written", "locked", "renamed"} {
		f := openFixture(testrepo.NewRepo(t))
		first := f.appendCommits("first", 1)[0]
		second := f.buildCommit("second", first.ID)
		testrepo.RequireNoError(t, f.repo.StoreCommits(second))

		store := fileRefStore{repo: f.repo}
		expectedParent := first.ID
		testrepo.RequireNoError(t, os.WriteFile(store.tempRefPath(logRef), []byte(second.ID+"\n"), 0o644))
		if lastStep != "written" {
			testrepo.RequireNoError(t, os.Link(store.tempRefPath(logRef), store.lockPath(logRef)))
		}
		if lastStep == "renamed" {
			testrepo.RequireNoError(t, os.Rename(store.lockPath(logRef), store.refPath(logRef)))
			expectedParent = second.ID
		}

		requireEqual(t, f.appendCommits("next", 1)[0].Parents, []ID{expectedParent})
		requireNotExist(t, store.tempRefPath(logRef), store.lockPath(logRef))
	}
}

func TestUpdateRefRemovesStaleLockOfAnotherRef(t *testing.T) {
	clone, _ := newCloneAndRemote(t)
	store := fileRefStore{repo: clone.repo}
	clone.dir.Write(".git/"+trackingRef+".lock", string(clone.appendCommits("first", 1)[0].ID)+"\n")
	testrepo.RequireNoError(t, os.Link(store.lockPath(trackingRef), store.tempRefPath(trackingRef)))

	clone.appendCommits("second", 1)
	requireNotExist(t, store.lockPath(trackingRef), store.tempRefPath(trackingRef))
}

func TestOldLockIsRemovedOnlyIfItsOwnerWasKilled(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	commits := f.appendCommits("first", 3)
	prepareTransaction := func(newID ID) runningGit {
		git := startGit(f.dir, fmt.Sprintf("start\nupdate %s %s\nprepare", logRef, newID), "update-ref", "--stdin")
		requireEqual(t, git.stdout.Text(), "start: ok")
		git.stdout.Scan()
		requireEqual(t, git.stdout.Text(), "prepare: ok")
		setFileAge(t, f.repo.refs.lockPath(logRef), 24*time.Hour)
		return git
	}

	if _, hasProcessList := f.repo.findPossibleLockOwner(0, 0); hasProcessList {
		owner := prepareTransaction(commits[0].ID)
		result := make(chan error)
		go func() { result <- f.repo.UpdateRef(logRef, commits[2].ID, commits[1].ID) }()
		time.Sleep(minLockObservation * 3 / 2)

		fmt.Fprintln(owner.stdin, "commit")
		owner.stdin.Close()
		testrepo.RequireNoError(t, owner.cmd.Wait())
		requireErrorIs(t, <-result, ErrMoved)
		requireEqual(t, f.readTip(), commits[0].ID)
	}

	owner := prepareTransaction(commits[1].ID)
	_ = owner.cmd.Process.Kill()
	_ = owner.cmd.Wait()
	f.appendCommits("after the kill", 1)
	f.requireCleanFsck()
}

func TestFindPossibleLockOwner(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	otherRepo := testrepo.NewRepo(t)
	assertOwnerFound := func(age time.Duration, expected bool) {
		t.Helper()
		found, hasProcessList := f.repo.findPossibleLockOwner(0, age)
		// Without root privileges, a git process of another user cannot be inspected and may own any lock.
		isConclusive := hasProcessList && (expected || os.Geteuid() == 0)
		if isConclusive && found != expected {
			t.Errorf("lock age %v: found = %t, expected %t", age, found, expected)
		}
	}

	startGit(otherRepo, "start", "update-ref", "--stdin")
	startGit(f.dir, "HEAD", "cat-file", "--batch")
	assertOwnerFound(time.Hour, false)

	startGit(f.dir, "file", "check-attr", "--stdin", "text")
	assertOwnerFound(0, true)
	assertOwnerFound(time.Hour, false)

	startGit(otherRepo.With("GIT_DIR="+f.repo.CommonDir), "start", "update-ref", "--stdin")
	assertOwnerFound(time.Hour, true)
}

func TestRepositoryWideLocksAreRemovedOnlyWithRecoveryMarker(t *testing.T) {
	t.Parallel()
	clone, remote := newCloneAndRemote(t)
	remote.appendCommits("remote", 1)
	lockBeforeMarker := clone.dir.Write(".git/shallow.lock", "")
	lockAfterMarker := clone.dir.Write(".git/packed-refs.lock", "")
	setFileAge(t, lockBeforeMarker, 2*time.Hour)
	setFileAge(t, lockAfterMarker, time.Hour)
	clone.fetchLog()
	requireEqual(t, fsutil.Exists(lockAfterMarker), true)

	markerPath := clone.repo.recoveryPath(recoveryMarkerName)
	testrepo.RequireNoError(t, clone.repo.ensureFile(markerPath))
	setFileAge(t, markerPath, time.Hour+time.Second)
	clone.fetchLog()
	requireEqual(t, fsutil.Exists(lockBeforeMarker), true)
	requireNotExist(t, lockAfterMarker, markerPath)
}
