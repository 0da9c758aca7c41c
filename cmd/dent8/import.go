package main

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/importer"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
)

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Import facts from an instruction file, or from the Rust dent8's log",
		Long: `Submit the managed block and the dent8 code fences of FILE, or the believed facts of
the Rust dent8's memory.jsonl, to the firewall. The authority that a receipt or that
log claims is not trusted: a fact gets the lower of the claimed authority and the
signing key's, so without --as it is low. Importing again adds nothing.

With --draft, print FILE's rules, with their headings and path scopes, as proposals
to edit and then pass to capture.`,
		Example: `  dent8 import --draft CLAUDE.md > draft.jsonl   # edit it, then:
  dent8 capture draft.jsonl --as human
  dent8 import .dent8/memory.jsonl --as human --dry-run`,
		Args: cobra.ExactArgs(1),
	}

	var options importer.Options
	addAttributionFlags(cmd, &options.Authority, &options.Source)
	flags := cmd.Flags()
	flags.BoolVar(&options.DryRun, "dry-run", false, "print the result of each proposal, and write nothing")
	isDraft := flags.Bool("draft", false, "print the prose as proposals, and write nothing")
	for _, name := range []string{"dry-run", "authority", "source"} {
		cmd.MarkFlagsMutuallyExclusive("draft", name)
	}

	importFile := func(ctx context.Context, fw *firewall.Firewall, args []string) (*importer.Result, error) {
		imported, err := importer.ImportFile(ctx, fw, args[0], options)
		if err == nil && a.isAgentEnvironment() {
			imported.Hint = "" // never suggest a key of higher authority to an agent
		}
		return imported, err
	}
	runImport := a.newRunFunc(importFile, a.printImportResult)
	runDraft := a.newRunFunc(draftProposals, a.printDraft)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *isDraft {
			return runDraft(cmd, args)
		}
		return runImport(cmd, args)
	}
	return cmd
}

func (a *app) printImportResult(p *terminal.Printer, imported *importer.Result) {
	a.printCaptureResult(p, &imported.Result)

	for _, attribution := range imported.Attributions {
		var suffix terminal.Text
		if attribution.IsLowered() {
			suffix = terminal.Yellow.Apply(" (lowered)")
		}

		claimed := attribution.Claimed
		written := attribution.Written
		description := fmt.Sprintf("  %d claimed as %s at %s: proposed as %s at %s",
			attribution.Count, claimed.Source, claimed.Authority, written.Source, written.Authority)
		p.Line(description, suffix)
	}

	// The hint of a rejected line has been printed already.
	if imported.Rejected == 0 {
		flushBeforeStderr(p)
		a.printHint(imported.Hint)
	}
}

func draftProposals(ctx context.Context, fw *firewall.Firewall, args []string) (*importer.DraftResult, error) {
	return importer.Draft(ctx, fw, args[0])
}

func (a *app) printDraft(p *terminal.Printer, draft *importer.DraftResult) {
	for _, request := range draft.Proposals {
		line, _ := json.Marshal(request) // cannot fail, because the text has been validated
		p.Line(string(line))
	}

	flushBeforeStderr(p)
	a.printStderr(draft.Message)
	a.printSkippedLines(draft)
	a.printHint("save the proposals to a file, edit it, then run `dent8 capture FILE" + a.getHumanFlag() + "`")
}

// printSkippedLines prints the line ranges that draft omits, grouped by reason.
func (a *app) printSkippedLines(draft *importer.DraftResult) {
	var reasons []string
	rangesByReason := map[string][]string{}
	for _, skipped := range draft.Skipped {
		if rangesByReason[skipped.Reason] == nil {
			reasons = append(reasons, skipped.Reason)
		}

		lineRange := strconv.Itoa(skipped.From)
		if skipped.To > skipped.From {
			lineRange += "-" + strconv.Itoa(skipped.To)
		}
		if skipped.File != "" {
			lineRange += " of " + skipped.File
		}
		rangesByReason[skipped.Reason] = append(rangesByReason[skipped.Reason], lineRange)
	}

	for _, reason := range reasons {
		a.printStderr("  skipped, ", reason, ": line ", strings.Join(rangesByReason[reason], ", "))
	}
}
