package identity

import (
	"cmp"
	"slices"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// An Authorization contains the fields of a fact event that determine whether its signer may write it.
type Authorization struct {
	// Signer is the fingerprint of the signing key. Author is that of the original signer of a migrated event.
	Signer string
	Author string
	// Grant is the ID of the grant that the event names, or zero.
	Grant     primitive.Hash
	Source    string
	Authority primitive.Level
	Subject   primitive.Subject
}

// CheckAuthorization returns an error if the signer may not write the fact event e in the commit at position at.
// Writers and readers apply this same check.
func (t *Trust) CheckAuthorization(e Authorization, at Position) error {
	if signer := cmp.Or(e.Author, e.Signer); t.IsRevoked(signer, at) {
		return errcode.Errorf(errcode.IdentityRejected, "key %s is revoked", signer).
			WithHint("ask for a new one with `dent8 identity request %s`", primitive.SourceName(e.Source))
	}
	if e.Author != "" {
		if e.Signer != t.Founder() {
			return errcode.Errorf(errcode.IdentityRejected, "only the founder may migrate facts from another log")
		}
		return nil
	}

	ceiling := t.Ceiling(e.Source, at)
	if ceiling == 0 {
		return errcode.Errorf(errcode.AuthorityCeiling, "%s is not in the authority registry", e.Source).
			WithHint("an issuer lists it with `dent8 authority add %s LEVEL`", e.Source)
	}

	grant := t.byID[e.Grant]
	switch {
	case e.Grant.IsZero() && ceiling > primitive.Low:
		return errcode.Errorf(errcode.IdentityRejected,
			"%s needs a signed identity, and this key has no grant for it", e.Source)
	case e.Grant.IsZero() && t.GrantsRequired(at):
		return errcode.Errorf(errcode.IdentityRejected,
			"policy requires a grant for every write, and this key has none for %s", e.Source).
			WithHint("ask for one with `dent8 identity request %s`", primitive.SourceName(e.Source))
	case e.Grant.IsZero():
		// A source whose ceiling is low needs no grant.
	case grant == nil || grant.Op != Grant || grant.Key != e.Signer || grant.Source != e.Source:
		return errcode.Errorf(errcode.IdentityRejected, "key %s has no valid grant for %s", e.Signer, e.Source)
	case !grant.Covers(e.Subject):
		return errcode.Errorf(errcode.ScopeViolation, "the subject is outside the grant's scope %q", grant.Scope)
	default:
		ceiling = min(ceiling, grant.Ceiling)
	}

	if e.Authority > ceiling {
		return errcode.Errorf(errcode.AuthorityCeiling,
			"authority ceiling: %s may write up to %s with this key, not %s", e.Source, ceiling, e.Authority)
	}
	return nil
}

// Grants returns the grants under which a key can write now, the strongest first.
func (t *Trust) Grants(key string) []*Event {
	if t.IsRevoked(key, NextPosition) {
		return nil
	}
	return slices.SortedFunc(slices.Values(t.grants[key]), func(a, b *Event) int {
		return cmp.Or(cmp.Compare(t.GetEffectiveCeiling(b), t.GetEffectiveCeiling(a)), compareNewestFirst(a, b))
	})
}

// GetEffectiveCeiling returns the highest authority that a grant gives now.
func (t *Trust) GetEffectiveCeiling(grant *Event) primitive.Level {
	return min(grant.Ceiling, t.Ceiling(grant.Source, NextPosition))
}
