package store

import (
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Tx is the log at one point in time. It is valid only during the callback that received it, unless it is in memory.
type Tx struct {
	Index *index.Index
	LogID gitstore.ID
	// Tip is the parent of the next commit. Outside [Tx.Append] it is the commit that the ref points to.
	Tip gitstore.ID
	// MergeCount is the number of merge commits that the transaction has created.
	MergeCount int

	store *Store
	ws    *workspace.Workspace
	// isWritable is true if the transaction has the exclusive lock and may move the ref.
	isWritable bool
	// refTip is the commit that the ref points to.
	refTip       gitstore.ID
	streams      map[primitive.Stream]*index.LazyStream
	beforeIngest func(*Tx)
}

// Run calls fn and then closes the transaction. Index corruption takes precedence over the error from fn.
func (tx *Tx) Run(fn func(*Tx) error) error {
	defer func() { tx.Index.Close() }()

	hasReported := false
	tx.Index.Progress = func(commitCount int) {
		hasReported = true
		tx.ws.ReportProgress(fmt.Sprintf("verifying the log: %d commits", commitCount))
	}
	err := fn(tx)
	if hasReported {
		tx.ws.ReportProgress("")
	}

	if indexErr := tx.Index.Err(); indexErr != nil {
		return indexErr
	}
	return err
}

// Trust returns the fold of the trust events.
func (tx *Tx) Trust() *identity.Trust { return tx.Index.Trust }

// Stream returns the fold of a stream. Until more commits are ingested, it returns the same object for the same key.
func (tx *Tx) Stream(key primitive.Stream) *belief.Stream { return tx.OpenStream(key).LoadAll() }

// OpenStream is like [Tx.Stream], but loads the open facts on demand.
func (tx *Tx) OpenStream(key primitive.Stream) *index.LazyStream {
	if lazy := tx.streams[key]; lazy != nil {
		return lazy
	}

	if tx.streams == nil {
		tx.streams = map[primitive.Stream]*index.LazyStream{}
	}
	lazy := tx.Index.OpenStream(key)
	tx.streams[key] = lazy
	return lazy
}

// LoadForProposal returns the stream of proposal with the facts that its arbitration needs, and the stream's policy.
func (tx *Tx) LoadForProposal(proposal belief.Proposal) (*belief.Stream, primitive.Policy) {
	key := proposal.Event.Stream()
	policy := tx.Trust().Policy(key)
	return tx.OpenStream(key).LoadForProposal(proposal, policy), policy
}

// CheckAuthorization returns an error if a stored event is void because its signer was not authorized.
func (tx *Tx) CheckAuthorization(entry *index.Entry) error {
	return tx.Trust().CheckAuthorization(entry.Authorization(), entry.Position)
}

// ResolveCommit returns the commit of the log whose ID starts with userPrefix.
func (tx *Tx) ResolveCommit(userPrefix string) (gitstore.ID, error) {
	const minDigits = 4

	prefix := primitive.FoldName(userPrefix)
	if len(prefix) < minDigits || !primitive.IsHex(prefix) {
		return "", errcode.Errorf(errcode.InvalidArgument, "%q is not a commit ID", userPrefix).
			WithHint("`dent8 log` and `dent8 verify` show commit IDs")
	}

	switch ids := tx.Index.ResolvePrefix(prefix); len(ids) {
	case 0:
		return "", errcode.Errorf(errcode.NotFound, "the log has no commit %s", prefix)
	case 1:
		return ids[0], nil
	}
	return "", errcode.Errorf(errcode.InvalidArgument, "several commit IDs start with %s", prefix).
		WithHint("give more digits")
}

// CheckPin returns an error if the tracked config pins a log other than the clone's. A pin of a predecessor, as on an
// old branch, is not an error.
func (tx *Tx) CheckPin() error {
	pin := tx.ws.Config.Log
	if pin == "" || slices.Contains(tx.ListLineage(), string(pin)) {
		return nil
	}
	return errcode.Errorf(errcode.LogMismatch,
		"this clone has log %s, but the config pins log %s", tx.LogID.Short(), pin.Short()).
		WithHint("if the team has moved to that log, run `dent8 init --rejoin`")
}

// CheckCheckpoint returns an error if the log does not contain the checkpoint of the tracked config.
func (tx *Tx) CheckCheckpoint() error {
	checkpoint := tx.ws.Config.Checkpoint
	if checkpoint == "" || tx.ws.Config.Log != tx.LogID || tx.Index.HasCommit(checkpoint) {
		return nil
	}
	return errcode.Errorf(errcode.Rollback,
		"the log does not contain the checkpoint %s: it is out of date or was rolled back", checkpoint.Short()).
		WithHint("run `dent8 sync`; if the remote is missing it too, run `dent8 sync --restore` in a clone that has it")
}
