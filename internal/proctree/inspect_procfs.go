//go:build !darwin && !windows

package proctree

import (
	"fmt"
	"os"
	"strings"
)

// inspectProcess returns the arguments and the parent of process pid. It needs a Linux-compatible /proc.
func inspectProcess(pid int) (args []string, parentPID int, err error) {
	commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil {
		return nil, 0, err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return nil, 0, err
	}

	_, parentField, _ := strings.Cut(string(status), "\nPPid:")
	_, err = fmt.Sscan(parentField, &parentPID)
	return strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00"), parentPID, err
}
