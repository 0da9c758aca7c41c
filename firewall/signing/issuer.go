package signing

import (
	"errors"
	"io/fs"

	"dent8/firewall/signing/keyring"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
)

// ResolveIssuerPath returns the issuer key file that keyPath or the environment names, or else the user's own.
// isNamed is false in the last case.
func (s *Selector) ResolveIssuerPath(keyPath string) (resolved string, isNamed bool, err error) {
	if keyPath == "" {
		keyPath = s.ws.Env.Get(keyring.IssuerVar)
	}
	if keyPath != "" {
		return s.ws.ResolvePath(keyPath), true, nil
	}

	resolved, err = s.Keyring.IssuerPath()
	return resolved, false, err
}

// SelectIssuerKey returns the key that signs a trust change. keyPath may be empty; the user's own issuer key is then
// selected only for a person at a terminal.
func (s *Selector) SelectIssuerKey(keyPath string) (Signer, error) {
	if s.ws.IsAgentEnvironment() {
		return nil, s.NewAgentAccessError("an issuer key")
	}
	resolved, isNamed, err := s.ResolveIssuerPath(keyPath)
	if isNamed {
		return s.LoadIssuerKey(resolved)
	}

	missingErr := errcode.Errorf(errcode.IdentityRejected, "this change needs an issuer key")
	if s.ws.IsAgent() {
		return nil, missingErr.WithHint("ask a person who has one to make the change")
	}
	if err != nil || s.ws.Caller != workspace.Person {
		return nil, missingErr.WithHint("name it with --issuer-key or %s; your own, %s, is selected only at a terminal",
			keyring.IssuerVar, resolved)
	}

	signer, err := s.LoadIssuerKey(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingErr.WithHint("name it with --issuer-key, or ask an issuer: `dent8 identity list` shows them")
	}
	return signer, err
}

// LoadIssuerKey loads a key file. It returns the same signer for the same key, so that it is unlocked once.
func (s *Selector) LoadIssuerKey(keyPath string) (Signer, error) {
	loaded, err := s.Keyring.Load(keyPath)
	if err != nil {
		return nil, err
	}
	cached, _ := s.issuerKeys.LoadOrStore(keyPath+" "+loaded.Public().Fingerprint(), loaded)
	return cached.(Signer), nil
}
