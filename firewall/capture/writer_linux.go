package capture

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter reports whether a process may have file open for writing. The kernel grants a read lease only if none has.
func hasWriter(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return true
	}
	if err != nil { // leases require ownership of the file and a local file system
		return !isIdle(file)
	}

	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file also releases the lease
	return false
}
