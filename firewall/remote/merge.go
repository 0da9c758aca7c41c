package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"dent8/firewall/internal/index"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// A remoteState is the fetched tip of one URL of a remote.
type remoteState struct {
	// pushURL is "" for the remote's fetch URL.
	pushURL string
	// tip is "" if the URL has no log.
	tip gitstore.ID
}

// mergeRemoteTip ingests and validates the tip of fetched. It returns the number of commits that the tip is missing.
func (s *Syncer) mergeRemoteTip(ctx context.Context, run *syncRun, fetched remoteState) (int, error) {
	remoteTip := fetched.tip
	logID, err := s.selectLog(ctx, run.outcome.Remote, remoteTip)
	if err != nil {
		return 0, err
	}

	hasIngested := false
	oldCommitCount := 0
	options := store.UpdateOptions{LogID: logID, BeforeIngest: func(tx *store.Tx) {
		hasIngested = true
		oldCommitCount = tx.Index.CommitCount()
		if run.before == nil {
			run.before = view.TakeSnapshot(ctx, s.ws, tx)
		}
	}}

	unpushedCount, err := s.store.UpdateLog(ctx, options, func(tx *store.Tx) (int, error) {
		var warnings []string
		if hasIngested {
			run.outcome.Fetched += tx.Index.CommitCount() - oldCommitCount - tx.MergeCount
			run.after = view.TakeSnapshot(ctx, s.ws, tx)
			run.before.HideRedacted(tx)
			if _, hasInertCommit := tx.Index.FindInertSince(oldCommitCount); hasInertCommit {
				warnings = append(warnings, "the remote has inert commits; `dent8 verify` lists them")
			}
		}
		if err := s.checkRemoteTip(ctx, tx, run, fetched); err != nil {
			return 0, err
		}

		run.outcome.Tip = tx.Tip
		run.outcome.Warnings = append(warnings, s.listVoidWriteWarnings(tx)...)
		return tx.Index.CommitCount() - tx.Index.GetAncestors(remoteTip).Len(), tx.RecordRemoteTips()
	})
	if errcode.Is(err, errcode.NotInitialized) {
		return 0, s.NewMissingLogError(run.outcome.Remote, remoteTip)
	}
	return unpushedCount, err
}

// selectLog returns the clone's log, or that of the remote if the clone has neither a log nor a pin.
func (s *Syncer) selectLog(ctx context.Context, remoteName string, remoteTip gitstore.ID) (gitstore.ID, error) {
	logID, err := s.store.GetLogID()
	if err == nil || remoteTip == "" {
		return logID, err
	}

	logID, err = s.store.FindGenesis(ctx, remoteTip)
	if err != nil {
		return "", err
	}
	s.ws.Warnf("no log is pinned here, so this clone joins the one on %s, %s; `dent8 init` pins it",
		remoteName, logID.Short())
	return logID, nil
}

// checkRemoteTip returns an error if the clone must not push onto the tip of fetched.
func (s *Syncer) checkRemoteTip(ctx context.Context, tx *store.Tx, run *syncRun, fetched remoteState) error {
	remoteTip := fetched.tip

	// Opening the transaction only warns of an unusable tip. Ingesting it again yields the cause.
	if remoteTip != "" && !tx.Index.HasCommit(remoteTip) {
		if err := tx.Ingest(ctx, remoteTip); err != nil && !errors.Is(err, index.ErrForeign) {
			return err
		}
	}
	if err := tx.PruneTrackingRefs(ctx); err != nil {
		return err
	}

	var err error
	if fetched.pushURL == "" {
		err = tx.CheckRemote(ctx, run.outcome.Remote, remoteTip)
	} else {
		err = tx.CheckPushURL(ctx, fetched.pushURL, remoteTip)
	}
	isRestoring := run.options.Restore && errcode.Is(err, errcode.Rollback)
	if err != nil && !isRestoring {
		return err
	}
	if err := tx.CheckPin(); err != nil {
		return err
	}
	if err := tx.CheckCheckpoint(); err != nil || fetched.pushURL != "" {
		return err
	}
	return s.checkRemoteCheckpoint(tx, run.options, remoteTip)
}

// checkRemoteCheckpoint returns an error if the team's remote is missing the checkpoint. This detects a rollback in a
// clone that has not seen the remote before. A fork is exempt: it has no log, or one that is behind another remote's.
func (s *Syncer) checkRemoteCheckpoint(tx *store.Tx, options SyncOptions, remoteTip gitstore.ID) error {
	checkpoint := s.ws.Config.Checkpoint
	hasCheckpoint := checkpoint != "" && s.ws.Config.Log == tx.LogID
	isTeamRemote := options.Remote == "" || options.Remote == cmp.Or(s.ws.Config.Remote, defaultRemote)
	if !hasCheckpoint || !isTeamRemote || options.Restore || remoteTip == "" {
		return nil
	}

	otherTips, err := tx.ListCurrentTrackingTips()
	if err != nil {
		return err
	}
	for _, tip := range slices.AppendSeq([]gitstore.ID{remoteTip}, maps.Values(otherTips)) {
		if tx.Index.IsDescendant(tip, checkpoint) {
			return nil
		}
	}
	return errcode.Errorf(errcode.Rollback,
		"the log on the remote does not contain the checkpoint %s", checkpoint.Short()).
		WithHint("unless that was a deliberate purge, restore the commits with `dent8 sync --restore`")
}
