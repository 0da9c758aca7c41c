// Package testrepo creates real git repositories for tests. Each has its own HOME and a clean environment, so that no
// test reads or modifies the user's configuration.
package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/internal/environ"
)

// A Dir is a directory and the environment of the commands that run in it.
type Dir struct {
	T    testing.TB
	Path string
	Env  environ.Env
}

// Env returns a clean environment with the given HOME.
func Env(home string) environ.Env {
	return environ.Env{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
		"DENT8_BACKGROUND_FETCH=0", // a detached process could outlive the test's directory
	}.With(instrumentationEnv...)
}

// New returns an empty directory with its own HOME.
func New(t testing.TB) *Dir {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	RequireNoError(t, err)

	d := &Dir{T: t, Path: filepath.Join(root, "app"), Env: Env(filepath.Join(root, "home"))}
	RequireNoError(t, os.Mkdir(d.Path, 0o755))
	RequireNoError(t, os.Mkdir(d.Env.Home(), 0o700))
	return d
}

// NewRepo returns a new repository on branch main. The flags are passed to git init.
func NewRepo(t testing.TB, flags ...string) *Dir {
	t.Helper()
	d := New(t)
	d.Git(append([]string{"init", "-q", "-b", "main"}, flags...)...)
	return d
}

// Clone returns a clone of d, with its own HOME. The flags are passed to git clone.
func (d *Dir) Clone(flags ...string) *Dir {
	d.T.Helper()
	clone := New(d.T)
	url := "file://" + filepath.ToSlash(d.Path)
	clone.Git(slices.Concat([]string{"clone", "-q"}, flags, []string{url, "."})...)
	return clone
}

// Command returns a command that runs in d.
func (d *Dir) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = d.Path
	cmd.Env = d.Env
	return cmd
}

// Run runs a command that must succeed, and returns its trimmed output.
func (d *Dir) Run(stdin, name string, args ...string) string {
	d.T.Helper()
	var stderr strings.Builder
	cmd := d.Command(name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr

	stdout, err := cmd.Output()
	if err != nil {
		d.T.Fatalf("%s %s: %v\n%s%s", name, strings.Join(args, " "), err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// Git runs a git command that must succeed, and returns its trimmed output.
func (d *Dir) Git(args ...string) string {
	d.T.Helper()
	return d.Run("", "git", args...)
}

// Commit commits everything in the work tree.
func (d *Dir) Commit(message string) {
	d.T.Helper()
	d.Git("add", "-A")
	d.Git("commit", "-q", "--allow-empty", "-m", message)
}

// Join returns the path of a file in d.
func (d *Dir) Join(name string) string { return filepath.Join(d.Path, filepath.FromSlash(name)) }

// Write writes a file, creates its parent directories, and returns its path. The file is executable if content starts
// with "#!".
func (d *Dir) Write(name, content string) string {
	d.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}

	RequireNoError(d.T, os.MkdirAll(filepath.Dir(d.Join(name)), 0o755))
	RequireNoError(d.T, os.WriteFile(d.Join(name), []byte(content), mode))
	return d.Join(name)
}

// Read returns a file's content.
func (d *Dir) Read(name string) string {
	d.T.Helper()
	content, err := os.ReadFile(d.Join(name))
	RequireNoError(d.T, err)
	return string(content)
}

// RequireNoError stops the test if err is not nil.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// RequireProgram skips the test if a program is missing. Under CI it fails instead.
func RequireProgram(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, "requires "+program)
		}
	}
}

// Skip skips the test with the given reason. Under CI it fails instead.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and under CI no test may be skipped", reason)
	}
	t.Skip(reason)
}
