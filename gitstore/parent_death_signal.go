//go:build linux || freebsd

package gitstore

import "syscall"

func setParentDeathSignal(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGTERM
}
