package fsutil_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func TestLockModes(t *testing.T) {
	path := testrepo.New(t).Join("new/lock")
	for _, first := range []bool{false, true} {
		for _, second := range []bool{false, true} {
			// This also verifies that the previous iteration released its timed-stdout lock call.
			firstLock, err := fsutil.Lock(path, first, time.Minute)
			testrepo.RequireNoError(t, err)
			secondLock, err := fsutil.Lock(path, second, 20*time.Millisecond)
			if errors.Is(err, fsutil.ErrBusy) != (first || second) {
				t.Errorf("exclusive %v, then %v: %v", first, second, err)
			}
			firstLock.Unlock()
			secondLock.Unlock()
		}
	}
}

// Every goroutine reacquires the lock immediately, until the slowest has acquired it ten times.
func TestLockStarvesNoCaller(t *testing.T) {
	path := testrepo.New(t).Join("lock")
	var unfinishedCount, writerCount atomic.Int32
	var group sync.WaitGroup
	unfinishedCount.Store(40)
	for i := range unfinishedCount.Load() {
		group.Go(func() {
			isWriter := i < 32
			for acquisitionCount := 1; unfinishedCount.Load() > 0; acquisitionCount++ {
				lock, err := fsutil.Lock(path, isWriter, time.Minute)
				if err != nil {
					t.Error(err)
					unfinishedCount.Store(0)
					return
				}
				if writerCount.Load() != 0 {
					t.Error("the lock was acquired while a writer owned it")
				}
				if isWriter {
					writerCount.Add(1)
					time.Sleep(50 * time.Microsecond)
					writerCount.Add(-1)
				}
				lock.Unlock()
				if acquisitionCount == 10 {
					unfinishedCount.Add(-1)
				}
			}
		})
	}
	group.Wait()
}

func TestLockIsReleasedWhenItsProcessIsKilled(t *testing.T) {
	if path := os.Getenv("LOCK_PATH"); path != "" {
		lock, err := fsutil.Lock(path, true, 0)
		fmt.Println(err)
		time.Sleep(time.Minute)
		lock.Unlock()
		return
	}
	path := testrepo.New(t).Join("lock")
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "LOCK_PATH="+path)
	stdout, _ := owner.StdoutPipe()
	testrepo.RequireNoError(t, owner.Start())
	ownerOutput, _ := bufio.NewReader(stdout).ReadString('\n')
	if _, err := fsutil.Lock(path, false, 0); !errors.Is(err, fsutil.ErrBusy) {
		t.Fatalf("error is %v, expected ErrBusy; the owner printed %q", err, ownerOutput)
	}
	testrepo.RequireNoError(t, owner.Process.Kill())
	_ = owner.Wait()
	lock, err := fsutil.Lock(path, true, time.Minute)
	testrepo.RequireNoError(t, err)
	lock.Unlock()
}

func TestSharedLockRequiresNoWritePermission(t *testing.T) {
	dir := testrepo.New(t)
	path := dir.Write("lock", "")
	testrepo.RequireNoError(t, errors.Join(os.Chmod(path, 0o444), os.Chmod(dir.Path, 0o555)))
	defer func() { testrepo.RequireNoError(t, os.Chmod(dir.Path, 0o755)) }()
	lock, err := fsutil.Lock(path, false, 0)
	testrepo.RequireNoError(t, err)
	lock.Unlock()

	lock, err = fsutil.Lock(path, true, 0)
	if !fsutil.IsReadOnly(err) && os.Geteuid() != 0 {
		t.Errorf("exclusive lock error is %v, expected a permission error", err)
	}
	lock.Unlock()
	if fsutil.IsReadOnly(syscall.ENOSPC) {
		t.Error("IsReadOnly(ENOSPC) = true")
	}
}
