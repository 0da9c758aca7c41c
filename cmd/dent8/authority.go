package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/admin"
	"dent8/internal/primitive"
)

func newAuthorityCommand(a *app) *cobra.Command {
	return newCommandGroup("authority", "Show or change which sources may write, and their maximum authority",
		newAuthorityListCommand(a),
		newAuthorityDefaultsCommand(a),
		newAuthorityAddCommand(a),
		newAuthorityRemoveCommand(a),
	)
}

func newAuthorityListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the sources and their ceilings",
		Example: "  dent8 authority list",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(getPolicy, printSources),
	}
}

func printSources(p *terminal.Printer, policy *admin.PolicyResult) {
	for _, entry := range policy.Sources {
		p.Line(entry.Source, "  max=", entry.Ceiling)
	}
}

func newAuthorityDefaultsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "defaults",
		Short:   "Add the sources human, ci and agent if they are missing",
		Example: "  dent8 authority defaults",
		Args:    cobra.NoArgs,
	}
	a.configureTrustChange(cmd, addDefaultSources)
	return cmd
}

func addDefaultSources(
	ctx context.Context, service *admin.Service, _ []string, issuer admin.Issuer,
) (*admin.TrustResult, error) {
	return service.AddDefaultSources(ctx, issuer)
}

func newAuthorityAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add SOURCE LEVEL",
		Short:   "Add a source, or change its ceiling",
		Example: "  dent8 authority add source:docs-bot low",
		Args:    cobra.ExactArgs(2),
	}
	a.configureTrustChange(cmd, addSource)
	return cmd
}

func addSource(
	ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
) (*admin.TrustResult, error) {
	ceiling, err := primitive.ParseLevel(args[1])
	if err != nil {
		return nil, err
	}
	return service.SetSource(ctx, args[0], ceiling, issuer)
}

func newAuthorityRemoveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "remove SOURCE",
		Short:   "Reject a source's future writes; its existing facts remain valid",
		Example: "  dent8 authority remove source:docs-bot",
		Args:    cobra.ExactArgs(1),
	}
	a.configureTrustChange(cmd, removeSource)
	return cmd
}

func removeSource(
	ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
) (*admin.TrustResult, error) {
	const noCeiling primitive.Level = 0
	return service.SetSource(ctx, args[0], noCeiling, issuer)
}
