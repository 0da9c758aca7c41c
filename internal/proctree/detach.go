package proctree

import "os/exec"

// StartDetached starts cmd without a controlling terminal, so that it outlives this process and its process group. It
// does not wait. The streams of cmd must be nil, or the caller's own reader would wait for the child to close them.
func StartDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = newDetachedAttributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
