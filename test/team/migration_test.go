package team

import (
	"os"
	"testing"

	"dent8/internal/testrepo"
)

func TestRefoundDropsFactAndKeepsOtherState(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	member, _ := team.addMember("teammate")
	revoked, revokedFingerprint := team.addMember("former-member")

	revoked.RunDent8("assert", "repo:app", "legacy", "from the revoked key", "--as", "human")
	sensitiveID := member.RunJSON("assert", "repo:app", "note", "customer hunter2 is affected").Field("fact_id")
	member.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	member.RunDent8("contradict", "repo:app", "database", "mysql")
	member.RunDent8("derive", "repo:app", "driver", "pgx", "--basis", "repo:app", "database")
	member.RunDent8("assert", "repo:app", "deploy", "on Fridays")
	member.RunDent8("retract", "repo:app", "deploy", "--as", "human")
	syncAll(revoked, member, founder)

	founder.RunDent8("assert", "repo:app", "note", "customer hunter2 is affected") // --drop also omits this restatement
	founder.RunDent8("identity", "revoke", "--key", revokedFingerprint)
	team.pushWorkTree()
	member.RunDent8("assert", "repo:app", "unpushed", "offline value")
	expectedPack := founder.RunDent8("context", "--predicate", "database").Stdout

	// The migration must work without the founder's key.
	issuerKeyPath := founder.Env.Get("DENT8_ISSUER_KEY")
	testrepo.RequireNoError(t, os.Remove(issuerKeyPath))
	testrepo.RequireNoError(t, os.Remove(issuerKeyPath+".pub"))
	pushCommand := founder.RunJSON("init", "--refound", "--drop", sensitiveID[:8]).ExtractCommand("next.1", "git push ")
	founder.RequireErrorCode("log-mismatch", "sync")
	team.pushWorkTree()
	founder.Run("", "sh", "-c", pushCommand)
	founder.RunDent8("sync")

	member.RequireErrorCode("log-mismatch", "sync")
	member.Git("pull", "-q")
	member.RunDent8("init", "--rejoin")
	member.RunDent8("assert", "repo:app", "after", "with the same key", "--as", "human")
	syncAll(member, founder)

	for _, clone := range []*testrepo.Dir{founder, member, team.addClone()} {
		clone.Exec("", "git", "log", "--format=raw", logRef).RequireExitCode(0).AssertNotContains("hunter2")
		pack := clone.AssertPackValues("from the revoked key", "postgres", "pgx", "offline value", "with the same key")
		pack.AssertValues("facts.*.flags.*")
		assertSameOutput(clone, expectedPack, "context", "--predicate", "database")
		clone.RequireErrorCode("retracted-value", "assert", "repo:app", "deploy", "on Fridays")
		clone.RunDent8("explain", "repo:app", "database").AssertContains("teammate")
		clone.RunDent8("verify")
	}

	revoked.Git("pull", "-q")
	revoked.RunDent8("init", "--rejoin")
	revoked.RequireErrorCode("identity-rejected", "assert", "repo:app", "x", "y", "--as", "human")
}
