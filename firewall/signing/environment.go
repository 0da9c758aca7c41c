package signing

import (
	"context"

	"dent8/firewall/signing/keyring"
	"dent8/firewall/workspace"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// HasLoadedIdentity reports whether the environment names a key or a grant file.
func (s *Selector) HasLoadedIdentity() bool {
	return s.ws.Env.Get(keyring.KeyVar) != "" || s.ws.Env.Get(keyring.GrantVar) != ""
}

// SelectLoadedIdentity returns the identity that the environment names. For an agent's content it ignores an identity
// that is invalid or above low, and returns a zero selection.
func (r *Resolver) SelectLoadedIdentity() (Selection, error) {
	selection, err := r.loadEnvironmentIdentity()
	if r.caller != workspace.Agent {
		return selection, err
	}

	isAvailable := err == nil &&
		r.trust.GetEffectiveCeiling(selection.Grants[0]) <= primitive.Low &&
		r.selector.CheckAgentAccess(r.trust, selection.Signer) == nil
	if !isAvailable {
		r.ws.Warnf("an agent's writes are signed with the agent key, not with the identity that the environment loads")
		return Selection{}, nil
	}
	return selection, nil
}

// loadEnvironmentIdentity returns an error unless the key has at least one valid grant.
func (r *Resolver) loadEnvironmentIdentity() (Selection, error) {
	var grantFile keyring.GrantFile
	if grantPath := r.ws.Env.Get(keyring.GrantVar); grantPath != "" {
		var err error
		if grantFile, err = keyring.ReadGrant(r.ws.ResolvePath(grantPath)); err != nil {
			return Selection{}, err
		}
	}

	keyPath := r.ws.ResolvePath(r.ws.Env.Get(keyring.KeyVar))
	if keyPath == "" {
		keyPath = grantFile.KeyPath
	}
	if keyPath == "" {
		return Selection{}, errcode.Errorf(errcode.IdentityRejected,
			"%s is set, but %s is not", keyring.GrantVar, keyring.KeyVar)
	}

	selection, err := r.selectKeyFile(keyPath, grantFile.Source)
	if err != nil || len(selection.Grants) > 0 {
		return selection, err
	}

	problem := "has no grant in this log"
	if r.trust.IsRevoked(selection.Fingerprint(), identity.NextPosition) {
		problem = "is revoked"
	}
	return Selection{}, errcode.Errorf(errcode.IdentityRejected,
		"the key that the environment loads, %s, %s", selection.Fingerprint(), problem).
		WithHint("`dent8 sync` fetches new grants, and `dent8 identity status` shows what is loaded")
}

// NewGrantFile returns the description of a key's first grant for source.
func NewGrantFile(trust *identity.Trust, fingerprint, source, keyPath string) keyring.GrantFile {
	grantFile := keyring.GrantFile{Source: source, Fingerprint: fingerprint, KeyPath: keyPath}
	if grants := FilterBySource(trust.Grants(fingerprint), source); len(grants) > 0 {
		grantFile.Grant = grants[0].ID
		grantFile.Ceiling = grants[0].Ceiling
	}
	return grantFile
}

// WriteIdentityFiles writes the grant file and the env file that load a key, and returns a list with the path of the
// env file. In a bare repository it writes nothing.
func (s *Selector) WriteIdentityFiles(ctx context.Context, fingerprint, source, keyPath string) ([]string, error) {
	trust, err := s.store.ReadTrust(ctx)
	if err != nil || s.ws.Repo.WorkTree == "" {
		return nil, err
	}
	if err := s.ws.CreateIgnoreFile(); err != nil {
		return nil, err
	}

	envPath, err := keyring.WriteIdentity(s.ws.Repo.WorkTree, NewGrantFile(trust, fingerprint, source, keyPath))
	return []string{envPath}, err
}
