package admin

import (
	"testing"

	"dent8/identity"
	"dent8/internal/primitive"
)

func TestIdentityShowsCurrentWriteAccess(t *testing.T) {
	const changedAt primitive.Time = 2000
	setCeiling := func(ceiling primitive.Level) identity.Statement {
		replaced := []primitive.Hash{primitive.Sum("registry")}
		return identity.Statement{Op: identity.SetSource, Source: "source:ci", Ceiling: ceiling, Replaces: replaced}
	}

	for name, testCase := range map[string]struct {
		change          identity.Statement
		expectedCeiling primitive.Level
		expectedSince   primitive.Time
	}{
		"raised":  {change: setCeiling(primitive.High), expectedCeiling: primitive.Medium},
		"lowered": {change: setCeiling(primitive.Low), expectedCeiling: primitive.Low, expectedSince: changedAt},
		"removed": {change: setCeiling(0), expectedSince: changedAt},
		"revoked": {change: identity.Statement{Op: identity.Revoke, Key: "ci"}, expectedSince: changedAt},
	} {
		newEvent := func(id string, statement identity.Statement) *identity.Event {
			return &identity.Event{ID: primitive.Sum(id), Signer: "founder", Statement: statement}
		}
		grant := newEvent("grant",
			identity.Statement{Op: identity.Grant, Key: "ci", Source: "source:ci", Ceiling: primitive.Medium})
		testCase.change.At = changedAt
		trust := identity.Fold([]*identity.Event{
			newEvent("genesis", identity.Statement{Op: identity.Genesis}),
			newEvent("registry",
				identity.Statement{Op: identity.SetSource, Source: "source:ci", Ceiling: primitive.Medium}),
			grant,
			newEvent("change", testCase.change),
		})

		actual := describeIdentity(trust, grant)
		if actual.Ceiling != testCase.expectedCeiling || actual.RestrictedSince != testCase.expectedSince {
			t.Errorf("%s: got %+v, expected ceiling %q since %d",
				name, actual, testCase.expectedCeiling, testCase.expectedSince)
		}
	}
}

func TestRevokedKeyWithoutGrantIsListed(t *testing.T) {
	revocation := &identity.Event{Signer: "founder", Statement: identity.Statement{Op: identity.Revoke, Key: "agent"}}
	genesis := &identity.Event{Signer: "founder", Statement: identity.Statement{Op: identity.Genesis}}

	actual := describeIdentity(identity.Fold([]*identity.Event{genesis, revocation}), revocation)
	if actual.Role != RoleAgent || !actual.Revoked || actual.Fingerprint != "agent" {
		t.Errorf("got %+v, expected the revoked agent key", actual)
	}
}
