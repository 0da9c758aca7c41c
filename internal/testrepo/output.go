package testrepo

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// An Output is the result of running a program.
type Output struct {
	t              testing.TB
	command        string
	Stdout, Stderr string
	Exit           int
}

// Exec runs a program that may fail.
func (d *Dir) Exec(stdin, name string, args ...string) Output {
	d.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := d.Command(name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		d.T.Errorf("%s: %v", name, err)
	}
	return Output{
		t:       d.T,
		command: strings.Join(cmd.Args, " "),
		Stdout:  stdout.String(),
		Stderr:  stderr.String(),
		Exit:    cmd.ProcessState.ExitCode(),
	}
}

// RunDent8 runs dent8, which must succeed.
func (d *Dir) RunDent8(args ...string) Output {
	d.T.Helper()
	return d.Exec("", "dent8", args...).RequireExitCode(0)
}

// RequireErrorCode runs dent8 with JSON output. It must fail with the given code.
func (d *Dir) RequireErrorCode(code string, args ...string) Output {
	d.T.Helper()
	output := d.Exec("", "dent8", append([]string{"-o", "json"}, args...)...)
	if output.Exit == 0 || output.Field("code") != code {
		d.T.Fatalf("expected a failure with code %s\n%s", code, output)
	}
	return output
}

// With returns a copy of d with additional environment variables.
func (d *Dir) With(variables ...string) *Dir {
	return &Dir{T: d.T, Path: d.Path, Env: d.Env.With(variables...)}
}

func (o Output) String() string {
	return fmt.Sprintf("%s: exit %d\nstdout: %s\nstderr: %s", o.command, o.Exit, o.Stdout, o.Stderr)
}

// RequireExitCode stops the test unless the exit code is code.
func (o Output) RequireExitCode(code int) Output {
	o.t.Helper()
	if o.Exit != code {
		o.t.Fatalf("expected exit code %d\n%s", code, o)
	}
	return o
}

// AssertContains fails the test unless stdout or stderr contains each text.
func (o Output) AssertContains(texts ...string) Output {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Errorf("expected %q in the output\n%s", text, o)
		}
	}
	return o
}

// AssertNotContains fails the test if stdout or stderr contains any of the texts.
func (o Output) AssertNotContains(texts ...string) Output {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Errorf("unexpected %q in the output\n%s", text, o)
		}
	}
	return o
}

// Field returns a field of the JSON on stdout, as [Field] does.
func (o Output) Field(path string) string {
	o.t.Helper()
	value, err := Field(o.Stdout, path)
	if err != nil {
		o.t.Fatalf("%v\n%s", err, o)
	}
	return value
}

// Field returns the value at a path such as facts.0.value.text in a JSON document. A string is returned unquoted, and
// any other value as JSON. The path segment # selects the length of an array.
func Field(document, path string) (string, error) {
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		return "", err
	}

	for segment := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		array, isArray := value.([]any)
		member, found := object[segment]
		index, parseErr := strconv.Atoi(segment)
		switch {
		case found:
			value = member
		case isArray && segment == "#":
			value = len(array)
		case parseErr == nil && 0 <= index && index < len(array):
			value = array[index]
		default:
			return "", fmt.Errorf("JSON path %s: segment %q does not exist", path, segment)
		}
	}

	if text, ok := value.(string); ok {
		return text, nil
	}
	encoded, err := json.Marshal(value, json.Deterministic(true))
	return string(encoded), err
}
