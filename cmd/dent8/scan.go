package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/audit"
)

func newScanCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "scan",
		Short: "Run the current scanner over every open fact",
		Long: `Run the current scanner over every open fact. Facts that it rejects are quarantined
in this clone, and facts that it taints are flagged. The log is not changed.`,
		Example: "  DENT8_CONTENT_CHECK=my-scanner dent8 scan",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(scanFacts, printScanResult),
	}
}

func scanFacts(ctx context.Context, fw *firewall.Firewall, _ []string) (*audit.ScanResult, error) {
	return fw.Auditor.Scan(ctx)
}

func printScanResult(p *terminal.Printer, scanned *audit.ScanResult) {
	printFindings(p, scanned.Findings)
	p.Line(scanned.Message)
}
