package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/adopt"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/internal/errcode"
)

type adoptOptions struct {
	isConfirmed bool
	isDryRun    bool
}

func newAdoptCommand(a *app) *cobra.Command {
	var options adoptOptions
	cmd := &cobra.Command{
		Use:   "adopt [FILE...]",
		Short: "Move the rules of AGENTS.md and other instruction files into the log",
		Long: `Sign the rules of the instruction files, with their path scopes, headings and
order, and then remove them from the files. A rule that the firewall refuses stays
in its file. The root file keeps a managed block of the rules that apply to every
path. Only the work tree changes, so review the result with git diff.

Without FILE, adopt every instruction file that the team shares.`,
		Example: `  dent8 adopt --dry-run
  dent8 adopt
  dent8 adopt web/AGENTS.md --yes --as human`,
	}
	cmd.Flags().BoolVarP(&options.isConfirmed, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&options.isDryRun, "dry-run", false, "show the plan, and write nothing")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*adopt.Result, error) {
		return a.runAdopt(ctx, fw, args, options)
	}
	printText := func(p *terminal.Printer, adopted *adopt.Result) {
		// A user who confirmed at the prompt has seen the plan.
		if adopted.DryRun || options.isConfirmed {
			printAdoptPlan(p, adopted)
		}
		p.Line(adopted.Message)
		printNextSteps(p, adopted.Next)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func (a *app) runAdopt(
	ctx context.Context, fw *firewall.Firewall, args []string, options adoptOptions,
) (*adopt.Result, error) {
	plan, err := adopt.NewPlan(ctx, fw, args)
	if err != nil {
		return nil, err
	}
	if options.isDryRun || plan.IsEmpty() {
		planned := plan.Describe(false)
		if err := plan.CheckSigner(); err != nil && !plan.IsEmpty() {
			planned.Warnings = append(planned.Warnings, err.Error())
		}
		return planned, nil
	}

	if err := plan.CheckSigner(); err != nil {
		hint := "ask a person to run `dent8 adopt`"
		if !a.isAgentEnvironment() {
			hint = "run `dent8 adopt` at a terminal, or add `--as human`"
		}
		return nil, errcode.From(err).WithHint("%s", hint)
	}
	if !options.isConfirmed {
		if err := a.confirmAdoption(ctx, plan.Describe(false)); err != nil {
			return nil, err
		}
	}

	if err := plan.Apply(ctx); err != nil {
		return nil, err
	}
	return plan.Describe(true), nil
}

// confirmAdoption prints the plan on stderr, and returns an error unless the user accepts it.
func (a *app) confirmAdoption(ctx context.Context, plan *adopt.Result) error {
	p := a.newPrinter(a.stderr)
	printAdoptPlan(p, plan)
	p.Line(plan.Message)
	if err := p.Flush(); err != nil {
		return err
	}

	if a.isCallerPerson() && a.newPrompter(ctx).Confirm("Sign these rules, and remove them from the files?") {
		return nil
	}
	return errcode.Errorf(errcode.InvalidArgument, "adopt was not confirmed; nothing was written").
		WithHint("to skip the prompt, add --yes")
}

func printAdoptPlan(p *terminal.Printer, r *adopt.Result) {
	var rows [][]any
	for _, file := range r.Files {
		scope := strings.Join(file.AppliesTo, ", ")
		switch {
		case file.HasBlock:
			scope = "all paths; has the managed block"
		case scope == "":
			scope = "all paths"
		}
		rows = append(rows, []any{file.Path, file.Moved, file.BytesBefore, file.BytesAfter, scope})
	}
	if len(rows) > 0 {
		p.Table([]string{"FILE", "RULES", "BYTES", "AFTER", "APPLIES TO"}, rows)
	}

	for _, finding := range r.Findings {
		printLintFinding(p, finding)
	}
	for _, rule := range r.Kept {
		p.Line(terminal.Yellow.Apply("kept: "), fmt.Sprintf("%s:%d: %s", rule.File, rule.Line, rule.Reason))
	}
	for _, file := range r.SkippedFiles {
		p.Line(terminal.Yellow.Apply("skipped: "), file.Path, ": ", file.Reason)
	}
	for _, warning := range r.Warnings {
		p.Line(terminal.Yellow.Apply("warning: "), warning)
	}
	for _, session := range r.Sessions {
		p.Linef("a session that reads %s loads %s at its start, and %s if it works under every path",
			session.RootFile, formatSaving(session.StartBytesSaved), formatSaving(session.BytesSaved))
	}
}

func formatSaving(byteCount int) string {
	if byteCount < 0 {
		return fmt.Sprintf("%d bytes more", -byteCount)
	}
	return fmt.Sprintf("%d bytes less", byteCount)
}
