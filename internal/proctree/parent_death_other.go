//go:build unix && !linux && !freebsd

package proctree

import "syscall"

// setParentDeathSignal does nothing: these systems have no parent-death signal.
func setParentDeathSignal(*syscall.SysProcAttr) {}
