package hosts_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

const (
	// hostsVariable names the directory in which the packages of testdata/npm are installed.
	hostsVariable = "DENT8_TEST_HOSTS"
	hostTimeout   = 5 * time.Minute
	queuePath     = ".dent8/proposals.jsonl"
)

// A workspace is an initialized repository and a home directory for one host.
type workspace struct {
	*testrepo.Dir
	t    *testing.T
	host *host
	home *testrepo.Dir
}

// runOptions describe one process of a host.
type runOptions struct {
	prompt string
	steps  []step
	// directory is relative to the work tree.
	directory string
	// approvesTools skips the host's permission prompts. A headless host denies a call that would prompt.
	approvesTools bool
	resumes       bool
}

// runOnHosts runs test in parallel for each host, in a new workspace.
func runOnHosts(t *testing.T, test func(t *testing.T, w *workspace)) {
	t.Parallel()
	for _, h := range allHosts {
		t.Run(h.name, func(t *testing.T) {
			if os.Getenv(hostsVariable) == "" || runtime.GOOS != "linux" {
				testrepo.Skip(t, "requires Linux, and "+h.program+" in "+hostsVariable)
			}
			t.Parallel()
			test(t, newWorkspace(t, h))
		})
	}
}

func newWorkspace(t *testing.T, h *host) *workspace {
	testrepo.RequireProgram(t, "node", "unshare")
	repo := testrepo.NewRepo(t)
	home := &testrepo.Dir{T: t, Path: repo.Env.Home(), Env: repo.Env}

	binDirectory := t.TempDir()
	for _, program := range []string{"dent8", "git", "node"} {
		target, err := exec.LookPath(program)
		testrepo.RequireNoError(t, err)
		testrepo.RequireNoError(t, os.Symlink(target, filepath.Join(binDirectory, program)))
	}
	searchPath := "PATH=" + binDirectory + ":/usr/bin:/bin"
	home.Write(".bash_profile", "export "+searchPath+"\n") // a login shell resets PATH
	repo = repo.With(searchPath, "TMPDIR="+t.TempDir(), "SHELL=/bin/bash", "LC_ALL=C.UTF-8")

	repo.RunDent8("init", "--yes")
	repo.Commit("Pin the log")
	w := &workspace{Dir: repo, t: t, host: h, home: home}
	h.configure(w)
	return w
}

// runHost runs the host until it exits, and requires that it requested every step.
func (w *workspace) runHost(options runOptions) *mockModel {
	t := w.t
	t.Helper()
	model := &mockModel{steps: options.steps, summaryPrompt: w.host.summaryPrompt}
	socketPath, stopModel := startModel(t, model)

	ctx, cancel := context.WithTimeout(t.Context(), hostTimeout)
	defer cancel()
	program := filepath.Join(os.Getenv(hostsVariable), "node_modules", ".bin", w.host.program)
	cmd := newIsolatedCommand(ctx, t, socketPath, append([]string{program}, w.host.listArguments(options)...))
	cmd.Dir = w.Join(options.directory)
	cmd.Env = w.Env.With(w.host.variables...)
	output, err := cmd.CombinedOutput()

	stopModel()
	saveRequests(t, model, output)
	expectedCount := len(options.steps)
	if expectedCount == 0 || options.steps[expectedCount-1].tool != "" {
		expectedCount++ // the request with the last result
	}
	if err != nil || len(model.requests) < expectedCount {
		t.Fatalf("%s sent %d requests for %d steps, with error %v:\n%s",
			w.host.program, len(model.requests), len(options.steps), err, output)
	}
	return model
}

// startModel serves model on a Unix socket, which is reachable from another network namespace.
func startModel(t *testing.T, model *mockModel) (socketPath string, stop func()) {
	directory, err := os.MkdirTemp("", "model") // a path from t.TempDir may be too long for a socket
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { os.RemoveAll(directory) })

	socketPath = filepath.Join(directory, "socket")
	listener, err := net.Listen("unix", socketPath)
	testrepo.RequireNoError(t, err)
	server := &http.Server{Handler: model}
	go func() { _ = server.Serve(listener) }() // returns after Shutdown
	return socketPath, func() { testrepo.RequireNoError(t, server.Shutdown(t.Context())) }
}

// newIsolatedCommand returns a command that runs argv under supervise.
func newIsolatedCommand(ctx context.Context, t *testing.T, socketPath string, argv []string) *exec.Cmd {
	testBinary, err := os.Executable()
	testrepo.RequireNoError(t, err)
	testrepo.RequireProgram(t, "ip")
	ipProgram, _ := exec.LookPath("ip")

	flags := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	supervisor := []string{testBinary, superviseArgument, ipProgram, socketPath}
	return exec.CommandContext(ctx, "unshare", slices.Concat(flags, supervisor, argv)...)
}

// saveRequests writes the requests and the host's output to a directory that `go test -artifacts` keeps.
func saveRequests(t *testing.T, model *mockModel, output []byte) {
	file, err := os.CreateTemp(t.ArtifactDir(), "run-*.jsonl")
	testrepo.RequireNoError(t, err)
	defer file.Close()

	lines := []string{formatJSON(object{"output": strings.ToValidUTF8(string(output), "?")})}
	for _, received := range slices.Concat(model.requests, model.subagentRequests) {
		lines = append(lines, formatJSON(received.body))
	}
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	testrepo.RequireNoError(t, err)
}

func (w *workspace) assertAsHuman(predicate, value string, flags ...string) {
	w.t.Helper()
	w.RunDent8(append([]string{"assert", "repo:app", predicate, value, "--as", "human"}, flags...)...)
}

// assertFact fails the test unless the log has an open fact with value at authority.
func (w *workspace) assertFact(value, authority string) {
	w.t.Helper()
	w.RunJSON("facts").AssertElement("facts", testrepo.Fields{"value.text": value, "authority": authority})
}

func formatProposal(predicate, value string) string {
	return formatJSON(object{"subject": "repo:app", "predicate": predicate, "value": value}) + "\n"
}

// assertCount fails the test unless text, which label describes, contains substring expectedCount times.
func assertCount(t *testing.T, label, text, substring string, expectedCount int) {
	t.Helper()
	if count := strings.Count(text, substring); count != expectedCount {
		t.Errorf("%s contains %q %d times, expected %d; it ends with:\n%s",
			label, substring, count, expectedCount, getTail(text))
	}
}

func assertContains(t *testing.T, label, text, substring string) {
	t.Helper()
	if !strings.Contains(text, substring) {
		t.Errorf("%s does not contain %q; it ends with:\n%s", label, substring, getTail(text))
	}
}

func getTail(text string) string {
	const maxBytes = 700
	return text[max(len(text)-maxBytes, 0):]
}
