package guard

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/internal/fsutil"
)

const maxFileBytes = 16 << 20

// A fileChange computes the new content of a file from its current content. Both use LF line endings. A nil
// fileChange is an edit whose result cannot be predicted.
type fileChange func(before string) string

func replaceContent(content string) fileChange {
	return func(string) string { return normalizeNewlines(content) }
}

func appendContent(text string) fileChange {
	return func(before string) string {
		return before + strings.ReplaceAll(normalizeNewlines(text), unknownText, "")
	}
}

func normalizeNewlines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// readContent returns the content of a regular file of at most maxFileBytes, and otherwise "". Opening a pipe or a
// device could block.
func readContent(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}

	data, _ := os.ReadFile(path) // the agent cannot edit an unreadable file either
	return normalizeNewlines(string(data))
}

// checkWrite checks a change to every file that name matches.
func (in *inspector) checkWrite(name string, change fileChange) DenialReason {
	if in.accesses != nil {
		in.recordAccess(name, true)
		return Allowed
	}

	return checkEach(in.expandPaths(name), func(path string) DenialReason {
		pinFile := ProtectedFile{Path: config.TrackedPath, ListValues: listPinnedValues}
		isViolated := func(file ProtectedFile) bool { return file.isViolatedBy(path, change) }

		switch {
		case in.isKeyPath(path):
			return deniedKeyAccess
		case in.isStatePath(path):
			return deniedStateChange
		case rules.IsFile(path) && change != nil:
			return checkManagedBlock(readContent(path), change)
		case isViolated(pinFile):
			return deniedPinChange
		case slices.ContainsFunc(in.guard.Settings, isViolated):
			return deniedHookRemoval
		}
		return Allowed
	})
}

// checkDeletion checks the deletion of a file or a directory.
func (in *inspector) checkDeletion(name string) DenialReason {
	if reason := in.checkWrite(name, replaceContent("")); reason != Allowed {
		return reason
	}
	return in.checkRemoval(name)
}

// checkRemoval checks that name may cease to exist at its path, by deletion or by a move. It does not protect
// instruction files, which may be moved.
func (in *inspector) checkRemoval(name string) DenialReason {
	if in.accesses != nil {
		in.recordAccess(name, true)
		return Allowed
	}

	protectedPaths := []string{config.TrackedPath}
	for _, file := range in.guard.Settings {
		protectedPaths = append(protectedPaths, file.Path)
	}

	return checkEach(in.expandPaths(name), func(removedPath string) DenialReason {
		if in.isStatePath(removedPath) || in.isStateAncestor(removedPath) {
			return deniedStateChange
		}
		return checkEach(protectedPaths, func(protectedPath string) DenialReason {
			if filepath.IsAbs(protectedPath) {
				if isWithin(protectedPath, removedPath) {
					return in.checkWrite(protectedPath, replaceContent(""))
				}
				return Allowed
			}

			for ancestor := protectedPath; ancestor != "."; ancestor = path.Dir(ancestor) {
				if isWorkTreePath(removedPath, ancestor) {
					removedFile := filepath.Join(removedPath, protectedPath[len(ancestor):])
					return in.checkWrite(removedFile, replaceContent(""))
				}
			}
			return Allowed
		})
	})
}

// checkCopy checks the effect on destination of copying source to it.
func (in *inspector) checkCopy(source, destination string) DenialReason {
	if fsutil.IsDir(in.resolvePath(destination)) {
		destination = filepath.Join(destination, filepath.Base(source))
	}

	sourcePath := in.resolvePath(source)
	if !fsutil.Exists(sourcePath) { // an earlier command of the script may create it
		return in.checkWrite(destination, nil)
	}

	reason := in.checkWrite(destination, func(string) string { return readContent(sourcePath) })
	if reason == deniedBlockChange && !fsutil.Exists(in.resolvePath(destination)) {
		return Allowed // a new copy of an instruction file changes no existing block
	}
	return reason
}

func (in *inspector) checkMove(source, destination string) DenialReason {
	if reason := in.checkPathAccess(source); reason != Allowed {
		return reason
	}
	if reason := in.checkRemoval(source); reason != Allowed {
		return reason
	}
	return in.checkCopy(source, destination)
}

// checkManagedBlock denies a change that alters the managed block of an instruction file. A file with invalid markers
// may be repaired.
func checkManagedBlock(before string, change fileChange) DenialReason {
	oldBlock, wasValid := extractManagedBlock(before)
	newBlock, _ := extractManagedBlock(change(before))
	if wasValid && newBlock != oldBlock {
		return deniedBlockChange
	}
	return Allowed
}

func extractManagedBlock(content string) (text string, isValid bool) {
	document, err := instructions.Parse([]byte(content))
	if err != nil {
		return "", false
	}
	if document.Block == nil {
		return "", true
	}
	return document.Block.Text, true
}

// isViolatedBy reports whether path is this file, and change removes one of its protected values. An unpredictable
// change counts as truncation.
func (f ProtectedFile) isViolatedBy(path string, change fileChange) bool {
	isSameFile := normalizePath(path) == normalizePath(f.Path) || isWorkTreePath(path, f.Path)
	if !isSameFile {
		return false
	}
	if change == nil {
		change = replaceContent("")
	}

	before := readContent(path)
	newValues := f.ListValues(change(before))
	isRemoved := func(value string) bool { return !slices.Contains(newValues, value) }
	return slices.ContainsFunc(f.ListValues(before), isRemoved)
}

// listPinnedValues returns the log, the checkpoint and the budget of a tracked config. An invalid config has none, so
// it may be repaired.
func listPinnedValues(content string) []string {
	tracked, err := config.ParseTracked(strings.TrimPrefix(content, "\ufeff"))
	if err != nil {
		return nil
	}

	budget := "default"
	if tracked.Budget != nil {
		budget = strconv.Itoa(*tracked.Budget)
	}
	return []string{string(tracked.Log + " " + tracked.Checkpoint), budget}
}
