package gitstore

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

// A commandError reports that git exited unsuccessfully.
type commandError struct {
	subcommand string
	stderr     string // without credentials
	exitErr    *exec.ExitError
}

func (e *commandError) Error() string {
	return "git " + e.subcommand + ": " + cmp.Or(e.stderr, e.exitErr.Error())
}

func (e *commandError) Unwrap() error {
	return e.exitErr
}

// wrapCommandError adds stderr to err, the result of running cmd.
func wrapCommandError(cmd *exec.Cmd, err error, stderr string) error {
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		wrapped := &commandError{stderr: redactCredentials(strings.TrimSpace(stderr)), exitErr: exitErr}
		if len(cmd.Args) > 1 {
			wrapped.subcommand = cmd.Args[1]
		}
		return wrapped
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // git succeeded, but a child such as an ssh control master is still running
	}
	return err
}

// stderrContains reports whether err wraps a commandError whose stderr contains any of substrings.
func stderrContains(err error, substrings ...string) bool {
	commandErr, ok := errors.AsType[*commandError](err)
	return ok && containsAny(commandErr.stderr, substrings...)
}

func containsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// redactCredentials removes the user name and password from each URL in text. Either can be a token.
func redactCredentials(text string) string {
	parts := strings.Split(text, "://")
	for i := 1; i < len(parts); i++ {
		url, _, _ := strings.Cut(parts[i], "\n")
		url, _, _ = strings.Cut(url, " ")
		parts[i] = parts[i][strings.LastIndexByte(url, '@')+1:]
	}
	return strings.Join(parts, "://")
}

// A tailBuffer retains the end of a stream, because a remote can write unlimited output to stderr.
type tailBuffer struct {
	data    []byte
	onWrite func() // optional
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	const retainedBytes = 8 << 10

	if b.onWrite != nil {
		b.onWrite()
	}

	b.data = append(b.data, p...)
	if len(b.data) > 2*retainedBytes {
		// Truncate at whitespace: redactCredentials would not recognize a partial URL.
		suffix := b.data[len(b.data)-retainedBytes:]
		separator := slices.IndexFunc(suffix, func(c byte) bool { return c == '\n' || c == '\r' || c == ' ' })
		b.data = slices.Clone(suffix[separator+1:])
	}
	return len(p), nil
}

func (b *tailBuffer) String() string {
	return string(b.data)
}
