package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

// newFactsCommand returns `facts`, which is equivalent to its subcommand `facts list`.
func newFactsCommand(a *app) *cobra.Command {
	cmd := newFactsListCommand(a, "facts")
	cmd.AddCommand(newFactsListCommand(a, "list"))
	return cmd
}

func newFactsListCommand(a *app, name string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   "List the facts",
		Example: "  dent8 facts list --kind repo --match postgres",
		Args:    cobra.NoArgs,
	}

	var filter query.Filter
	addListFilterFlags(cmd, &filter)
	limit := cmd.Flags().UintP("limit", "n", 0, "only the `N` most recently recorded facts")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*query.FactsResult, error) {
		listing, err := fw.Reader.ListFacts(ctx, filter)
		if err != nil {
			return nil, err
		}
		listing.KeepLatest(*limit)
		return listing, nil
	}
	cmd.RunE = a.newRunFunc(run, printFacts)
	return cmd
}

// addListFilterFlags defines the filters of the commands that list facts for a person.
func addListFilterFlags(cmd *cobra.Command, filter *query.Filter) {
	addFilterFlags(cmd, filter)
	cmd.Flags().StringVar(&filter.Source, "source", "", "only facts written as `SOURCE`")
	cmd.Flags().StringVar((*string)(&filter.Since), "since", "", "only facts recorded at or after `TIME`, such as -7d")
}

func printFacts(p *terminal.Printer, listing *query.FactsResult) {
	var rows [][]any
	for _, item := range listing.Facts {
		rows = append(rows, []any{
			item.Subject, item.Predicate, item.Authority, item.FactID.Short(), item.Value.Display, formatMarkers(item),
		})
	}

	if len(rows) == 0 {
		p.Line(cmp.Or(listing.Message, "no facts"))
	} else {
		p.Table([]string{"SUBJECT", "PREDICATE", "AUTHORITY", "FACT", "VALUE", "NOTES"}, rows)
	}
	if listing.OmittedCount > 0 {
		p.Linef("%d older fact(s) are omitted", listing.OmittedCount)
	}
	if listing.QuarantinedCount > 0 {
		p.Linef("%d more are quarantined by the scanner", listing.QuarantinedCount)
	}
}
