package remote

import (
	"context"
	"fmt"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// A CheckpointResult reports the new checkpoint.
type CheckpointResult struct {
	result.Header
	Checkpoint gitstore.ID `json:"checkpoint"`
	File       string      `json:"file"`
}

// WriteCheckpoint writes the remote's tip to the tracked config, as a commit that the log must contain from now on.
func (s *Syncer) WriteCheckpoint(ctx context.Context) (*CheckpointResult, error) {
	synced, err := s.Sync(ctx, SyncOptions{FetchOnly: true})
	if err != nil {
		return nil, err
	}
	checkpoint, err := s.ws.Repo.ReadRef(store.GetTrackingRef(synced.Remote))
	if err != nil {
		return nil, err
	}
	if checkpoint == "" {
		return nil, errcode.Errorf(errcode.NotFound,
			"%s does not have the log yet, and a checkpoint must be on the remote", synced.Remote).
			WithHint("run `dent8 sync` first")
	}
	if checkpoint != synced.Tip {
		s.ws.Warnf("the checkpoint does not cover this clone's unpushed commits; `dent8 sync` pushes them")
	}

	logID, err := s.store.GetLogID()
	if err != nil {
		return nil, err
	}
	configPath, err := s.ws.ResolveManagedPath(config.TrackedPath)
	if err != nil {
		return nil, err
	}

	outcome := &CheckpointResult{Header: result.NewHeader("checkpoint"), Checkpoint: checkpoint, File: configPath}
	outcome.Message = fmt.Sprintf("the checkpoint is %s; commit %s", checkpoint.Short(), config.TrackedPath)
	return outcome, s.ws.WritePin(logID, checkpoint)
}
