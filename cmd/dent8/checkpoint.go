package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/remote"
)

func newCheckpointCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "checkpoint",
		Short:   "Pin the remote's tip, so that a new clone detects a rollback",
		Example: "  dent8 sync && dent8 checkpoint && git commit .dent8/config.toml",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(writeCheckpoint, printCheckpoint),
	}
}

func writeCheckpoint(ctx context.Context, fw *firewall.Firewall, _ []string) (*remote.CheckpointResult, error) {
	return fw.Syncer.WriteCheckpoint(ctx)
}

func printCheckpoint(p *terminal.Printer, checkpoint *remote.CheckpointResult) {
	p.Line(checkpoint.Message)
}
