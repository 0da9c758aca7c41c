package guard

import (
	"slices"
	"strings"
)

// isPatch reports whether text is in the format of apply_patch, the edit tool of Codex and Copilot.
func isPatch(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch") }

// A hunk replaces the first occurrence of oldLines after the line anchor with newLines.
type hunk struct {
	anchor   string
	oldLines []string
	newLines []string
}

// applyTo applies the hunk to lines[start:], ignoring surrounding whitespace in comparisons. It returns the modified
// lines and the index at which the search for the next hunk starts.
func (h hunk) applyTo(lines []string, start int) (modified []string, nextStart int) {
	if len(h.oldLines) == 0 {
		return append(lines, h.newLines...), start
	}
	if h.anchor != "" {
		start += 1 + slices.IndexFunc(lines[start:], func(line string) bool { return equalTrimmed(line, h.anchor) })
	}

	for index := start; index+len(h.oldLines) <= len(lines); index++ {
		end := index + len(h.oldLines)
		if slices.EqualFunc(lines[index:end], h.oldLines, equalTrimmed) {
			return slices.Replace(lines, index, end, h.newLines...), index + len(h.newLines)
		}
	}
	return lines, start
}

func equalTrimmed(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// A filePatch is the section of a patch for one file.
type filePatch struct {
	// action is Add, Update or Delete.
	action string
	path   string
	// newPath is set if the file is also moved.
	newPath string
	hunks   []hunk
}

// applyTo is the [fileChange] of the section.
func (f *filePatch) applyTo(before string) string {
	var lines []string
	if f.action != "Add" {
		lines = strings.Split(before, "\n")
	}

	start := 0
	for _, hunk := range f.hunks {
		lines, start = hunk.applyTo(lines, start)
	}
	return strings.Join(lines, "\n")
}

// parsePatch returns the sections of a patch. It discards the lines before the first file header.
func parsePatch(text string) []*filePatch {
	var files []*filePatch
	file := &filePatch{hunks: []hunk{{}}}

	for line := range strings.SplitSeq(normalizeNewlines(text), "\n") {
		currentHunk := &file.hunks[len(file.hunks)-1]
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		action, path, isFileHeader := strings.Cut(header, " File: ")
		newPath, isMove := strings.CutPrefix(header, "Move to: ")

		switch {
		case isHeader && isFileHeader:
			file = &filePatch{action: action, path: path, hunks: []hunk{{}}}
			files = append(files, file)
		case isHeader && isMove:
			file.newPath = newPath
		case strings.HasPrefix(line, "***"):
			file.hunks = append(file.hunks, hunk{})
		case strings.HasPrefix(line, "@@"):
			file.hunks = append(file.hunks, hunk{anchor: strings.TrimSpace(line[2:])})
		case strings.HasPrefix(line, "+"):
			currentHunk.newLines = append(currentHunk.newLines, line[1:])
		case strings.HasPrefix(line, "-"):
			currentHunk.oldLines = append(currentHunk.oldLines, line[1:])
		default:
			contextLine := strings.TrimPrefix(line, " ")
			currentHunk.oldLines = append(currentHunk.oldLines, contextLine)
			currentHunk.newLines = append(currentHunk.newLines, contextLine)
		}
	}
	return files
}

// checkPatch checks the effect of a patch on each of its files.
func (in *inspector) checkPatch(text string) DenialReason {
	return checkEach(parsePatch(strings.TrimSpace(text)), func(file *filePatch) DenialReason {
		if file.action == "Delete" {
			return in.checkDeletion(file.path)
		}

		reason := in.checkWrite(file.path, file.applyTo)
		if reason != Allowed || file.newPath == "" {
			return reason
		}
		return in.checkMove(file.path, file.newPath)
	})
}
