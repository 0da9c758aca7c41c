package setup

import (
	"context"

	"dent8/firewall/internal/store"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// joinOrCreateLog does nothing if the clone has joined a log.
func (i *Initializer) joinOrCreateLog(ctx context.Context, options Options, outcome *Result) error {
	outcome.Log = i.ws.State.ReadID(state.Log)
	if outcome.Log != "" {
		_, err := i.store.Read(ctx, func(tx *store.Tx) (gitstore.ID, error) { return tx.LogID, tx.CheckPin() })
		return err
	}

	remoteTip, fetchErr := i.syncer.Fetch(ctx, outcome.Remote)
	logID, err := i.findExistingLog(ctx, remoteTip)
	if err != nil {
		return err
	}
	if logID == "" {
		if fetchErr != nil {
			i.ws.Warnf("cannot determine whether %s already has a log, so a new one is founded: %v",
				outcome.Remote, fetchErr)
		}
		outcome.Action = ActionFounded
		return i.createLog(ctx, options, newDefaultMigration(), outcome)
	}

	outcome.Action = ActionJoined
	updateOptions := store.UpdateOptions{LogID: logID}
	outcome.Log, err = i.store.UpdateLog(ctx, updateOptions, func(tx *store.Tx) (gitstore.ID, error) {
		return tx.LogID, tx.CheckCheckpoint()
	})
	if !errcode.Is(err, errcode.NotInitialized) {
		return err
	}
	if fetchErr != nil {
		return fetchErr
	}
	return i.syncer.NewMissingLogError(outcome.Remote, remoteTip)
}

// findExistingLog returns the pinned log, or else the one on the local ref, or else the remote's, or "".
func (i *Initializer) findExistingLog(ctx context.Context, remoteTip gitstore.ID) (gitstore.ID, error) {
	localTip, err := i.ws.Repo.ReadRef(store.Ref)
	switch {
	case err != nil:
		return "", err
	case i.ws.Config.Log != "":
		return i.ws.Config.Log, nil
	case localTip != "":
		return i.store.FindGenesis(ctx, localTip)
	case remoteTip != "":
		return i.store.FindGenesis(ctx, remoteTip)
	}
	return "", nil
}
