package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dent8/firewall/internal/index"
	"dent8/firewall/ledger"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// maxForeignRecordBytes limits the file that lists the fetched tips of other logs.
const maxForeignRecordBytes = 4096

// Ingest verifies tip and its ancestors and adds them to the index. It returns [index.ErrForeign] if tip belongs to
// another log.
func (tx *Tx) Ingest(ctx context.Context, tip gitstore.ID) error {
	tx.streams = nil
	err := tx.Index.Ingest(tip, func(visit func(*gitstore.Commit) error) error {
		return tx.ws.Repo.WalkCommits(ctx, tip, tx.Index.Heads(), ledger.MaxBytes, visit)
	})
	if errors.Is(err, gitstore.ErrShallow) {
		return errcode.Errorf(errcode.StoreUnavailable, "the fact log was fetched without its history: %w", err).
			WithHint("run `dent8 sync`")
	}
	return err
}

func (tx *Tx) readRef() error {
	tip, err := tx.ws.Repo.ReadRef(Ref)
	tx.refTip = tip
	tx.Tip = tip
	return err
}

// isIndexCurrent reports whether the index matches the ref, with nothing to ingest or restore.
func (tx *Tx) isIndexCurrent() bool {
	if tx.readRef() != nil || tx.requiresNewerFormat() {
		return false
	}
	if !slices.Equal(tx.Index.Heads(), []gitstore.ID{tx.refTip}) {
		return false
	}
	if recordedTip := tx.ws.State.ReadID(state.Tip); recordedTip != "" && !tx.Index.HasCommit(recordedTip) {
		return false
	}

	tips, err := tx.listUnindexedTips()
	return err == nil && len(tips) == 0
}

func (tx *Tx) requiresNewerFormat() bool {
	return tx.Trust().Format > ledger.Format && !tx.store.options.AllowNewerFormat
}

// listUnindexedTips returns, by remote name, the tracking-ref tips that are not in the index. It omits tips recorded
// as belonging to another log.
func (tx *Tx) listUnindexedTips() (map[string]gitstore.ID, error) {
	tips, err := tx.ListTrackingTips()
	maps.DeleteFunc(tips, func(_ string, tip gitstore.ID) bool { return tx.Index.HasCommit(tip) })
	if len(tips) == 0 {
		return nil, err
	}

	foreignRecords, _ := tx.ws.State.Read(state.Foreign) // the file only avoids a repeated walk
	maps.DeleteFunc(tips, func(_ string, tip gitstore.ID) bool {
		return strings.Contains(foreignRecords, tx.formatForeignRecord(tip))
	})
	return tips, err
}

func (tx *Tx) formatForeignRecord(tip gitstore.ID) string {
	return fmt.Sprintf("%s %s\n", tx.LogID, tip)
}

// updateIndex ingests the ref and the tracking refs, and restores commits that the ref has lost. A writable
// transaction then merges all of them into the ref.
func (tx *Tx) updateIndex(ctx context.Context) error {
	if tx.isIndexCurrent() {
		return nil
	}

	rollback, err := tx.ingestLocalRef(ctx)
	if err != nil {
		return err
	}
	if err := tx.ingestTrackingRefs(ctx); err != nil {
		return err
	}
	if err := tx.checkUsable(); err != nil {
		return err
	}
	if rollback != "" {
		if tx.isWritable { // otherwise the commits are restored only in memory
			rollback += "; they were put back"
		}
		tx.ws.Warnf("%s", rollback)
	}
	if !tx.isWritable {
		return nil
	}

	if err := tx.ws.State.WriteID(state.Log, tx.LogID); err != nil {
		return err
	}
	if rollback != "" {
		if err := tx.ws.State.Write(state.Rollback, rollback); err != nil {
			return err
		}
	}
	if err := tx.mergeHeads(ctx); err != nil {
		return err
	}
	return tx.RecordRemoteTips()
}

// checkUsable returns an error if the index is empty or the log requires a later format.
func (tx *Tx) checkUsable() error {
	isEmpty := tx.Index.CommitCount() == 0
	switch {
	case isEmpty && tx.refTip != "":
		return errcode.Errorf(errcode.LogMismatch, "%s does not contain the pinned log %s", Ref, tx.LogID.Short()).
			WithHint("`dent8 init --rejoin` fetches the pinned log, and keeps this one as a backup")
	case isEmpty:
		return errcode.Errorf(errcode.NotInitialized,
			"this clone has not joined the log %s that its config pins", tx.LogID.Short()).
			WithHint("run `dent8 sync`")
	case tx.requiresNewerFormat():
		return errcode.Errorf(errcode.UpgradeRequired,
			"the log requires format %d, and this dent8 supports format %d", tx.Trust().Format, ledger.Format).
			WithHint("install a newer dent8; if a stolen issuer key set that requirement, " +
				"the founder voids it with `dent8 identity revoke`")
	}
	return nil
}

// ingestLocalRef ingests the ref and the tips that it previously had. If the ref has lost commits, it returns a
// description of that rollback.
func (tx *Tx) ingestLocalRef(ctx context.Context) (rollback string, err error) {
	if err := tx.readRef(); err != nil {
		return "", err
	}

	previousTips := slices.Clone(tx.Index.Heads())
	if tip := tx.ws.State.ReadID(state.Tip); tip != "" && !tx.Index.HasCommit(tip) {
		previousTips = append(previousTips, tip)
	}
	if tx.refTip != "" {
		if err := tx.Ingest(ctx, tx.refTip); err != nil && !errors.Is(err, index.ErrForeign) {
			return "", err
		}
	}

	for _, tip := range previousTips {
		if tx.Index.IsDescendant(tx.refTip, tip) {
			continue
		}

		err := tx.restoreTip(ctx, tip)
		if errors.Is(err, index.ErrForeign) {
			continue // the tip of a log that this clone has left
		}
		if err != nil {
			return "", errcode.Errorf(errcode.Rollback,
				"%s has lost commits up to %s, and they cannot be restored: %v", Ref, tip.Short(), err).
				WithHint("`dent8 sync` fetches those that were pushed; " +
					"`dent8 init --rejoin` continues without the rest")
		}
		rollback = fmt.Sprintf("%s had lost commits up to %s", Ref, tip)
	}
	return rollback, nil
}

// restoreTip ingests a tip that the ref no longer reaches. It first checks that the objects exist, because the index
// outlives `git prune`, and the ref must never point to a missing object.
func (tx *Tx) restoreTip(ctx context.Context, tip gitstore.ID) error {
	var excluded []gitstore.ID
	if tx.Index.HasCommit(tx.refTip) {
		excluded = []gitstore.ID{tx.refTip}
	}

	walkErr := tx.ws.Repo.WalkCommits(ctx, tip, excluded, ledger.MaxBytes, func(*gitstore.Commit) error { return nil })
	ingestErr := tx.Ingest(ctx, tip)
	if walkErr != nil {
		return walkErr
	}
	return ingestErr
}

// ingestTrackingRefs ingests the fetched commits. It skips an unusable tracking ref, so that no remote can prevent
// local work.
func (tx *Tx) ingestTrackingRefs(ctx context.Context) error {
	tips, err := tx.listUnindexedTips()
	if err != nil {
		return err
	}
	if len(tips) > 0 && tx.beforeIngest != nil {
		tx.beforeIngest(tx)
	}

	var foreignRecords strings.Builder
	for _, remoteName := range slices.Sorted(maps.Keys(tips)) {
		switch err := tx.Ingest(ctx, tips[remoteName]); {
		case err == nil:
		case errors.Is(err, index.ErrForeign):
			foreignRecords.WriteString(tx.formatForeignRecord(tips[remoteName]))
		case tx.Index.Err() != nil || ctx.Err() != nil:
			return err
		default:
			tx.ws.Warnf("the facts fetched from %s were not ingested: %v", remoteName, err)
		}
	}

	if foreignRecords.Len() == 0 || !tx.isWritable {
		return nil
	}
	return tx.ws.State.Edit(ctx, state.Foreign, func(old string) (string, error) {
		return old[max(0, len(old)-maxForeignRecordBytes):] + foreignRecords.String(), nil
	})
}

// mergeHeads merges the heads of the index and moves the ref to the result. If the ref contains another log, that log
// is saved as a backup.
func (tx *Tx) mergeHeads(ctx context.Context) error {
	for heads := tx.Index.Heads(); len(heads) > 1; heads = tx.Index.Heads() {
		commitTime := max(tx.Index.CommitTime(heads[0]), tx.Index.CommitTime(heads[1]))
		merge, err := ledger.BuildMerge(tx.ws.Repo, heads[0], heads[1], commitTime)
		if err != nil {
			return err
		}
		if err := tx.storeCommits(merge); err != nil {
			return err
		}
		tx.MergeCount++
	}

	if tx.refTip != "" && !tx.Index.HasCommit(tx.refTip) {
		if err := tx.store.backUpReplacedLog(ctx, tx.refTip); err != nil {
			return err
		}
	}
	return tx.moveRef(tx.Index.Heads()[0])
}
