package main

import (
	"strings"

	"github.com/spf13/cobra"

	"dent8/internal/errcode"
)

// newUsageError converts err, an error of cobra or of the argument parser, to an error with a code and a hint.
func newUsageError(cmd *cobra.Command, err error) error {
	// cobra provides its suggestions only as part of the message.
	message, suggestions, hasSuggestions := strings.Cut(err.Error(), "\n\nDid you mean this?")

	usageErr := errcode.Errorf(errcode.InvalidArgument, "%s", message)
	if hasSuggestions {
		return usageErr.WithHint("did you mean %s?", strings.Join(strings.Fields(suggestions), " or "))
	}
	return usageErr.WithHint("usage: %s; see --help", formatUsage(cmd))
}

func formatUsage(cmd *cobra.Command) string {
	return strings.TrimSuffix(cmd.UseLine(), " [flags]")
}

// getOptionalArgument returns the first of args, or "" if there is none.
func getOptionalArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// splitStreamName returns the SUBJECT and PREDICATE at the start of args. A URI or an ID is the subject alone.
func splitStreamName(args []string) (subject, predicate string, remaining []string) {
	if len(args) < 2 || isCompleteName(args[0]) {
		return args[0], "", args[1:]
	}
	return args[0], args[1], args[2:]
}

// requireNameAndArgs returns a validator for a stream name followed by minCount to maxCount arguments.
func requireNameAndArgs(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		nameArgCount := 2
		if len(args) > 0 && isCompleteName(args[0]) {
			nameArgCount = 1
		}
		count := len(args) - nameArgCount
		hint := "usage: " + formatUsage(cmd)

		if count < minCount {
			return errcode.Errorf(errcode.InvalidArgument, "too few arguments for %s: got %d, expected at least %d",
				cmd.Name(), len(args), nameArgCount+minCount).WithHint("%s", hint)
		}
		if count > maxCount {
			if maxCount > 0 {
				hint = "quote a value that contains spaces; " + hint
			}
			return errcode.Errorf(errcode.InvalidArgument, "too many arguments for %s: got %d, expected at most %d",
				cmd.Name(), len(args), nameArgCount+maxCount).WithHint("%s", hint)
		}
		return nil
	}
}
