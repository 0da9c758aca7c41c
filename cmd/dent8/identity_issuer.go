package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"dent8/firewall/admin"
	"dent8/internal/primitive"
)

// This file has the identity commands that an issuer signs.

// addGrantFlags defines --max, --holder and --scope, and returns the grant that they set.
func addGrantFlags(cmd *cobra.Command) *admin.Grant {
	var grant admin.Grant
	flags := cmd.Flags()
	flags.Var(levelFlag{target: &grant.Ceiling}, "max", "the maximum authority of the key's writes")
	markFlagRequired(cmd, "max")
	flags.StringVar(&grant.Holder, "holder", "", "`NAME` of the key's holder")
	flags.StringArrayVar(&grant.Scope, "scope", nil,
		"restrict the key to `SUBJECTS`: kind:key, kind:prefix* or kind:* (repeatable)")
	return &grant
}

func newIdentityApproveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve FINGERPRINT --max LEVEL",
		Short: "Approve a key's request for a grant",
		Long: "Approve a key's request for a grant. Anyone who can push can make a request in any\n" +
			"name, so get the fingerprint from its holder, not only from `dent8 identity list`.",
		Example: "  dent8 identity approve 5C0F2A9D7E41B3368A1D90C4F27E6B5A0D83C1E9 --max high",
		Args:    cobra.ExactArgs(1),
	}

	grant := addGrantFlags(cmd)
	cmd.Flags().StringVar(&grant.Source, "source", "", "`SOURCE` to grant (default: the requested one)")

	a.configureTrustChange(cmd, func(
		ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
	) (*admin.TrustResult, error) {
		return service.Approve(ctx, args[0], *grant, issuer)
	})
	return cmd
}

func newIdentityGrantCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "grant-issue SOURCE --public-key FILE --max LEVEL",
		Short:   "Issue a grant to the key in a public key file",
		Example: "  dent8 identity grant-issue source:ci --public-key .dent8/identities/source_ci.key.pub --max medium",
		Args:    cobra.ExactArgs(1),
	}

	grant := addGrantFlags(cmd)
	flags := cmd.Flags()
	publicKeyPath := flags.String("public-key", "", "`FILE` that contains the public key")
	markFlagRequired(cmd, "public-key")
	outputPath := flags.String("out", "", "`FILE` for a record of the grant (default: in .dent8/grants)")
	flags.String("issuer", "", "a `NAME` for the issuer; ignored, because the log identifies issuers by key")

	a.configureTrustChange(cmd, func(
		ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
	) (*admin.TrustResult, error) {
		grant.Source = args[0]
		return service.IssueGrant(ctx, *publicKeyPath, *outputPath, *grant, issuer)
	})
	return cmd
}

func newIdentityAddIssuerCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "issuer-add FINGERPRINT|PUBLIC-KEY-FILE",
		Short:   "As the founder, appoint another issuer",
		Example: "  dent8 identity issuer-add 5C0F2A9D7E41B3368A1D90C4F27E6B5A0D83C1E9",
		Args:    cobra.MaximumNArgs(1),
	}

	flags := cmd.Flags()
	holder := flags.String("holder", "", "`NAME` of the key's holder")
	publicKeyPath := flags.String("public-key", "", "`FILE` that contains the public key, instead of the argument")

	a.configureTrustChange(cmd, func(
		ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
	) (*admin.TrustResult, error) {
		return service.AddIssuer(ctx, cmp.Or(getOptionalArgument(args), *publicKeyPath), *holder, issuer)
	})
	return cmd
}

func newIdentityRotateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rotate-source [SOURCE]",
		Short:   "Replace this machine's key for a source, and revoke the old one",
		Example: "  dent8 identity rotate-source source:ci",
		Args:    cobra.MaximumNArgs(1),
	}
	source := cmd.Flags().String("source", primitive.SourceHuman, "the `SOURCE`, instead of the argument")

	a.configureTrustChange(cmd, func(
		ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
	) (*admin.TrustResult, error) {
		return service.RotateKey(ctx, cmp.Or(getOptionalArgument(args), *source), issuer)
	})
	return cmd
}

func newIdentityRevokeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke --key FINGERPRINT | --source SOURCE",
		Short: "Revoke a key permanently",
		Long: `Revoke a key permanently. Its events up to the current tip remain valid, and all
others are void, whatever their timestamps. The revocation is then synced, and the
checkpoint is updated.`,
		Example: `  dent8 identity revoke --source source:ci
  dent8 identity revoke --key 5C0F2A9D7E41B3368A1D90C4F27E6B5A0D83C1E9 --since 4be1c09a`,
		Args: cobra.NoArgs,
	}

	var revocation admin.Revocation
	flags := cmd.Flags()
	flags.StringVar(&revocation.Key, "key", "", "the key's full `FINGERPRINT`")
	flags.StringVar(&revocation.Source, "source", "", "every key with a grant for `SOURCE`")
	flags.StringVar(&revocation.Since, "since", "", "keep only the key's events up to and including `COMMIT` valid")
	flags.BoolVar(&revocation.All, "all", false, "void every event that the key signed")

	a.configureTrustChange(cmd, func(
		ctx context.Context, service *admin.Service, _ []string, issuer admin.Issuer,
	) (*admin.TrustResult, error) {
		return service.Revoke(ctx, revocation, issuer)
	})
	return cmd
}
