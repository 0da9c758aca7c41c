//go:build linux || darwin || freebsd

package daemon

import (
	"os"
	"syscall"

	"dent8/internal/errcode"
)

// checkPrivateDirectory returns an error if another user could access or replace directory.
func checkPrivateDirectory(directory string) error {
	info, err := os.Lstat(directory)
	if err != nil {
		return err
	}

	isOwnedByUser := int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
	isAccessibleByOthers := info.Mode().Perm()&0o077 != 0
	if !info.IsDir() || !isOwnedByUser || isAccessibleByOthers {
		return errcode.Errorf(errcode.InvalidArgument, "%s is not a directory that you own with mode 0700", directory).
			WithHint("put the socket in a new directory, which dent8 will create")
	}
	return nil
}
