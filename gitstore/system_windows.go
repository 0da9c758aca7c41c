package gitstore

import (
	"os/exec"

	"golang.org/x/sys/windows"

	"dent8/internal/proctree"
)

// isOwnedByUser reports whether the current user owns path. It returns false on any error.
func isOwnedByUser(path string) bool {
	info, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := info.Owner()
	if err != nil || owner == nil {
		return false
	}

	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && owner.Equals(user.User.Sid)
}

// isSameDevice always returns true, like the equivalent check in Git for Windows.
func isSameDevice(_, _ string) bool {
	return true
}

// bindProcessTree is [proctree.Bind], because Windows cannot terminate git gracefully.
func bindProcessTree(cmd *exec.Cmd) (cleanup func()) {
	proctree.Bind(cmd)
	return func() {}
}
