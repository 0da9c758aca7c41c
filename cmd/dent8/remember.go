package main

import (
	"context"

	"github.com/spf13/cobra"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

func newRememberCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Record a note about this repository",
		Example: `  dent8 remember "Use pnpm, never npm" --always
  dent8 remember "Edit the generated client by hand" --heading Never --applies-to packages/api`,
		Args: requireOneText,
	}

	request := firewall.Request{Op: string(fact.Assert)}
	var isJSONValue bool
	addWriteFlags(cmd, fact.Assert, &request, &isJSONValue)

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*write.Result, error) {
		assertArgs := []string{fw.Workspace.Subject(), "note", args[0]}
		if err := a.parseWriteArguments(&request, assertArgs, isJSONValue); err != nil {
			return nil, err
		}
		request.CiteFrom = fw.Workspace.ResolvePath(".")
		return a.submitWrite(ctx, fw, request)
	}
	cmd.RunE = a.newRunFunc(run, printWriteResult)
	return cmd
}

func requireOneText(cmd *cobra.Command, args []string) error {
	if len(args) == 1 {
		return nil
	}
	return errcode.Errorf(errcode.InvalidArgument, "%s takes one argument, but got %d", cmd.Name(), len(args)).
		WithHint("quote the text and any glob; usage: %s", formatUsage(cmd))
}
