package githook

import (
	"path/filepath"
	"slices"
	"strings"

	"dent8/firewall/config"
	"dent8/internal/fsutil"
)

// findLefthookConfig returns the path of the lefthook config in the work tree at root, or "".
func findLefthookConfig(root string) string {
	for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
		for _, name := range []string{"lefthook", ".lefthook", ".config/lefthook"} {
			path := filepath.Join(root, name+extension)
			if fsutil.Exists(path) && isRealDirectory(filepath.Dir(path)) {
				return path
			}
		}
	}
	return ""
}

// newLefthookFile returns the hookFile for the lefthook config at path. Commands can be added only to YAML.
func newLefthookFile(path string) hookFile {
	file := hookFile{
		path:           path,
		addCommand:     addToLefthook,
		removeCommands: removeFromLefthook,
		isCalled:       isCalledByLefthook,
		isLefthook:     true,
	}

	isYAML := strings.HasSuffix(path, ".yml") || strings.HasSuffix(path, ".yaml")
	if !isYAML {
		file.addCommand = func([]string, hook) []string { return nil }
	}
	return file
}

// adaptToLefthook returns h as lefthook must run it. lefthook skips a pre-push command if the push changes no file,
// unless the command is given files of its own.
func adaptToLefthook(h hook) hook {
	if h.name == "pre-push" {
		h.lefthookFiles = "echo " + config.TrackedPath
		h.command += "; true {files}"
	}
	return h
}

// addToLefthook adds a command named dent8 to the hook h, with any missing parent keys. It returns nil if that name is
// in use or a parent is not a block mapping.
func addToLefthook(lines []string, h hook) []string {
	missingLines := []string{h.name + ":", "commands:", "dent8:", "run: " + h.command}
	insertIndex := len(lines)
	if lines[insertIndex-1] == "" {
		insertIndex--
	}

	// Descend through the keys that exist. lines[blockStart:blockEnd] is the current mapping.
	blockStart := 0
	blockEnd := len(lines)
	indent := 0
	for {
		key := strings.TrimSuffix(missingLines[0], ":")
		offset, isBlock := findYAMLKey(lines[blockStart:blockEnd], indent, key)
		isNameInUse := key == "dent8" && offset >= 0
		if !isBlock || isNameInUse {
			return nil
		}
		if offset < 0 {
			break
		}

		keyIndex := blockStart + offset
		blockStart = keyIndex + 1
		blockEnd = findBlockEnd(lines, keyIndex)
		insertIndex = blockStart
		missingLines = missingLines[1:]

		indent += yamlIndentWidth
		if childOffset := slices.IndexFunc(lines[blockStart:blockEnd], hasYAMLContent); childOffset >= 0 {
			indent = measureIndent(lines[blockStart+childOffset])
		}
	}

	for level, line := range missingLines {
		missingLines[level] = strings.Repeat(" ", indent+yamlIndentWidth*level) + line
	}
	if h.lefthookFiles != "" {
		runIndent := measureIndent(missingLines[len(missingLines)-1])
		missingLines = append(missingLines, strings.Repeat(" ", runIndent)+"files: "+h.lefthookFiles)
	}
	return insertTaggedLines(lines, insertIndex, missingLines...)
}

// removeFromLefthook removes dent8's lines. A key under which the user has added entries remains, without its tag.
func removeFromLefthook(lines []string) []string {
	for index := len(lines) - 1; index >= 0; index-- {
		if !isTagged(lines[index]) {
			continue
		}

		hasChildren := slices.ContainsFunc(lines[index+1:findBlockEnd(lines, index)], hasYAMLContent)
		if hasChildren {
			lines[index] = strings.Replace(lines[index], lineTag, "", 1)
		} else {
			lines = slices.Delete(lines, index, index+1)
		}
	}

	if len(lines) == 0 {
		return []string{""} // an empty file, which is not deleted
	}
	return lines
}
