// Package remote shares the log through git remotes.
//
// Logs merge by set union, so a sync never conflicts, and it never forces a push. A remote that was rewound, deleted or
// replaced is reported as an error.
package remote

import (
	"context"
	"path"

	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// A Syncer exchanges the log of one clone with its remotes.
type Syncer struct {
	ws     *workspace.Workspace
	store  *store.Store
	filter *quarantine.Filter
}

// NewSyncer returns a syncer. It performs no I/O.
func NewSyncer(ws *workspace.Workspace, logStore *store.Store, filter *quarantine.Filter) *Syncer {
	return &Syncer{ws: ws, store: logStore, filter: filter}
}

// fallbackBranch is the suggested remote_ref for a host that accepts only branches.
const fallbackBranch = "refs/heads/dent8/facts"

func (s *Syncer) newTransport(remoteName string) gitstore.Transport {
	return gitstore.Transport{Remote: remoteName, Interactive: s.ws.IsInteractive, FallbackBranch: fallbackBranch}
}

// Fetch updates the tracking ref of a remote and returns its tip. The tip is "" if remoteName is empty or the remote
// has no log. The commits are ingested by the next transaction.
func (s *Syncer) Fetch(ctx context.Context, remoteName string) (gitstore.ID, error) {
	if remoteName == "" {
		return "", nil
	}

	tip, err := s.ws.Repo.Fetch(ctx, s.newTransport(remoteName), s.ws.Config.Ref(), store.GetTrackingRef(remoteName))
	if err != nil {
		return "", err
	}
	_ = s.touchMarker(state.FetchSucceeded) // an outdated marker only causes another fetch
	return tip, s.ws.State.RecordTrackingSource(remoteName)
}

// TryFetch fetches from the default remote if the clone has a log. A failure is only a warning.
func (s *Syncer) TryFetch(ctx context.Context) {
	if _, err := s.store.GetLogID(); err != nil {
		return
	}

	remoteName, err := s.LocateRemote(ctx, "")
	if err == nil {
		_, err = s.Fetch(ctx, remoteName)
	}
	if err != nil {
		s.ws.Warnf("continuing without the remote's latest facts: %v", err)
	}
}

// ConfigureFetchRefspec makes a plain `git fetch` also fetch the log of a remote. It also corrects the refspecs of the
// other remotes, because `git remote rename` keeps the previous name in them.
func (s *Syncer) ConfigureFetchRefspec(ctx context.Context, remoteName string) error {
	for otherName := range s.ws.Repo.ListFetchSpecs(store.TrackingRefPrefix) {
		if err := s.setFetchRefspec(ctx, otherName); err != nil {
			return err
		}
	}
	return s.setFetchRefspec(ctx, remoteName)
}

// setFetchRefspec installs a glob, because git fails on a plain refspec while the remote does not have the ref.
func (s *Syncer) setFetchRefspec(ctx context.Context, remoteName string) error {
	source := s.ws.Config.Ref()
	destination := store.GetTrackingRef(remoteName)
	if path.Base(source) == path.Base(destination) {
		source = path.Dir(source) + "/"
		destination = path.Dir(destination) + "/"
	}
	return s.ws.Repo.SetFetchSpec(ctx, remoteName, store.TrackingRefPrefix, "+"+source+"*:"+destination+"*")
}

// NewMissingLogError returns the error for a clone that cannot join the pinned log from a remote at remoteTip.
func (s *Syncer) NewMissingLogError(remoteName string, remoteTip gitstore.ID) error {
	const restoreHint = "if this is a fork, run `git remote add upstream URL` and `dent8 sync`; if not, " +
		"ask someone whose clone has the log to run `dent8 sync`, with --restore if it was there before"

	if remoteName == "" {
		remoteName = "any remote"
	}
	pin := s.ws.Config.Log.Short()
	switch {
	case remoteTip != "":
		return errcode.Errorf(errcode.LogMismatch, "%s has a log other than the pinned one, %s", remoteName, pin).
			WithHint("if the team has refounded, pull the new pin; " +
				"if not, the log was replaced: see docs/threat-model.md")
	case s.ws.Config.Checkpoint != "":
		return errcode.Errorf(errcode.Rollback,
			"the pinned log %s is not on %s: that remote is a fork, or the log was deleted", pin, remoteName).
			WithHint(restoreHint)
	}
	return errcode.Errorf(errcode.NotInitialized,
		"the pinned log %s is not on %s: it was never pushed, or was deleted", pin, remoteName).
		WithHint(restoreHint)
}
