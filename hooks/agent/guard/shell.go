package guard

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScriptBytes limits what is parsed, because the parser is recursive and a stack overflow cannot be recovered.
	maxScriptBytes = 256 << 10
	// maxScriptDepth limits the nesting of scripts, as in sh -c 'sh -c ...'. Deeper scripts are not checked.
	maxScriptDepth = 8
)

// translatePowerShell rewrites paths and variables, so that simple PowerShell commands parse as POSIX shell.
func translatePowerShell(script string) string {
	return strings.NewReplacer(`\`, "/", "$env:", "$", "& ", "; ").Replace(script)
}

// checkScript checks every command of a script that runs in a new shell, in source order.
func (in *inspector) checkScript(script string) DenialReason {
	return in.newChild().checkInCurrentShell(script)
}

// checkInCurrentShell checks a script whose changes to the directory and the environment persist, as with eval.
func (in *inspector) checkInCurrentShell(script string) DenialReason {
	if in.scriptDepth == maxScriptDepth {
		return Allowed
	}
	in.scriptDepth++
	defer func() { in.scriptDepth-- }()

	if len(script) > maxScriptBytes {
		return in.checkUnparsedScript(script)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return in.checkUnparsedScript(script)
	}
	return in.checkSyntaxTree(file)
}

// checkUnparsedScript checks a script that cannot be parsed, such as one for another shell, by splitting it at command
// separators and whitespace.
func (in *inspector) checkUnparsedScript(script string) DenialReason {
	quoteRemover := strings.NewReplacer(`"`, "", "'", "")

	return checkEach(splitAtAny(script, "\n;|&(){}"), func(command string) DenialReason {
		if containsAnySubstring(command, "dent8", "DENT8") {
			// env accepts leading assignments, as a shell does.
			return in.checkWrappedCommand("env", strings.Fields(quoteRemover.Replace(command)), "")
		}
		if mentionsAgentVariable(command) {
			in.isAgentHidden = true
		}
		return Allowed
	})
}

// checkSyntaxTree checks root and its descendants in source order, and stops at the first denial.
func (in *inspector) checkSyntaxTree(root syntax.Node) DenialReason {
	reason := Allowed
	syntax.Walk(root, func(node syntax.Node) bool {
		if reason != Allowed {
			return false
		}

		switch node := node.(type) {
		case *syntax.Subshell:
			reason = in.checkSubshell(node.Stmts)
			return false
		case *syntax.CmdSubst:
			reason = in.checkSubshell(node.Stmts)
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe {
				reason = in.checkStatement(node.Y, in.predictOutput(node.X))
			}
		case *syntax.Stmt:
			reason = in.checkStatement(node, unknownText)
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				reason = in.assignVariable(node.Name.Value, in.expandWord(node.Value))
			}
		case *syntax.WordIter:
			reason = checkEach(node.Items, func(word *syntax.Word) DenialReason {
				return in.checkOperand(in.expandWord(word))
			})
		case *syntax.ParamExp:
			if node.Param != nil && isKeyVariable(node.Param.Value) {
				reason = deniedKeyAccess
			}
		}
		return true
	})
	return reason
}

// checkSubshell checks statements whose changes of directory do not affect the parent shell.
func (in *inspector) checkSubshell(statements []*syntax.Stmt) DenialReason {
	child := in.newChild()
	return checkEach(statements, func(statement *syntax.Stmt) DenialReason { return child.checkSyntaxTree(statement) })
}

// assignVariable records an assignment for later expansions, and denies one that selects a signing key.
func (in *inspector) assignVariable(name, value string) DenialReason {
	in.variables[name] = value
	if isKeyVariable(name) && value != "" {
		return deniedKeyAccess
	}
	return Allowed
}

// checkStatement checks a simple command and its redirections. pipedInput is the output of the preceding command in a
// pipeline.
func (in *inspector) checkStatement(statement *syntax.Stmt, pipedInput string) DenialReason {
	for _, redirect := range statement.Redirs {
		if reason := in.checkRedirect(statement, redirect); reason != Allowed {
			return reason
		}
	}

	words := in.expandCommand(statement)
	stdin := cmp.Or(in.expandHereDocument(statement), pipedInput)
	clearsVariable := in.statementClearsAgentVariable(statement)
	if clearsVariable && len(words) > 0 { // the assignment applies to this command only
		return in.withAgentHidden().checkCommand(words, stdin)
	}
	if clearsVariable || isPowerShellAgentAssignment(statement) {
		in.isAgentHidden = true
	}
	return in.checkCommand(words, stdin)
}

func (in *inspector) checkRedirect(statement *syntax.Stmt, redirect *syntax.Redirect) DenialReason {
	target := in.expandWord(redirect.Word)

	switch redirect.Op {
	case syntax.RdrIn:
		return in.checkPathAccess(target)
	case syntax.AppOut, syntax.AppAll:
		return in.checkWrite(target, appendContent(in.predictOutput(statement)))
	case syntax.RdrOut, syntax.RdrAll, syntax.RdrClob, syntax.RdrInOut:
		return in.checkWrite(target, replaceContent(in.predictOutput(statement)))
	}
	return Allowed
}
