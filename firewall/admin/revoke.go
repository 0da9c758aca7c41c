package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/remote"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Revocation specifies the keys to revoke, and which of their events remain valid.
type Revocation struct {
	// Key is a fingerprint. Source selects every key with a grant for it. Exactly one of them is set.
	Key    string
	Source string
	// Since is the last commit whose events remain valid. It defaults to the tip.
	Since string
	// All voids every event of the keys, as after a theft.
	All bool
}

func (r *Revocation) normalize() (err error) {
	switch {
	case (r.Key == "") == (r.Source == ""):
		err = errcode.Errorf(errcode.InvalidArgument, "give either --key FINGERPRINT or --source SOURCE")
	case r.All && r.Since != "":
		err = errcode.Errorf(errcode.InvalidArgument, "--since and --all are mutually exclusive")
	case r.Key != "":
		r.Key, err = key.ParseFingerprint(r.Key)
	default:
		r.Source, err = primitive.ParseSource(r.Source)
	}
	return err
}

// Revoke revokes keys permanently. It then syncs and moves the checkpoint, so that a rollback cannot hide the
// revocation from a fresh clone.
func (s *Service) Revoke(ctx context.Context, revocation Revocation, issuer Issuer) (*TrustResult, error) {
	if err := revocation.normalize(); err != nil {
		return nil, err
	}

	logStore := store.New(s.ws, store.Options{AllowNewerFormat: true})
	fingerprints := []string{revocation.Key}
	if revocation.Key == "" {
		var err error
		if fingerprints, err = s.selectKeysOfSource(ctx, logStore, revocation, issuer); err != nil {
			return nil, err
		}
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		return s.planRevocation(tx, fingerprints, revocation)
	}
	outcome, err := s.applyTrustChange(ctx, trustChange{
		tool:   "identity revoke",
		issuer: issuer,
		plan:   plan,
		store:  logStore,
	})
	if err != nil {
		return outcome, err
	}

	s.publishRevocation(ctx, outcome)
	for _, fingerprint := range fingerprints {
		if err := s.selector.Keyring.Retire(fingerprint); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}

// selectKeysOfSource returns the keys that have a grant for revocation.Source. Several keys need confirmation.
func (s *Service) selectKeysOfSource(
	ctx context.Context, logStore *store.Store, revocation Revocation, issuer Issuer,
) ([]string, error) {
	s.syncer.TryFetch(ctx)
	trust, err := logStore.ReadTrust(ctx)
	if err != nil {
		return nil, err
	}

	includesRevoked := revocation.All || revocation.Since != "" // a stricter cutoff also applies to a revoked key
	var fingerprints, descriptions []string
	for _, event := range trust.Events {
		isNewKey := event.Op == identity.Grant && event.Source == revocation.Source &&
			!slices.Contains(fingerprints, event.Key)
		if isNewKey && (includesRevoked || !trust.IsRevoked(event.Key, identity.NextPosition)) {
			fingerprints = append(fingerprints, event.Key)
			descriptions = append(descriptions, event.Holder+" ("+event.Key+")")
		}
	}
	if len(fingerprints) == 0 {
		return nil, errcode.Errorf(errcode.NotFound, "no key has a valid grant for %s", revocation.Source).
			WithHint("`dent8 identity list` shows the keys")
	}

	question := fmt.Sprintf("this revokes %d keys of %s: %s",
		len(fingerprints), revocation.Source, strings.Join(descriptions, ", "))
	if len(fingerprints) > 1 && !s.isConfirmed(issuer, question, nil) {
		return nil, errcode.Errorf(errcode.InvalidArgument, "%s", question).
			WithHint("name one with --key, or add --yes to revoke them all")
	}
	return fingerprints, nil
}

func (s *Service) planRevocation(
	tx *store.Tx, fingerprints []string, revocation Revocation,
) ([]identity.Statement, error) {
	cutoff := tx.Index.Heads()[0]
	if revocation.All {
		cutoff = ""
	} else if revocation.Since != "" {
		var err error
		if cutoff, err = tx.ResolveCommit(revocation.Since); err != nil {
			return nil, err
		}
	}

	var statements []identity.Statement
	for _, fingerprint := range fingerprints {
		_, isIssuer := tx.Trust().Appointment(fingerprint)
		if isIssuer || !isRevokedAtOrBefore(tx, fingerprint, cutoff) {
			statements = append(statements, identity.Statement{
				Op:     identity.Revoke,
				Key:    fingerprint,
				Commit: string(cutoff),
			})
		}
		if tx.Trust().Holder(fingerprint) == "" {
			s.ws.Warnf("key %s has no grant in this log; "+
				"check the fingerprint, unless it is an agent key or a request's", fingerprint)
		}
	}
	return statements, nil
}

// isRevokedAtOrBefore reports whether an existing revocation of the key is at least as strict as cutoff.
func isRevokedAtOrBefore(tx *store.Tx, fingerprint string, cutoff gitstore.ID) bool {
	return slices.ContainsFunc(tx.Trust().Events, func(event *identity.Event) bool {
		return event.Op == identity.Revoke && event.Key == fingerprint &&
			(event.Commit == "" || tx.Index.IsDescendant(cutoff, gitstore.ID(event.Commit)))
	})
}

// publishRevocation syncs and moves the checkpoint. A failure is reported as a warning and a next step.
func (s *Service) publishRevocation(ctx context.Context, outcome *TrustResult) {
	remoteName, err := s.syncer.ResolveRemote(ctx, "")
	hasNoRemote := remoteName == "" && err == nil
	if outcome.Commit == "" || hasNoRemote {
		return
	}

	var checkpoint *remote.CheckpointResult
	_, err = s.syncer.Sync(ctx, remote.SyncOptions{})
	if err == nil {
		checkpoint, err = s.syncer.WriteCheckpoint(ctx)
	}
	if err != nil {
		s.ws.Warnf("the revocation is not shared yet: %v", err)
		outcome.addNextStep("run `dent8 sync` and `dent8 checkpoint`, then commit %s", config.TrackedPath)
		return
	}

	outcome.Files = append(outcome.Files, checkpoint.File)
	outcome.addNextStep("commit %s: with its checkpoint, a fresh clone detects a rollback of the revocation",
		config.TrackedPath)
}
