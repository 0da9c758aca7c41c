package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/daemon"
	"dent8/cmd/dent8/internal/mcpserver"
	"dent8/firewall"
	"dent8/firewall/signing"
	"dent8/internal/errcode"
)

func newMCPCommand(a *app) *cobra.Command {
	return newCommandGroup("mcp", "Serve the facts to an agent over MCP",
		newMCPServeCommand(a),
		newMCPProxyCommand(a),
	)
}

func newMCPServeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server on stdin and stdout",
		Long: `Run the MCP server on stdin and stdout. An agent's host starts it.
It signs with the agent key, and uses an identity above low only if --as specifies one.
If an agent's environment variable is set, that must be a program's identity.`,
		Example: `  dent8 mcp serve
  dent8 -C ~/src/app mcp serve`,
		Args: cobra.NoArgs,
		RunE: a.runMCPServer,
	}
}

func (a *app) runMCPServer(cmd *cobra.Command, _ []string) error {
	a.argumentsAccepted = true
	options := a.newServerOptions()

	return mcpserver.Serve(cmd.Context(), a.stdin, a.stdout, mcpserver.Options{
		Version: version,
		Open:    func() (*firewall.Firewall, error) { return firewall.Open(options) },
		Audit:   mcpserver.IsAuditEnabled(a.env),
		Warn:    options.Warn,
	})
}

func newMCPProxyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Connect stdin and stdout to the daemon's MCP server",
		Long: `Connect stdin and stdout to the daemon's MCP server, from a sandbox that cannot
write to the git directory. The private key stays in this process.`,
		Example: "  dent8 mcp proxy",
		Args:    cobra.NoArgs,
	}

	socketFlag := addSocketFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.runMCPProxy(cmd.Context(), *socketFlag)
	}
	return cmd
}

func (a *app) runMCPProxy(ctx context.Context, socketFlag string) error {
	a.argumentsAccepted = true
	fw, err := firewall.Open(a.newServerOptions())
	if err != nil {
		return err
	}
	socketPath, err := a.resolveSocket(fw, socketFlag)
	if err != nil {
		return err
	}

	proxy := daemon.Proxy{SocketPath: socketPath, Audit: mcpserver.IsAuditEnabled(a.env)}
	proxy.Signer, err = fw.Writer.NewDelegatedSigner(ctx)
	if errors.Is(err, signing.ErrAgentEnvironment) {
		proxy.Denial = errcode.From(err).Message
		a.printWarning("every write of this connection goes to the inbox: " + proxy.Denial)
		a.printHint("remove --as to write at low, or name a program's identity")
	} else if err != nil {
		a.printWarning("this connection is read-only: " + err.Error())
		a.printHint(errcode.From(err).Hint)
	}
	return proxy.Run(ctx, fw, a.stdin, a.stdout)
}
