package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/export"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

func newNativeCommand(a *app) *cobra.Command {
	cmd := newCommandGroup("native", "Audit CLAUDE.md, AGENTS.md and other files that agents load",
		newNativeScanCommand(a),
		newNativeReconcileCommand(a),
	)

	// Scripts written for the Rust dent8 pass --agent. It is ignored, because the files of every host are read.
	cmd.PersistentFlags().String("agent", "", "")
	_ = cmd.PersistentFlags().MarkHidden("agent") // fails only for an unknown flag
	return cmd
}

func newNativeScanCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "scan",
		Short:   "List the instruction files, and the dent8 content of each",
		Example: "  dent8 native scan",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(scanInstructionFiles, printInstructionFiles),
	}
}

func scanInstructionFiles(ctx context.Context, fw *firewall.Firewall, _ []string) (*export.ScanResult, error) {
	return export.Scan(ctx, fw)
}

func printInstructionFiles(p *terminal.Printer, scanned *export.ScanResult) {
	var rows [][]any
	for _, file := range scanned.Files {
		var contents []string
		if file.Managed {
			contents = append(contents, fmt.Sprintf("a block of %d receipt(s)", file.Receipts))
		}
		if file.Proposals > 0 {
			contents = append(contents, fmt.Sprintf("%d proposal(s)", file.Proposals))
		}
		if file.Mentions > 0 {
			contents = append(contents, fmt.Sprintf("%d mention(s)", file.Mentions))
		}

		aliases := strings.Join(file.Links, ", ")
		problem := terminal.Red.Apply(file.Problem)
		rows = append(rows, []any{file.Path, file.Bytes, strings.Join(contents, ", "), aliases, problem})
	}

	if len(rows) > 0 {
		p.Table([]string{"FILE", "BYTES", "CONTAINS", "ALIASES", "PROBLEM"}, rows)
	}
	p.Line(scanned.Message)
}

func newNativeReconcileCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "reconcile",
		Short: "Compare the instruction files with the log",
		Long: `Compare each receipt of a managed block with the fact that it names, including value
and authority, and each dent8:// URI in prose with its stream. The exit code is 1 if
any is not current. Nothing is written.`,
		Example: "  dent8 native reconcile",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(reconcileInstructionFiles, printReconcileResult),
	}
}

func reconcileInstructionFiles(
	ctx context.Context, fw *firewall.Firewall, _ []string,
) (*export.ReconcileResult, error) {
	return export.Reconcile(ctx, fw)
}

func printReconcileResult(p *terminal.Printer, reconciled *export.ReconcileResult) {
	for _, reference := range reconciled.References {
		if reference.State == query.ReceiptCurrent {
			continue
		}

		location := reference.Path
		if reference.Line > 0 {
			location += ":" + strconv.Itoa(reference.Line)
		}
		parts := []any{location, ": ", terminal.Red.Apply(strings.ToUpper(string(reference.State)))}
		if reference.URI != "" {
			parts = append(parts, " ", reference.URI)
		}
		p.Line(append(parts, ": ", reference.Why)...)

		for _, value := range reference.Believed {
			p.Line("  believed: ", value.Display)
		}
	}

	p.Line(reconciled.Message)
	printNextSteps(p, reconciled.Next)
}
