package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

func newContextCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Print the believed facts as a pack for an agent",
		Long: `Print the start pack: the facts that are true everywhere, and those whose path
scope contains the working directory. With --for, print only the few facts that
are relevant to a task and to the files given by --path, or nothing.`,
		Example: `  dent8 context
  dent8 context --for "fix the flaky upload test" --path internal/db/pool.go`,
		Args: cobra.NoArgs,
	}

	var options firewall.ContextOptions
	addFilterFlags(cmd, &options.Filter)
	flags := cmd.Flags()
	budget := flags.Int("budget", 0,
		"at most `N` characters of Markdown, or no limit for 0 (default: the config's, or 9000; 3000 with --for)")
	task := flags.String("for", "", "only the facts that are relevant to the task `TEXT`; - reads it from stdin")
	flags.BoolVar(&options.IncludeStale, "include-stale", false, "include stale and not yet valid facts, with markers")
	flags.BoolVar(&options.RecordRetrieval, "record-retrieval", false,
		"first record a fact.retrieved event for each fact")
	flags.StringVar(&options.Purpose, "purpose", "context-pack", "`TEXT` to store in the fact.retrieved events")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*query.ContextResult, error) {
		options.Markdown = !a.isJSONOutput()
		if flags.Changed("budget") {
			options.Budget = budget
		}
		if flags.Changed("for") {
			text, err := a.resolveText(*task)
			if err != nil {
				return nil, err
			}
			options.For = &text
		}
		return fw.Context(ctx, options)
	}
	cmd.RunE = a.newRunFunc(run, printPack)
	return cmd
}

func printPack(p *terminal.Printer, built *query.ContextResult) {
	p.Raw(built.Markdown)
}
