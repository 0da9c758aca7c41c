package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

func newWhatIfCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "whatif SUBJECT PREDICATE",
		Short:   "Show what would be believed without a source, or above a floor",
		Example: "  dent8 whatif repo:app test_command --distrust source:ci",
	}
	parseQuery := a.addQueryArguments(cmd)

	var options query.WhatIfOptions
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Distrust, "distrust", nil, "ignore the events of `SOURCE` (repeatable)")
	flags.Var(levelFlag{target: &options.Floor}, "authority-floor", "ignore the events below this authority")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*query.WhatIfResult, error) {
		return fw.Reader.WhatIf(ctx, parseQuery(args), options)
	}
	cmd.RunE = a.newRunFunc(run, printWhatIfResult)
	return cmd
}

func printWhatIfResult(p *terminal.Printer, comparison *query.WhatIfResult) {
	p.Line(comparison.Name)
	printScenario(p, "  now      ", comparison.Now)
	printScenario(p, "  what if  ", comparison.Hypothetical)

	printChanges(p, comparison.Changes)
	if !comparison.Changed {
		p.Line("the same would be believed")
	}
}

// printScenario prints label and a summary of explanation, which is nil if the stream has no fact in that scenario.
func printScenario(p *terminal.Printer, label string, explanation *query.Explanation) {
	if explanation == nil {
		p.Line(label, "no fact")
		return
	}

	attributes := fmt.Sprintf(" (%s, %s, %s) ", explanation.Authority, explanation.Source, explanation.Lifecycle)
	p.Line(label, terminal.Bold.Apply(explanation.Value.Display), attributes, formatMarkers(explanation.Fact))
}
