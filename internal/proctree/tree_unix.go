//go:build unix

package proctree

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// newProcessAttributes requests a session, not only a process group: a background group that accesses the terminal is
// stopped, so it would hang instead of failing.
func newProcessAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	setParentDeathSignal(attributes)
	return attributes
}

func newDetachedAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killTree(leader *os.Process) error {
	err := syscall.Kill(-leader.Pid, syscall.SIGKILL)
	// macOS returns EPERM for a group that contains only zombies.
	if errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.EPERM) {
		return os.ErrProcessDone
	}
	return err
}

func startTree(cmd *exec.Cmd) (cleanup func(), err error) {
	// The leader's process ID is not reused while its group has a member.
	return func() { _ = killTree(cmd.Process) }, cmd.Start()
}
