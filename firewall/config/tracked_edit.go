package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dent8/internal/fsutil"
)

const trackedFileHeader = `# dent8's settings for this repository. Commit this file: it pins the fact log,
# so that replacing the log takes a reviewed change.
`

// SetTrackedValue assigns value to key in the tracked config of workTree, or removes key if value is "". It preserves
// the rest of the file, and creates the file if it does not exist.
func SetTrackedValue(workTree, key, value string) error {
	path, exists, err := ResolveManagedPath(workTree, TrackedPath)
	if err != nil {
		return err
	}

	oldContent := []byte(trackedFileHeader)
	if exists {
		oldContent, err = readFile(path, maxTrackedBytes)
		if err != nil {
			return err
		}
	}

	newContent := replaceSetting(normalizeWhitespace(string(oldContent)), key, value)
	if exists && newContent == string(oldContent) {
		return nil
	}
	if _, err := ParseTracked(newContent); err != nil {
		return err
	}
	return fsutil.RewriteFile(path, []byte(newContent))
}

// replaceSetting returns content with the top-level key set to value, or without key if value is "".
func replaceSetting(content, key, value string) string {
	newline := "\n"
	if strings.Contains(content, "\r\n") {
		newline = "\r\n"
	}

	tablesOffset := findFirstTable(content) // a key after a table header would belong to that table
	topLevel := content[:tablesOffset]
	tables := content[tablesOffset:]
	setting := fmt.Sprintf("%s = %q", key, value)

	pattern := regexp.MustCompile(`(?im)^[ \t]*["']?` + key + `["']?[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*')(.*\n?)`)
	if match := pattern.FindStringSubmatchIndex(topLevel); match != nil {
		lineStart := match[0]
		lineEnd := match[1]
		valueEnd := match[3]
		if value == "" {
			return content[:lineStart] + content[lineEnd:]
		}
		return content[:lineStart] + setting + content[valueEnd:]
	}

	if value == "" {
		return content
	}
	if topLevel != "" && !strings.HasSuffix(topLevel, "\n") {
		topLevel += newline
	}
	return topLevel + setting + newline + tables
}

// findFirstTable returns the byte offset of the first table header in content, or len(content) if there is none.
func findFirstTable(content string) int {
	offset := 0
	for lines := slices.Collect(strings.Lines(content)); len(lines) > 0; {
		setting, lineCount := decodeSetting(lines)
		if setting != nil && isTableHeader(lines[0]) {
			break
		}
		offset += len(strings.Join(lines[:lineCount], ""))
		lines = lines[lineCount:]
	}
	return offset
}
