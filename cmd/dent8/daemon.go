package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/daemon"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/internal/errcode"
)

func newDaemonCommand(a *app) *cobra.Command {
	return newCommandGroup("daemon", "Commit for agents whose sandbox cannot write to the git directory",
		newDaemonServeCommand(a),
		newDaemonStatusCommand(a),
	)
}

func newDaemonServeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve this repository on a Unix socket until interrupted",
		Long: `Serve this repository on a Unix socket until interrupted. Only your own
processes can connect, and each signs with its own key.`,
		Example: "  dent8 daemon serve &",
		Args:    cobra.NoArgs,
	}

	socketFlag := addSocketFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.serveDaemon(cmd.Context(), *socketFlag)
	}
	return cmd
}

func (a *app) serveDaemon(ctx context.Context, socketFlag string) error {
	a.argumentsAccepted = true
	if a.identityName != "" {
		return errcode.Errorf(errcode.InvalidArgument, "daemon serve does not accept --as: the daemon has no key").
			WithHint("pass --as to `dent8 mcp proxy`, or to the write command")
	}

	options := a.newServerOptions()
	fw, err := firewall.Open(options)
	if err != nil {
		return err
	}
	// Fail before listening if the clone has no usable log.
	if _, err := fw.Reader.GetStatus(ctx); err != nil {
		return err
	}
	socketPath, err := a.resolveSocket(fw, socketFlag)
	if err != nil {
		return err
	}

	server := daemon.Server{Options: options, SocketPath: socketPath, Version: version}
	return server.Serve(ctx, func() {
		a.printStderr("listening on ", socketPath)
		a.printHint("in the sandbox, run `dent8 mcp proxy`, or set " + daemon.SocketVar + " to that path")
	})
}

func newDaemonStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Report whether a daemon serves this repository",
		Example: "  dent8 daemon status",
		Args:    cobra.NoArgs,
	}

	socketFlag := addSocketFlag(cmd)
	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*daemon.Status, error) {
		socketPath, err := a.resolveSocket(fw, *socketFlag)
		if err != nil {
			return nil, err
		}
		return daemon.GetStatus(ctx, fw, socketPath)
	}
	cmd.RunE = a.newRunFunc(run, printDaemonStatus)
	return cmd
}

func printDaemonStatus(p *terminal.Printer, status *daemon.Status) {
	p.Linef("dent8 %s, process %d, serves %s on %s", status.Version, status.PID, status.Repository, status.Socket)
}

func addSocketFlag(cmd *cobra.Command) *string {
	const usage = "`PATH` of the socket (default: " + daemon.SocketVar + ", or the repository's own)"
	return cmd.Flags().String("socket", "", usage)
}

// resolveSocket returns the socket path from socketFlag, else from the environment, else the repository's default.
func (a *app) resolveSocket(fw *firewall.Firewall, socketFlag string) (string, error) {
	return daemon.ResolveSocketPath(fw, cmp.Or(socketFlag, a.env.Get(daemon.SocketVar)))
}
