// Package proctree terminates a child process together with its descendants, and inspects ancestor processes.
//
// A bound command has no controlling terminal, so it cannot prompt and does not receive the user's Ctrl-C; the caller
// cancels its context instead. The package is not a sandbox: on Unix, a descendant that creates its own session is not
// terminated. If the calling process is killed, Linux and FreeBSD terminate the direct child, Windows terminates the
// whole tree of a [Run], and macOS terminates nothing.
package proctree

import (
	"os/exec"
	"time"
)

// waitDelay limits how long Wait blocks on pipes that a descendant keeps open after the command has exited.
const waitDelay = time.Second

// Bind configures cmd so that cancelling its context kills it and all its descendants. cmd must come from
// [exec.CommandContext].
func Bind(cmd *exec.Cmd) {
	cmd.SysProcAttr = newProcessAttributes()
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = waitDelay
}

// Run binds cmd and runs it. It kills the remaining descendants when cmd exits for any reason.
func Run(cmd *exec.Cmd) error {
	Bind(cmd)
	cleanup, err := startTree(cmd)
	if err != nil {
		return err
	}
	defer cleanup()

	return cmd.Wait()
}
