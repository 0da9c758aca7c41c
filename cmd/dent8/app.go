package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/internal/environ"
	"dent8/internal/errcode"
)

// An app is one run of the program: its streams, environment and global flags.
type app struct {
	env    environ.Env
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer

	// The values of the global flags --output, --color, --directory and --as.
	outputFormat string
	colorMode    string
	directory    string
	identityName string

	// workTree is the root of the work tree, once the repository is open.
	workTree string
	exitCode int

	// argumentsAccepted is true once the command has started. Before that, an error without a code is a usage error.
	argumentsAccepted bool
	// progressVisible is true if the last line on stderr is an unterminated progress message.
	progressVisible bool
	// progressReported is true once any progress has been reported, even if stderr is not a terminal.
	progressReported bool
	// stdinConsumed is true once an argument of "-" has read stdin.
	stdinConsumed bool
}

// run executes the command that args select, and returns the exit code.
func (a *app) run(ctx context.Context, args []string) int {
	line := a.parseCommandLine(args)
	names := line.commandNames()
	if len(names) > 0 && names[0] == "hook" {
		a.runHook(ctx, line)
		return exitOK
	}

	cmd, err := a.executeCommand(ctx, line, args)
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if err == nil {
		return a.exitCode
	}

	_, hasCode := errors.AsType[*errcode.Error](err)
	if !hasCode && !a.argumentsAccepted {
		err = newUsageError(cmd, err)
	}

	// The error may precede cobra's assignment of the flags.
	a.outputFormat = strings.ToLower(line.flagValue("output"))
	a.colorMode = cmp.Or(line.flagValue("color"), a.colorMode)
	a.printResult(result.NewFailure(getToolName(cmd), err), nil)
	return a.exitCode
}

// executeCommand runs line, which was parsed from args, and returns the command that ran.
func (a *app) executeCommand(ctx context.Context, line *commandLine, args []string) (*cobra.Command, error) {
	root := line.command.Root()
	isCompletionRequest := len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
	hasVersionFlag := line.flagValue("version") == "true"

	switch {
	case isCompletionRequest: // the arguments are incomplete by definition
		root.SetArgs(args)
	case len(line.flagErrors) > 0:
		return line.command, line.flagErrors[0]
	case hasVersionFlag && len(line.positionals) > 0:
		return line.command, errcode.Errorf(errcode.InvalidArgument, "--version takes no positional arguments").
			WithHint("put -- before a value that looks like a flag")
	case hasVersionFlag: // cobra's own --version uses text/template, and linking that slows every start
		_, err := fmt.Fprintln(a.stdout, "dent8", version)
		return root, err
	default:
		root.SetArgs(line.canonicalArgs())
	}

	if a.isAgentEnvironment() {
		removeIdentityExamples(root)
	}
	return root.ExecuteContextC(ctx)
}

// getToolName returns the value of the JSON field "tool" for cmd, such as "identity list".
func getToolName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), "dent8 ")
}

// A runFunc is the RunE function of a cobra command.
type runFunc = func(cmd *cobra.Command, args []string) error

// A resultPointer is a pointer to the result of a command.
type resultPointer interface {
	comparable
	result.Result
}

// newRunFunc returns a function that opens the firewall, calls execute, and prints the result as JSON or with
// printText. If execute returns an error together with a result that has an error code, that result is printed.
func (a *app) newRunFunc[R resultPointer](
	execute func(ctx context.Context, fw *firewall.Firewall, args []string) (R, error),
	printText func(*terminal.Printer, R),
) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		a.argumentsAccepted = true
		fw, err := firewall.Open(a.newFirewallOptions(cmd.Context()))
		if err != nil {
			return err
		}
		a.workTree = fw.Workspace.Repo.WorkTree

		var nilResult R
		commandResult, err := execute(cmd.Context(), fw, args)
		if err != nil {
			resultReportsError := commandResult != nilResult && commandResult.GetHeader().Code != ""
			if !resultReportsError {
				return err
			}
		}

		commandResult.GetHeader().Tool = getToolName(cmd)
		a.printResult(commandResult, func(p *terminal.Printer) { printText(p, commandResult) })
		return nil
	}
}
