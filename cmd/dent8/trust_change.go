package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/admin"
)

// A trustChangeFunc executes a command whose events an issuer signs.
type trustChangeFunc func(
	ctx context.Context, service *admin.Service, args []string, issuer admin.Issuer,
) (*admin.TrustResult, error)

// configureTrustChange adds the issuer flags to cmd and makes it call execute.
func (a *app) configureTrustChange(cmd *cobra.Command, execute trustChangeFunc) {
	issuer := addIssuerFlags(cmd)
	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*admin.TrustResult, error) {
		return execute(ctx, fw.Admin, args, *issuer)
	}
	cmd.RunE = a.newRunFunc(run, printTrustResult)
}

func printTrustResult(p *terminal.Printer, trust *admin.TrustResult) {
	succeeded := trust.Code == ""
	if succeeded && trust.Message != "" {
		p.Line(trust.Message)
	}

	for _, event := range trust.Events {
		p.Line("  ", event)
	}
	printChanges(p, trust.Changes)
	for _, file := range trust.Files {
		p.Line("wrote ", file)
	}

	if succeeded {
		printNextSteps(p, trust.Next)
	}
}
