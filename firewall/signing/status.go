package signing

import (
	"context"

	"dent8/firewall/fact"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A StatusResult describes the key that would sign a write now.
type StatusResult struct {
	result.Header
	Fingerprint string          `json:"fingerprint"`
	Holder      string          `json:"holder,omitempty"`
	Source      string          `json:"source"`
	Authority   primitive.Level `json:"authority"`
	AgentKey    bool            `json:"agent_key"`
	KeyPath     string          `json:"key_path"`
	// Protected is true if the key has a passphrase or is stored in gpg-agent or ssh-agent.
	Protected bool `json:"protected"`
	// Problem is the reason why the key may not write, or "".
	Problem string `json:"problem,omitempty"`
	// Signer is the key itself.
	Signer Signer `json:"-"`
}

// ResolveSigner returns the key that would sign content from origin as the source sourceName, or by default if
// sourceName is empty.
func (s *Selector) ResolveSigner(
	ctx context.Context, sourceName string, origin workspace.Origin,
) (*StatusResult, error) {
	event := &fact.Event{}
	if sourceName != "" {
		source, err := primitive.ParseSource(sourceName)
		if err != nil {
			return nil, err
		}
		event.Source = source
	}

	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return nil, err
	}
	resolver := s.NewResolver(trust, Override{Origin: origin})
	selection, err := resolver.Select(event.Source)
	if err != nil {
		return nil, err
	}

	_, authorizationErr := resolver.Authorize(event)
	status := &StatusResult{
		Header:      result.NewHeader("identity status"),
		Fingerprint: event.Signer,
		Holder:      trust.Holder(event.Signer),
		Source:      event.Source,
		Authority:   event.Authority,
		AgentKey:    IsAgentKey(selection.Signer),
		KeyPath:     selection.Path,
		Signer:      selection.Signer,
	}
	if authorizationErr != nil && !errcode.Is(authorizationErr, errcode.ScopeViolation) {
		status.Problem = authorizationErr.Error()
	}
	if fileKey, ok := selection.Signer.(*key.Key); ok {
		status.Protected = fileKey.IsProtected()
	}
	return status, nil
}
