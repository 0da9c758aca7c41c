package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/daemon"
	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

// A writeSpec describes one of the write commands, which differ only in their operation and flags.
type writeSpec struct {
	op      fact.Op
	summary string
	// arguments is the part of the usage line that follows SUBJECT PREDICATE.
	arguments string
	// example is the part of the example that follows the command name.
	example string
}

func listWriteCommands() []commandSpec {
	specs := []writeSpec{
		{
			op:        fact.Assert,
			summary:   "Record a fact",
			arguments: " VALUE",
			example:   `repo:app test_command "make test" --cite Makefile:12-13 --as human`,
		},
		{
			op:        fact.Supersede,
			summary:   "Replace a stream's facts with a new value",
			arguments: " VALUE",
			example:   "repo:app database sqlite --as human",
		},
		{
			op:        fact.Contradict,
			summary:   "Dispute a fact, at any authority",
			arguments: " VALUE",
			example:   `repo:app database mysql --evidence "compose.yaml starts mysql"`,
		},
		{
			op:        fact.Derive,
			summary:   "Record a fact that depends on another",
			arguments: " VALUE --basis SUBJECT PREDICATE",
			example:   "repo:app driver pgx --basis repo:app database",
		},
		{
			op:        fact.Reinforce,
			summary:   "Confirm a fact, and update its citations to the current content",
			arguments: " [VALUE]",
			example:   "repo:app test_command --as human",
		},
		{
			op:      fact.Retract,
			summary: "Withdraw a fact, so that no lower authority can reassert it",
			example: "repo:app note --fact 3f9a1c07 --as human",
		},
		{
			op:      fact.Expire,
			summary: "Close a fact that no longer applies",
			example: "branch:main status",
		},
	}

	var commands []commandSpec
	for _, spec := range specs {
		build := func(a *app) *cobra.Command { return newWriteCommand(a, spec) }
		commands = append(commands, commandSpec{name: string(spec.op), build: build})
	}
	return commands
}

func newWriteCommand(a *app, spec writeSpec) *cobra.Command {
	name := string(spec.op)
	cmd := &cobra.Command{
		Use:               name + " SUBJECT PREDICATE" + spec.arguments,
		Short:             spec.summary,
		Example:           "  dent8 " + name + " " + spec.example,
		ValidArgsFunction: a.completeStreamName,
	}
	switch {
	case spec.op.CreatesFact():
		cmd.Args = requireNameAndArgs(1, 1)
	case spec.op == fact.Reinforce:
		cmd.Args = requireNameAndArgs(0, 1)
	default:
		cmd.Args = requireNameAndArgs(0, 0)
	}

	request := firewall.Request{Op: name}
	var isJSONValue bool
	addWriteFlags(cmd, spec.op, &request, &isJSONValue)

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*write.Result, error) {
		if err := a.parseWriteArguments(&request, args, isJSONValue); err != nil {
			return nil, err
		}
		if err := resolveFactIDs(ctx, fw, &request); err != nil {
			return nil, err
		}
		request.CiteFrom = fw.Workspace.ResolvePath(".")
		return a.submitWrite(ctx, fw, request)
	}
	cmd.RunE = a.newRunFunc(run, printWriteResult)
	return cmd
}

// addWriteFlags defines the flags that apply to op. They set request and isJSONValue.
func addWriteFlags(cmd *cobra.Command, op fact.Op, request *firewall.Request, isJSONValue *bool) {
	addAttributionFlags(cmd, &request.Authority, &request.Source)
	flags := cmd.Flags()
	flags.StringArrayVar((*[]string)(&request.Evidence), "evidence", nil, "`TEXT` that supports the write (repeatable)")

	if op != fact.Assert {
		flags.StringVar(&request.Fact, "fact", "", "select the target fact, or the basis, by a prefix of its `ID`")
	}
	if op.CreatesFact() || op == fact.Reinforce {
		flags.StringArrayVar((*[]string)(&request.Cite), "cite", nil,
			"`PATH`[#NAME|#/KEY|#text=STRING|:FROM-TO] or exists:PATH that makes the fact true (repeatable)")
		flags.StringArrayVar((*[]string)(&request.AppliesTo), "applies-to", nil,
			"directory or `GLOB` from the repository root to which the fact applies (repeatable)")
		flags.StringVar(&request.Heading, "heading", "", "`TEXT` that is always shown with the fact, such as Never")
		flags.BoolVar(isJSONValue, "json", false, "VALUE is JSON, not text")
	}
	if op.CreatesFact() {
		flags.StringVar((*string)(&request.ValidFrom), "valid-from", "", "`TIME` from which the fact is valid")
		flags.StringVar((*string)(&request.ValidTo), "valid-to", "",
			"`TIME` until which the fact is valid; a date includes that day")
		flags.BoolVar(&request.Always, "always", false, "put the fact first in the start pack (needs a key above low)")
		flags.StringVar(&request.TTL, "ttl", "", "`DURATION` for which the fact is valid, such as 12h")
	}
	if op == fact.Retract {
		flags.BoolVar(&request.Redact, "redact", false,
			"also hide the text from every command on every clone (needs a key above low)")
	}
	if op == fact.Derive {
		addBasisFlag(cmd, request)
	}
}

// addBasisFlag defines the required flag --basis SUBJECT PREDICATE, which sets the basis of request.
func addBasisFlag(cmd *cobra.Command, request *firewall.Request) {
	const predicateFlag = "basis-predicate"
	setBasis := func(subject string) error {
		if request.Basis != "" {
			return errcode.Errorf(errcode.InvalidArgument, "--basis is repeated, but a fact has one basis")
		}
		request.Basis = subject
		return nil
	}

	flags := cmd.Flags()
	flags.Func("basis", "the stream that the fact depends on: `SUBJECT` PREDICATE, or a URI", setBasis)
	markFlagRequired(cmd, "basis")
	flags.StringVar(&request.BasisPredicate, predicateFlag, "", "")

	// These fail only for an unknown flag.
	_ = flags.MarkHidden(predicateFlag)
	_ = flags.SetAnnotation("basis", predicateFlagAnnotation, []string{predicateFlag})
}

// parseWriteArguments sets the stream name and the value of request from args. A value or an item of evidence that
// is "-" is read from stdin.
func (a *app) parseWriteArguments(request *firewall.Request, args []string, isJSONValue bool) error {
	var valueArgs []string
	request.Subject, request.Predicate, valueArgs = splitStreamName(args)

	if len(valueArgs) > 0 {
		value, err := a.parseValue(valueArgs[0], isJSONValue)
		if err != nil {
			return err
		}
		request.Value = value
	}

	for index, argument := range request.Evidence {
		text, err := a.resolveText(argument)
		if err != nil {
			return err
		}
		request.Evidence[index] = text
	}
	return nil
}

// submitWrite submits request to fw, or to the daemon if the environment specifies its socket.
func (a *app) submitWrite(ctx context.Context, fw *firewall.Firewall, request firewall.Request) (*write.Result, error) {
	requestedSocket := a.env.Get(daemon.SocketVar)
	if requestedSocket == "" {
		return fw.Write(ctx, request)
	}

	socketPath, err := daemon.ResolveSocketPath(fw, requestedSocket)
	if err != nil {
		return nil, err
	}
	return daemon.Write(ctx, fw, socketPath, request, a.isAgentEnvironment())
}

// printWriteResult prints an accepted write. printResult reports a failed one on stderr.
func printWriteResult(p *terminal.Printer, written *write.Result) {
	if !written.Accepted {
		return
	}
	p.Line(formatWriteStatus(written.Status, written.Message)...)

	signer := "signed as " + written.Source
	if written.AgentKey {
		signer = "signed with this clone's agent key"
	}
	p.Line(terminal.Dim.Apply("  fact " + written.FactID.Short() + ", commit " + written.Commit.Short() + ", " + signer))

	for _, similar := range written.Similar {
		p.Line("  similar: ", similar.FactID.Short(), " ", similar.Value.Display, " (", similar.Authority, ")")
	}
	for _, suggestion := range written.CiteSuggestions {
		var flags []string
		for _, anchor := range suggestion.Anchors {
			flags = append(flags, "--cite "+safetext.QuoteShell(anchor))
		}
		p.Line("  tip: instead of ", suggestion.Cite, ", an anchor drifts less often: ", strings.Join(flags, " or "))
	}
}
