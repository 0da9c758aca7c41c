package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/review"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/internal/errcode"
)

// A reviewActionSpec describes a subcommand of review, which applies one action to items.
type reviewActionSpec struct {
	name    string
	summary string
	// argument is the name of the argument after ID, or "" if there is none.
	argument           string
	isArgumentOptional bool
	// example is the part of the example that follows the ID.
	example string
}

func listReviewActions() []reviewActionSpec {
	return []reviewActionSpec{
		{
			name:               review.ActionAccept,
			summary:            "Sign an inbox proposal as your own",
			argument:           "FACT_NUMBER",
			isArgumentOptional: true,
			example:            " --as human",
		},
		{
			name:    review.ActionDrop,
			summary: "Delete a proposal from the inbox",
		},
		{
			name:     review.ActionKeep,
			summary:  "Resolve a conflict for one side",
			argument: "SIDE",
			example:  " 1 --as human",
		},
		{
			name:    review.ActionPromote,
			summary: "Reassert an agent's fact at your authority",
			example: " --as human",
		},
		{
			name:    review.ActionConfirm,
			summary: "Confirm that a drifted or tainted fact is still true",
			example: " --as human",
		},
		{
			name:     review.ActionEdit,
			summary:  "Replace an item's value",
			argument: "VALUE",
			example:  ` "make check" --as human`,
		},
		{
			name:    review.ActionRetract,
			summary: "Retract an item's fact",
			example: " --as human",
		},
		{
			name:    review.ActionSeen,
			summary: "Hide an item from review; the ID all selects every new fact",
		},
	}
}

func newReviewCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Review the items that need a person's decision",
		Long: `Review the inbox, grant requests, conflicts, facts that are quarantined, flagged,
tainted or drifted, and agents' new facts. At a terminal, one keystroke resolves each
item, signed as you. Otherwise each item is listed with the commands that resolve it.`,
		Example: `  dent8 review
  dent8 review -o json
  dent8 review accept 3f9a1c07d2e1 --as human`,
		Args: cobra.NoArgs,
	}
	isListOnly := cmd.Flags().Bool("list", false, "only list the items, even at a terminal")

	var filter query.Filter
	addListFilterFlags(cmd, &filter)

	listItems := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*review.Listing, error) {
		return a.listReviewItems(ctx, a.newReviewer(fw, filter))
	}
	runList := a.newRunFunc(listItems, a.printReviewItems)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *isListOnly || a.isJSONOutput() || !a.isInteractive() {
			return runList(cmd, args)
		}
		return a.runInteractiveReview(cmd.Context(), filter)
	}

	for _, spec := range listReviewActions() {
		cmd.AddCommand(newReviewActionCommand(a, spec))
	}
	return cmd
}

func (a *app) newReviewer(fw *firewall.Firewall, filter query.Filter) *review.Reviewer {
	reviewer := review.NewReviewer(fw, a.isInteractive())
	reviewer.Filter = filter
	return reviewer
}

func (a *app) listReviewItems(ctx context.Context, reviewer *review.Reviewer) (*review.Listing, error) {
	identityName := cmp.Or(a.identityName, "human")
	if a.isAgentEnvironment() {
		identityName = "" // never suggest a key of higher authority to an agent
		a.printHint("these commands are for a person to run at a terminal")
	}
	return reviewer.List(ctx, identityName)
}

func (a *app) printReviewItems(p *terminal.Printer, listing *review.Listing) {
	listing.Print(p, a.adaptAdvice)
}

func (a *app) runInteractiveReview(ctx context.Context, filter query.Filter) error {
	a.argumentsAccepted = true
	fw, err := firewall.Open(a.newFirewallOptions(ctx))
	if err != nil {
		return err
	}

	reviewer := a.newReviewer(fw, filter)
	err = reviewer.RunInteractive(ctx, a.newPrinter(a.stdout), a.newPrompter(ctx), a.adaptAdvice)
	if errors.Is(err, terminal.ErrInterrupted) {
		a.exitCode = exitInterrupted
		return nil
	}
	return err
}

func newReviewActionCommand(a *app, spec reviewActionSpec) *cobra.Command {
	cmd := &cobra.Command{
		Use:     spec.name + " ID",
		Short:   spec.summary,
		Example: "  dent8 review " + spec.name + " 3f9a1c07d2e1" + spec.example,
		Args:    cobra.MinimumNArgs(1),
	}
	switch {
	case spec.isArgumentOptional:
		cmd.Use += " [" + spec.argument + " | ID...]"
	case spec.argument != "":
		cmd.Use += " " + spec.argument
		cmd.Args = cobra.ExactArgs(2)
	default:
		cmd.Use += "..."
	}

	var filter query.Filter
	if spec.name == review.ActionSeen {
		addListFilterFlags(cmd, &filter)
	}

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*review.Result, error) {
		if a.isAgentEnvironment() {
			const format = "review %s requires a person, but the agent variable %s is set"
			return nil, errcode.Errorf(errcode.IdentityRejected, format, spec.name, a.env.AgentVariable()).
				WithHint("ask a person to run `dent8 review`")
		}

		itemIDs, argument := spec.splitArguments(args)
		argument, err := a.resolveText(argument)
		if err != nil {
			return nil, err
		}
		return a.newReviewer(fw, filter).Apply(ctx, spec.name, itemIDs, argument)
	}
	cmd.RunE = a.newRunFunc(run, printReviewResult)
	return cmd
}

// splitArguments returns the IDs in args, and the argument that follows a single ID.
func (spec reviewActionSpec) splitArguments(args []string) (itemIDs []string, argument string) {
	hasArgument := spec.argument != "" && len(args) == 2 && (!spec.isArgumentOptional || !query.IsFactID(args[1]))
	if hasArgument {
		return args[:1], args[1]
	}
	return args, ""
}

func printReviewResult(p *terminal.Printer, applied *review.Result) {
	applied.Print(p)
}
