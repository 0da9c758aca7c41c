package proctree

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// inspectProcess returns the arguments and the parent of process pid.
func inspectProcess(pid int) (args []string, parentPID int, err error) {
	const countBytes = 4

	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return nil, 0, err
	}
	// The layout is the argument count, the executable path, NUL padding, the arguments and the environment.
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, 0, err
	}
	if len(data) < countBytes {
		return nil, 0, fmt.Errorf("kern.procargs2 of process %d has only %d bytes", pid, len(data))
	}

	argumentCount := int(binary.NativeEndian.Uint32(data))
	_, afterPath, _ := strings.Cut(string(data[countBytes:]), "\x00")
	fields := strings.Split(strings.TrimLeft(afterPath, "\x00"), "\x00")
	return fields[:min(argumentCount, len(fields))], int(info.Eproc.Ppid), nil
}
