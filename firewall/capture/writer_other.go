//go:build !linux

package capture

import (
	"os"
	"runtime"
)

// hasWriter reports whether a process may have file open for writing. Windows does not rename a file that a shell has
// open, so a claim has no writer there.
func hasWriter(file *os.File) bool { return runtime.GOOS != "windows" && !isIdle(file) }
