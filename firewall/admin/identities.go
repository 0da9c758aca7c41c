package admin

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/internal/store"
	"dent8/firewall/result"
	"dent8/identity"
	"dent8/internal/primitive"
)

// The roles of a key, in the order in which they are listed.
const (
	RoleFounder = "founder"
	RoleIssuer  = "issuer"
	RoleGrant   = "grant"
	// RoleAgent is that of a key that wrote without a grant. The log names such a key only once it is revoked.
	RoleAgent   = "agent"
	RoleRequest = "request"
)

// An Identity is one role that a key has or requests.
type Identity struct {
	Fingerprint string `json:"fingerprint"`
	Role        string `json:"role"`
	// Holder is unverified for a request.
	Holder string `json:"holder"`
	Source string `json:"source,omitempty"`
	// Ceiling is the highest authority at which the key can write as Source now, or 0 if it cannot write.
	Ceiling primitive.Level `json:"max_authority,omitzero"`
	Scope   []string        `json:"scope"`
	Since   primitive.Time  `json:"since"`
	Revoked bool            `json:"revoked"`
	// GrantedCeiling is the ceiling of the grant, if that is higher than Ceiling.
	GrantedCeiling primitive.Level `json:"granted_authority,omitzero"`
	// RestrictedSince is the time of the revocation or of the registry change that reduced Ceiling.
	RestrictedSince primitive.Time `json:"restricted_since,omitzero"`
}

// An IdentitiesResult lists the keys and their holders.
type IdentitiesResult struct {
	result.Header
	Count      int        `json:"count"`
	Identities []Identity `json:"identities"`
}

// ListIdentities returns the founder, the issuers, the grants, the revoked agent keys and the pending requests.
func (s *Service) ListIdentities(ctx context.Context) (*IdentitiesResult, error) {
	return s.store.Read(ctx, func(tx *store.Tx) (*IdentitiesResult, error) {
		var identities []Identity
		for _, event := range slices.Concat(tx.Trust().Events, listPendingRequests(tx)) {
			if described := describeIdentity(tx.Trust(), event); described.Role != "" {
				identities = append(identities, described)
			}
		}

		roles := []string{RoleFounder, RoleIssuer, RoleGrant, RoleAgent, RoleRequest}
		slices.SortStableFunc(identities, func(a, b Identity) int {
			return cmp.Or(slices.Index(roles, a.Role)-slices.Index(roles, b.Role), cmp.Compare(a.Since, b.Since))
		})
		return &IdentitiesResult{
			Header:     result.NewHeader("identity list"),
			Count:      len(identities),
			Identities: identities,
		}, nil
	})
}

// describeIdentity returns an identity without a role for an event that confers none.
func describeIdentity(trust *identity.Trust, event *identity.Event) Identity {
	described := Identity{
		Fingerprint: cmp.Or(event.Key, event.Signer),
		Holder:      event.Holder,
		Source:      event.Source,
		Ceiling:     event.Ceiling,
		Scope:       event.Scope,
		Since:       event.At,
	}

	switch event.Op {
	case identity.Genesis:
		described.Role = RoleFounder
	case identity.Appoint:
		_, isIssuer := trust.Appointment(event.Key)
		described.Role = RoleIssuer
		described.Revoked = !isIssuer
	case identity.Grant:
		described.Role = RoleGrant
		described.applyRestrictions(trust, event)
	case identity.Revoke:
		hasOtherRole := slices.ContainsFunc(trust.Events, func(other *identity.Event) bool {
			return other.Key == event.Key && other.Op != identity.Revoke
		})
		if !hasOtherRole && event.Key != trust.Founder() && event == findRevocation(trust, event.Key) {
			described.Role = RoleAgent
			described.Revoked = true
			described.RestrictedSince = event.At
		}
	case identity.Request:
		described.Role = RoleRequest
	}
	return described
}

// applyRestrictions reduces the ceiling of i to what grant permits under the current revocations and registry.
func (i *Identity) applyRestrictions(trust *identity.Trust, grant *identity.Event) {
	i.Ceiling = trust.GetEffectiveCeiling(grant)
	if revocation := findRevocation(trust, grant.Key); revocation != nil {
		i.Revoked = true
		i.Ceiling = 0
		i.RestrictedSince = revocation.At
	}
	if i.Ceiling == grant.Ceiling {
		return
	}

	i.GrantedCeiling = grant.Ceiling
	for _, event := range trust.Events {
		if !i.Revoked && event.Op == identity.SetSource && event.Source == grant.Source && event.Ceiling == i.Ceiling {
			i.RestrictedSince = max(i.RestrictedSince, event.At, grant.At)
		}
	}
}

// findRevocation returns the earliest revocation of key, or nil.
func findRevocation(trust *identity.Trust, key string) *identity.Event {
	var earliest *identity.Event
	for _, event := range trust.Events {
		if event.Op == identity.Revoke && event.Key == key && (earliest == nil || event.At < earliest.At) {
			earliest = event
		}
	}
	return earliest
}

// FindHighestRole returns the highest role that a key has or had. The role is empty for a key that the log does not
// know.
func FindHighestRole(tx *store.Tx, fingerprint string) Identity {
	trust := tx.Trust()
	described := Identity{
		Fingerprint: fingerprint,
		Holder:      trust.Holder(fingerprint),
		Revoked:     trust.IsRevoked(fingerprint, identity.NextPosition),
	}
	grants := trust.Grants(fingerprint)
	if len(grants) > 0 {
		described.Source = grants[0].Source
		described.Ceiling = trust.GetEffectiveCeiling(grants[0])
	}

	_, isIssuer := trust.Appointment(fingerprint)
	requests := listPendingRequests(tx)
	requestIndex := slices.IndexFunc(requests, func(request *identity.Event) bool {
		return request.Signer == fingerprint
	})
	switch {
	case fingerprint == trust.Founder():
		described.Role = RoleFounder
	case isIssuer:
		described.Role = RoleIssuer
	case len(grants) > 0 || described.Revoked:
		described.Role = RoleGrant
	case requestIndex >= 0:
		described.Role = RoleRequest
		described.Source = requests[requestIndex].Source
	}
	return described
}
