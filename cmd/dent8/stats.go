package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/cmd/dent8/internal/upkeep"
	"dent8/firewall"
	"dent8/firewall/proposal"
	"dent8/firewall/query"
)

func newStatsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show which facts agents receive in this clone",
		Example: "  dent8 stats --since -7d",
		Args:    cobra.NoArgs,
	}

	var filter query.Filter
	addFilterFlags(cmd, &filter)
	since := cmd.Flags().String("since", "", "only deliveries at or after `TIME`")
	maxRows := cmd.Flags().UintP("limit", "n", 20, "print at most `N` facts of each list, or all for 0")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*upkeep.StatsResult, error) {
		return upkeep.LoadStats(ctx, fw, filter, proposal.TimeSpec(*since))
	}
	printText := func(p *terminal.Printer, stats *upkeep.StatsResult) { stats.Print(p, int(*maxRows)) }
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}
