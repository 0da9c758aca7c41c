package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

func newExplainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain SUBJECT PREDICATE",
		Short: "Show what is believed in a stream, and why",
		Example: `  dent8 explain repo:app database
  dent8 explain dent8://repo/app/database --as-of -7d`,
	}
	parseQuery := a.addQueryArguments(cmd)

	var now primitive.Time
	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*query.ExplainResult, error) {
		now = fw.Workspace.Now()
		return fw.Explain(ctx, parseQuery(args))
	}
	printText := func(p *terminal.Printer, explained *query.ExplainResult) {
		printExplanation(p, explained.Explanation, now)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func printExplanation(p *terminal.Printer, explanation *query.Explanation, now primitive.Time) {
	heading := []any{explanation.Name(), " = ", terminal.Bold.Apply(explanation.Value.Display)}
	markers := formatMarkers(explanation.Fact)
	if markers.Text != "" {
		heading = append(heading, "  ", markers)
	}
	p.Line(heading...)

	printLifecycle(p, explanation)
	printField(p, "authority", explanation.Authority, ", ", explanation.Source)
	printField(p, "signer", cmp.Or(explanation.Holder, "an agent key"), " (", explanation.Signer, ")")

	printField(p, "recorded", p.FormatTime(explanation.RecordedAt, now))
	if explanation.ValidFrom != nil {
		printField(p, "valid from", p.FormatTime(*explanation.ValidFrom, now))
	}
	if explanation.ExpiresAt != nil {
		printField(p, "expires", p.FormatTime(*explanation.ExpiresAt, now))
	}

	printEvidence(p, explanation)
	if explanation.QuarantineReason != "" {
		printField(p, "quarantined", explanation.QuarantineReason)
	}
	if explanation.Corroboration > 1 {
		printField(p, "corroborated", "by ", explanation.Corroboration, " writers")
	}
	printField(p, "fact", explanation.FactID)

	if len(explanation.Others) > 0 {
		p.Line()
		printRivals(p, explanation.Others)
	}
}

func printLifecycle(p *terminal.Printer, explanation *query.Explanation) {
	parts := []any{explanation.Lifecycle}
	switch {
	case explanation.SupersededBy != nil:
		parts = append(parts, " by ", explanation.SupersededBy.Short())
	case explanation.Fresh && !explanation.Believed:
		parts = append(parts, ", but not believed: the floor is ", explanation.Policy.Floor)
	}
	printField(p, "lifecycle", parts...)
}

// printEvidence prints the basis, evidence, scanner marks and citations of a fact.
func printEvidence(p *terminal.Printer, explanation *query.Explanation) {
	if explanation.Basis != nil {
		printField(p, "basis", explanation.Basis)
	}
	if explanation.Taint != "" {
		printField(p, "tainted", explanation.Taint)
	}
	for _, item := range explanation.Evidence {
		printField(p, "evidence", item.Locator)
	}
	for _, mark := range explanation.Marks {
		printField(p, "flagged", mark.Locator, ": ", mark.Summary)
	}
	for _, cited := range explanation.Citations {
		printField(p, "cites", cited, " (", cmp.Or(cited.DescribeReason(), "holds"), ")")
	}
	printDrift(p, explanation.Drift)
	if explanation.OnThisCheckout != nil {
		printField(p, "here", explanation.OnThisCheckout.Display, " [on this checkout]")
	}
}

// printField prints one labeled line of an explanation.
func printField(p *terminal.Printer, name string, parts ...any) {
	label := terminal.Dim.Apply(fmt.Sprintf("  %-14s", name))
	p.Line(append([]any{label}, parts...)...)
}

func printRivals(p *terminal.Printer, rivals []result.Rival) {
	var rows [][]any
	for _, rival := range rivals {
		status := terminal.Dim.Apply("not believed")
		if rival.Believed {
			status = terminal.Green.Apply("believed")
		}
		rows = append(rows, []any{
			rival.FactID.Short(), status, rival.Authority, rival.Source, rival.Value.Display, formatMarkers(rival.Fact),
		})
	}
	p.Table([]string{"FACT", "STATUS", "AUTHORITY", "SOURCE", "VALUE", "NOTES"}, rows)
}
