package githook

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The functions in this file detect a call of dent8 that the user wrote. If in doubt they return false:
// a duplicate call is harmless, and a missing one is not.

// isOwnLine reports whether line is the command that dent8 added for h, in this release or an earlier one.
func (h hook) isOwnLine(line string) bool { return isTagged(line) && h.containsSignature(line) }

// isOutdatedLine reports whether line is the command that an earlier release added for h.
func (h hook) isOutdatedLine(line string) bool {
	return h.isOwnLine(line) && !strings.Contains(line, h.command)
}

// containsSignature reports whether line contains the command that dent8 prints for h, outside a comment.
func (h hook) containsSignature(line string) bool {
	code, _, _ := strings.Cut(line, "#")
	return strings.Contains(code, "dent8 "+strings.Join(h.args, " ")+" </dev/null")
}

// isCalledByScript reports whether the hook script in lines runs dent8 for h.
func isCalledByScript(lines []string, h hook) bool {
	if len(lines) == 0 {
		return false
	}

	interpreter, hasShebang := parseShebang(lines[0])
	if hasShebang && !isShell(interpreter) {
		return slices.ContainsFunc(lines, h.containsSignature)
	}
	return slices.ContainsFunc(lines, h.isOwnLine) || h.isCalledByShell(strings.Join(lines, "\n"))
}

// isCalledByLefthook reports whether the lefthook config in lines runs dent8 in the hook h.
func isCalledByLefthook(lines []string, h hook) bool {
	keyIndex, isBlock := findYAMLKey(lines, 0, h.name)
	if keyIndex < 0 || !isBlock { // JSON, TOML or flow-style YAML
		return slices.ContainsFunc(lines, h.containsSignature)
	}

	return slices.ContainsFunc(lines[keyIndex:findBlockEnd(lines, keyIndex)], func(line string) bool {
		return h.containsSignature(line) || h.isCalledByShell(parseYAMLValue(line, "run"))
	})
}

// isCalledByPreCommit reports whether the .pre-commit-config.yaml in lines runs dent8 for h.
func isCalledByPreCommit(lines []string, h hook) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		id := parseYAMLValue(line, "id")
		isPublishedHook := id == getPreCommitHookID(h) || h.name == "pre-commit" && id == "dent8"
		return isPublishedHook || h.isCalledByShell(parseYAMLValue(line, "entry"))
	})
}

// getPreCommitHookID returns the ID in .pre-commit-hooks.yaml that runs h with the dent8 on PATH.
func getPreCommitHookID(h hook) string {
	if h.name == "pre-push" {
		return "dent8-sync"
	}
	return "dent8-system"
}

// isCalledByShell reports whether the shell program in source runs dent8 for h wherever dent8 is installed.
func (h hook) isCalledByShell(source string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	return err == nil && h.isCalledByStatements(file.Stmts...)
}

func (h hook) isCalledByStatements(statements ...*syntax.Stmt) bool {
	for _, statement := range statements {
		isCalled := false

		switch command := statement.Cmd.(type) {
		case *syntax.CallExpr:
			words := listWords(command)
			isCalled = h.matchesWords(words)
			endsScript := len(words) > 0 && words[0] == "exit" || len(words) > 1 && words[0] == "exec"
			if endsScript {
				return isCalled
			}
		case *syntax.BinaryCmd:
			isGuarded := command.Op == syntax.AndStmt && isInstallProbe(command.X)
			isCalled = h.isCalledByStatements(command.X) || isGuarded && h.isCalledByStatements(command.Y)
		case *syntax.IfClause:
			isGuarded := len(command.Cond) == 1 && isInstallProbe(command.Cond[0])
			isCalled = h.isCalledByStatements(command.Cond...) || isGuarded && h.isCalledByStatements(command.Then...)
		case *syntax.Block:
			isCalled = h.isCalledByStatements(command.Stmts...)
		}

		if isCalled {
			return true
		}
	}
	return false
}

// matchesWords reports whether the words of a simple command are the dent8 command of h.
func (h hook) matchesWords(words []string) bool {
	if len(words) > 0 && (words[0] == "exec" || words[0] == "command") {
		words = words[1:]
	}
	if len(words) <= len(h.args) || strings.TrimSuffix(path.Base(words[0]), ".exe") != "dent8" {
		return false
	}

	printsHelp := slices.Contains(words, "--help") || slices.Contains(words, "-h") ||
		slices.Contains(words, "--version")
	return !printsHelp && slices.Equal(words[1:1+len(h.args)], h.args)
}

// isInstallProbe reports whether statement starts by testing that dent8 is on PATH.
func isInstallProbe(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return command.Op == syntax.AndStmt && isInstallProbe(command.X)
	case *syntax.CallExpr:
		probes := []string{"command -v dent8", "which dent8", "type dent8", "hash dent8"}
		return !statement.Negated && slices.Contains(probes, strings.Join(listWords(command), " "))
	}
	return false
}

// listWords returns the words of call. A word with quotes or expansions is "".
func listWords(call *syntax.CallExpr) []string {
	var words []string
	for _, word := range call.Args {
		words = append(words, word.Lit())
	}
	return words
}
