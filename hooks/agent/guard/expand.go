package guard

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknownText is the placeholder for text that cannot be determined without running a command.
const unknownText = "\x00"

// expandCommand returns the expanded words of statement, or nil if it is not a simple command.
func (in *inspector) expandCommand(statement *syntax.Stmt) []string {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall {
		return nil
	}

	var words []string
	for _, word := range call.Args {
		words = append(words, in.expandWord(word))
	}
	return words
}

func (in *inspector) expandWord(word *syntax.Word) string {
	return in.expandWordParts(word.Parts, false)
}

// expandWordParts removes quotes and substitutes variables and commands, as far as possible without running anything.
func (in *inspector) expandWordParts(parts []syntax.WordPart, isQuoted bool) string {
	var expanded strings.Builder
	for _, part := range parts {
		text := unknownText
		switch part := part.(type) {
		case *syntax.Lit:
			text = removeEscapes(part.Value, isQuoted)
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text = in.expandWordParts(part.Parts, true)
		case *syntax.ParamExp:
			text = in.expandParameter(part)
		case *syntax.CmdSubst:
			if len(part.Stmts) == 1 {
				text = strings.TrimRight(in.predictOutput(part.Stmts[0]), "\n")
			}
		}

		expanded.WriteString(text)
		if expanded.Len() > maxScriptBytes { // each assignment can double the length of a variable
			return unknownText
		}
	}
	return expanded.String()
}

func (in *inspector) expandParameter(parameter *syntax.ParamExp) string {
	if parameter.Param == nil {
		return unknownText
	}

	name := parameter.Param.Value
	if name == "PWD" {
		return in.directory
	}
	if value := cmp.Or(in.variables[name], in.guard.Env.Get(name)); value != "" {
		return value
	}
	if parameter.Exp != nil && parameter.Exp.Word != nil { // ${NAME:-default}
		return in.expandWord(parameter.Exp.Word)
	}
	return unknownText
}

// expandHereDocument returns the here-document or here-string of statement, or "" if it has none.
func (in *inspector) expandHereDocument(statement *syntax.Stmt) string {
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc != nil {
			return in.expandWordParts(redirect.Hdoc.Parts, true)
		}
		if redirect.Op == syntax.WordHdoc {
			return in.expandWord(redirect.Word) + "\n"
		}
	}
	return ""
}

// predictOutput returns the standard output of a few well-known commands, and unknownText for all others.
func (in *inspector) predictOutput(statement *syntax.Stmt) string {
	words := in.expandCommand(statement)
	commandLine := strings.Join(words, " ")
	isRevParse := strings.HasPrefix(commandLine, "git rev-parse ")

	switch {
	case commandLine == "cat":
		return cmp.Or(in.expandHereDocument(statement), unknownText)
	case commandLine == "pwd":
		return in.directory
	case len(words) > 1 && isOneOf(words[0], "echo", "printf"):
		return strings.ReplaceAll(strings.Join(words[1:], " "), `\n`, "\n") + "\n"
	case strings.HasPrefix(commandLine, "which "), strings.HasPrefix(commandLine, "command -v "):
		return words[len(words)-1]
	case isRevParse && slices.Contains(words, "--show-toplevel"):
		return in.guard.Repo.WorkTree
	case isRevParse && containsAnySubstring(commandLine, "git-dir", "git-common-dir"):
		return in.guard.Repo.CommonDir
	}
	return unknownText
}

// removeEscapes removes the backslashes that the shell removes, outside or inside double quotes.
func removeEscapes(text string, isQuoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}

	var unescaped strings.Builder
	for index := 0; index < len(text); index++ {
		isBackslashPair := text[index] == '\\' && index+1 < len(text)
		if isBackslashPair && (!isQuoted || strings.IndexByte("\"$`\\", text[index+1]) >= 0) {
			index++
		}
		unescaped.WriteByte(text[index])
	}
	return unescaped.String()
}
