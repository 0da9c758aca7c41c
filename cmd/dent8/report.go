package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/report"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
)

func newReportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the facts, their history and the keys as one HTML file",
		Long: `Write one self-contained HTML file with the believed facts, the items that need
review, each stream's history, the derivations, and the holder of each key. The file
contains no quarantined text, so it can be stored as a CI artifact.`,
		Example: "  dent8 report --out build/facts.html",
		Args:    cobra.NoArgs,
	}
	outputPath := cmd.Flags().String("out", "dent8-report.html", "the `FILE` to write")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*report.Result, error) {
		identityName := cmp.Or(a.identityName, "human")
		if a.isAgentEnvironment() {
			identityName = "" // never suggest a key of higher authority to an agent
		}
		return report.Write(ctx, fw, fw.Workspace.ResolvePath(*outputPath), identityName)
	}
	cmd.RunE = a.newRunFunc(run, printReportResult)
	return cmd
}

func printReportResult(p *terminal.Printer, written *report.Result) {
	p.Line(terminal.Green.Apply("wrote "), written.File)
	p.Line("  ", written.Message)
}
