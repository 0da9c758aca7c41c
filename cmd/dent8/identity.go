package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/internal/primitive"
)

func newIdentityCommand(a *app) *cobra.Command {
	return newCommandGroup("identity", "Create, grant, list and revoke keys",
		newIdentityListCommand(a),
		newIdentityStatusCommand(a),
		newIdentityExportCommand(a),
		newIdentityRequestCommand(a),
		newIdentityKeygenCommand(a),
		newIdentityRepairCommand(a),
		newIdentityApproveCommand(a),
		newIdentityGrantCommand(a),
		newIdentityAddIssuerCommand(a),
		newIdentityRotateCommand(a),
		newIdentityRevokeCommand(a),
	)
}

func newIdentityListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the founder, issuers, grants and pending requests",
		Example: "  dent8 identity list",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(listIdentities, printIdentities),
	}
}

func listIdentities(ctx context.Context, fw *firewall.Firewall, _ []string) (*admin.IdentitiesResult, error) {
	return fw.Admin.ListIdentities(ctx)
}

// printIdentities does not use a table, because a fingerprint must never be truncated.
func printIdentities(p *terminal.Printer, listing *admin.IdentitiesResult) {
	for _, entry := range listing.Identities {
		words := strings.Fields(entry.Role + " " + entry.Source + " " + entry.Ceiling.String())
		if len(entry.Scope) > 0 {
			words = append(words, "on", strings.Join(entry.Scope, ", "))
		}

		description := terminal.Plain.Apply(strings.Join(words, " "))
		since := entry.RestrictedSince.String()
		switch {
		case entry.Revoked:
			description = terminal.Red.Apply("revoked " + description.Text)
		case entry.GrantedCeiling != 0 && entry.Ceiling == 0:
			description = terminal.Red.Apply(description.Text + " (cannot write: not in the registry since " + since + ")")
		case entry.GrantedCeiling != 0:
			description.Text += " (granted " + entry.GrantedCeiling.String() + ", limited since " + since + ")"
		}
		p.Line(entry.Fingerprint, "  ", description, "  ", terminal.Bold.Apply(entry.Holder))
	}
}

func newIdentityStatusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show which key would sign a write here",
		Example: "  dent8 identity status --as ci",
		Args:    cobra.NoArgs,
	}
	source := cmd.Flags().String("source", "", "for a write as `SOURCE`")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*signing.StatusResult, error) {
		return fw.Keys.ResolveSigner(ctx, *source, workspace.OriginCaller)
	}
	cmd.RunE = a.newRunFunc(run, printSignerStatus)
	return cmd
}

func printSignerStatus(p *terminal.Printer, status *signing.StatusResult) {
	p.Line("writes are signed as ", terminal.Bold.Apply(status.Source), " at ", status.Authority)
	p.Line("  key     ", status.Fingerprint)
	p.Line("  holder  ", cmp.Or(status.Holder, "this clone's agent key"))
	p.Line("  file    ", status.KeyPath)
	if status.Problem != "" {
		p.Line(terminal.Red.Apply("but they are rejected: "), status.Problem)
	}
}

func newIdentityExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export [SOURCE]",
		Short:   "Print the public keys of this machine's identities",
		Example: "  dent8 identity export | gpg --import && git verify-commit refs/dent8/facts",
		Args:    cobra.MaximumNArgs(1),
	}
	source := cmd.Flags().String("source", "", "only the key of `SOURCE`")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*signing.ExportResult, error) {
		return fw.Keys.ExportKeys(ctx, cmp.Or(getOptionalArgument(args), *source))
	}
	cmd.RunE = a.newRunFunc(run, printPublicKeys)
	return cmd
}

func printPublicKeys(p *terminal.Printer, exported *signing.ExportResult) {
	for _, publicKey := range exported.Keys {
		for line := range strings.Lines(publicKey.Text) {
			p.Line(strings.TrimRight(line, "\r\n"))
		}
	}
}

func newIdentityRequestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "request SOURCE",
		Short:   "Create a key, and request a grant from the issuers",
		Example: "  dent8 identity request human && dent8 sync",
		Args:    cobra.ExactArgs(1),
	}

	var options signing.KeyOptions
	addKeyFlags(cmd, &options)

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*admin.TrustResult, error) {
		options.Source = args[0]
		options.OfferGitKey = a.newGitKeyPrompt(ctx)
		return fw.Admin.RequestGrant(ctx, options)
	}
	cmd.RunE = a.newRunFunc(run, printTrustResult)
	return cmd
}

// newGitKeyPrompt returns a function that asks whether to sign with git's key, or nil if the caller is not a person.
func (a *app) newGitKeyPrompt(ctx context.Context) func(signingKey string) bool {
	if !a.isCallerPerson() {
		return nil
	}
	return func(signingKey string) bool {
		return a.newPrompter(ctx).Confirm("Sign your facts with git's signing key, " + signingKey + "?")
	}
}

func newIdentityKeygenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent-keygen SOURCE",
		Short:   "Create a key file for a program, such as CI",
		Example: "  dent8 identity agent-keygen source:ci --out .dent8/identities/source_ci.key",
		Args:    cobra.ExactArgs(1),
	}
	outputPath := cmd.Flags().String("out", "",
		"`FILE` for the private key; the public key is written to FILE.pub (default: in .dent8/identities)")

	run := func(_ context.Context, fw *firewall.Firewall, args []string) (*admin.TrustResult, error) {
		return fw.Admin.GenerateKey(args[0], *outputPath)
	}
	cmd.RunE = a.newRunFunc(run, printTrustResult)
	return cmd
}

func newIdentityRepairCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "repair-env",
		Short:   "Write the env file that loads an identity",
		Example: "  dent8 identity repair-env --source source:ci",
		Args:    cobra.NoArgs,
	}
	source := cmd.Flags().String("source", primitive.SourceHuman, "the identity's `SOURCE`")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*admin.TrustResult, error) {
		return fw.Admin.RepairEnv(ctx, *source)
	}
	cmd.RunE = a.newRunFunc(run, printTrustResult)
	return cmd
}
