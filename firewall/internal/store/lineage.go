package store

import (
	"context"
	"fmt"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

// A LogRelation is the relation of another log to the clone's.
type LogRelation int

// The relations.
const (
	UnrelatedLog LogRelation = iota
	PredecessorLog
	// SuccessorLog claims to succeed the clone's log or one of its predecessors. Anyone can make that claim.
	SuccessorLog
)

// ListLineage returns the ID of the log, followed by those of its predecessors.
func (tx *Tx) ListLineage() []string {
	return append([]string{string(tx.LogID)}, tx.Trust().Genesis.Predecessors...)
}

// HasPredecessorIn reports whether any predecessor of the log is among logIDs.
func (tx *Tx) HasPredecessorIn(logIDs ...string) bool {
	isListed := func(logID string) bool { return slices.Contains(logIDs, logID) }
	return slices.ContainsFunc(tx.Trust().Genesis.Predecessors, isListed)
}

// ClassifyTip returns the log that a tip outside the transaction's log belongs to, and the relation of that log.
func (tx *Tx) ClassifyTip(ctx context.Context, tip gitstore.ID) (gitstore.ID, LogRelation) {
	// A log can have inert root commits besides its genesis.
	roots, err := tx.ws.Repo.ListRoots(ctx, tip)
	if err != nil {
		return "", UnrelatedLog
	}
	for _, root := range roots {
		if tx.HasPredecessorIn(string(root)) {
			return root, PredecessorLog
		}
	}

	for _, root := range roots {
		other, err := tx.store.LoadLog(ctx, root, root)
		if err == nil && other.HasPredecessorIn(tx.ListLineage()...) {
			return root, SuccessorLog
		}
	}
	return "", UnrelatedLog
}

// NewForeignTipError returns the error for a remote whose tip is in another log. Its hint contains a force-push only
// if that discards no write of a predecessor or a successor.
func (tx *Tx) NewForeignTipError(ctx context.Context, remoteName string, tip gitstore.ID) error {
	err := errcode.Errorf(errcode.LogMismatch, "%s has a log other than this clone's, %s", remoteName, tx.LogID.Short())
	replaceCommand := tx.store.FormatReplaceCommand(remoteName, tip)
	if manifest, _ := tx.ReadManifest(); manifest.HasTip(tip) {
		return err.WithHint("finish refounding with: %s", replaceCommand)
	}

	_, relation := tx.ClassifyTip(ctx, tip)
	switch {
	case relation == PredecessorLog:
		return err.WithHint("that is the previous log, with writes that were pushed after the refounding; " +
			"the founder runs `dent8 init --refound` again, which migrates them and keeps the pin")
	case relation == SuccessorLog:
		return err.WithHint("the team has refounded: pull the new pin and run `dent8 init --rejoin`; " +
			"if no new pin was merged, see Recovery in docs/threat-model.md")
	case tx.ws.State.ReadRemoteTip(remoteName) != "":
		return err.WithHint("the log was replaced; restore this log with: %s", replaceCommand)
	}
	return err.WithHint("`dent8 init --rejoin` joins that log, keeps yours as a backup, and resubmits your facts")
}

// FormatReplaceCommand returns the git command that replaces the log of a remote, which is at remoteTip, with the
// clone's. dent8 itself never forces a push.
func (s *Store) FormatReplaceCommand(remoteName string, remoteTip gitstore.ID) string {
	remoteRef := s.ws.Config.Ref()
	return fmt.Sprintf("git push --force-with-lease=%s:%s %s %s:%s",
		remoteRef, remoteTip, safetext.QuoteShell(remoteName), Ref, remoteRef)
}

// FindGenesis returns the ID of the log that tip belongs to. Use it only if no pin specifies the log.
func (s *Store) FindGenesis(ctx context.Context, tip gitstore.ID) (gitstore.ID, error) {
	roots, err := s.ws.Repo.ListRoots(ctx, tip)
	if err != nil {
		return "", err
	}
	if len(roots) != 1 {
		return "", errcode.Errorf(errcode.LogMismatch,
			"the log has %d root commits, and no pin specifies which is its genesis", len(roots)).
			WithHint("get %s from a teammate", config.TrackedPath)
	}
	return roots[0], nil
}

// SwitchLog makes the clone use the log logID at tip, and saves the previous log as a backup. If the process is killed
// at any step, either the previous log or the new one is in effect.
//
// It returns [gitstore.ErrMoved] if the ref is not at expectedTip, because the caller has not seen the later writes.
func (s *Store) SwitchLog(ctx context.Context, expectedTip, logID, tip gitstore.ID) error {
	lock, err := s.ws.State.Lock(ctx, state.LogLock, true, state.WriteLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	oldTip, err := s.ws.Repo.ReadRef(Ref)
	if err != nil {
		return err
	}
	if oldTip != expectedTip {
		return gitstore.ErrMoved
	}

	// After a backup was fetched onto the ref, only the state has the tip of the log that the clone leaves.
	replacedTips := []gitstore.ID{oldTip}
	if s.ws.State.ReadID(state.Log) != logID {
		replacedTips = append(replacedTips, s.ws.State.ReadID(state.Tip))
	}
	for _, replacedTip := range slices.Compact(replacedTips) {
		if replacedTip == "" || replacedTip == tip {
			continue
		}
		if err := s.backUpReplacedLog(ctx, replacedTip); err != nil {
			return err
		}
	}

	if err := s.ws.Repo.UpdateRef(Ref, oldTip, tip); err != nil {
		return err
	}
	if err := s.ws.State.WriteID(state.Log, logID); err != nil {
		return err
	}
	if err := s.ws.State.Remove(state.Tip, state.Index, state.Remotes, state.Rollback, state.Foreign); err != nil {
		return err
	}
	return s.runWithRetry(ctx, UpdateOptions{LogID: logID}, func(tx *Tx) error { return tx.PruneTrackingRefs(ctx) })
}
