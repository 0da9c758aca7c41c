package team

import (
	"os"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

// buildForgedSupersessions returns attempts to supersede the high fact targetID that an agent key may not sign.
func buildForgedSupersessions(targetID, victimGrant primitive.Hash) []*fact.Event {
	withVictimGrant := newSupersession(targetID, primitive.SourceHuman, primitive.High)
	withVictimGrant.Grant = victimGrant
	withAuthor := newSupersession(targetID, primitive.SourceHuman, primitive.High)
	withAuthor.Author = "someone"
	backdated := newSupersession(targetID, primitive.SourceAgent, primitive.Low)
	backdated.At = 1
	postdated := newSupersession(targetID, primitive.SourceAgent, primitive.Low)
	postdated.At = primitive.MaxTime

	return []*fact.Event{
		newSupersession(targetID, primitive.SourceAgent, primitive.High),
		newSupersession(targetID, primitive.SourceHuman, primitive.High),
		withVictimGrant,
		withAuthor,
		newSupersession(targetID, primitive.SourceAgent, primitive.Low),
		backdated,
		postdated,
	}
}

func newSupersession(targetID primitive.Hash, source string, level primitive.Level) *fact.Event {
	event := newEvent(fact.Supersede, source, level, "repo:app", "deploy", "any time")
	event.Closes = []primitive.Hash{targetID}
	return event
}

// newUnrelatedLog returns a repository with its own log and a high fact that conflicts with the team's.
func newUnrelatedLog(t *testing.T) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.RunDent8("init")
	repo.RunDent8("assert", "repo:app", "deploy", "any time", "--as", "human")
	return repo
}

func TestForgedCommitsHaveNoEffect(t *testing.T) {
	team := newTeam(t)
	victim := team.founder
	attacker, _ := team.addMember("scoped", "--scope", "docs:*")
	target := victim.RunJSON("assert", "repo:app", "deploy", "needs review", "--as", "human")
	targetID := parseHash(target.Field("fact_id"))
	syncAll(victim, attacker)
	attacker.RunDent8("identity", "status") // creates the agent key
	expectedPack := victim.RunDent8("context").Stdout

	head := readTip(attacker)
	classByCommit := map[gitstore.ID]string{}
	appendCommit := func(expectedClass string, commit gitstore.ID) {
		head = commit
		classByCommit[commit] = expectedClass
	}

	agentForger := newForger(attacker, primitive.SourceAgent)
	for _, event := range buildForgedSupersessions(targetID, readGrantID(victim)) {
		appendCommit("ENTITLEMENT", must(agentForger.StoreFactEvents(head, event)))
	}

	scopedForger := newForger(attacker, primitive.SourceHuman)
	outOfScope := newSupersession(targetID, primitive.SourceHuman, primitive.High)
	outOfScope.Grant = readGrantID(attacker)
	appendCommit("ENTITLEMENT", must(scopedForger.StoreFactEvents(head, outOfScope)))

	crossStream := newEvent(fact.Retract, primitive.SourceHuman, primitive.High, "docs:x", "deploy", "")
	crossStream.Grant = outOfScope.Grant
	crossStream.Closes = []primitive.Hash{targetID}
	crossStream.Bars = []primitive.Hash{fact.Text("needs review").Hash()}
	appendCommit("ENTITLEMENT", must(scopedForger.StoreFactEvents(head, crossStream)))

	appendCommit("ENTITLEMENT", must(agentForger.StoreTrustEvents(head, &identity.Event{Op: identity.RequireFormat, Format: 2})))
	appendCommit("SIGNATURE", gitstore.ID(attacker.Git("commit-tree", "-p", string(head), "-m", "junk", "HEAD^{tree}")))

	wrongLogForger := agentForger
	wrongLogForger.Log = gitstore.ID(strings.Repeat("1", 40))
	appendCommit("MALFORMED", must(wrongLogForger.StoreFactEvents(head, newAgentAssertion("repo:app", "other", "log"))))

	unrelated := newUnrelatedLog(t)
	attacker.Git("fetch", "-q", unrelated.Path, logRef)
	classByCommit[readTip(unrelated)] = "MALFORMED"
	merge := must(ledger.BuildMerge(agentForger.Repo, head, readTip(unrelated), 0))
	testrepo.RequireNoError(t, agentForger.Repo.StoreCommits(merge))
	attacker.Git("push", "-q", "origin", string(merge.ID)+":"+logRef)

	victim.RunJSON("sync").AssertFields(testrepo.Fields{"warnings.#": 1})
	for _, clone := range []*testrepo.Dir{victim, team.addClone()} {
		assertSameOutput(clone, expectedPack, "context")
		result := clone.ExecJSON("verify").RequireExitCode(1)
		for commit, class := range classByCommit {
			result.AssertFinding(class, string(commit))
		}
	}

	victim.RunDent8("supersede", "repo:app", "deploy", "needs two reviews", "--as", "human")
	victim.RunJSON("verify", "--acknowledge", string(merge.ID)[:10]).AssertFields(testrepo.Fields{"findings.#": 0})
	victim.RunDent8("sync")

	newClone := team.remote.Clone()
	newClone.RunJSON("sync").AssertFields(testrepo.Fields{"warnings.#": 0})
	newClone.RunDent8("verify")
	newClone.AssertPackValues("needs two reviews")
}

func TestSyncScansFetchedFacts(t *testing.T) {
	const scannerScript = `#!/bin/sh
case $(cat) in *POISON*) v=reject;; *doubtful*) v=taint;; *) v=allow;; esac
echo "{\"verdict\":\"$v\",\"reason\":\"no\"}"`

	for name, fetchCommand := range map[string][]string{
		"dent8 sync":             {"dent8", "sync"},
		"git pull":               {"git", "pull", "-q"},
		"git fetch onto the ref": {"git", "fetch", "-q", "origin", logRef + ":" + logRef},
	} {
		t.Run(name, func(t *testing.T) {
			team := newTeam(t)
			writer := team.founder
			reader := team.addClone()
			scannerPath := reader.Write(".git/scan", scannerScript)
			reader.Write(".git/dent8/config.toml", "[scanner]\ncommand = ['"+scannerPath+"']\n")

			writer.RunDent8("assert", "repo:app", "cli", "older")
			writer.RunDent8("supersede", "repo:app", "cli", "POISON")
			writer.RunDent8("assert", "repo:POISON", "name", "x")
			writer.RunDent8("assert", "repo:app", "fine", "harmless")
			writer.RunDent8("contradict", "repo:app", "fine", "POISON")
			writer.RunDent8("reinforce", "repo:app", "fine", "harmless", "--evidence", "POISON")
			writer.RunDent8("assert", "repo:app", "odd", "doubtful")
			writer.RunDent8("sync")
			reader.Exec("", fetchCommand[0], fetchCommand[1:]...).RequireExitCode(0).AssertNotContains("POISON")

			// A scanner in the environment does not replace the configured one.
			allowAllPath := reader.Write(".git/allow", "#!/bin/sh\necho '{\"verdict\":\"allow\"}'")
			withAllowAll := reader.With("DENT8_CONTENT_CHECK=" + allowAllPath)
			withAllowAll.RunDent8("context").AssertContains("harmless").AssertNotContains("POISON", "older")
			pack := withAllowAll.AssertPackValues("harmless", "doubtful")
			pack.AssertFields(testrepo.Fields{"omitted.held": 3})
			pack.AssertElement("facts", testrepo.Fields{"predicate": "odd", "flags.0": "content-flagged"})

			for _, command := range []string{
				"context", "facts", "conflicts", "log", "verify",
				"explain repo:app cli", "replay repo:app cli", "replay repo:app fine", "explain repo:POISOM name",
			} {
				reader.ExecJSON(strings.Fields(command)...).AssertNotContains("POISON")
			}
			reader.ExecJSON("verify").RequireExitCode(1).AssertFinding("HELD")
		})
	}
}

func TestFetchedCredentialIsQuarantined(t *testing.T) {
	const token = "ghp_" + "Zk3mQ9vT1xLw8RbN5cYp2HdF7sJa4EuG6oKi"
	clone := newTeam(t).founder
	event := newAgentAssertion("repo:app", "token", token)
	commit := must(newForger(clone, primitive.SourceAgent).StoreFactEvents(readTip(clone), event))
	clone.Git("update-ref", logRef, string(commit))

	clone.RunDent8("context").AssertNotContains(token)
	clone.AssertPackValues().AssertFields(testrepo.Fields{"omitted.held": 1})
	clone.Exec("", "dent8", "verify").RequireExitCode(1).AssertNotContains(token)
	clone.ExecJSON("verify").AssertFinding("HELD", "GitHub").AssertNotContains(token)
	clone.RequireErrorCode("credential-detected", "init", "--refound").AssertContains("--drop").AssertNotContains(token)
}

func TestTrackedConfigCannotRunCommandsOrMoveRefs(t *testing.T) {
	team := newTeam(t)
	validConfig := team.founder.Read(configPath)
	clone := team.addClone()
	clone.RunDent8("assert", "repo:app", "a", "b")
	refsBefore := team.remote.Git("for-each-ref")

	for _, setting := range []string{
		`remote = "--upload-pack=touch ran"`,
		`remote = "ext::sh -c touch% ran"`,
		`remote = "` + team.remote.Path + `"`,
		`remote_ref = "refs/heads/main"`,
		`remote_ref = "refs/dent8/../heads/main"`,
		`remote_ref = "refs/dent8/x:refs/heads/main"`,
		`remote_ref = "refs/heads/dent8/*"`,
		`checkpoint = "--output=ran"`,
	} {
		clone.Write(configPath, validConfig+setting+"\n")
		clone.RequireErrorCode("invalid-argument", "sync")
		clone.RequireErrorCode("invalid-argument", "init")
		clone.Exec("", "dent8", "assert", "repo:app", "c", "d")
	}
	clone.Write(configPath, validConfig+"[scanner]\ncommand = ['touch', 'ran']\n")
	clone.RunDent8("assert", "repo:app", "e", "f")

	if _, err := os.Stat(clone.Join("ran")); err == nil {
		t.Error("a command from the tracked config was run")
	}
	if team.remote.Git("for-each-ref") != refsBefore {
		t.Error("a ref on the remote changed")
	}
}
