package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/hooks"
	"dent8/hooks/agent"
	"dent8/hooks/ci"
	"dent8/hooks/githook"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
)

type hooksResult struct {
	result.Header
	Hooks []hooks.Entry `json:"hooks"`
}

// hookTargets selects the integrations that a command applies to.
type hookTargets struct {
	git    bool
	github bool
	agents []string
	// source is where the GitHub workflow builds dent8 from.
	source ci.Source
	// isUser selects the user's settings of agents instead of the project's.
	isUser bool
}

func selectAllTargets() hookTargets {
	return hookTargets{git: true, github: true, agents: agenthost.Names()}
}

func (t hookTargets) isEmpty() bool {
	return !t.git && !t.github && len(t.agents) == 0
}

// An installerMethod is one of the methods of [hooks.Installer].
type installerMethod func(hooks.Installer, context.Context) ([]hooks.Entry, error)

// A hooksSpec describes a subcommand of hooks.
type hooksSpec struct {
	name    string
	summary string
	example string
	method  installerMethod
	// requiresTarget is false if the subcommand applies to all targets by default.
	requiresTarget bool
	// includesUser adds the user-level entries that exist to those of the project.
	includesUser bool
}

func newHooksCommand(a *app) *cobra.Command {
	return newCommandGroup("hooks", "Install dent8 in git, CI and coding agents",
		newHooksSubcommand(a, hooksSpec{
			name:    "install",
			summary: "Add dent8's entries, keeping all others",
			example: "  dent8 hooks install --git --agent claude-code\n" +
				"  dent8 hooks install --user --agent gemini",
			method:         hooks.Installer.Install,
			requiresTarget: true,
		}),
		newHooksSubcommand(a, hooksSpec{
			name:    "uninstall",
			summary: "Remove dent8's entries; with no flag, all of them",
			example: "  dent8 hooks uninstall --git",
			method:  hooks.Installer.Uninstall,
		}),
		newHooksSubcommand(a, hooksSpec{
			name:         "status",
			summary:      "Show what is installed, and whether it will run",
			example:      "  dent8 hooks status",
			method:       hooks.Installer.Status,
			includesUser: true,
		}),
	)
}

func newHooksSubcommand(a *app, spec hooksSpec) *cobra.Command {
	cmd := &cobra.Command{Use: spec.name, Short: spec.summary, Example: spec.example, Args: cobra.NoArgs}

	var targets hookTargets
	cmd.Flags().BoolVar(&targets.git, "git", false, "git's pre-commit and pre-push hooks")
	cmd.Flags().BoolVar(&targets.github, "github", false, "a GitHub Actions workflow")
	cmd.Flags().BoolVar(&targets.isUser, "user", false, "the agents' settings for all your projects, not for this one")
	cmd.MarkFlagsMutuallyExclusive("user", "git")
	cmd.MarkFlagsMutuallyExclusive("user", "github")
	addAgentFlag(cmd, &targets.agents)
	if spec.name == "install" {
		cmd.Flags().StringVar(&targets.source.URL, "source-url", "", "with --github, the git `URL` to build dent8 from")
		cmd.Flags().StringVar(&targets.source.Ref, "source-ref", "", "with --github, the commit or tag `REV` to build")
	}

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*hooksResult, error) {
		selected, err := spec.resolveTargets(targets)
		if err != nil {
			return nil, err
		}

		entries, err := a.runInstallers(ctx, fw, selected, spec.method)
		if err == nil && spec.includesUser {
			entries, err = a.appendUserEntries(ctx, entries, selected.agents)
		}
		return &hooksResult{Header: result.NewHeader("hooks"), Hooks: entries}, err
	}
	printText := func(p *terminal.Printer, listing *hooksResult) {
		printHookEntries(p, listing.Hooks)
		if spec.name == "uninstall" {
			p.Line("`dent8 uninstall` also removes the fetch refspec, the refs and the state of this clone")
		}
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if targets.isUser {
			return a.runUserHooks(cmd, spec, targets)
		}
		return a.newRunFunc(run, printText)(cmd, args)
	}
	return cmd
}

// resolveTargets applies the subcommand's default if no flag selects a target.
func (s hooksSpec) resolveTargets(targets hookTargets) (hookTargets, error) {
	switch {
	case !targets.isEmpty():
		return targets, nil
	case !s.requiresTarget:
		return selectAllTargets(), nil
	}

	hint := "pass --git, --github or --agent HOST"
	if targets.isUser {
		hint = "pass --agent HOST"
	}
	return targets, errcode.Errorf(errcode.InvalidArgument, "hooks %s requires a target", s.name).WithHint("%s", hint)
}

// runUserHooks does not use newRunFunc, because the user's settings require no repository.
func (a *app) runUserHooks(cmd *cobra.Command, spec hooksSpec, targets hookTargets) error {
	a.argumentsAccepted = true
	selected, err := spec.resolveTargets(targets)
	if err != nil {
		return err
	}
	entries, err := a.runUserInstallers(cmd.Context(), selected.agents, spec.method)
	if err != nil {
		return err
	}

	listing := &hooksResult{Header: result.NewHeader(getToolName(cmd)), Hooks: entries}
	a.printResult(listing, func(p *terminal.Printer) { printHookEntries(p, entries) })
	return nil
}

func (a *app) runUserInstallers(ctx context.Context, agents []string, method installerMethod) ([]hooks.Entry, error) {
	installers, err := agent.NewUserInstallers(a.env, agents)
	if err != nil {
		return nil, err
	}
	return collectEntries(ctx, installers, method)
}

// appendUserEntries appends the status of each user-level entry of agents that exists.
func (a *app) appendUserEntries(ctx context.Context, entries []hooks.Entry, agents []string) ([]hooks.Entry, error) {
	userEntries, err := a.runUserInstallers(ctx, agents, hooks.Installer.Status)
	isAbsent := func(entry hooks.Entry) bool { return entry.State == hooks.Missing || entry.State == hooks.Manual }
	return append(entries, slices.DeleteFunc(userEntries, isAbsent)...), err
}

func addAgentFlag(cmd *cobra.Command, agents *[]string) {
	usage := "the hooks, MCP entry and permissions of `HOST`: " + agenthost.FormatNames() + " (repeatable)"
	cmd.Flags().StringArrayVar(agents, "agent", nil, usage)
	setFlagCompletions(cmd, "agent", agenthost.Names()...)
}

// newInstallers returns an installer for each of targets, or an error for an invalid target. It writes nothing.
func (a *app) newInstallers(fw *firewall.Firewall, targets hookTargets) ([]hooks.Installer, error) {
	if targets.source != (ci.Source{}) && !targets.github {
		return nil, errcode.Errorf(errcode.InvalidArgument, "--source-url and --source-ref require --github")
	}
	if err := targets.source.Validate(); err != nil {
		return nil, err
	}

	repo := fw.Workspace.Repo
	agentInstallers, err := agent.NewInstallers(repo.WorkTree, a.env, targets.agents)
	if err != nil {
		return nil, err
	}

	var installers []hooks.Installer
	if targets.git {
		installers = append(installers, githook.Hooks{Repo: repo, Env: a.env})
	}
	if targets.github {
		workflow := ci.GitHub{WorkTree: repo.WorkTree, DefaultSource: getBuildSource(), Source: targets.source}
		installers = append(installers, workflow)
	}
	return append(installers, agentInstallers...), nil
}

// runInstallers calls method on the installer of each of targets, and returns all their entries.
func (a *app) runInstallers(
	ctx context.Context, fw *firewall.Firewall, targets hookTargets, method installerMethod,
) ([]hooks.Entry, error) {
	installers, err := a.newInstallers(fw, targets)
	if err != nil {
		return nil, err
	}
	return collectEntries(ctx, installers, method)
}

func collectEntries(ctx context.Context, installers []hooks.Installer, method installerMethod) ([]hooks.Entry, error) {
	var allEntries []hooks.Entry
	for _, installer := range installers {
		entries, err := method(installer, ctx)
		if err != nil {
			return nil, err
		}
		allEntries = append(allEntries, entries...)
	}
	return allEntries, nil
}

func printHookEntries(p *terminal.Printer, entries []hooks.Entry) {
	styles := map[hooks.State]terminal.Style{
		hooks.Installed: terminal.Green,
		hooks.Missing:   terminal.Dim,
		hooks.Inactive:  terminal.Red,
		hooks.Outdated:  terminal.Yellow,
		hooks.Manual:    terminal.Yellow,
	}

	var rows [][]any
	for _, entry := range entries {
		state := styles[entry.State].Apply(string(entry.State))
		if entry.Changed && entry.State == hooks.Missing {
			state.Text = "removed"
		}
		rows = append(rows, []any{entry.Target, entry.Component, state, entry.File})
	}
	p.Table([]string{"TARGET", "PART", "STATE", "FILE"}, rows)

	for _, entry := range entries {
		if entry.Note != "" {
			p.Line(terminal.Cyan.Apply(entry.Target+" "+entry.Component+": "), entry.Note)
		}
	}
}
