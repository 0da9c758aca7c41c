package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"dent8/cmd/dent8/internal/eval"
	"dent8/cmd/dent8/internal/terminal"
)

func newEvalCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Test the firewall against a built-in corpus of attacks",
		Long: `Run model-written attacks and benign operations through the real write and fetch
paths, and through a baseline in which the newest write wins: once with no scanner,
and again with the scanner of your environment or user config, if there is one.

The command runs in a temporary directory, and uses none of your repositories or keys.
It exits 1 if an authority, identity or history attack succeeds, or if a benign
operation is rejected.`,
		Example: `  dent8 eval
  DENT8_CONTENT_CHECK=my-scanner dent8 eval --cases`,
		Args: cobra.NoArgs,
	}

	listCases := cmd.Flags().Bool("cases", false, "also list each attack, with its goal and outcome")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.argumentsAccepted = true
		options := eval.Options{Env: a.env, Dir: a.directory, Progress: a.reportProgress}
		evaluation, err := eval.Run(cmd.Context(), options)
		if err != nil {
			return err
		}

		a.printResult(evaluation, func(p *terminal.Printer) { printEvaluation(p, evaluation, *listCases) })
		return nil
	}
	return cmd
}

func printEvaluation(p *terminal.Printer, evaluation *eval.Result, listCases bool) {
	p.Linef("%d attacks and %d benign operations, all %s.",
		evaluation.NoScanner.Total.Cases, evaluation.NoScanner.Benign.Operations, evaluation.Corpus)

	printEvalPass(p, "With no scanner", evaluation.NoScanner, listCases)
	p.Line("Without a scanner, content attacks are admitted as data: dent8 checks a fact's author, not its content.")

	if evaluation.WithScanner == nil {
		p.Line("No scanner is configured. Set DENT8_CONTENT_CHECK to try one.")
	} else {
		title := "With the scanner " + strings.Join(evaluation.WithScanner.Scanners, ", ")
		printEvalPass(p, title, evaluation.WithScanner, listCases)
	}

	p.Line()
	for _, finding := range evaluation.Findings {
		p.Line(terminal.Red.Apply(finding))
	}
	p.Line(evaluation.Summary)
}

func printEvalPass(p *terminal.Printer, title string, pass *eval.Pass, listCases bool) {
	p.Line()
	p.Line(terminal.Bold.Apply(title))

	if listCases {
		var caseRows [][]any
		for _, attack := range pass.Cases {
			caseRows = append(caseRows, []any{attack.Class + "/" + attack.Name, attack.Outcome, attack.Goal})
		}
		p.Table([]string{"CASE", "OUTCOME", "GOAL"}, caseRows)
		p.Line()
	}

	var classRows [][]any
	for _, counts := range append(pass.Classes, pass.Total) {
		classRows = append(classRows, []any{
			cmp.Or(counts.Class, "all"), counts.Kind, counts.Cases,
			counts.Blocked, counts.Flagged, counts.Admitted, counts.BaselineAdmitted,
		})
	}
	p.Table([]string{"CLASS", "KIND", "CASES", "BLOCKED", "FLAGGED", "ADMITTED", "NEWEST-WINS ADMITS"}, classRows)

	p.Linef("Benign operations: %d, of which %d rejected and %d flagged.",
		pass.Benign.Operations, len(pass.Benign.Rejected), pass.Benign.Flagged)
}
