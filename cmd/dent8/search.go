package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/query"
)

func newSearchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [QUERY...]",
		Short: "Find the facts that match some words or files",
		Long: `Rank the believed facts against QUERY. Results are grouped by authority, best
first within each. --path favors the facts that apply to, cite or name a file;
without a query, it alone selects them. The rules of the instruction files at
HEAD, such as AGENTS.md, are a group of their own.`,
		Example: `  dent8 search test timeout
  dent8 search --path packages/api/src/server.ts`,
	}

	var options query.SearchOptions
	addFilterFlags(cmd, &options.Filter)
	cmd.Flags().Lookup("path").Usage = "a file or directory `PATH` that the task touches (repeatable)"
	cmd.Flags().IntVar(&options.Limit, "limit", query.DefaultSearchLimit, "at most `N` results for each authority")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*query.SearchResult, error) {
		options.Query = strings.Join(args, " ")
		options.Markdown = !a.isJSONOutput()
		return fw.Reader.Search(ctx, options)
	}
	cmd.RunE = a.newRunFunc(run, func(p *terminal.Printer, found *query.SearchResult) { p.Raw(found.Markdown) })
	return cmd
}
