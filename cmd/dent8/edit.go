package main

import (
	"cmp"
	"context"
	"os/exec"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/cmd/dent8/internal/upkeep"
	"dent8/firewall"
	"dent8/internal/errcode"
)

func newEditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit",
		Short:   "Change several facts in your editor, as one batch",
		Example: "  dent8 edit --match deploy",
		Args:    cobra.NoArgs,
	}

	var options upkeep.EditOptions
	addListFilterFlags(cmd, &options.Filter)
	cmd.Flags().StringVar(&options.ResumeName, "resume", "", "continue the failed edit `NAME`")

	run := func(ctx context.Context, fw *firewall.Firewall, _ []string) (*upkeep.EditResult, error) {
		editorWords, err := a.getEditorCommand()
		if err != nil {
			return nil, err
		}
		options.RunEditor = func(path string) error { return a.runEditor(ctx, editorWords, path) }
		return upkeep.Edit(ctx, fw, options)
	}
	cmd.RunE = a.newRunFunc(run, printEditResult)
	return cmd
}

// getEditorCommand returns the words of $VISUAL, or else of $EDITOR.
func (a *app) getEditorCommand() ([]string, error) {
	editor := cmp.Or(a.env.Get("VISUAL"), a.env.Get("EDITOR"))
	if editor == "" && a.isCallerPerson() {
		editor = "vi"
	}

	words, err := shell.Fields(editor, a.env.Get)
	if err != nil || len(words) == 0 {
		return nil, errcode.Errorf(errcode.InvalidArgument, "$VISUAL or $EDITOR must be a command, but is %q", editor).
			WithHint("set EDITOR to a command that waits until the file is closed, such as \"code --wait\"")
	}
	return words, nil
}

func (a *app) runEditor(ctx context.Context, editorWords []string, path string) error {
	editor := exec.CommandContext(ctx, editorWords[0], append(editorWords[1:], path)...)
	editor.Env = a.env
	editor.Stdin = a.stdin
	editor.Stdout = a.stderr // stdout contains only the result
	editor.Stderr = a.stderr
	if err := editor.Run(); err != nil {
		return errcode.Errorf(errcode.InvalidArgument, "run the editor %q: %v", editorWords[0], err)
	}
	return nil
}

func printEditResult(p *terminal.Printer, edited *upkeep.EditResult) {
	for _, written := range edited.Writes {
		p.Line(formatWriteStatus(written.Status, written.Message)...)
	}
	p.Line(edited.Message)
}
