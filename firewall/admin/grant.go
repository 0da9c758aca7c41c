package admin

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"dent8/firewall/internal/store"
	"dent8/firewall/signing"
	"dent8/firewall/signing/keyring"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Grant specifies what a key may write.
type Grant struct {
	Source string
	// Holder names the person or system. It defaults to the holder in the request, or to the name of the source.
	Holder  string
	Ceiling primitive.Level
	// Scope lists the subjects: kind:key, kind:prefix* or kind:*. An empty scope allows all.
	Scope []string
}

// PlanGrant returns the statements that give a key a grant, and that register its source if it never was registered.
func (s *Service) PlanGrant(trust *identity.Trust, fingerprint string, grant Grant) ([]identity.Statement, error) {
	if trust.IsRevoked(fingerprint, identity.NextPosition) {
		return nil, newRevokedKeyError(fingerprint)
	}

	var statements []identity.Statement
	registryCeiling := trust.Ceiling(grant.Source, identity.NextPosition)
	if !trust.WasEverListed(grant.Source) {
		statements = append(statements, identity.Statement{
			Op:      identity.SetSource,
			Source:  grant.Source,
			Ceiling: grant.Ceiling,
		})
	} else if registryCeiling < grant.Ceiling {
		s.ws.Warnf("the registry limits %s to %s; `dent8 authority add %[1]s %[3]s` raises that",
			grant.Source, cmp.Or(registryCeiling.String(), "nothing"), grant.Ceiling)
	}

	for _, existing := range signing.FilterBySource(trust.Grants(fingerprint), grant.Source) {
		hasSameScope := slices.Equal(existing.Scope, grant.Scope)
		if hasSameScope && existing.Ceiling == grant.Ceiling {
			return nil, nil
		}
		if existing.Ceiling >= grant.Ceiling && (hasSameScope || len(existing.Scope) == 0) {
			return nil, errcode.Errorf(errcode.InvalidArgument,
				"key %s already has a wider grant for %s, and grants are cumulative", fingerprint, grant.Source).
				WithHint("to narrow it, revoke the key and grant a new one")
		}
	}

	return append(statements, identity.Statement{
		Op:      identity.Grant,
		Key:     fingerprint,
		Holder:  cmp.Or(strings.TrimSpace(grant.Holder), trust.Holder(fingerprint), primitive.SourceName(grant.Source)),
		Source:  grant.Source,
		Ceiling: grant.Ceiling,
		Scope:   grant.Scope,
	}), nil
}

func newRevokedKeyError(fingerprint string) error {
	return errcode.Errorf(errcode.IdentityRejected, "key %s is permanently revoked", fingerprint).
		WithHint("its holder needs a new key")
}

// IssueGrant grants the key in a public key file. It writes the grant file to outputPath, or by default to
// .dent8/grants if the private key is next to the public one.
func (s *Service) IssueGrant(
	ctx context.Context, publicKeyPath, outputPath string, grant Grant, issuer Issuer,
) (*TrustResult, error) {
	var err error
	if grant.Source, err = primitive.ParseSource(grant.Source); err != nil {
		return nil, err
	}
	publicKeyPath = s.ws.ResolvePath(publicKeyPath)
	public, err := key.ReadPublic(publicKeyPath)
	if err != nil {
		return nil, err
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		return s.PlanGrant(tx.Trust(), public.Fingerprint(), grant)
	}
	outcome, err := s.applyTrustChange(ctx, trustChange{tool: "identity grant-issue", issuer: issuer, plan: plan})
	if err != nil {
		return outcome, err
	}
	outcome.Fingerprint = public.Fingerprint()

	privateKeyPath, hasSuffix := strings.CutSuffix(publicKeyPath, ".pub")
	if _, err := os.Stat(privateKeyPath); err != nil || !hasSuffix {
		privateKeyPath = ""
	}
	outputPath = s.ws.ResolvePath(outputPath)
	if outputPath == "" {
		if privateKeyPath == "" || s.ws.Repo.WorkTree == "" {
			return outcome, nil
		}
		if outputPath, err = s.ws.ResolveManagedPath(keyring.GrantPath(grant.Source)); err != nil {
			return outcome, err
		}
	}

	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return outcome, err
	}
	outcome.Files = []string{outputPath}
	return outcome, signing.NewGrantFile(trust, outcome.Fingerprint, grant.Source, privateKeyPath).Write(outputPath)
}

// Approve grants a key by its fingerprint. The source and the holder default to those of its request.
func (s *Service) Approve(
	ctx context.Context, fingerprintText string, grant Grant, issuer Issuer,
) (*TrustResult, error) {
	fingerprint, err := key.ParseFingerprint(fingerprintText)
	if err != nil {
		return nil, err
	}
	if grant.Source != "" {
		if grant.Source, err = primitive.ParseSource(grant.Source); err != nil {
			return nil, err
		}
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		// The preview completes grant, so that a later request cannot change what was confirmed.
		if err := completeFromRequest(tx, fingerprint, &grant); err != nil {
			return nil, err
		}
		return s.PlanGrant(tx.Trust(), fingerprint, grant)
	}
	outcome, err := s.applyTrustChange(ctx, trustChange{tool: "identity approve", issuer: issuer, plan: plan})
	if err != nil {
		return outcome, err
	}

	outcome.Fingerprint = fingerprint
	outcome.addNextStep("run `dent8 sync` to share it")
	return outcome, nil
}

// completeFromRequest sets the missing source and holder of grant from the key's request, or else its existing grant.
func completeFromRequest(tx *store.Tx, fingerprint string, grant *Grant) error {
	isOtherKey := func(request *identity.Event) bool { return request.Signer != fingerprint }
	requests := signing.FilterBySource(slices.DeleteFunc(listPendingRequests(tx), isOtherKey), grant.Source)
	if len(requests) == 0 {
		requests = signing.FilterBySource(tx.Trust().Grants(fingerprint), grant.Source)
	}

	if len(requests) == 0 {
		if grant.Source != "" {
			return nil
		}
		return errcode.Errorf(errcode.NotFound, "key %s has not requested a grant", fingerprint).
			WithHint("its holder runs `dent8 identity request SOURCE` and `dent8 sync`; " +
				"`dent8 identity list` shows the requests")
	}
	if len(signing.FilterBySource(requests, requests[0].Source)) != len(requests) {
		return errcode.Errorf(errcode.InvalidArgument, "key %s has requested several sources", fingerprint).
			WithHint("select one with --source")
	}

	grant.Source = requests[0].Source
	if grant.Holder == "" {
		grant.Holder = requests[0].Holder
	}
	return nil
}

// AddIssuer appoints a key as an issuer. Only the founder can. keyOrPath is a fingerprint or a public key file.
func (s *Service) AddIssuer(ctx context.Context, keyOrPath, holder string, issuer Issuer) (*TrustResult, error) {
	fingerprint, err := s.resolveFingerprint(keyOrPath)
	if err != nil {
		return nil, err
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		trust := tx.Trust()
		if _, isIssuer := trust.Appointment(fingerprint); isIssuer {
			return nil, nil
		}
		if trust.IsRevoked(fingerprint, identity.NextPosition) {
			return nil, newRevokedKeyError(fingerprint)
		}
		name := cmp.Or(strings.TrimSpace(holder), trust.Holder(fingerprint), "issuer")
		return []identity.Statement{{Op: identity.Appoint, Key: fingerprint, Holder: name}}, nil
	}
	outcome, err := s.applyTrustChange(ctx, trustChange{tool: "identity issuer-add", issuer: issuer, plan: plan})
	if err != nil {
		return outcome, err
	}

	outcome.Fingerprint = fingerprint
	return outcome, nil
}

func (s *Service) resolveFingerprint(keyOrPath string) (string, error) {
	fingerprint, parseErr := key.ParseFingerprint(keyOrPath)
	if parseErr == nil {
		return fingerprint, nil
	}

	keyPath := s.ws.ResolvePath(keyOrPath)
	if _, err := os.Stat(keyPath); err != nil {
		return "", parseErr
	}
	public, err := key.ReadPublic(keyPath)
	if err != nil {
		return "", err
	}
	return public.Fingerprint(), nil
}
