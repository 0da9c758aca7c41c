package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/hooks/agent"
	"dent8/internal/agenthost"
)

// newHookCommand defines only the flags, help and completions of `hook`. runHook executes every call.
func newHookCommand(*app) *cobra.Command {
	cmd := newCommandGroup("hook", "Handle a coding agent's hook events",
		newHookSubcommand(agenthost.Start, "Submit the queued proposals, then send the facts to the agent"),
		newHookSubcommand(agenthost.Prompt, "Send the agent the facts for the user's prompt"),
		newHookSubcommand(agenthost.Tool, "Send the agent the facts for the files of a finished tool call"),
		newHookSubcommand(agenthost.Flush, "Submit the queued proposals of every work tree"),
		newHookSubcommand(agenthost.Guard, "Deny a tool call that accesses a key or dent8's own files"),
	)
	cmd.Long = `Handle a coding agent's hook events, as configured by "dent8 hooks install --agent HOST".
Each subcommand reads the host's JSON on standard input and responds in that host's format.
The exit code is always 0, because hosts interpret others as a request to block or retry.`
	cmd.Example = "  dent8 hook start --agent codex < /dev/null"
	return cmd
}

func newHookSubcommand(name, summary string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   summary,
		Example: "  dent8 hook " + name + " --agent claude-code < payload.json",
		Args:    cobra.NoArgs,
		// cobra lists only commands that can run.
		Run: func(cmd *cobra.Command, _ []string) { _ = cmd.Help() },
	}

	cmd.Flags().String("agent", "", "the `HOST` whose settings contain the hook; the payload may identify another")
	setFlagCompletions(cmd, "agent", agenthost.Names()...)
	return cmd
}

// runHook executes `dent8 hook …` without cobra's validation, so that an invalid argument cannot cause an exit code
// that blocks the host.
func (a *app) runHook(ctx context.Context, line *commandLine) {
	if line.flagValue("help") != "" {
		_ = line.command.Help() // always nil
		return
	}

	a.colorMode = line.flagValue("color")
	a.directory = line.flagValue("directory")
	if line.command.HasSubCommands() {
		a.printWarning("hook needs one of: start, prompt, tool, flush, guard")
		a.printHint("`dent8 hooks install --agent HOST` writes the correct commands; see `dent8 hook --help`")
		return
	}

	subcommand := line.command.Name()
	for _, err := range line.flagErrors {
		a.printWarning(fmt.Sprintf("hook %s ignores an argument: %v", subcommand, err))
	}
	if len(line.positionals) > 0 {
		a.printWarning(fmt.Sprintf("hook %s ignores %s", subcommand, strings.Join(line.positionals, " ")))
	}

	hook := agent.Hook{
		Subcommand: subcommand,
		Agent:      line.flagValue("agent"),
		As:         line.flagValue("as"),
		Dir:        a.directory,
		Env:        a.env,
		Warn:       a.printWarning,
	}
	hook.Executable, _ = os.Executable() // an error only disables the background fetch
	if !terminal.IsTerminal(a.stdin) {
		hook.Stdin = a.stdin
	}

	response := hook.Run(ctx)
	if response != "" {
		_, _ = io.WriteString(a.stdout, response) // fails only if the host has stopped reading
	}
}
