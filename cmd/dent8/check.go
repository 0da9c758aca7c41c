package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/audit"
	"dent8/hooks/ci"
	"dent8/internal/errcode"
)

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [--staged | --base REV]",
		Short: "Check a commit or a pull request for drift, tampering and leaked keys",
		Long: `Exit 1 on a forged or malformed commit in the log, a rollback, a pinned log that is
missing or replaced, a dent8 private key, or a hand-edited managed block. Other
findings, such as facts whose cited content changed, are warnings; fail_on in
.dent8/config.toml can make drift or taint fail too. No key is needed, and no event
is written.`,
		Example: `  dent8 check
  dent8 check --staged
  dent8 check --fetch --base origin/main --format github`,
		Args: cobra.NoArgs,
	}

	var options audit.CheckOptions
	flags := cmd.Flags()
	flags.BoolVar(&options.Staged, "staged", false, "check the staged changes")
	flags.StringVar(&options.Base, "base", "", "check the changes from `REV` to HEAD, using the config of REV")
	flags.StringVar(&options.AcceptPin, "accept-pin", "",
		"with --base, allow the pin to change to `LOG`, as after init --refound")
	flags.BoolVar(&options.Fetch, "fetch", false, "first fetch the log from the remote")
	format := flags.String("format", "text",
		"`FORMAT` of the findings: text, or github for annotations and a step summary")
	setFlagCompletions(cmd, "format", "text", "github")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*audit.CheckResult, error) {
		if err := a.validateCheckFormat(*format); err != nil {
			return nil, err
		}
		// An unset shell variable must not change what is checked.
		if flags.Changed("base") && options.Base == "" {
			return nil, errcode.Errorf(errcode.InvalidArgument, "--base is empty")
		}
		return fw.Auditor.Check(ctx, options)
	}
	printText := func(p *terminal.Printer, checked *audit.CheckResult) {
		if *format == "github" {
			a.printGitHubReport(p, checked)
			return
		}
		printCheckResult(p, checked, options.Staged)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func (a *app) validateCheckFormat(format string) error {
	if format != "text" && format != "github" {
		return errcode.Errorf(errcode.InvalidArgument, "unknown --format %q: use text or github", format).
			WithHint("for JSON, pass -o json")
	}
	if format == "github" && a.isJSONOutput() {
		return errcode.Errorf(errcode.InvalidArgument, "--format github cannot be combined with -o json")
	}
	return nil
}

// printGitHubReport prints the findings as annotations, and appends them to the step summary.
func (a *app) printGitHubReport(p *terminal.Printer, checked *audit.CheckResult) {
	p.Raw(ci.FormatAnnotations(checked))
	if err := ci.AppendSummary(a.env, checked); err != nil {
		a.printWarning("the step summary was not written: " + err.Error())
	}
}

// printCheckResult prints the findings and the summary. If isBrief is true, as in the pre-commit hook, it limits the
// number of warnings, and prints nothing if there are no findings.
func printCheckResult(p *terminal.Printer, checked *audit.CheckResult, isBrief bool) {
	const maxBriefFindings = 20

	for index, finding := range checked.Details {
		if isBrief && index >= maxBriefFindings && !finding.Fails {
			p.Linef("and %d more warning(s); -o json lists them all", len(checked.Details)-index)
			break
		}

		label := terminal.Yellow.Apply("warning " + finding.Class + ":")
		if finding.Fails {
			label = terminal.Red.Apply("error " + finding.Class + ":")
		}
		p.Line(label, " ", finding.Message())
		if finding.Drift != nil {
			p.Line("  ", terminal.Cyan.Apply("caused by: "), finding.Drift.DescribeCommit())
			p.PrintDiff("    ", finding.Drift.Diff)
		}
		for _, fix := range finding.Fixes {
			p.Line("  ", terminal.Cyan.Apply(fix.Purpose+": "), fix.Command)
		}
	}

	if !isBrief || len(checked.Details) > 0 {
		p.Line("dent8 ", checked.Summary)
	}
}
