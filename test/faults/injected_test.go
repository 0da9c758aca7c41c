//go:build linux && stress

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// writeSyscalls lists the system calls with which dent8 modifies files.
const writeSyscalls = "write pwrite64 ftruncate fsync fdatasync mkdirat linkat renameat unlinkat"

// A faultInjector runs dent8 under strace, which applies fault to call number ordinal of syscallName.
// strace counts per thread, so some calls of a Go program may never be selected.
type faultInjector struct {
	repo        *testrepo.Dir
	fault       string
	syscallName string
	ordinal     int
	faultCount  int
}

func (f *faultInjector) runDent8(args ...string) testrepo.Output {
	injection := fmt.Sprintf("inject=%s:%s:when=%d", f.syscallName, f.fault, f.ordinal)
	straceArgs := []string{
		"-f", "-b", "execve", "-o", "../trace", "-e", "trace=" + f.syscallName, "-e", injection, "dent8",
	}
	output := f.repo.With("GOMAXPROCS=1").Exec("", "strace", append(straceArgs, args...)...)

	if trace := f.repo.Read("../trace"); strings.Contains(trace, "INJECTED") || strings.Contains(trace, "SIGKILL") {
		f.faultCount++
	}
	if strings.Contains(output.Stderr, "netpollBreak write failed") {
		return output // the fault hit the Go runtime's wake-up call, which is no disk write; it is treated as a kill
	}
	return output.AssertNotContains("panic")
}

// runFaultRound runs a write, a capture, a sync and an index rebuild with faults. It returns the markers that must be
// in the log.
func runFaultRound(injector *faultInjector, teammate *testrepo.Dir) []string {
	repo := injector.repo
	label := fmt.Sprint(injector.syscallName, " ", injector.ordinal)
	markers := []string{formatMarker("next", label), formatMarker("remote", label)}

	if injector.runDent8("supersede", "repo:app", "owner", formatMarker("write", label)).Exit == 0 {
		markers = append(markers, formatMarker("write", label))
	}
	repo.RunDent8("supersede", "repo:app", "owner", formatMarker("next", label))

	markers = append(markers, enqueueProposals(repo, 2, "line", label)...)
	injector.runDent8("capture", "--consume", queuePath)
	drainQueue(repo)

	teammate.RunDent8("assert", "repo:app", "note", formatMarker("remote", label))
	teammate.RunDent8("sync")
	injector.runDent8("sync")
	repo.RunDent8("sync")

	testrepo.RequireNoError(repo.T, os.Remove(repo.Join(indexPath)))
	injector.runDent8("context")
	owner := repo.RunJSON("explain", "repo:app", "owner")
	owner.AssertFields(testrepo.Fields{"value.text": formatMarker("line", label, 0)})
	return markers
}

func TestFaultAtEachSyscall(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "strace")
	// The index is written in many similar pages, so only the first pwrite64 calls are tested.
	const maxPageWrites = 6

	for _, fault := range []string{"error=ENOSPC", "signal=KILL"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			repo, teammate := newClonePair(t)
			var markers []string
			faultCount := 0

			for syscallName := range strings.FieldsSeq(writeSyscalls) {
				for ordinal := 1; syscallName != "pwrite64" || ordinal <= maxPageWrites; ordinal++ {
					injector := &faultInjector{repo: repo, fault: fault, syscallName: syscallName, ordinal: ordinal}
					markers = append(markers, runFaultRound(injector, teammate)...)
					if injector.faultCount == 0 {
						break
					}
					faultCount += injector.faultCount
				}
			}

			assertLoggedOnce(repo, markers...)
			assertLogValid(repo)
			t.Logf("%d faults", faultCount)
		})
	}
}

// TestFullDisk re-executes itself in a mount namespace, where it can mount a small tmpfs.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	const namespaceVariable = "DENT8_TEST_OWN_MOUNTS"
	if os.Getenv(namespaceVariable) == "" {
		testrepo.RequireProgram(t, "unshare")
		child := exec.Command("unshare", "-rm", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), namespaceVariable+"=1")
		output, err := child.CombinedOutput()
		t.Logf("%s", output)
		testrepo.RequireNoError(t, err)
		return
	}

	repo := testrepo.New(t)
	testrepo.RequireNoError(t, syscall.Mount("none", repo.Path, "tmpfs", 0, "size=8m"))
	defer func() { _ = syscall.Unmount(repo.Path, syscall.MNT_DETACH) }()
	repo.Git("init", "-q")
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "owner", initialValue)

	var markers []string
	successCount := 0
	for freePages := range 40 {
		markers = append(markers, enqueueProposals(repo, 4, "line", freePages)...)
		fillDisk(repo, freePages)
		marker := formatMarker("write", freePages)
		if requireAtomicWrite(repo, repo.Exec("", "dent8", "supersede", "repo:app", "owner", marker), marker) {
			successCount++
		}

		fillDisk(repo, freePages)
		repo.Exec("", "dent8", "capture", "--consume", queuePath).AssertNotContains("panic")

		testrepo.RequireNoError(t, os.RemoveAll(repo.Join(indexPath)))
		fillDisk(repo, freePages)
		repo.RunDent8("context").AssertContains("owner")

		testrepo.RequireNoError(t, os.Remove(repo.Join("filler")))
		drainQueue(repo)
	}

	assertLoggedOnce(repo, markers...)
	assertLogValid(repo)
	t.Logf("with 0 to 39 free pages, %d writes succeeded and the others failed", successCount)
}

// fillDisk extends the file "filler" until only freePages pages of the file system are free.
func fillDisk(repo *testrepo.Dir, freePages int) {
	repo.Exec("", "sh", "-c", "cat /dev/zero >> filler").AssertContains("No space")
	repo.Run("", "truncate", "-s", fmt.Sprintf("-%d", freePages*4096), "filler")
}

func TestGigabyteCommitOnRemote(t *testing.T) {
	t.Parallel()
	repo, _ := newClonePair(t)
	commit := createOversizedCommit(repo, 1<<30)
	logDuration := func(label string, run func()) {
		start := time.Now()
		run()
		t.Logf("%s: %v", label, time.Since(start).Round(time.Millisecond))
	}

	// git-upload-pack represents the server, so the memory limit does not apply to it.
	repo.Git("config", "remote.origin.uploadpack", "ulimit -S -d unlimited; git-upload-pack")
	if !testrepo.IsRaceEnabled() { // without the memory limit, this sync succeeds
		logDuration("sync with dent8 and git limited", func() {
			t.Log(runWithMemoryLimit(repo, "sync").RequireExitCode(3).AssertNotContains("goroutine").Stderr)
		})
	}
	runWithMemoryLimit(repo, "assert", "repo:app", "note", "before the fetch").RequireExitCode(0)

	gitPath, err := exec.LookPath("git")
	testrepo.RequireNoError(t, err)
	repo.Write("../unlimited/git", "#!/bin/sh\nulimit -S -d unlimited\nexec "+gitPath+" \"$@\"\n")
	repo = repo.With("PATH=" + repo.Join("../unlimited") + ":" + repo.Env.Get("PATH"))
	logDuration("fetch with only dent8 limited", func() {
		runWithMemoryLimit(repo, "fetch", "-o", "json").RequireExitCode(0).AssertFields(testrepo.Fields{"warnings.#": 1})
	})
	logDuration("next write and read", func() {
		runWithMemoryLimit(repo, "assert", "repo:app", "note", "after the fetch").RequireExitCode(0)
		runWithMemoryLimit(repo, "context").RequireExitCode(0).AssertContains("before the fetch", "after the fetch")
	})
	logDuration("verify", func() { assertOversizedCommitReported(repo, commit) })

	revList := repo.Command("git", "rev-list", "--count", logRef)
	testrepo.RequireNoError(t, revList.Run())
	t.Logf("git rev-list uses %d MiB", revList.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
}
