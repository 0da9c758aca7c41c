//go:build unix

package gitstore

import (
	"os"
	"os/exec"
	"syscall"

	"dent8/internal/proctree"
)

// isOwnedByUser reports whether the current user owns path. It returns false on any error.
func isOwnedByUser(path string) bool {
	var stat syscall.Stat_t
	err := syscall.Lstat(path, &stat)
	return err == nil && int(stat.Uid) == os.Geteuid()
}

func isSameDevice(firstPath, secondPath string) bool {
	var first, second syscall.Stat_t
	if syscall.Stat(firstPath, &first) != nil || syscall.Stat(secondPath, &second) != nil {
		return false
	}
	return first.Dev == second.Dev
}

// bindProcessTree is [proctree.Bind] for a git command that acquires locks. On cancellation, or if this process is
// killed, git receives SIGTERM and removes its locks. Call cleanup after the command to kill the processes that
// survived a cancellation.
func bindProcessTree(cmd *exec.Cmd) (cleanup func()) {
	proctree.Bind(cmd)
	setParentDeathSignal(cmd.SysProcAttr)

	killTree := cmd.Cancel
	isCancelled := false
	cmd.Cancel = func() error {
		isCancelled = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	return func() {
		if isCancelled {
			_ = killTree() // usually no process remains
		}
	}
}
