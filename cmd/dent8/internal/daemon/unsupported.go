//go:build !linux && !darwin && !freebsd

package daemon

import (
	"dent8/internal/errcode"
)

func getPeerUID(int) (uint32, error) {
	return 0, newUnsupportedError()
}

func checkPrivateDirectory(string) error {
	return newUnsupportedError()
}

func newUnsupportedError() error {
	const message = "the daemon requires Linux, macOS or FreeBSD, where it can identify the user of a connection"
	return errcode.Errorf(errcode.StoreUnavailable, message).WithHint("use `dent8 mcp serve`, or the proposals queue")
}
