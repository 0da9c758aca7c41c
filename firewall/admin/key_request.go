package admin

import (
	"context"
	"slices"

	"dent8/firewall/internal/store"
	"dent8/firewall/signing"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
)

// IssuerStepPrefix starts a next step whose command an issuer runs, in another clone.
const IssuerStepPrefix = "the issuer runs: "

// RequestGrant asks the issuers for a grant. The request is an event, so a sync transfers it, and the private key never
// leaves this machine.
func (s *Service) RequestGrant(ctx context.Context, options signing.KeyOptions) (*TrustResult, error) {
	source, err := primitive.ParseSource(options.Source)
	if err != nil {
		return nil, err
	}
	if s.ws.IsAgentEnvironment() && signing.IsReservedSource(source) {
		return nil, s.selector.NewAgentAccessError("the key of " + source)
	}
	if s.ws.IsAgentEnvironment() && options.GitKey {
		return nil, s.selector.NewAgentAccessError("git's signing key")
	}

	s.syncer.TryFetch(ctx)
	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return nil, err
	}

	options.Source = source
	options.Holder = s.selector.ResolveHolder(ctx, options.Holder)
	outcome := newTrustResult("identity request")
	requestKey, err := s.ensureRequestKey(ctx, trust, options, outcome)
	if err != nil {
		return nil, err
	}
	if len(signing.FilterBySource(trust.Grants(outcome.Fingerprint), source)) > 0 {
		outcome.Message = "your key already has a grant for " + source
		return outcome, nil
	}
	if err := s.selector.CheckAgentAccess(trust, requestKey); err != nil {
		return nil, err
	}

	outcome.Message = "your key is " + outcome.Fingerprint
	outcome.addNextStep("run `dent8 sync`, and give an issuer this fingerprint through a channel that you both trust")
	outcome.addNextStep(IssuerStepPrefix+"dent8 identity approve %s --max %s",
		outcome.Fingerprint, max(trust.Ceiling(source, identity.NextPosition), primitive.Low))

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		for _, request := range listPendingRequests(tx) {
			if request.Signer == outcome.Fingerprint && request.Source == source && request.Holder == options.Holder {
				return nil, nil
			}
		}
		return []identity.Statement{{Op: identity.Request, Source: source, Holder: options.Holder}}, nil
	}
	return outcome, s.commitTrustEvents(ctx, s.store, requestKey, plan, outcome)
}

// ensureRequestKey returns the key for options.Source, and records its fingerprint and files in outcome.
func (s *Service) ensureRequestKey(
	ctx context.Context, trust *identity.Trust, options signing.KeyOptions, outcome *TrustResult,
) (*key.Key, error) {
	if options.Source == primitive.SourceAgent {
		agentKey, err := s.selector.Keyring.LoadAgentKey()
		if err != nil {
			return nil, err
		}
		outcome.Fingerprint = agentKey.Public().Fingerprint()
		return agentKey, nil
	}

	isRevoked := func(fingerprint string) bool { return trust.IsRevoked(fingerprint, identity.NextPosition) }
	userKey, keyPath, err := s.selector.EnsureUserKey(ctx, options, isRevoked)
	if err != nil {
		return nil, err
	}
	outcome.Fingerprint = userKey.Public().Fingerprint()

	identityFiles, err := s.selector.WriteIdentityFiles(ctx, outcome.Fingerprint, options.Source, keyPath)
	outcome.Files = append([]string{keyPath}, identityFiles...)
	return userKey, err
}

// listPendingRequests returns the latest request of each key for each source that is neither granted nor revoked.
func listPendingRequests(tx *store.Tx) []*identity.Event {
	type requestKey struct{ signer, source string }

	trust := tx.Trust()
	isVisited := map[requestKey]bool{}
	var pending []*identity.Event
	for _, event := range slices.Backward(tx.Index.LoadTrustEvents()) {
		k := requestKey{signer: event.Signer, source: event.Source}
		if event.Op != identity.Request || isVisited[k] {
			continue
		}
		isVisited[k] = true

		isGranted := len(signing.FilterBySource(trust.Grants(event.Signer), event.Source)) > 0
		if !isGranted && !trust.IsRevoked(event.Signer, identity.NextPosition) {
			pending = append(pending, event)
		}
	}
	slices.Reverse(pending)
	return pending
}
