package team

import (
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/identity"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func TestRevokedKeyCannotBackdate(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	member, fingerprint := team.addMember("former-member")
	member.RunDent8("assert", "repo:app", "before", "pushed value", "--as", "human")
	syncAll(member, founder)
	tipBeforeRevocation := readTip(member)
	grantID := readGrantID(member)
	member.RunDent8("assert", "repo:app", "unpushed", "offline value", "--as", "human")

	// Two keys have this source, so the error lists both.
	ambiguous := founder.RequireErrorCode("invalid-argument", "identity", "revoke", "--source", "human")
	ambiguous.AssertContains("former-member", "Test")
	founder.RunDent8("identity", "revoke", "--key", strings.ToLower(fingerprint)).AssertContains(configPath)
	if !strings.Contains(founder.Read(configPath), string(readTip(team.remote))) {
		t.Error("the checkpoint is not the revocation commit")
	}

	backdated := newEvent(fact.Assert, primitive.SourceHuman, primitive.High, "repo:app", "after", "backdated value")
	backdated.Grant = grantID
	backdated.At = 1_000_000
	commit := must(newForger(member, primitive.SourceHuman).StoreFactEvents(tipBeforeRevocation, backdated))
	member.Git("update-ref", "refs/dent8-remotes/side/facts", string(commit))

	member.RunDent8("sync").AssertContains("repo:app unpushed", "dent8 capture --as human")
	member.RequireErrorCode("identity-rejected", "assert", "repo:app", "x", "y", "--as", "human")
	founder.RunDent8("sync")
	for _, clone := range []*testrepo.Dir{founder, member, team.addClone()} {
		clone.AssertPackValues("pushed value")
	}

	// With a new key, the command in the warning signs the void write again.
	newFingerprint := member.RunJSON("identity", "request", "human").Field("fingerprint")
	resubmitCommand := member.RunJSON("sync").ExtractCommand("warnings.0", "printf ")
	founder.RunDent8("identity", "approve", newFingerprint, "--max", "high")
	syncAll(founder, member)
	member.Run("", "sh", "-c", resubmitCommand)
	member.RunJSON("sync").AssertFields(testrepo.Fields{"warnings.#": 0})

	// --all also voids earlier facts, so it requires confirmation.
	unconfirmed := founder.RequireErrorCode("invalid-argument", "identity", "revoke", "--key", fingerprint, "--all")
	unconfirmed.AssertContains("pushed value")
	founder.RunDent8("identity", "revoke", "--key", fingerprint, "--all", "--yes")
	founder.AssertPackValues("offline value")
}

func TestAppointedIssuerCannotAppointOrOutliveRevocation(t *testing.T) {
	team := newTeam(t)
	issuer, fingerprint := team.addMember("issuer")
	keyPath := issuer.RunJSON("identity", "status", "--as", "human").Field("key_path")
	issuer.RequireErrorCode("identity-rejected", "authority", "add", "bot", "low", "--issuer-key", keyPath)

	team.founder.RunDent8("identity", "issuer-add", fingerprint)
	team.founder.RunDent8("sync")
	issuer.RunDent8("authority", "add", "bot", "low", "--issuer-key", keyPath)
	otherFingerprint := strings.Repeat("A", 40)
	issuer.RequireErrorCode("identity-rejected", "identity", "issuer-add", otherFingerprint, "--issuer-key", keyPath)
	issuer.RunDent8("sync")

	team.founder.RunDent8("identity", "revoke", "--key", fingerprint)
	issuer.RequireErrorCode("identity-rejected", "authority", "add", "other", "low", "--issuer-key", keyPath)
	team.addClone().RunJSON("authority", "list").AssertElement("sources", testrepo.Fields{"source": "source:bot"})
}

func TestLaterFormatRequiresUpgrade(t *testing.T) {
	clone := newTeam(t).founder
	forger := newForger(clone, primitive.SourceAgent)
	fingerprint := forger.Signer.Public().Fingerprint()
	clone.RunDent8("identity", "issuer-add", fingerprint)
	appointmentID := parseHash(clone.RunJSON("log").Field("events.0.event_id"))
	requireFormat := &identity.Event{Op: identity.RequireFormat, Format: 2, Appointment: appointmentID}
	clone.Git("update-ref", logRef, string(must(forger.StoreTrustEvents(readTip(clone), requireFormat))))

	for _, command := range []string{"context", "assert repo:app a b", "sync", "verify"} {
		clone.RequireErrorCode("upgrade-required", strings.Fields(command)...).RequireExitCode(3)
	}

	clone.RunDent8("identity", "revoke", "--key", fingerprint, "--all")
	clone.RunDent8("context")
}
