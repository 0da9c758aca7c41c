package guard

import (
	"path"
	"slices"
	"strings"
)

// parseProgramName returns the lower-case base name of the command word, without ".exe".
func parseProgramName(word string) string {
	baseName := path.Base(strings.ReplaceAll(word, `\`, "/"))
	return strings.TrimSuffix(strings.ToLower(baseName), ".exe")
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

// hasShortFlag reports whether arg is a group of one-letter flags that includes letter.
func hasShortFlag(arg, letter string) bool {
	return isFlag(arg) && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
}

func isOneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }

// hasAnyArgument reports whether args includes one of choices.
func hasAnyArgument(args []string, choices ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(choices, arg) })
}

func containsAnySubstring(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// getArgument returns args[index], or "" if index is out of range.
func getArgument(args []string, index int) string {
	if index < 0 || index >= len(args) {
		return ""
	}
	return args[index]
}

// splitAtAny splits text at every character of separators, and omits empty fields.
func splitAtAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(char rune) bool { return strings.ContainsRune(separators, char) })
}

// listOperands returns the arguments that are neither flags nor the values of valueFlags.
func listOperands(args []string, valueFlags ...string) []string {
	var operands []string
	for index, arg := range args {
		isFlagValue := slices.Contains(valueFlags, getArgument(args, index-1))
		if !isFlag(arg) && !isFlagValue {
			operands = append(operands, arg)
		}
	}
	return operands
}

// omitTextFlags returns args without the flags that commonly take a message or a pattern, and without their values.
func omitTextFlags(args []string) []string {
	textFlags := []string{
		"-m", "-am", "--message", "--title", "--body", "--grep", "-S", "-G",
		"--exclude", "--exclude-dir", "--glob", "-g",
	}

	var remaining []string
	for index, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		isFlagValue := slices.Contains(textFlags, getArgument(args, index-1))
		if !slices.Contains(textFlags, flag) && !isFlagValue {
			remaining = append(remaining, arg)
		}
	}
	return remaining
}

// listInputFiles returns the file operands of a program such as grep or sed, whose first operand is a pattern or a
// script unless a flag supplies that.
func listInputFiles(args []string) []string {
	operands := listOperands(omitTextFlags(args), "-e", "--regexp", "-A", "-B", "-C", "-t", "--type", "--include")
	if len(operands) == 0 || hasAnyArgument(args, "-e", "--regexp", "-f", "--files") {
		return operands
	}
	return operands[1:]
}
