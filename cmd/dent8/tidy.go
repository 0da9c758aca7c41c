package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/cmd/dent8/internal/upkeep"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

func newTidyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tidy",
		Short: "Expire agents' duplicate, drifted and unused notes",
		Example: `  dent8 tidy --dry-run
  dent8 tidy --yes`,
		Args: cobra.NoArgs,
	}

	var filter query.Filter
	addListFilterFlags(cmd, &filter)
	isConfirmed := cmd.Flags().BoolP("yes", "y", false, "apply the changes without asking")
	isDryRun := cmd.Flags().Bool("dry-run", false, "only list the changes")
	unusedFor := cmd.Flags().String("unused-for", "60d", "`DURATION` without a delivery after which a note is unused")

	var hasPrintedChanges bool
	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*upkeep.TidyResult, error) {
		unusedMillis, err := primitive.ParseDuration(*unusedFor)
		if err != nil {
			return nil, fmt.Errorf("--unused-for: %w", err)
		}
		plan, err := upkeep.PlanTidy(ctx, fw, filter, int64(unusedMillis))
		if err != nil || plan.Count == 0 || *isDryRun {
			return plan, err
		}

		if !*isConfirmed && a.isInteractive() && !a.isJSONOutput() {
			hasPrintedChanges = true
			*isConfirmed = a.confirmTidy(ctx, plan)
		}
		if !*isConfirmed {
			plan.SetError(errcode.Errorf(errcode.InvalidArgument, "the changes were not confirmed, and none was made").
				WithHint("add --yes to apply them, or --dry-run to only list them"))
			return plan, nil
		}
		return plan, plan.Apply(ctx, fw)
	}
	printText := func(p *terminal.Printer, plan *upkeep.TidyResult) {
		if !hasPrintedChanges {
			plan.PrintChanges(p)
		}
		if plan.Code == "" {
			p.Line(plan.Message)
		}
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func (a *app) confirmTidy(ctx context.Context, plan *upkeep.TidyResult) bool {
	p := a.newPrinter(a.stdout)
	plan.PrintChanges(p)
	return p.Flush() == nil && a.newPrompter(ctx).Confirm(fmt.Sprintf("Expire these %d note(s)?", plan.Count))
}
