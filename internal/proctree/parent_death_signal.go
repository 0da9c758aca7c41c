//go:build linux || freebsd

package proctree

import "syscall"

func setParentDeathSignal(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
