package admin

import (
	"context"
	"errors"

	"dent8/firewall/internal/store"
	"dent8/firewall/signing"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// RotateKey replaces this machine's key for a source with a new key that has the same grants. It revokes the old key,
// whose existing events remain valid.
func (s *Service) RotateKey(ctx context.Context, sourceName string, issuer Issuer) (*TrustResult, error) {
	source, err := primitive.ParseSource(sourceName)
	if err != nil {
		return nil, err
	}
	if err := s.checkCanRotate(source, issuer); err != nil {
		return nil, err
	}
	oldKey, err := s.selectNamedKey(ctx, source)
	if err != nil {
		return nil, err
	}

	options := signing.KeyOptions{Source: source, Holder: oldKey.Grants[0].Holder, NewKey: true}
	newKey, keyPath, err := s.selector.EnsureUserKey(ctx, options, nil)
	if err != nil {
		return nil, err
	}
	newFingerprint := newKey.Public().Fingerprint()

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		statements, err := s.planRevocation(tx, []string{oldKey.Fingerprint()}, Revocation{})
		for _, grant := range tx.Trust().Grants(oldKey.Fingerprint()) {
			statements = append(statements, identity.Statement{
				Op:      identity.Grant,
				Key:     newFingerprint,
				Holder:  grant.Holder,
				Source:  grant.Source,
				Ceiling: grant.Ceiling,
				Scope:   grant.Scope,
			})
		}
		return statements, err
	}
	outcome, err := s.applyTrustChange(ctx, trustChange{tool: "identity rotate-source", issuer: issuer, plan: plan})
	if err != nil {
		return outcome, err
	}

	identityFiles, err := s.selector.WriteIdentityFiles(ctx, newFingerprint, source, keyPath)
	outcome.Fingerprint = newFingerprint
	outcome.Files = append([]string{keyPath}, identityFiles...)
	s.publishRevocation(ctx, outcome)
	return outcome, errors.Join(err, s.selector.Keyring.Retire(oldKey.Fingerprint()))
}

// checkCanRotate fails before a new key is created.
func (s *Service) checkCanRotate(source string, issuer Issuer) error {
	_, err := s.selector.SelectIssuerKey(issuer.Key)
	switch {
	case err != nil && s.ws.IsAgent():
		return err
	case err != nil:
		return errcode.From(err).WithHint("name it with --issuer-key; without one, "+
			"run `dent8 identity request %s --new-key` and have the old key revoked", primitive.SourceName(source))
	case source == primitive.SourceAgent:
		return errcode.Errorf(errcode.InvalidArgument, "the agent key cannot be rotated").
			WithHint("revoke it with --key, and delete its file")
	}
	return nil
}
