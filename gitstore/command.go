package gitstore

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"dent8/internal/environ"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// Command returns a git command that runs at the root of the repository, in the environment passed to [Open]. It
// prints English messages, ignores replace refs and grafts, and acquires no optional locks.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	gitPath, err := findGit(r.env)
	cmd := exec.CommandContext(ctx, gitPath, args...)
	if err != nil {
		cmd.Err = err
	}

	cmd.Dir = cmp.Or(r.WorkTree, r.GitDir)
	// GIT_CONFIG would redirect `git config`, but no other subcommand, to another file.
	cmd.Env = r.env.Without("GIT_CONFIG").With(
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_GRAFT_FILE="+os.DevNull+"/none",
	)
	cmd.WaitDelay = time.Second
	return cmd
}

// Output runs [Repo.Command] and returns its stdout without the final newline. An error includes git's stderr and
// wraps the [exec.ExitError].
func (r *Repo) Output(ctx context.Context, args ...string) (string, error) {
	stdout, err := captureOutput(r.Command(ctx, args...))
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return stdout, err
}

// findGit searches the PATH of env, then the PATH of this process.
func findGit(env environ.Env) (string, error) {
	if path, found := fsutil.FindOnPath(env.Get("PATH"), "git"); found {
		return path, nil
	}

	path, err := exec.LookPath("git")
	if err != nil {
		return "git", errcode.Errorf(errcode.StoreUnavailable, "cannot run git: %w", exec.ErrNotFound).
			WithHint("install git 2.31 or later, and put it on PATH")
	}
	return path, nil
}

// newOfflineCommand returns a git command that reads only the objects on disk: it ignores the commit-graph, and does
// not fetch the objects that a partial clone is missing.
func (r *Repo) newOfflineCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := r.Command(ctx, args...)
	addConfig(cmd, "core.commitGraph", "false")
	disableLazyFetch(cmd)
	return cmd
}

// addConfig passes alternating config keys and values to cmd. It uses the environment, because -c cannot express every
// remote name in a key.
func addConfig(cmd *exec.Cmd, keysAndValues ...string) {
	count, _ := strconv.Atoi(environ.Env(cmd.Env).Get("GIT_CONFIG_COUNT"))
	for pair := range slices.Chunk(keysAndValues, 2) {
		cmd.Env = append(cmd.Env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, pair[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, pair[1]),
		)
		count++
	}
	cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// captureOutput runs cmd and returns its stdout without the final newline.
func captureOutput(cmd *exec.Cmd) (string, error) {
	var stderr tailBuffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	return strings.TrimSuffix(string(stdout), "\n"), wrapCommandError(cmd, err, stderr.String())
}
