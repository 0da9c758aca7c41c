package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
)

// A tracking ref is named TrackingRefPrefix + remote name + trackingRefSuffix.
const (
	TrackingRefPrefix = "refs/dent8-remotes/"
	trackingRefSuffix = "/facts"
)

// GetTrackingRef returns the name of the ref into which the log of a remote is fetched.
func GetTrackingRef(remoteName string) string {
	return TrackingRefPrefix + remoteName + trackingRefSuffix
}

// ListTrackingTips returns, by remote name, the tip that was last fetched.
func (tx *Tx) ListTrackingTips() (map[string]gitstore.ID, error) {
	refs, err := tx.ws.Repo.ListRefs(TrackingRefPrefix)
	tips := map[string]gitstore.ID{}
	for ref, tip := range refs {
		if remoteName, ok := strings.CutSuffix(strings.TrimPrefix(ref, TrackingRefPrefix), trackingRefSuffix); ok {
			tips[remoteName] = tip
		}
	}
	return tips, err
}

// ListPushedCommits returns the commits that some remote is known to have.
func (tx *Tx) ListPushedCommits() (identity.CommitSet, error) {
	tips, err := tx.ListTrackingTips()
	_, recordedTips := tx.ws.State.ListRecordedRemotes()
	return tx.Index.GetAncestors(slices.AppendSeq(recordedTips, maps.Values(tips))...), err
}

// ListCurrentTrackingTips is [Tx.ListTrackingTips] without the remotes that were removed, or whose URL has changed
// since the last fetch.
func (tx *Tx) ListCurrentTrackingTips() (map[string]gitstore.ID, error) {
	tips, err := tx.ListTrackingTips()
	maps.DeleteFunc(tips, func(remoteName string, _ gitstore.ID) bool {
		return !tx.ws.State.IsTrackingCurrent(remoteName)
	})
	return tips, err
}

// RecordRemoteTips records the tip of each remote, unless that remote was rolled back.
func (tx *Tx) RecordRemoteTips() error {
	tips, err := tx.ListCurrentTrackingTips()
	for remoteName, tip := range tips {
		if tx.Index.HasCommit(tip) && tx.checkRollback(remoteName, tx.ws.State.ReadRemoteTip(remoteName), tip) == nil {
			err = errors.Join(err, tx.ws.State.WriteRemoteTip(remoteName, tip))
		}
	}
	return err
}

// CheckRemote returns an error if a remote's tip belongs to another log, or is missing commits that the remote had.
// An empty tip means that the remote has no log.
func (tx *Tx) CheckRemote(ctx context.Context, remoteName string, tip gitstore.ID) error {
	if tip != "" && !tx.Index.HasCommit(tip) {
		return tx.NewForeignTipError(ctx, remoteName, tip)
	}
	return tx.checkRollback(remoteName, tx.ws.State.ReadRemoteTip(remoteName), tip)
}

// CheckPushURL is [Tx.CheckRemote] for a URL that a remote pushes to and does not fetch from.
func (tx *Tx) CheckPushURL(ctx context.Context, pushURL string, tip gitstore.ID) error {
	if tip != "" && !tx.Index.HasCommit(tip) {
		return tx.NewForeignTipError(ctx, gitstore.RedactURL(pushURL), tip)
	}
	return tx.checkRollback(gitstore.RedactURL(pushURL), tx.ws.State.ReadURLTip(pushURL), tip)
}

func (tx *Tx) checkRollback(location string, recordedTip, tip gitstore.ID) error {
	if recordedTip == "" || recordedTip == tip || tx.Index.IsDescendant(tip, recordedTip) {
		return nil
	}

	cause := "was rewound"
	if tip == "" {
		cause = "was deleted"
	}
	return errcode.Errorf(errcode.Rollback,
		"the log on %s %s: it no longer contains %s", location, cause, recordedTip.Short()).
		WithHint("unless that was a deliberate purge, restore the commits with `dent8 sync --restore`")
}

// CheckAllRemotes returns the errors of [Tx.CheckRemote] for every remote that has or had the log, sorted by name.
func (tx *Tx) CheckAllRemotes(ctx context.Context) []error {
	tips, _ := tx.ListTrackingTips() // the transaction has already read them successfully

	// A remote whose log was deleted has a record but no tracking ref.
	remoteNames, _ := tx.ws.State.ListRecordedRemotes()
	remoteNames = slices.AppendSeq(remoteNames, maps.Keys(tips))
	slices.Sort(remoteNames)

	var errs []error
	for _, remoteName := range slices.Compact(remoteNames) {
		if !tx.ws.State.IsTrackingCurrent(remoteName) {
			continue
		}
		if err := tx.CheckRemote(ctx, remoteName, tips[remoteName]); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// PruneTrackingRefs deletes the tracking refs that point into a predecessor of the clone's log. They reach the dropped
// text, and `git push --mirror` would send them.
func (tx *Tx) PruneTrackingRefs(ctx context.Context) error {
	if len(tx.Trust().Genesis.Predecessors) == 0 {
		return nil
	}
	tips, err := tx.ListTrackingTips()
	if err != nil {
		return err
	}

	for remoteName, tip := range tips {
		if tx.Index.HasCommit(tip) {
			continue
		}
		if _, relation := tx.ClassifyTip(ctx, tip); relation != PredecessorLog {
			continue
		}
		err := tx.ws.Repo.UpdateRef(GetTrackingRef(remoteName), tip, "")
		if err != nil && !errors.Is(err, gitstore.ErrMoved) {
			return err
		}
	}
	return nil
}
