package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/adopt"
	"dent8/cmd/dent8/internal/doctor"
	"dent8/cmd/dent8/internal/export"
	"dent8/cmd/dent8/internal/importer"
	"dent8/cmd/dent8/internal/review"
	"dent8/firewall/admin"
	"dent8/firewall/audit"
	"dent8/firewall/capture"
	"dent8/firewall/config"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/hooks"
	"dent8/internal/safetext"
)

// Advice is the text that advises the user what to run or edit: hints, warnings, fixes and next steps.
// Its commands assume the directory given by -C, and it names dent8's own files from the root of the
// work tree. This file adapts both to the process's working directory. It never changes a fact's text.

// adaptResult adapts every field of commandResult that contains advice.
func (a *app) adaptResult(commandResult result.Result) {
	header := commandResult.GetHeader()
	header.Hint = a.adaptAdvice(header.Hint)

	switch typed := commandResult.(type) {
	case *admin.TrustResult:
		for index, step := range typed.Next {
			if !strings.HasPrefix(step, admin.IssuerStepPrefix) {
				typed.Next[index] = a.adaptAdvice(step)
			}
		}
	case *remote.SyncResult:
		a.adaptAdviceList(typed.Warnings)
	case *adopt.Result:
		a.adaptAdviceList(typed.Next)
	case *export.Result:
		a.adaptAdviceList(typed.Warnings)
	case *export.ReconcileResult:
		a.adaptAdviceList(typed.Next)
	case *initResult:
		a.adaptAdviceList(typed.Next)
		a.adaptHookNotes(typed.Hooks)
	case *hooksResult:
		a.adaptHookNotes(typed.Hooks)
	case *capture.Result:
		a.adaptLineHints(typed.Results)
	case *importer.Result:
		a.adaptLineHints(typed.Results)
	case *doctor.Result:
		for index, check := range typed.Checks {
			typed.Checks[index].Fix = a.adaptAdvice(check.Fix)
		}
	case *audit.CheckResult:
		typed.Summary = a.adaptCommands(typed.Summary)
		for index := range typed.Details {
			a.adaptFinding(&typed.Details[index])
		}
	case *review.Listing:
		for _, item := range typed.Items {
			for index, action := range item.Actions {
				item.Actions[index].Command = a.addDirectoryFlag(action.Command)
			}
		}
	}
}

func (a *app) adaptAdviceList(texts []string) {
	for index, text := range texts {
		texts[index] = a.adaptAdvice(text)
	}
}

func (a *app) adaptHookNotes(entries []hooks.Entry) {
	for index, entry := range entries {
		if entry.State != hooks.Manual { // those notes contain commands for a hook or a workflow to run
			entries[index].Note = a.adaptCommands(entry.Note)
		}
	}
}

func (a *app) adaptLineHints(lines []capture.LineResult) {
	for index, line := range lines {
		lines[index].Hint = a.adaptAdvice(line.Hint)
	}
}

func (a *app) adaptFinding(finding *audit.CheckFinding) {
	if len(finding.Fixes) == 0 {
		finding.Text = a.adaptCommands(finding.Text)
	}
	for index, fix := range finding.Fixes {
		finding.Fixes[index].Command = a.addDirectoryFlag(fix.Command)
	}
}

// adaptAdvice returns text with commands and paths that are valid in the working directory. It is idempotent.
func (a *app) adaptAdvice(text string) string {
	return a.adaptCommands(replaceOutsideProposal(text, a.adaptPaths))
}

// replaceOutsideProposal applies replace to text, except to an embedded JSON object, which is the user's text.
func replaceOutsideProposal(text string, replace func(string) string) string {
	start := strings.Index(text, `{"`)
	end := strings.LastIndex(text, "}")
	if start < 0 || end < start {
		return replace(text)
	}
	return replace(text[:start]) + text[start:end] + replace(text[end:])
}

// adaptPaths replaces the paths of dent8's own files, outside code spans, with paths from the working directory.
func (a *app) adaptPaths(text string) string {
	const ownPrefix = " " + config.Dir + "/"
	if a.workTree == "" || !strings.Contains(text, ownPrefix) {
		return text
	}

	workingDirectory, _ := os.Getwd() // on failure Rel fails too, and the absolute path is used
	workingDirectory, _ = filepath.EvalSymlinks(workingDirectory)
	ownDirectory := filepath.Join(a.workTree, config.Dir)
	if relative, err := filepath.Rel(workingDirectory, ownDirectory); err == nil {
		ownDirectory = relative
	}

	adaptedPrefix := " " + safetext.QuoteShell(filepath.ToSlash(ownDirectory)) + "/"
	spans := strings.Split(text, "`")
	for index := 0; index < len(spans); index += 2 {
		spans[index] = strings.ReplaceAll(spans[index], ownPrefix, adaptedPrefix)
	}
	return strings.Join(spans, "`")
}

// adaptCommands adds the -C flag to each command in text. A command starts the text, or follows a delimiter.
func (a *app) adaptCommands(text string) string {
	if a.directory == "" {
		return text
	}
	return replaceOutsideProposal(text, func(segment string) string {
		for _, delimiter := range []string{"`", ": ", " && ", " | "} {
			parts := strings.Split(segment, delimiter)
			for index, part := range parts {
				parts[index] = a.addDirectoryFlag(part)
			}
			segment = strings.Join(parts, delimiter)
		}
		return segment
	})
}

// addDirectoryFlag inserts this run's -C flag if text starts with a dent8 or git command.
func (a *app) addDirectoryFlag(text string) string {
	if a.directory == "" {
		return text
	}

	program, arguments, _ := strings.Cut(text, " ")
	subcommand, _, _ := strings.Cut(arguments, " ")
	subcommand = strings.TrimRight(subcommand, "`")
	gitSubcommands := []string{
		"add", "commit", "config", "fetch", "fsck", "init", "ls-remote", "pull", "push", "remote", "reset", "rm",
	}
	isGitCommand := program == "git" && slices.Contains(gitSubcommands, subcommand)
	isOwnCommand := program == "dent8" && findCommandBuilder(subcommand) != nil
	if !isGitCommand && !isOwnCommand {
		return text
	}
	return program + " -C " + safetext.QuoteShell(a.directory) + " " + arguments
}
