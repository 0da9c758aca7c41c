package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/internal/primitive"
)

func newLogCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List the latest events",
		Example: "  dent8 log -n 50",
		Args:    cobra.NoArgs,
	}
	limit := cmd.Flags().IntP("limit", "n", 30, "show at most `N` events, or all for 0")

	var now primitive.Time
	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*query.LogResult, error) {
		now = fw.Workspace.Now()
		return fw.Reader.ListEvents(ctx, *limit)
	}
	printText := func(p *terminal.Printer, listing *query.LogResult) {
		printLog(p, listing, now)
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func printLog(p *terminal.Printer, listing *query.LogResult, now primitive.Time) {
	var rows [][]any
	for _, event := range listing.Events {
		description := terminal.Plain.Apply(event.About)
		switch {
		case event.Void:
			description = terminal.Red.Apply("(void)")
		case event.Name != nil && event.Value != nil:
			description.Text = event.Name.String() + " = " + event.Value.Display + event.FormatSuffix()
		case event.Name != nil:
			description.Text = event.Name.String()
		case event.IsQuarantined:
			description = terminal.Yellow.Apply("(quarantined)")
		}

		author := cmp.Or(event.Holder, event.Source)
		recordedAt := p.FormatTime(event.RecordedAt, now)
		rows = append(rows, []any{event.Commit.Short(), recordedAt, author, event.Authority, event.Op, description})
	}
	p.Table([]string{"COMMIT", "WHEN", "WHO", "AUTHORITY", "EVENT", "WHAT"}, rows)
}
