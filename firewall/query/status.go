package query

import (
	"context"

	"dent8/firewall/internal/store"
	"dent8/gitstore"
)

// A Status is the state of a clone's log, as far as it is known without the network.
type Status struct {
	Log     gitstore.ID `json:"log"`
	Tip     gitstore.ID `json:"tip"`
	Commits int         `json:"commits"`
	// Shared is true if some remote is known to have the log.
	Shared bool `json:"shared"`
	// Unpushed is the number of events, other than audit events, that no remote is known to have.
	Unpushed int `json:"unpushed"`
}

// GetStatus returns the state of the clone's log.
func (r *Reader) GetStatus(ctx context.Context) (Status, error) {
	return r.store.Read(ctx, func(tx *store.Tx) (Status, error) {
		pushed, err := tx.ListPushedCommits()
		status := Status{
			Log:     tx.LogID,
			Tip:     tx.Index.Heads()[0],
			Commits: tx.Index.CommitCount(),
			Shared:  len(pushed) > 0,
		}
		if !status.Shared || pushed.Len() == status.Commits {
			return status, err
		}

		firstUnpushed := pushed[1] // the end of the first range, which starts at the genesis
		for entry := range tx.Index.Entries(firstUnpushed) {
			if !pushed.Contains(entry.Position) && !entry.Op.IsAudit() {
				status.Unpushed++
			}
		}
		for _, event := range tx.Trust().Events {
			if !pushed.Contains(event.Position) {
				status.Unpushed++
			}
		}
		return status, nil
	})
}

// HasCommit reports whether the log contains a commit.
func (r *Reader) HasCommit(ctx context.Context, id gitstore.ID) (bool, error) {
	return r.store.Read(ctx, func(tx *store.Tx) (bool, error) { return tx.Index.HasCommit(id), nil })
}
