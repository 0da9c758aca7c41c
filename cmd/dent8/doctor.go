package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/doctor"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/hooks"
)

func newDoctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the setup, and suggest fixes",
		Long: `Check the log, the pin, the remote, unpushed facts, your identity and keys, the
pack's size, the scanner, hooks and MCP entries. The command changes nothing, and
runs in any directory. The exit code is 1 for a problem, and 0 for warnings and notes.`,
		Example: "  dent8 doctor",
		Args:    cobra.NoArgs,
		RunE:    a.runDoctor,
	}
}

// runDoctor does not use newRunFunc, because it must also run where the firewall cannot be opened.
func (a *app) runDoctor(cmd *cobra.Command, _ []string) error {
	a.argumentsAccepted = true
	ctx := cmd.Context()

	listHooks := func(ctx context.Context, fw *firewall.Firewall) ([]hooks.Entry, error) {
		a.workTree = fw.Workspace.Repo.WorkTree
		targets := selectAllTargets()
		entries, err := a.runInstallers(ctx, fw, targets, hooks.Installer.Status)
		if err != nil {
			return nil, err
		}
		return a.appendUserEntries(ctx, entries, targets.agents)
	}
	diagnosis := doctor.Run(ctx, a.newFirewallOptions(ctx), listHooks)
	if err := ctx.Err(); err != nil {
		return err
	}

	a.printResult(diagnosis, func(p *terminal.Printer) { printDiagnosis(p, diagnosis) })
	return nil
}

func printDiagnosis(p *terminal.Printer, diagnosis *doctor.Result) {
	styles := map[doctor.Verdict]terminal.Style{
		doctor.OK:      terminal.Green,
		doctor.Note:    terminal.Dim,
		doctor.Warning: terminal.Yellow,
		doctor.Problem: terminal.Red,
	}

	for _, check := range diagnosis.Checks {
		verdict := styles[check.Verdict].Apply(fmt.Sprintf("%-9s", check.Verdict))
		name := terminal.Bold.Apply(fmt.Sprintf("%-10s", check.Name))
		p.Line(verdict, name, check.Message)
		if check.Fix != "" {
			p.Line(terminal.Cyan.Apply(fmt.Sprintf("%19s", "fix: ")), check.Fix)
		}
	}
	p.Line(diagnosis.Summary)
}
