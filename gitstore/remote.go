package gitstore

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"dent8/internal/errcode"
)

// ListRemotes returns the names of the configured remotes.
func (r *Repo) ListRemotes(ctx context.Context) ([]string, error) {
	stdout, err := r.Output(ctx, "remote")
	if err != nil || stdout == "" {
		return nil, err
	}
	return strings.Split(stdout, "\n"), nil
}

// HasRemoteConfig reports, without starting git, whether the repository's own config file sets a URL for the remote
// name. If it returns false, [Repo.ListRemotes] may still find the remote in another file.
func (r *Repo) HasRemoteConfig(name string) bool {
	urlKey := formatRemoteKey(name, "url")
	found := false
	readConfigFile(r.localConfigPath(), func(key, _ string) {
		if key == urlKey {
			found = true
		}
	})
	return found
}

// HasRemoteBranch reports whether the remote of transport has at least one branch.
func (r *Repo) HasRemoteBranch(ctx context.Context, transport Transport) (bool, error) {
	const noMatchExitCode = 2

	if err := transport.validateRemote(); err != nil {
		return false, err
	}

	_, err := r.runTransport(ctx, transport, []string{"ls-remote", "--exit-code"}, "refs/heads/*")
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok && exitErr.ExitCode() == noMatchExitCode {
		return false, nil
	}
	return err == nil, transport.wrapError("list the branches of", err)
}

// RemoveFetchSpecs removes the fetch refspecs of remote whose destination is under namespace. There must be one.
func (r *Repo) RemoveFetchSpecs(ctx context.Context, remote, namespace string) error {
	valuePattern := ":" + regexp.QuoteMeta(namespace)
	args := []string{"config", "--local", "--unset-all", "remote." + remote + ".fetch", valuePattern}
	return r.retryWhileLocked(ctx, r.localConfigPath()+".lock", func() error {
		return runLockingCommand(r.Command(ctx, args...))
	})
}

// SetFetchSpec makes refspec the only fetch refspec of remote whose destination is under namespace. The remote must be
// configured.
func (r *Repo) SetFetchSpec(ctx context.Context, remote, namespace, refspec string) error {
	key := "remote." + remote + ".fetch"
	valuePattern := ":" + regexp.QuoteMeta(strings.TrimSuffix(namespace, "/")+"/")
	if slices.Equal(r.ListFetchSpecs(namespace)[remote], []string{refspec}) {
		return nil
	}

	remotes, err := r.ListRemotes(ctx)
	if err != nil {
		return err
	}
	if !slices.Contains(remotes, remote) {
		return errcode.Errorf(errcode.InvalidArgument, "there is no remote named %q", redactCredentials(remote)).
			WithHint("`git remote` lists them, and `git remote add` makes one")
	}

	// --replace-all removes the old values and adds the new one atomically, under git's lock.
	return r.retryWhileLocked(ctx, r.localConfigPath()+".lock", func() error {
		return runLockingCommand(r.Command(ctx, "config", "--local", "--replace-all", key, refspec, valuePattern))
	})
}
