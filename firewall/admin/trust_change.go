package admin

import (
	"context"
	"fmt"

	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
)

// A planFunc returns the statements that a command must add to the log of tx. It is called once for the preview and
// again for the commit.
type planFunc func(tx *store.Tx) ([]identity.Statement, error)

// A trustChange is the input of [Service.applyTrustChange].
type trustChange struct {
	tool   string
	issuer Issuer
	plan   planFunc
	// store defaults to that of the service.
	store *store.Store
}

// A preview is the effect that a trust change would have.
type preview struct {
	// signer is nil if the plan is empty.
	signer  signing.Signer
	changes []result.Change
}

// applyTrustChange fetches if possible, previews the change, asks for confirmation if it alters any belief, and commits
// it. An empty plan needs no key.
func (s *Service) applyTrustChange(ctx context.Context, change trustChange) (*TrustResult, error) {
	if change.store == nil {
		change.store = s.store
	}
	s.syncer.TryFetch(ctx)
	previewed, err := s.previewTrustChange(ctx, change)
	if err != nil {
		return nil, err
	}

	outcome := newTrustResult(change.tool)
	outcome.Changes = previewed.changes
	if previewed.signer == nil {
		outcome.Message = "nothing to change"
		return outcome, nil
	}

	question := fmt.Sprintf("this changes what is believed in %d stream(s)", len(outcome.Changes))
	if len(outcome.Changes) > 0 && !s.isConfirmed(change.issuer, question, outcome.Changes) {
		outcome.SetError(errcode.Errorf(errcode.InvalidArgument, "%s, and was not confirmed", question).
			WithHint("add --yes to proceed"))
		return outcome, outcome.Err()
	}
	return outcome, s.commitTrustEvents(ctx, change.store, previewed.signer, change.plan, outcome)
}

func (s *Service) previewTrustChange(ctx context.Context, change trustChange) (preview, error) {
	verdicts, err := s.filter.LoadVerdicts()
	if err != nil {
		return preview{}, err
	}

	return change.store.Read(ctx, func(tx *store.Tx) (preview, error) {
		statements, err := change.plan(tx)
		if err != nil || len(statements) == 0 {
			return preview{}, err
		}
		signer, err := s.selector.SelectIssuerKey(change.issuer.Key)
		if err != nil {
			return preview{}, err
		}
		events, _, err := BuildTrustEvents(tx, signer, statements, s.ws.Now())
		if err != nil {
			return preview{}, err
		}

		before := view.TakeSnapshot(ctx, s.ws, tx)
		if err := tx.Index.ApplyUncommitted(events); err != nil { // the transaction ends without saving the index
			return preview{}, err
		}
		after := view.TakeSnapshot(ctx, s.ws, tx)
		return preview{signer: signer, changes: view.CompareSnapshots(before, after, verdicts)}, nil
	})
}

func (s *Service) isConfirmed(issuer Issuer, question string, changes []result.Change) bool {
	return issuer.Yes || s.confirm != nil && s.confirm(question, changes)
}

// commitTrustEvents signs the statements of plan onto the log, and records them in outcome.
func (s *Service) commitTrustEvents(
	ctx context.Context, logStore *store.Store, signer signing.Signer, plan planFunc, outcome *TrustResult,
) error {
	if err := signer.Unlock(); err != nil {
		return err
	}

	var statements []identity.Statement
	tip, err := logStore.Update(ctx, func(tx *store.Tx) (gitstore.ID, error) {
		var err error
		if statements, err = plan(tx); err != nil {
			return "", err
		}
		if err := AppendEvents(tx, signer, statements, nil, s.ws.Now()); err != nil {
			return "", err
		}
		return tx.Tip, tx.Publish()
	})
	if err != nil {
		return err
	}

	outcome.Commit = tip
	for _, statement := range statements {
		outcome.Events = append(outcome.Events, string(statement.Op)+" "+result.DescribeStatement(&statement))
	}
	return nil
}

// Acknowledge clears the findings of a commit and its ancestors. Inert commits and void events remain without effect.
func (s *Service) Acknowledge(ctx context.Context, commitPrefix string, issuer Issuer) (*TrustResult, error) {
	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		id, err := tx.ResolveCommit(commitPrefix)
		if err != nil {
			return nil, err
		}
		for _, event := range tx.Trust().Events {
			if event.Op == identity.Acknowledge && tx.Index.IsDescendant(gitstore.ID(event.Commit), id) {
				return nil, nil
			}
		}
		return []identity.Statement{{Op: identity.Acknowledge, Commit: string(id)}}, nil
	}
	return s.applyTrustChange(ctx, trustChange{tool: "verify", issuer: issuer, plan: plan})
}
