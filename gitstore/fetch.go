package gitstore

import (
	"context"
	"errors"
	"os"
	"strings"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// fullDepthOption exceeds the depth of any history. The next value is equivalent to --unshallow, which would also
// deepen the branches.
const fullDepthOption = "--depth=2147483646"

// Fetch sets trackingRef to the value of remoteRef on the remote, and returns that value. If remoteRef does not exist,
// it deletes trackingRef and returns "". No other ref changes. If the fetched history is shallow, Fetch completes it.
func (r *Repo) Fetch(ctx context.Context, transport Transport, remoteRef, trackingRef string) (ID, error) {
	if err := transport.validateRemote(); err != nil {
		return "", err
	}
	if err := validateRefName(remoteRef); err != nil {
		return "", err
	}
	previousTip, err := r.prepareTrackingRef(ctx, trackingRef)
	if err != nil {
		return "", err
	}

	tip, err := r.runFetch(ctx, transport, remoteRef, trackingRef)
	if err == nil && r.isShallow(ctx, tip) {
		err = r.runWithRecoveryMarker(ctx, func() (fetchErr error) {
			tip, fetchErr = r.runFetch(ctx, transport, remoteRef, trackingRef, fullDepthOption)
			return fetchErr
		})
	}

	if stderrContains(err, "couldn't find remote ref "+remoteRef) {
		err := r.UpdateRef(trackingRef, previousTip, "")
		if errors.Is(err, ErrMoved) {
			return "", nil // a concurrent fetch has stored a newer result
		}
		return "", err
	}
	return tip, transport.wrapError("fetch from", err)
}

// prepareTrackingRef repairs the state that a killed process or a crash has left, and returns the value of
// trackingRef. It rejects a symbolic ref, whose target git would update.
func (r *Repo) prepareTrackingRef(ctx context.Context, trackingRef string) (ID, error) {
	if err := r.recoverMarkedLocks(ctx); err != nil {
		return "", err
	}

	files := fileRefStore{repo: r}
	if fsutil.Exists(r.refs.lockPath(trackingRef)) {
		// This immediately removes the lock of a killed dent8 process. retryWhileLocked handles any other lock.
		updateLock, _ := files.lockRefUpdates()
		updateLock.Unlock()
	}

	tip, err := r.ReadRef(trackingRef)
	if !errors.Is(err, errInvalidRefValue) {
		return tip, err
	}

	// A crash can leave the file empty or zero-filled, and git does not repair it.
	refPath := files.refPath(trackingRef)
	if strings.Trim(readOptionalFile(refPath), "\x00") != "" {
		return "", err
	}
	if removeErr := os.Remove(refPath); removeErr != nil {
		return "", err
	}
	return r.ReadRef(trackingRef)
}

// runFetch runs git fetch with the additional options, and returns the new value of trackingRef.
func (r *Repo) runFetch(
	ctx context.Context, transport Transport, remoteRef, trackingRef string, options ...string,
) (ID, error) {
	args := append([]string{
		"fetch", "--no-tags", "--no-prune", "--no-prune-tags", "--no-recurse-submodules", "--no-write-fetch-head",
		"--no-auto-gc", "--no-write-commit-graph", "--refmap=", "--progress",
	}, options...)
	refspec := "+" + remoteRef + ":" + trackingRef
	followHeadKey := "remote." + transport.Remote + ".followRemoteHEAD"

	err := r.retryWhileLocked(ctx, r.refs.lockPath(trackingRef), func() error {
		stderr, err := r.runTransport(ctx, transport, args, refspec, followHeadKey, "never")
		if strings.Contains(stderr, "shallow roots are not allowed") {
			remote := redactCredentials(transport.Remote)
			return errcode.Errorf(errcode.StoreUnavailable, "on remote %s, %w", remote, ErrShallow).
				WithHint("fetch from a remote that has the whole history")
		}
		return markLockConflict(err)
	})
	if err != nil {
		return "", err
	}
	return r.ReadRef(trackingRef)
}
