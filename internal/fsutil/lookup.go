package fsutil

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Exists reports whether there is a directory entry at path. A dangling symbolic link exists.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a directory or a symbolic link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// FindOnPath returns the first executable named program in searchPath, which has the format of PATH. It skips
// relative directories, because they would select a program from the current checkout.
func FindOnPath(searchPath, program string) (path string, found bool) {
	for _, directory := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(directory) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(directory, program)); err == nil {
			return path, true
		}
	}
	return "", false
}

// IsOnPath reports whether [FindOnPath] finds program in searchPath.
func IsOnPath(searchPath, program string) bool {
	_, found := FindOnPath(searchPath, program)
	return found
}
