package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

func newConflictsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "conflicts",
		Short:   "List the contested streams",
		Example: "  dent8 conflicts",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(listConflicts, a.printConflicts),
	}
}

func listConflicts(ctx context.Context, fw *firewall.Firewall, _ []string) (*query.ConflictsResult, error) {
	return fw.Reader.ListConflicts(ctx)
}

func (a *app) printConflicts(p *terminal.Printer, listing *query.ConflictsResult) {
	if listing.Count == 0 {
		p.Line("no conflicts")
		return
	}

	for _, conflict := range listing.Conflicts {
		p.Line(terminal.Bold.Apply(conflict.Subject.String() + " " + conflict.Predicate))
		printRivals(p, conflict.Rivals)
		p.Line()
	}

	const advice = "resolve one with `dent8 supersede SUBJECT PREDICATE VALUE`, " +
		"or retract a rival with `dent8 retract SUBJECT PREDICATE --fact ID`"
	p.Linef("%d conflict(s); %s", listing.Count, a.adaptCommands(advice))
}
