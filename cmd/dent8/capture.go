package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/capture"
)

func newCaptureCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture [FILE]",
		Short: "Submit proposals, one JSON object per line, to the firewall",
		Long: `Submit the proposals in FILE or standard input to the firewall. Every line is
processed. The exit code is 2 if any was malformed, otherwise 1 if any was rejected.`,
		Example: `  echo '{"subject": "repo:app", "predicate": "note", "value": "CI needs Docker"}' | dent8 capture
  dent8 capture .dent8/proposals.jsonl --consume`,
		Args: cobra.MaximumNArgs(1),
	}

	var options capture.Options
	addAttributionFlags(cmd, &options.Authority, &options.Source)
	flags := cmd.Flags()
	flags.BoolVar(&options.Consume, "consume", false, "empty FILE, and store the failed lines in the inbox")
	flags.BoolVar(&options.KeepFailed, "keep-failed", false, "with --consume, write the failed lines back to FILE")

	run := func(ctx context.Context, fw *firewall.Firewall, args []string) (*capture.Result, error) {
		if len(args) == 0 || args[0] == "-" {
			return fw.Capturer.CaptureStream(ctx, a.stdin, options)
		}
		return fw.Capturer.CaptureFile(ctx, args[0], options)
	}
	cmd.RunE = a.newRunFunc(run, a.printCaptureResult)
	return cmd
}

func (a *app) printCaptureResult(p *terminal.Printer, captured *capture.Result) {
	for _, line := range captured.Results {
		prefix := []any{fmt.Sprintf("line %d: ", line.Line)}
		p.Line(append(prefix, formatWriteStatus(line.Status, line.Message)...)...)
	}
	p.Line(captured.Message)

	flushBeforeStderr(p)
	if captured.Inboxed > 0 {
		a.printHint(fmt.Sprintf("%d proposal(s) are in the inbox: see `dent8 review`", captured.Inboxed))
		return
	}
	a.printLineHints(captured.Results)
}

// printLineHints prints the first few distinct hints of lines.
func (a *app) printLineHints(lines []capture.LineResult) {
	const maxHints = 3

	var printedHints []string
	for _, line := range lines {
		if line.Hint == "" || slices.Contains(printedHints, line.Hint) {
			continue
		}

		a.printHint(fmt.Sprintf("line %d: %s", line.Line, line.Hint))
		printedHints = append(printedHints, line.Hint)
		if len(printedHints) == maxHints {
			return
		}
	}
}
