package signing

import (
	"errors"

	"dent8/firewall/workspace"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// ErrAgentEnvironment is wrapped by every error that denies a key to an agent.
var ErrAgentEnvironment = errors.New("the environment shows an agent")

// NewAgentAccessError returns the error for an agent's use of the key that keyDescription names.
func (s *Selector) NewAgentAccessError(keyDescription string) *errcode.Error {
	return errcode.Errorf(errcode.IdentityRejected, "cannot sign with %s: %w (%s is set)",
		keyDescription, ErrAgentEnvironment, s.ws.Env.AgentVariable()).
		WithHint("ask a person to run this command in their own terminal")
}

// IsReservedSource reports whether source ranks above agents by definition, whatever its grant.
func IsReservedSource(source string) bool {
	return source == primitive.SourceHuman || source == primitive.SourceCI
}

// CheckAgentAccess returns an error if the environment shows an agent and signer is not available to it.
//
// A person's key, an issuer key and CI's key are never available. A program's key with a grant above low is available
// only to an MCP server or a hook, whose command line comes from the host's settings. The decision uses the key's
// fingerprint and its grants in the log, so copying or renaming a key file does not change it.
func (s *Selector) CheckAgentAccess(trust *identity.Trust, signer Signer) error {
	if !s.ws.IsAgentEnvironment() {
		return nil
	}

	fingerprint := signer.Public().Fingerprint()
	if _, isIssuer := trust.Appointment(fingerprint); isIssuer {
		return s.NewAgentAccessError("an issuer key")
	}

	maxAuthority := primitive.Low
	if s.ws.Caller == workspace.Agent {
		maxAuthority = primitive.Medium
	}
	for _, grant := range trust.Grants(fingerprint) {
		if IsReservedSource(grant.Source) || trust.GetEffectiveCeiling(grant) > maxAuthority {
			return s.NewAgentAccessError("the key of " + grant.Source)
		}
	}

	if fileKey, ok := signer.(*key.Key); ok && fileKey.IsProtected() {
		return s.NewAgentAccessError("a key that has a passphrase or is stored in gpg-agent or ssh-agent")
	}
	return nil
}

// restrictForAgent replaces the key of selection with a [deniedSigner] if it is not available to an agent.
func (r *Resolver) restrictForAgent(selection Selection, selectionErr error) (Selection, error) {
	if !r.ws.IsAgentEnvironment() {
		return selection, selectionErr
	}

	if selectionErr != nil {
		// The usual hint, to request a grant, does not apply to an agent.
		if source, _ := primitive.ParseSource(r.as); IsReservedSource(source) {
			return Selection{}, r.selector.NewAgentAccessError("the key of " + source)
		}
		return Selection{}, selectionErr
	}

	if err := r.selector.CheckAgentAccess(r.trust, selection.Signer); err != nil {
		selection.Signer = deniedSigner{public: selection.Signer.Public(), err: err}
		selection.Path = ""
	}
	return selection, nil
}

// NewDeniedSigner returns a signer for a process that acts for an agent to which another process denied a key, with the
// given message. Every write with it is rejected, and stored in the inbox, as it would have been there.
func NewDeniedSigner(message string) Signer {
	return deniedSigner{err: errcode.Errorf(errcode.IdentityRejected, "%w", relayedDenial(message))}
}

// A relayedDenial is the message of an [ErrAgentEnvironment] in another process.
type relayedDenial string

func (d relayedDenial) Error() string { return string(d) }
func (d relayedDenial) Unwrap() error { return ErrAgentEnvironment }

// A deniedSigner represents a key that is not available to an agent. It contains at most the public key.
type deniedSigner struct {
	public *key.Public
	err    error
}

func (s deniedSigner) Public() *key.Public         { return s.public }
func (s deniedSigner) Unlock() error               { return s.err }
func (s deniedSigner) Sign([]byte) (string, error) { return "", s.err }
