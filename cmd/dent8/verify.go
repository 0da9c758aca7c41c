package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/audit"
)

func newVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Audit the whole history: every hash, signature and grant",
		Long: `Walk the history, recompute every hash, check every signature and grant, replay the
events, and compare the result with the index. The exit code is 1 for any finding.`,
		Example: `  dent8 verify
  dent8 verify --acknowledge 4be1c09a   # an issuer has reviewed the findings up to that commit`,
		Args: cobra.NoArgs,
	}

	acknowledgedCommit := cmd.Flags().String("acknowledge", "",
		"as an issuer, first clear the findings of `COMMIT` and its ancestors")
	issuer := addIssuerFlags(cmd)

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*audit.VerifyResult, error) {
		if *acknowledgedCommit != "" {
			if _, err := fw.Admin.Acknowledge(ctx, *acknowledgedCommit, *issuer); err != nil {
				return nil, err
			}
		}
		return fw.Auditor.Verify(ctx)
	}
	cmd.RunE = a.newRunFunc(run, printVerifyResult)
	return cmd
}

func printVerifyResult(p *terminal.Printer, verified *audit.VerifyResult) {
	printFindings(p, verified.Findings)
	p.Line(verified.Summary)
}
