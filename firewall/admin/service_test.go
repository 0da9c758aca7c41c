package admin_test

import (
	"testing"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/internal/testclone"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func TestApprovedKeyWritesWithinGrant(t *testing.T) {
	t.Parallel()
	_, founder, teammate := testclone.NewTeam(t)
	request, err := teammate.OpenAs("").Admin.RequestGrant(t.Context(), signing.KeyOptions{Source: "human"})
	testrepo.RequireNoError(t, err)
	teammate.SyncLog()
	grant := admin.Grant{Ceiling: primitive.Medium, Scope: []string{testclone.Subject}}
	_, err = founder.OpenAs("").Admin.Approve(t.Context(), request.Fingerprint, grant, founder.Issuer())
	testrepo.RequireNoError(t, err)
	founder.SyncLog()
	teammate.SyncLog()

	note := testclone.NewRequest("assert", "note", "text")
	if outcome := teammate.WriteAs("human", note); outcome.Authority != primitive.Medium {
		t.Errorf("got authority %s, expected medium", outcome.Authority)
	}

	note.Subject = "repo:other"
	_, err = teammate.OpenAs("human").Write(t.Context(), note)
	testclone.RequireErrorCode(t, err, errcode.ScopeViolation)
}

func TestRevokingAllEventsRequiresConfirmation(t *testing.T) {
	t.Parallel()
	clone := testclone.New(t)
	written := clone.WriteAs("human", testclone.NewRequest("assert", "database", "postgres"))
	revocation := admin.Revocation{Key: written.Signer, All: true}
	isConfirmed := false
	confirm := func(_ string, changes []result.Change) bool { return isConfirmed && len(changes) == 1 }
	service := clone.Open(firewall.Options{Confirm: confirm}).Admin
	issuer := admin.Issuer{Key: clone.Issuer().Key}

	if _, err := service.Revoke(t.Context(), revocation, issuer); err == nil {
		t.Error("the revocation succeeded without confirmation")
	}
	clone.AssertValues("postgres")

	isConfirmed = true
	_, err := service.Revoke(t.Context(), revocation, issuer)
	testrepo.RequireNoError(t, err)
	clone.AssertValues()
}

func TestRotateKeyKeepsExistingFacts(t *testing.T) {
	t.Parallel()
	clone := testclone.New(t)
	before := clone.WriteAs("human", testclone.NewRequest("assert", "note", "before"))

	_, err := clone.OpenAs("").Admin.RotateKey(t.Context(), "human", clone.Issuer())
	testrepo.RequireNoError(t, err)
	after := clone.WriteAs("human", testclone.NewRequest("assert", "note", "after"))
	if after.Signer == before.Signer || after.Authority != before.Authority {
		t.Errorf("got key %s at %s, expected a new key at %s", after.Signer, after.Authority, before.Authority)
	}
	clone.AssertValues("before", "after")
}

func TestAgentShellCannotChangeTrust(t *testing.T) {
	t.Parallel()
	clone := testclone.New(t)
	service := clone.Open(firewall.Options{Env: []string{"CODEX_THREAD_ID=1"}}).Admin

	_, err := service.SetSource(t.Context(), "agent", primitive.High, clone.Issuer())
	testclone.RequireErrorCode(t, err, errcode.IdentityRejected)
}
