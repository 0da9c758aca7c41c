package proctree

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// TestMain runs the test binary as one process of a tree if its last argument is a role.
func TestMain(m *testing.M) {
	switch role := os.Args[len(os.Args)-1]; role {
	case "sleeper":
		fmt.Print("ready")
		time.Sleep(time.Minute)
		fmt.Print("survived")
	case "waiting parent":
		_ = newRoleCommand(context.Background(), "sleeper", os.Stdout).Run()
	case "exiting parent":
		if err := newRoleCommand(context.Background(), "sleeper", os.Stdout).Start(); err != nil {
			os.Exit(1)
		}
		_, _ = io.ReadAll(os.Stdin)
	case "dent8":
		_ = Run(newRoleCommand(context.Background(), "sleeper", os.Stdout))
	default:
		os.Exit(m.Run())
	}
}

func newRoleCommand(ctx context.Context, role string, stdout *os.File) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], role)
	cmd.Stdout = stdout
	return cmd
}

// monitorTree returns a pipe for the stdout of a process tree, and calls onReady when the sleeper has started.
// assertKilled blocks until every process has closed the pipe.
func monitorTree(t *testing.T, onReady func()) (stdout *os.File, assertKilled func()) {
	reader, writer, err := os.Pipe()
	testrepo.RequireNoError(t, err)

	output := make(chan string)
	go func() {
		defer reader.Close()
		first, _ := io.ReadAll(io.LimitReader(reader, int64(len("ready"))))
		onReady()
		remainder, _ := io.ReadAll(reader)
		output <- string(first) + string(remainder)
	}()

	return writer, func() {
		t.Helper()
		testrepo.RequireNoError(t, writer.Close())
		if actual := <-output; actual != "ready" {
			t.Errorf("sleeper output is %q, expected \"ready\"", actual)
		}
	}
}

func TestCancelKillsTheTree(t *testing.T) {
	for name, run := range map[string]func(*exec.Cmd) error{
		"Run": Run,
		"Bind": func(cmd *exec.Cmd) error {
			Bind(cmd)
			return cmd.Run()
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		stdout, assertKilled := monitorTree(t, cancel)
		if err := run(newRoleCommand(ctx, "waiting parent", stdout)); err == nil {
			t.Errorf("%s: a killed command succeeded", name)
		}
		assertKilled()
	}
}

func TestRunKillsRemainingDescendants(t *testing.T) {
	stdin, stdinWriter := io.Pipe()
	stdout, assertKilled := monitorTree(t, func() { _ = stdinWriter.Close() })
	cmd := newRoleCommand(t.Context(), "exiting parent", stdout)
	cmd.Stdin = stdin
	testrepo.RequireNoError(t, Run(cmd))
	assertKilled()
}

func TestChildIsKilledWithItsParent(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "freebsd" && runtime.GOOS != "windows" {
		t.Skip("this system cannot terminate a child when its parent is killed")
	}
	ctx, kill := context.WithCancel(t.Context())
	stdout, assertKilled := monitorTree(t, kill)
	if err := newRoleCommand(ctx, "dent8", stdout).Run(); err == nil {
		t.Error("a killed command succeeded")
	}
	assertKilled()
}
