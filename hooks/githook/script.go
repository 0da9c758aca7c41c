package githook

import (
	"path"
	"slices"
	"strings"
)

// newEmptyScript returns the lines, other than the command, of a hook script that dent8 creates.
func newEmptyScript() []string {
	return []string{"#!/bin/sh", "# Made by `dent8 hooks install --git`. Add your own commands below.", ""}
}

// addToScript inserts the command of h before the script's own commands, because those may end in exec or exit. It
// returns nil if the script is not for a POSIX shell.
func addToScript(lines []string, h hook) []string {
	if lines == nil {
		script := newEmptyScript()
		return insertTaggedLines(script, len(script)-1, h.command)
	}

	interpreter, hasShebang := parseShebang(lines[0])
	if !hasShebang { // git and husky run such a file with sh
		return insertTaggedLines(lines, 0, h.command)
	}
	if !isShell(interpreter) {
		return nil
	}

	// Husky before version 9 runs the script a second time from the line that sources husky.sh.
	preludeIndex := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, ". ") && strings.Contains(line, "/husky.sh")
	})
	return insertTaggedLines(lines, max(preludeIndex, 0)+1, h.command)
}

// removeFromScript removes dent8's lines. It returns nil if dent8 created the script and nothing else was added.
func removeFromScript(lines []string) []string {
	lines = slices.DeleteFunc(lines, isTagged)
	if slices.Equal(lines, newEmptyScript()) {
		return nil
	}
	return lines
}

func parseShebang(firstLine string) (interpreter string, hasShebang bool) {
	return strings.CutPrefix(strings.TrimPrefix(firstLine, "\ufeff"), "#!")
}

// isShell reports whether the command line of a shebang runs a POSIX shell, directly or through env.
func isShell(interpreter string) bool {
	shells := []string{"sh", "bash", "dash", "ash", "ksh", "zsh"}

	for word := range strings.FieldsSeq(interpreter) {
		program := path.Base(word)
		isEnvPrefix := program == "env" || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		if !isEnvPrefix {
			return slices.Contains(shells, strings.TrimSuffix(program, ".exe"))
		}
	}
	return false
}
