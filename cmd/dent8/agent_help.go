package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// removeIdentityExamples removes `--as human` from the examples of cmd and its subcommands, for an agent's shell.
func removeIdentityExamples(cmd *cobra.Command) {
	cmd.Example = strings.ReplaceAll(cmd.Example, " --as human", "")
	for _, subcommand := range cmd.Commands() {
		removeIdentityExamples(subcommand)
	}
}

// getHumanFlag returns " --as human" for a suggested command, or "" in an agent's environment.
func (a *app) getHumanFlag() string {
	if a.isAgentEnvironment() {
		return ""
	}
	return " --as human"
}
