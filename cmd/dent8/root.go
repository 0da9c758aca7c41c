package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dent8/internal/errcode"
)

// A commandSpec describes a top-level command. Commands are built on demand, because building all of them would add
// a tenth to the time of a read.
type commandSpec struct {
	name  string
	build func(*app) *cobra.Command
}

// A helpSection is a group of top-level commands in the output of --help.
type helpSection struct {
	title    string
	commands []commandSpec
}

func listHelpSections() []helpSection {
	return []helpSection{
		{title: "Start", commands: []commandSpec{
			{name: "init", build: newInitCommand},
			{name: "lint", build: newLintCommand},
			{name: "remember", build: newRememberCommand},
			{name: "search", build: newSearchCommand},
			{name: "review", build: newReviewCommand},
			{name: "sync", build: newSyncCommand},
		}},
		{title: "Set up", commands: []commandSpec{
			{name: "hooks", build: newHooksCommand},
			{name: "doctor", build: newDoctorCommand},
			{name: "completion", build: newCompletionCommand},
			{name: "man", build: newManCommand},
			{name: "uninstall", build: newUninstallCommand},
		}},
		{title: "Write", commands: listWriteCommands()},
		{title: "Read", commands: []commandSpec{
			{name: "explain", build: newExplainCommand},
			{name: "replay", build: newReplayCommand},
			{name: "facts", build: newFactsCommand},
			{name: "conflicts", build: newConflictsCommand},
			{name: "drift", build: newDriftCommand},
			{name: "whatif", build: newWhatIfCommand},
			{name: "log", build: newLogCommand},
		}},
		{title: "Review", commands: []commandSpec{
			{name: "tidy", build: newTidyCommand},
			{name: "edit", build: newEditCommand},
			{name: "stats", build: newStatsCommand},
			{name: "report", build: newReportCommand},
		}},
		{title: "Agents", commands: []commandSpec{
			{name: "context", build: newContextCommand},
			{name: "capture", build: newCaptureCommand},
			{name: "hook", build: newHookCommand},
			{name: "mcp", build: newMCPCommand},
			{name: "daemon", build: newDaemonCommand},
		}},
		{title: "Instruction files", commands: []commandSpec{
			{name: "adopt", build: newAdoptCommand},
			{name: "import", build: newImportCommand},
			{name: "export", build: newExportCommand},
			{name: "native", build: newNativeCommand},
		}},
		{title: "Share", commands: []commandSpec{
			{name: "fetch", build: newFetchCommand},
			{name: "push", build: newPushCommand},
		}},
		{title: "Check", commands: []commandSpec{
			{name: "verify", build: newVerifyCommand},
			{name: "check", build: newCheckCommand},
			{name: "scan", build: newScanCommand},
			{name: "checkpoint", build: newCheckpointCommand},
			{name: "eval", build: newEvalCommand},
		}},
		{title: "Trust", commands: []commandSpec{
			{name: "identity", build: newIdentityCommand},
			{name: "authority", build: newAuthorityCommand},
			{name: "policy", build: newPolicyCommand},
		}},
	}
}

// newRootCommand returns the root command with the global flags and no subcommands.
func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "dent8",
		Short: "A memory firewall for coding agents",
		Long: `dent8 stores what people, CI and coding agents know about a repository as signed
events on a git ref. A firewall scans and arbitrates every write: human > CI > agent.`,
		Example: `  dent8 lint
  dent8 init --agent claude-code
  dent8 remember "Use pnpm, never npm"
  dent8 search package manager`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.validateGlobalFlags() },
	}

	flags := root.PersistentFlags()
	flags.StringVarP(&a.outputFormat, "output", "o", "text", "`format` of the result: text or json")
	flags.StringVar(&a.colorMode, "color", "auto", "`when` to use color: auto, always or never")
	flags.StringVarP(&a.directory, "directory", "C", "", "run as if started in `DIR`")
	flags.StringVar(&a.identityName, "as", "", "sign as the identity `NAME`, such as human")
	flags.Bool("version", false, "print the version")

	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

// findCommandBuilder returns the constructor of the top-level command with the given name, or nil.
func findCommandBuilder(name string) func(*app) *cobra.Command {
	for _, section := range listHelpSections() {
		for _, spec := range section.commands {
			if spec.name == name {
				return spec.build
			}
		}
	}
	return nil
}

// addAllCommands builds every top-level command and adds it to root.
func (a *app) addAllCommands(root *cobra.Command) {
	for _, section := range listHelpSections() {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title + ":"})
		for _, spec := range section.commands {
			cmd := spec.build(a)
			cmd.GroupID = section.title
			root.AddCommand(cmd)
		}
	}

	setFlagCompletions(root, "output", "text", "json")
	setFlagCompletions(root, "color", "auto", "always", "never")
}

// validateGlobalFlags converts --output to lower case, and checks it and --color.
func (a *app) validateGlobalFlags() error {
	a.outputFormat = strings.ToLower(a.outputFormat)
	if a.outputFormat != "text" && a.outputFormat != "json" {
		return errcode.Errorf(errcode.InvalidArgument, "unknown output format %q: use text or json", a.outputFormat)
	}
	if !slices.Contains([]string{"auto", "always", "never"}, a.colorMode) {
		return errcode.Errorf(errcode.InvalidArgument, "unknown --color %q: use auto, always or never", a.colorMode)
	}
	return nil
}

// newCommandGroup returns a command that has subcommands and returns a usage error if it is run without one.
func newCommandGroup(name, summary string, subcommands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: summary, SuggestionsMinimumDistance: 2}
	group.AddCommand(subcommands...)

	group.RunE = func(cmd *cobra.Command, args []string) error {
		var names []string
		for _, subcommand := range subcommands {
			names = append(names, subcommand.Name())
		}
		if len(args) == 0 {
			return errcode.Errorf(errcode.InvalidArgument, "%s needs one of: %s", name, strings.Join(names, ", ")).
				WithHint("see `%s --help`", cmd.CommandPath())
		}

		suggestions := cmd.SuggestionsFor(args[0])
		if len(suggestions) == 0 {
			suggestions = names
		}
		return errcode.Errorf(errcode.InvalidArgument, "unknown command %q for %s", args[0], name).
			WithHint("did you mean %s?", strings.Join(suggestions, " or "))
	}
	return group
}
