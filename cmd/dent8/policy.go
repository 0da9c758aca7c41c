package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/admin"
)

func newPolicyCommand(a *app) *cobra.Command {
	return newCommandGroup("policy", "Show or change floors, value counts and default TTLs",
		newPolicyShowCommand(a),
		newPolicyApplyCommand(a),
	)
}

func newPolicyShowCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "show",
		Short:   "Print the policy as an editable TOML file",
		Example: "  dent8 policy show > policy.toml",
		Args:    cobra.NoArgs,
		RunE:    a.newRunFunc(getPolicy, printPolicy),
	}
}

func getPolicy(ctx context.Context, fw *firewall.Firewall, _ []string) (*admin.PolicyResult, error) {
	return fw.Admin.GetPolicy(ctx)
}

func printPolicy(p *terminal.Printer, policy *admin.PolicyResult) {
	p.Raw(policy.TOML)
}

func newPolicyApplyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE.toml",
		Short: "Set the entries that a policy file specifies",
		Long: "Set the entries that a policy file specifies. Omitted entries are unchanged;\n" +
			"`remove = true` removes a predicate's entry, and the level \"none\" a source's.",
		Example: "  dent8 policy apply policy.toml",
		Args:    cobra.ExactArgs(1),
	}
	a.configureTrustChange(cmd, applyPolicy)
	return cmd
}

func applyPolicy(
	ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
) (*admin.TrustResult, error) {
	return service.ApplyPolicy(ctx, args[0], issuer)
}
