package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
	"dent8/firewall/result"
)

func newDriftCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "drift [ID]",
		Short: "List the drifted facts, each with the commit and the diff that caused it",
		Long: `List the believed facts whose cited content has changed in this checkout, or only the
fact whose id starts with ID. Facts whose cited content this branch never had are
listed separately.`,
		Example: "  dent8 drift\n  dent8 drift 3f9a1c2b",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.newRunFunc(listDrift, a.printDriftResult),
	}
}

func listDrift(ctx context.Context, fw *firewall.Firewall, args []string) (*query.DriftResult, error) {
	var options query.DriftOptions
	if len(args) > 0 {
		options.Fact = args[0]
	}
	return fw.Reader.ListDrift(ctx, options)
}

func (a *app) printDriftResult(p *terminal.Printer, listing *query.DriftResult) {
	for _, drifted := range listing.Facts {
		printMismatchedFact(p, drifted.Fact)
		printDrift(p, drifted.Drift)
		p.Line()
	}
	for _, foreign := range listing.NotOnBranch {
		printMismatchedFact(p, foreign)
		p.Line()
	}

	if listing.Count == 0 {
		p.Line("no drifted facts")
		return
	}
	const advice = "confirm one with `dent8 reinforce SUBJECT PREDICATE --fact ID`, " +
		"or replace it with `dent8 supersede SUBJECT PREDICATE VALUE --fact ID`"
	p.Linef("%d drifted fact(s); %s", listing.Count, a.adaptCommands(advice))
}

func printMismatchedFact(p *terminal.Printer, mismatched *result.Fact) {
	details := "  (fact " + mismatched.FactID.Short() + ", " + mismatched.Authority.String() + ")"
	p.Line(mismatched.Name(), " = ", terminal.Bold.Apply(mismatched.Value.Display), terminal.Dim.Apply(details))
	for _, cited := range mismatched.Citations {
		if !cited.Matches {
			printField(p, "cites", cited, " (", terminal.Yellow.Apply(cited.DescribeReason()), ")")
		}
	}
}

// printDrift prints the commit and the diff that made a fact drift. drift may be nil.
func printDrift(p *terminal.Printer, drift *result.Drift) {
	if drift != nil {
		printField(p, "caused by", drift.DescribeCommit())
		p.PrintDiff("    ", drift.Diff)
	}
}
