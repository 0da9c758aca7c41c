package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/export"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
)

func newExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --target FILE",
		Short: "Write the believed facts into an instruction file, such as AGENTS.md",
		Long: `Write the believed facts of medium authority and above into one managed block of
FILE, for agents that run no hooks. Nothing outside the block changes. If FILE is a
symlink, or a stub that imports AGENTS.md, the block is written to the file it refers to.`,
		Example: `  dent8 export --target AGENTS.md
  dent8 export --target CLAUDE.local.md --min-authority low
  dent8 export --target AGENTS.md --check`,
		Args: cobra.NoArgs,
	}

	options := export.Options{Floor: export.DefaultFloor}
	flags := cmd.Flags()
	flags.StringVar(&options.Target, "target", "", "the `FILE` to write, such as AGENTS.md")
	markFlagRequired(cmd, "target")
	addFilterFlags(cmd, &options.Filter)

	// The export applies the minimum authority itself, so that it can count the facts below it.
	floorFlag := flags.Lookup("min-authority")
	floorFlag.Value = levelFlag{target: &options.Floor}
	floorFlag.DefValue = floorFlag.Value.String()
	floorFlag.Usage = "only facts of this `LEVEL` or above; low includes the facts of agents"
	setLevelCompletions(cmd, "min-authority")
	flags.BoolVar(&options.Check, "check", false, "write nothing, and exit 1 if the file would change")
	flags.BoolVar(&options.Unscoped, "unscoped", false, "omit facts with a path scope; the block keeps this setting")
	flags.BoolVar(&options.All, "all", false, "include facts with a path scope, even if the block omits them now")
	cmd.MarkFlagsMutuallyExclusive("unscoped", "all")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*export.Result, error) {
		return export.Write(ctx, fw, options)
	}
	printText := func(p *terminal.Printer, exported *export.Result) {
		a.printExportResult(p, exported, options.Check)
		if exported.BelowFloor > 0 && !flags.Changed("min-authority") {
			const format = "%d fact(s) of low authority are omitted; `--min-authority low` adds them"
			a.printHint(fmt.Sprintf(format, exported.BelowFloor))
		}
		if exported.Scoped > 0 && !options.Unscoped {
			a.printHint(fmt.Sprintf("%d fact(s) with a path scope are omitted; `--all` adds them", exported.Scoped))
		}
	}
	cmd.RunE = a.newRunFunc(run, printText)
	return cmd
}

func (a *app) printExportResult(p *terminal.Printer, exported *export.Result, isCheckOnly bool) {
	p.Line(exported.Message)
	if exported.Path != exported.Target {
		p.Linef("  %s refers to that file", exported.Target)
	}
	if exported.Removed > 0 && !isCheckOnly {
		p.Linef("  %d line(s) of the old block were removed", exported.Removed)
	}

	flushBeforeStderr(p)
	for _, warning := range exported.Warnings {
		a.printWarning(warning)
	}
}
