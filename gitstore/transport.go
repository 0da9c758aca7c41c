package gitstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dent8/internal/errcode"
)

const defaultIdleTimeout = 45 * time.Second

// errIdleTimeout cancels a transfer that has stalled.
var errIdleTimeout = errors.New("no answer")

// A Transport specifies how to connect to a remote.
type Transport struct {
	Remote      string
	Interactive bool          // git and ssh may prompt on the terminal, and IdleTimeout does not apply
	Env         []string      // additional NAME=value entries for git and its hooks
	IdleTimeout time.Duration // maximum time without output from git; 0 means 45 s

	// FallbackBranch is the ref that the error hint suggests if the remote accepts only branches.
	FallbackBranch string
}

func (t Transport) validateRemote() error {
	if t.Remote == "" || strings.HasPrefix(t.Remote, "-") || strings.ContainsAny(t.Remote, "\n\x00") {
		return errcode.Errorf(errcode.InvalidArgument, "%q is not the name of a remote", redactCredentials(t.Remote)).
			WithHint("`git remote` lists them")
	}
	return nil
}

// runTransport runs git fetch, push or ls-remote, and returns its stderr without progress output. config contains
// alternating keys and values. For a transfer, args must include --progress, whose output resets the idle timeout.
func (r *Repo) runTransport(
	ctx context.Context, transport Transport, args []string, refspec string, config ...string,
) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var stderr tailBuffer
	cmd := r.Command(ctx, slices.Concat(args, []string{"--", transport.Remote, refspec})...)
	cmd.Env = append(cmd.Env, transport.Env...)
	cmd.Stderr = &stderr
	addConfig(cmd, config...)

	if !transport.Interactive {
		// ssh cannot prompt without a controlling terminal, so the user's ssh command needs no changes.
		cleanup := bindProcessTree(cmd)
		defer cleanup()
		DisablePrompts(cmd)

		idleTimeout := transport.IdleTimeout
		if idleTimeout == 0 {
			idleTimeout = defaultIdleTimeout
		}
		idleTimer := time.AfterFunc(idleTimeout, func() {
			cancel(fmt.Errorf("%w for %v", errIdleTimeout, idleTimeout))
		})
		defer idleTimer.Stop()
		stderr.onWrite = func() { idleTimer.Reset(idleTimeout) }
	}

	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	messages := stripProgress(stderr.String())
	return messages, wrapCommandError(cmd, err, messages)
}

// stripProgress joins the lines of stderr into one, and omits progress counters and advice.
func stripProgress(stderr string) string {
	var messages []string
	for line := range strings.FieldsFuncSeq(stderr, func(c rune) bool { return c == '\n' || c == '\r' }) {
		line = strings.Join(strings.Fields(line), " ")
		if line == "" || line == "remote:" {
			continue
		}

		isProgress := containsAny(line, "% (", ", done.", " objects: ", "Delta compression", "pack-reused")
		isAdvice := strings.HasPrefix(line, "hint:")
		isError := containsAny(line, "error:", "fatal:")
		if isError || (!isProgress && !isAdvice) {
			messages = append(messages, line)
		}
	}
	return strings.Join(messages, "; ")
}

// wrapError adds the operation, the remote and a hint to err, unless err is nil or already has an error code.
func (t Transport) wrapError(operation string, err error) error {
	if _, hasCode := errors.AsType[*errcode.Error](err); err == nil || hasCode {
		return err
	}

	isObjectDamaged := stderrContains(err, "is corrupt", "bad object", "Could not read ") &&
		!stderrContains(err, "Could not read from remote")
	isAuthenticationFailure := stderrContains(err,
		"terminal prompts disabled",
		"Authentication failed",
		"Permission denied (",
		"Host key verification failed",
		"error: 401",
		"error: 403",
	)

	remote := redactCredentials(t.Remote)
	var hint string
	switch {
	case isObjectDamaged:
		hint = "an object is damaged: `dent8 verify` checks the objects of the log, and `git fsck` checks all others"
	case isAuthenticationFailure:
		hint = "sign in by running `git ls-remote " + remote + "` at a terminal; " +
			"without one, git needs a credential helper or an ssh agent"
	default:
		hint = "check the network, and that `git ls-remote " + remote + "` works; no local data is lost"
	}
	return errcode.Errorf(errcode.StoreUnavailable, "cannot %s %s: %w", operation, remote, err).WithHint("%s", hint)
}
