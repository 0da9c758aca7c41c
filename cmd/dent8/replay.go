package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

func newReplayCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay SUBJECT PREDICATE",
		Short:   "Show a stream's history",
		Example: "  dent8 replay repo:app database",
	}
	parseQuery := a.addQueryArguments(cmd)

	var now primitive.Time
	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*query.ReplayResult, error) {
		now = fw.Workspace.Now()
		return fw.Reader.Replay(ctx, parseQuery(args))
	}
	printText := func(p *terminal.Printer, history *query.ReplayResult) {
		printHistory(p, history, now)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func printHistory(p *terminal.Printer, history *query.ReplayResult, now primitive.Time) {
	var rows [][]any
	for _, step := range history.Events {
		recordedAt := p.FormatTime(step.RecordedAt, now)
		details := formatStepDetails(step)
		rows = append(rows, []any{recordedAt, step.Kind, step.FactID.Short(), step.Authority, step.Source, details})
	}
	p.Table([]string{"WHEN", "EVENT", "FACT", "AUTHORITY", "SOURCE", "DETAILS"}, rows)

	current := history.Current
	if current != nil {
		p.Line("now: ", current.Name(), " = ", terminal.Bold.Apply(current.Value.Display), " (", current.Lifecycle, ")")
	}
}

func formatStepDetails(step query.Step) string {
	var parts []string
	if step.Value != nil {
		parts = append(parts, step.Value.Display+step.Details.FormatSuffix())
	}

	details := step.Details
	if !details.By.IsZero() {
		parts = append(parts, "by "+details.By.Short())
	}
	if details.Basis != nil {
		parts = append(parts, "from "+details.Basis.String())
	}
	if details.Purpose != "" {
		parts = append(parts, "purpose "+safetext.Quote(details.Purpose))
	}
	if details.Decision != "" {
		parts = append(parts, "decision "+safetext.Quote(details.Decision))
	}
	if len(details.Cites) > 0 {
		parts = append(parts, "cites "+strings.Join(details.Cites, ", "))
	}
	for _, item := range details.Evidence {
		parts = append(parts, "evidence "+safetext.Quote(item.Locator))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
