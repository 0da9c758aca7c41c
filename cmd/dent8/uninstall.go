package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/setup"
	"dent8/hooks"
)

type uninstallResult struct {
	*setup.UninstallResult
	// Hooks contains the entries that were removed or are still installed.
	Hooks []hooks.Entry `json:"hooks"`
}

func newUninstallCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove dent8's hooks, refs and state from this clone",
		Long: `Remove the hooks, the fetch refspec, the refs and the state of this clone, and list
what remains. It refuses while facts are unpushed or the inbox has items.`,
		Example: "  dent8 sync && dent8 uninstall",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().Bool("force", false, "continue despite unpushed facts or inbox items, and keep them")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*uninstallResult, error) {
		var hookEntries []hooks.Entry
		removeHooks := func() error {
			entries, err := a.runInstallers(ctx, fw, selectAllTargets(), hooks.Installer.Uninstall)
			for _, entry := range entries {
				if entry.Changed || entry.State == hooks.Installed || entry.State == hooks.Inactive {
					hookEntries = append(hookEntries, entry)
				}
			}
			return err
		}

		uninstalled, err := fw.Uninstall(ctx, setup.UninstallOptions{Force: *force, RemoveHooks: removeHooks})
		if err != nil {
			return nil, err
		}
		return &uninstallResult{UninstallResult: uninstalled, Hooks: hookEntries}, nil
	}
	cmd.RunE = a.newRunFunc(run, printUninstallResult)
	return cmd
}

func printUninstallResult(p *terminal.Printer, uninstalled *uninstallResult) {
	if len(uninstalled.Hooks) > 0 {
		printHookEntries(p, uninstalled.Hooks)
	}
	for _, name := range uninstalled.Removed {
		p.Line(terminal.Green.Apply("removed "), name)
	}
	for _, leftover := range uninstalled.Kept {
		p.Line(terminal.Yellow.Apply("kept    "), leftover.Name, terminal.Dim.Apply("  ("+leftover.Description+")"))
	}
}
