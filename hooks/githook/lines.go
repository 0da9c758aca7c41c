package githook

import (
	"os"
	"slices"
	"strings"

	"dent8/internal/fsutil"
)

// lineTag ends every line that dent8 adds, and identifies the line for upgrade and removal.
const lineTag = " # added by dent8"

func isTagged(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), lineTag) }

// containsText reports whether any of lines contains text.
func containsText(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

// readLines splits a file at line feeds, so that joining the lines restores its bytes. It returns nil if path is
// missing or is not a regular file.
func readLines(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}

	content, err := os.ReadFile(path)
	return strings.Split(string(content), "\n"), err
}

// writeLines stores lines at path, or removes the file if lines is nil. A new file is executable.
func writeLines(path string, lines []string, isNew bool) error {
	if lines == nil {
		return os.Remove(path)
	}

	content := []byte(strings.Join(lines, "\n"))
	if isNew {
		return fsutil.CreateFile(path, content, 0o755)
	}
	return fsutil.RewriteFile(path, content)
}

// insertTaggedLines inserts newLines before lines[index], each with lineTag and the file's line ending.
func insertTaggedLines(lines []string, index int, newLines ...string) []string {
	suffix := lineTag
	if strings.HasSuffix(lines[0], "\r") {
		suffix += "\r"
	}

	for offset, line := range newLines {
		lines = slices.Insert(lines, index+offset, line+suffix)
	}
	return lines
}
