package setup

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// UninstallOptions configure [Initializer.Uninstall].
type UninstallOptions struct {
	// Force continues despite unpushed commits or inbox items, and keeps both.
	Force bool
	// RemoveHooks is called once the uninstallation is certain to proceed, before anything else is removed.
	RemoveHooks func() error
}

// An UninstallResult lists what was removed from the clone, and what remains.
type UninstallResult struct {
	result.Header
	// Removed contains refs, config keys and directories.
	Removed []string   `json:"removed"`
	Kept    []Leftover `json:"kept"`
}

// A Leftover is a path or a ref that an uninstallation keeps.
type Leftover struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Uninstall removes the clone's fetch refspecs, refs and state. It deletes no fact, proposal or backup that exists only
// in this clone, and changes no remote.
func (i *Initializer) Uninstall(ctx context.Context, options UninstallOptions) (*UninstallResult, error) {
	if i.ws.IsAgent() {
		return nil, errcode.Errorf(errcode.IdentityRejected,
			"only a person may uninstall dent8, and the environment shows an agent")
	}

	lock, err := i.ws.State.Lock(ctx, state.SyncLock, true, state.WriteLockTimeout)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	i.store.MigrateLegacyBackups(ctx)

	// The ref is deleted only at this value, so a concurrent write is not lost.
	pushedTip, logErr := i.findPushedTip(ctx)
	inboxErr := i.checkInboxEmpty()
	if logErr != nil && !options.Force {
		return nil, logErr
	}
	if inboxErr != nil && !options.Force {
		return nil, inboxErr
	}
	if options.RemoveHooks != nil {
		if err := options.RemoveHooks(); err != nil {
			return nil, err
		}
	}

	outcome := &UninstallResult{Header: result.NewHeader("uninstall")}
	if err := i.removeRefs(ctx, pushedTip, outcome); err != nil {
		return nil, err
	}
	if logErr != nil {
		outcome.Kept = append(outcome.Kept, Leftover{Name: store.Ref, Description: "the log, which is not all pushed"})
	}

	lock.Unlock() // Windows cannot delete an open file
	if err := i.removeState(inboxErr != nil, outcome); err != nil {
		return nil, err
	}
	outcome.Kept = append(outcome.Kept, i.listSharedLeftovers()...)
	return outcome, nil
}

// findPushedTip returns the value of the log's ref, or an error if a current remote is not known to have all of it.
func (i *Initializer) findPushedTip(ctx context.Context) (gitstore.ID, error) {
	tip, err := i.ws.Repo.ReadRef(store.Ref)
	if err != nil || tip == "" && i.ws.State.ReadID(state.Tip) == "" {
		return "", err
	}

	return i.store.Update(ctx, func(tx *store.Tx) (gitstore.ID, error) {
		remoteTips, err := tx.ListCurrentTrackingTips()
		if err != nil {
			return "", err
		}

		unpushedCount := tx.Index.CommitCount() - tx.Index.GetAncestors(slices.Collect(maps.Values(remoteTips))...).Len()
		if unpushedCount > 0 {
			return "", errcode.Errorf(errcode.InvalidArgument,
				"cannot uninstall: %d commit(s) of the log are unpushed", unpushedCount).
				WithHint("run `dent8 sync`, or pass --force to keep them on %s", store.Ref)
		}
		return tx.Tip, nil
	})
}

func (i *Initializer) checkInboxEmpty() error {
	items, err := inbox.List(i.ws.State)
	if err != nil || len(items) == 0 {
		return err
	}
	return errcode.Errorf(errcode.InvalidArgument, "cannot uninstall: the inbox has %d item(s)", len(items)).
		WithHint("resolve them in `dent8 review`, or pass --force to keep the inbox file")
}

// removeRefs removes the fetch refspecs, the tracking refs and, unless pushedTip is "", the log's ref.
func (i *Initializer) removeRefs(ctx context.Context, pushedTip gitstore.ID, outcome *UninstallResult) error {
	repo := i.ws.Repo
	if pushedTip != "" {
		if err := repo.UpdateRef(store.Ref, pushedTip, ""); err != nil {
			return err
		}
		outcome.Removed = append(outcome.Removed, store.Ref)
	}

	for _, remoteName := range slices.Sorted(maps.Keys(repo.ListFetchSpecs(store.TrackingRefPrefix))) {
		if err := repo.RemoveFetchSpecs(ctx, remoteName, store.TrackingRefPrefix); err != nil {
			return err
		}
		outcome.Removed = append(outcome.Removed, "dent8's refspec in remote."+remoteName+".fetch")
	}

	trackingRefs, err := repo.ListRefs(store.TrackingRefPrefix)
	if err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(trackingRefs)) {
		if err := repo.UpdateRef(ref, trackingRefs[ref], ""); err != nil {
			return err
		}
		outcome.Removed = append(outcome.Removed, ref)
	}
	return nil
}

// removeState removes the state directories of all work trees, except the files that cannot be recreated.
func (i *Initializer) removeState(keepsInbox bool, outcome *UninstallResult) error {
	stateDirectory := i.ws.State.Path("")
	keptPaths := map[string]string{
		i.store.BackupDirectory():     "backups of previous logs",
		i.ws.State.Path(state.Config): "this clone's scanner settings",
	}
	if keepsInbox {
		keptPaths[i.ws.State.Path(state.Inbox)] = "the inbox"
	}

	entries, err := os.ReadDir(stateDirectory)
	for _, entry := range entries {
		path := filepath.Join(stateDirectory, entry.Name())
		if description, isKept := keptPaths[path]; isKept {
			outcome.Kept = append(outcome.Kept, Leftover{Name: path, Description: description})
		} else {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	_ = os.Remove(stateDirectory) // fails if it contains a kept file
	outcome.Removed = append(outcome.Removed, "the state in "+stateDirectory)

	linkedRoot := filepath.Join(i.ws.Repo.CommonDir, "worktrees")
	linkedWorkTrees, _ := os.ReadDir(linkedRoot) // the directory is missing if there are none
	for _, linked := range linkedWorkTrees {
		err = errors.Join(err, os.RemoveAll(filepath.Join(linkedRoot, linked.Name(), filepath.Base(stateDirectory))))
	}
	return err
}

// listSharedLeftovers returns what other clones or repositories also use.
func (i *Initializer) listSharedLeftovers() []Leftover {
	var leftovers []Leftover
	trackedDirectory := filepath.Join(i.ws.Repo.WorkTree, config.Dir)
	if i.ws.Repo.WorkTree != "" && fsutil.Exists(trackedDirectory) {
		const description = "the team's config, and any queued proposals; " +
			"exported blocks in instruction files remain too"
		leftovers = append(leftovers, Leftover{Name: trackedDirectory, Description: description})
	}
	if userDirectory := i.ws.Env.ConfigDir(); userDirectory != "" && fsutil.Exists(userDirectory) {
		leftovers = append(leftovers, Leftover{Name: userDirectory, Description: "your keys, for all repositories"})
	}

	remoteLog := Leftover{Name: i.ws.Config.Ref() + " on each remote", Description: "the team's log, if it was pushed"}
	return append(leftovers, remoteLog)
}
