package main

import (
	"io"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/fact"
	"dent8/firewall/proposal"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// resolveText returns arg, or the text of stdin if arg is "-". That text has no
// byte order mark, LF line endings, and no line ending at its end.
func (a *app) resolveText(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	if a.stdinConsumed {
		return "", errcode.Errorf(errcode.InvalidArgument,
			`more than one argument is "-", but stdin can be read only once`)
	}
	a.stdinConsumed = true
	if terminal.IsTerminal(a.stdin) {
		a.printHint(`reading the text for "-" from stdin until end of file`)
	}

	// The limit on a value applies later, since JSON may shrink when it is normalized.
	const maxBytes = proposal.MaxLineBytes
	data, err := io.ReadAll(io.LimitReader(fsutil.NewTextReader(a.stdin), maxBytes+1))
	if err != nil {
		return "", errcode.Errorf(errcode.InvalidArgument, "cannot read stdin: %w", err)
	}
	if len(data) > maxBytes {
		return "", errcode.Errorf(errcode.LimitExceeded, "stdin exceeds the limit of %d bytes", maxBytes)
	}

	text := strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	if text == "" {
		return "", errcode.Errorf(errcode.InvalidArgument, `the argument "-" reads stdin, which is empty`).
			WithHint("pipe the text in; for a literal dash, pipe in `echo -`")
	}
	return text, nil
}

// parseValue returns the value that a VALUE argument specifies, as JSON if isJSON is true.
func (a *app) parseValue(arg string, isJSON bool) (fact.Value, error) {
	text, err := a.resolveText(arg)
	if err != nil {
		return fact.Value{}, err
	}
	if isJSON {
		return fact.ParseValue([]byte(strings.TrimSpace(text)))
	}
	return fact.Text(text), nil
}
