package main

import (
	"slices"

	"github.com/spf13/cobra"

	"dent8/firewall"
	"dent8/internal/safetext"
)

func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:       "completion bash|zsh|fish|powershell",
		Aliases:   []string{"completions"},
		Short:     "Print a shell's completion script",
		Example:   "  source <(dent8 completion bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      a.printCompletionScript,
	}
}

func (a *app) printCompletionScript(cmd *cobra.Command, args []string) error {
	const includeDescriptions = true

	root := cmd.Root()
	switch args[0] {
	case "bash":
		return root.GenBashCompletionV2(a.stdout, includeDescriptions)
	case "zsh":
		return root.GenZshCompletion(a.stdout)
	case "fish":
		return root.GenFishCompletion(a.stdout, includeDescriptions)
	default:
		return root.GenPowerShellCompletionWithDesc(a.stdout)
	}
}

// setFlagCompletions sets a fixed list of completions for the flag with the given name.
func setFlagCompletions(cmd *cobra.Command, name string, values ...string) {
	completions := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(name, completions) // fails only for an unknown flag
}

// setLevelCompletions sets the authority levels as the completions of the flag with the given name.
func setLevelCompletions(cmd *cobra.Command, name string) {
	setFlagCompletions(cmd, name, "low", "medium", "high", "canonical")
}

// completeStreamName completes a subject as the first argument, and one of its predicates as the second.
func (a *app) completeStreamName(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	fw, err := firewall.Open(firewall.Options{Dir: a.directory, Env: a.env})
	if err != nil || len(args) > 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names, _ := fw.Reader.ListNames(cmd.Context()) // without a log there are no completions

	var completions []string
	for _, name := range names {
		subject := name.Subject.String()
		// A shell's completion script expands its input, so a subject that needs quoting is omitted.
		needsQuoting := subject != safetext.QuoteShell(subject)

		switch {
		case len(args) == 0 && !needsQuoting:
			completions = append(completions, subject)
		case len(args) == 1 && subject == args[0]:
			completions = append(completions, name.Stream().Name().Predicate)
		}
	}
	return slices.Compact(completions), cobra.ShellCompDirectiveNoFileComp
}
