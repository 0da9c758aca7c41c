package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/remote"
	"dent8/hooks/githook"
)

func newSyncCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [REMOTE]",
		Short: "Fetch the team's facts, merge them, and push yours",
		Long: `Fetch the remote's log, verify it, merge it with this clone's by set union, and push.
There are no merge conflicts and no forced pushes. A new clone joins the pinned log.`,
		Example: `  dent8 sync
  dent8 sync --restore   # after the remote lost commits`,
	}
	a.configureSync(cmd, remote.SyncOptions{AllowReadOnly: true})
	return cmd
}

func newFetchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fetch [REMOTE]",
		Short:   "Fetch and merge the team's facts, without pushing",
		Example: "  dent8 fetch upstream",
	}
	a.configureSync(cmd, remote.SyncOptions{FetchOnly: true})
	return cmd
}

func newPushCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "push [REMOTE]",
		Short:   "Push your facts, after merging the remote's new commits",
		Example: "  dent8 push",
	}
	a.configureSync(cmd, remote.SyncOptions{})
	return cmd
}

// configureSync defines the arguments and flags of cmd, and makes it run a sync with options.
func (a *app) configureSync(cmd *cobra.Command, options remote.SyncOptions) {
	cmd.Args = cobra.MaximumNArgs(1)
	if !options.FetchOnly {
		cmd.Flags().BoolVar(&options.Restore, "restore", false, "push even if the remote has lost commits")
	}

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*remote.SyncResult, error) {
		options.Remote = getOptionalArgument(args)

		publishBlocker := githook.FindPublishBlocker(a.env)
		if publishBlocker != "" && !options.FetchOnly {
			a.printWarning(publishBlocker)
			options.FetchOnly = true
		}
		return fw.Syncer.Sync(ctx, options)
	}
	cmd.RunE = a.newRunFunc(run, a.printSyncResult)
}

func (a *app) printSyncResult(p *terminal.Printer, synced *remote.SyncResult) {
	p.Line(synced.Message)
	printChanges(p, synced.Changes)
	for _, warning := range synced.Warnings {
		a.printWarning(warning)
	}
}
