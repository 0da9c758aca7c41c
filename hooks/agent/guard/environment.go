package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dent8/internal/agenthost"
	"dent8/internal/environ"
)

// mayBeAgentVariable reports whether name is one of the variables by which dent8 detects an agent, or is computed.
func mayBeAgentVariable(name string) bool {
	return agenthost.IsAgentVariable(name) || strings.Contains(name, unknownText)
}

// mentionsAgentVariable reports whether text contains the name of an agent variable as a whole word.
func mentionsAgentVariable(text string) bool {
	words := strings.FieldsFunc(text, func(c rune) bool { return c != '_' && (c < 'A' || c > 'Z') })
	return slices.ContainsFunc(words, agenthost.IsAgentVariable)
}

// clearsAgentVariable reports whether assigning value to name may stop that variable from identifying an agent.
func clearsAgentVariable(name, value string) bool {
	if !agenthost.IsAgentVariable(name) {
		return false
	}
	return strings.Contains(value, unknownText) || environ.Env{name + "=" + value}.AgentVariable() == ""
}

// builtinClearsAgentVariable reports whether a shell builtin unsets, empties or stops exporting an agent variable.
func builtinClearsAgentVariable(builtin string, args []string) bool {
	switch builtin {
	case "unset", "unsetenv":
		return slices.ContainsFunc(args, mayBeAgentVariable)
	case "read":
		return slices.ContainsFunc(args, agenthost.IsAgentVariable)
	case "printf":
		return len(args) > 1 && args[0] == "-v" && agenthost.IsAgentVariable(args[1])
	case "set", "setenv", "remove-item", "clear-item", "set-item", "ri", "rm", "del":
		return slices.ContainsFunc(args, func(arg string) bool { return isNonPOSIXAgentOperand(builtin, arg) })
	case "export", "declare", "typeset", "local", "readonly":
		return declarationClearsAgentVariable(builtin, args)
	}
	return false
}

// isNonPOSIXAgentOperand reports whether arg selects an agent variable for a builtin of fish, csh, cmd or PowerShell.
func isNonPOSIXAgentOperand(builtin, arg string) bool {
	variable, hasDrive := strings.CutPrefix(strings.ToUpper(arg), "ENV:")
	variable, _, _ = strings.Cut(strings.TrimPrefix(variable, "/"), "=")
	if hasDrive {
		return agenthost.IsAgentVariable(variable) || strings.Contains(variable, "*")
	}
	return isOneOf(builtin, "set", "setenv") && agenthost.IsAgentVariable(variable)
}

// declarationClearsAgentVariable reports whether a builtin such as export empties or stops exporting an agent variable.
func declarationClearsAgentVariable(builtin string, args []string) bool {
	stopsExport := builtin == "local" || slices.ContainsFunc(args, func(arg string) bool {
		removesAttribute := strings.HasPrefix(arg, "+") && strings.Contains(arg, "x")
		return removesAttribute || builtin == "export" && hasShortFlag(arg, "n")
	})

	return slices.ContainsFunc(args, func(arg string) bool {
		variable, value, isAssignment := strings.Cut(arg, "=")
		if stopsExport && mayBeAgentVariable(variable) {
			return true
		}
		return isAssignment && clearsAgentVariable(variable, value)
	})
}

// wrapperClearsAgentVariable reports whether a program such as env runs its command without an agent variable.
// options are the arguments before that command.
func wrapperClearsAgentVariable(name string, options []string) bool {
	resetsEnvironment := isOneOf(name, "sudo", "doas")
	for index, option := range options {
		variable, value, isAssignment := strings.Cut(option, "=")
		switch {
		case isAssignment && clearsAgentVariable(variable, value):
			return true
		case name == "exec" && hasShortFlag(option, "c"):
			return true
		case name == "env" && envOptionClearsAgentVariable(option, options[index+1:]):
			return true
		case name == "sudo" && (option == "--preserve-env" || hasShortFlag(option, "E")):
			resetsEnvironment = false
		}
	}
	return resetsEnvironment
}

// envOptionClearsAgentVariable reports whether one option of env removes an agent variable. Long options may be
// abbreviated, and short ones grouped.
func envOptionClearsAgentVariable(option string, following []string) bool {
	var variable string
	switch {
	case option == "-" || strings.HasPrefix(option, "--i") && strings.HasPrefix("--ignore-environment", option):
		return true
	case strings.HasPrefix(option, "--u"):
		_, variable, _ = strings.Cut(option, "=")
	case isFlag(option) && !strings.HasPrefix(option, "--"):
		letters := strings.TrimLeft(option[1:], "0v")
		if !strings.HasPrefix(letters, "u") {
			return strings.HasPrefix(letters, "i")
		}
		variable = letters[1:]
	default:
		return false
	}

	if variable == "" && len(following) > 0 {
		variable = following[0]
	}
	return mayBeAgentVariable(variable)
}

// statementClearsAgentVariable reports whether the assignments of statement clear an agent variable.
func (in *inspector) statementClearsAgentVariable(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		return builtinClearsAgentVariable(command.Variant.Value, in.expandAssignments(command.Args))
	case *syntax.CallExpr:
		return builtinClearsAgentVariable("export", in.expandAssignments(command.Assigns))
	}
	return false
}

// isPowerShellAgentAssignment reports whether statement is `$env:NAME = VALUE` for an agent variable, after
// [translatePowerShell].
func isPowerShellAgentAssignment(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	parameter, ok := call.Args[0].Parts[0].(*syntax.ParamExp)
	return ok && parameter.Param != nil && agenthost.IsAgentVariable(parameter.Param.Value)
}

// expandAssignments returns each assignment as NAME=value, and each other argument of a declaration as one word.
func (in *inspector) expandAssignments(assignments []*syntax.Assign) []string {
	words := make([]string, len(assignments))
	for index, assignment := range assignments {
		if assignment.Name != nil {
			words[index] = assignment.Name.Value
		}
		if !assignment.Naked {
			words[index] += "="
		}
		if assignment.Value != nil {
			words[index] += in.expandWord(assignment.Value)
		}
	}
	return words
}
