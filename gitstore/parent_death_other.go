//go:build unix && !linux && !freebsd

package gitstore

import "syscall"

// setParentDeathSignal does nothing on systems without a parent-death signal: an orphaned git runs to completion.
func setParentDeathSignal(*syscall.SysProcAttr) {}
