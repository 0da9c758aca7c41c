package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/audit"
	"dent8/firewall/audit/lint"
	"dent8/firewall/citation"
	"dent8/firewall/workspace"
)

func newLintCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [FILE...]",
		Short: "Find stale paths, commands and identifiers in instruction files",
		Long: `Check AGENTS.md, CLAUDE.md and rule files against the repository and its history,
and for hidden characters, credentials and size limits. Exit 1 on any finding. No
init, key or network is needed. To suppress a finding, put
<!-- dent8-lint-ignore --> on its line or on the line before.`,
		Example: `  dent8 lint
  dent8 lint --fix AGENTS.md
  dent8 lint --format github`,
	}

	var options lint.Options
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "apply unambiguous renames to the files")
	format := cmd.Flags().String("format", "text",
		"`FORMAT` of the findings: text, or github for annotations and a step summary")
	setFlagCompletions(cmd, "format", "text", "github")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*lint.Result, error) {
		if err := a.validateCheckFormat(*format); err != nil {
			return nil, err
		}
		files, err := resolveLintArguments(fw.Workspace, args)
		if err != nil {
			return nil, err
		}
		options.Files = files
		return lint.Run(ctx, fw.Workspace.Repo, options)
	}
	printText := func(p *terminal.Printer, linted *lint.Result) {
		if *format == "github" {
			a.printGitHubReport(p, convertLintResult(linted))
			return
		}
		printLintResult(p, linted)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

// resolveLintArguments converts paths relative to the working directory to paths relative to the work tree root.
func resolveLintArguments(ws *workspace.Workspace, args []string) ([]string, error) {
	checkout := citation.OpenWorkTree(ws.Repo)
	defer checkout.Close()

	var names []string
	for _, argument := range args {
		name, err := checkout.ResolvePath(ws.Dir, argument)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// convertLintResult returns linted in the form from which annotations are written.
func convertLintResult(linted *lint.Result) *audit.CheckResult {
	converted := &audit.CheckResult{Summary: linted.Summary}
	for _, finding := range linted.Findings {
		converted.Details = append(converted.Details, audit.CheckFinding{
			Class: finding.Rule, Text: finding.Message, Fails: true, File: finding.File, Line: finding.Line,
		})
	}
	return converted
}

func printLintResult(p *terminal.Printer, linted *lint.Result) {
	for _, finding := range linted.Fixed {
		p.Linef("%s:%d: replaced `%s` with `%s`", finding.File, finding.Line, finding.Reference, finding.Replacement)
	}

	fixableCount := 0
	for _, finding := range linted.Findings {
		printLintFinding(p, finding)
		if finding.Replacement != "" {
			fixableCount++
		}
	}

	p.Line("dent8 ", linted.Summary)
	if fixableCount > 0 {
		p.Linef("%d finding(s) can be fixed with --fix", fixableCount)
	}
	if !linted.IsHistoryComplete && len(linted.Files) > 0 {
		p.Line(terminal.Dim.Apply("this clone has part of the history; a full clone can give more findings and detail"))
	}
}

func printLintFinding(p *terminal.Printer, finding lint.Finding) {
	p.Line(finding.File, ":", finding.Line, ": ", finding.Message, " ", terminal.Dim.Apply("("+finding.Rule+")"))
}

// A lintOverview is the part of the result of init that describes the instruction files.
type lintOverview struct {
	Files    []string       `json:"files"`
	Findings []lint.Finding `json:"findings"`
}

// newLintOverview returns nil if there are no instruction files. A failure is a warning, because init has succeeded.
func (a *app) newLintOverview(ctx context.Context, fw *firewall.Firewall) *lintOverview {
	if fw.Workspace.Repo.WorkTree == "" {
		return nil
	}
	linted, err := lint.Run(ctx, fw.Workspace.Repo, lint.Options{})
	if err != nil {
		a.printWarning("the instruction files were not linted: " + err.Error())
		return nil
	}
	if len(linted.Files) == 0 {
		return nil
	}
	return &lintOverview{Files: linted.Files, Findings: linted.Findings}
}

// printLintOverview prints the instruction files that init found, and their first findings.
func printLintOverview(p *terminal.Printer, linted *lintOverview) {
	const maxListedCount = 5

	names := strings.Join(linted.Files[:min(len(linted.Files), maxListedCount)], ", ")
	if omittedCount := len(linted.Files) - maxListedCount; omittedCount > 0 {
		names += fmt.Sprintf(" and %d more", omittedCount)
	}
	p.Linef("found %d instruction file(s) with %d lint finding(s): %s", len(linted.Files), len(linted.Findings), names)

	for _, finding := range linted.Findings[:min(len(linted.Findings), maxListedCount)] {
		p.Line("  ", finding.String())
	}
	if omittedCount := len(linted.Findings) - maxListedCount; omittedCount > 0 {
		p.Linef("  and %d more; `dent8 lint` lists them all", omittedCount)
	}
}
