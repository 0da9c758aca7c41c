package team

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"dent8/internal/testrepo"
)

func chooseRandom(random *rand.Rand, choices ...string) string {
	return choices[random.IntN(len(choices))]
}

// generateWriteArgs returns the arguments of a random write. If hasGrant is true, a third of the writes are a human's.
func generateWriteArgs(random *rand.Rand, hasGrant bool) []string {
	op := chooseRandom(random, "assert", "assert", "supersede", "contradict", "reinforce", "retract", "expire")
	args := []string{op, "repo:app", chooseRandom(random, "a", "b", "c", "note")}
	if op != "retract" && op != "expire" {
		args = append(args, fmt.Sprint("v", random.IntN(4)))
	}
	if hasGrant && random.IntN(3) == 0 {
		args = append(args, "--as", "human", "-a", chooseRandom(random, "medium", "high"))
	}
	return args
}

func TestThreeClonesConverge(t *testing.T) {
	team := newTeam(t)
	member, _ := team.addMember("second")
	agentClone := team.addClone()
	clones := []*testrepo.Dir{team.founder, member, agentClone}
	random := rand.New(rand.NewPCG(8, 8))
	stepCount := 150
	if testrepo.IsRaceEnabled() {
		stepCount = 75
	}

	// The replayed stream must exist, whatever the random writes are.
	acknowledgedCommits := []string{agentClone.RunJSON("assert", "repo:app", "a", "v0").Field("commit")}
	for range stepCount {
		clone := clones[random.IntN(len(clones))]
		if random.IntN(7) == 0 {
			clone.RunDent8("sync")
			continue
		}

		output := clone.ExecJSON(generateWriteArgs(random, clone != agentClone)...)
		switch output.Exit {
		case 0:
			acknowledgedCommits = append(acknowledgedCommits, output.Field("commit"))
		case 3:
			t.Fatal(output)
		}
	}
	random.Shuffle(len(clones), func(i, j int) { clones[i], clones[j] = clones[j], clones[i] })
	syncAll(clones...)

	expectedPack := clones[0].RunDent8("context").Stdout
	expectedReplay := clones[0].RunDent8("replay", "repo:app", "a").Stdout
	history := clones[0].Git("rev-list", logRef)
	for _, clone := range append(clones, team.addClone()) {
		clone.RunJSON("sync").AssertFields(testrepo.Fields{"fetched": 0, "pushed": 0})
		if readTip(clone) != readTip(team.remote) {
			t.Errorf("tip = %s, expected the remote's tip %s", readTip(clone), readTip(team.remote))
		}
		assertSameOutput(clone, expectedPack, "context")
		assertSameOutput(clone, expectedReplay, "replay", "repo:app", "a")
		clone.RunDent8("verify")
	}

	for _, commit := range acknowledgedCommits {
		if !strings.Contains(history, commit) {
			t.Errorf("acknowledged commit %s is not in the log", commit)
		}
	}
	if len(acknowledgedCommits) < stepCount/5 {
		t.Errorf("%d writes were accepted, expected at least %d", len(acknowledgedCommits), stepCount/5)
	}
	if clones[0].Git("rev-list", "--merges", logRef) == "" {
		t.Error("the log has no merge commit")
	}
	team.remote.Git("fsck", "--strict")
}

func TestEightClonesSyncConcurrently(t *testing.T) {
	const cloneCount = 8
	team := newTeam(t)
	var clones []*testrepo.Dir
	for i := range cloneCount {
		clone := team.addClone()
		clone.RunDent8("assert", "repo:app", "note", fmt.Sprint("from clone ", i))
		clones = append(clones, clone)
	}

	var syncs sync.WaitGroup
	for _, clone := range clones {
		syncs.Go(func() {
			if output := clone.Exec("", "dent8", "sync"); output.Exit != 0 {
				t.Error(output)
			}
		})
	}
	syncs.Wait()

	team.addClone().RunJSON("facts").AssertFields(testrepo.Fields{"count": cloneCount})
}

func TestMergeCommitIsDeterministic(t *testing.T) {
	team := newTeam(t)
	first := team.founder
	second := team.addClone()
	first.RunDent8("assert", "repo:app", "a", "1")
	second.RunDent8("assert", "repo:app", "b", "2")

	first.Git("fetch", "-q", second.Path, logRef+":refs/dent8-remotes/peer/facts")
	second.Git("fetch", "-q", first.Path, logRef+":refs/dent8-remotes/peer/facts")

	assertSameOutput(second, first.RunDent8("context").Stdout, "context")
	if readTip(first) != readTip(second) {
		t.Errorf("tips differ: %s and %s", readTip(first), readTip(second))
	}
}

func TestOfflineWritesMergeByAuthority(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	agent := team.addClone()
	member, _ := team.addMember("second")
	founder.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	founder.RunDent8("assert", "repo:app", "cli", "guess")
	founder.RunDent8("assert", "repo:app", "deploy", "on Fridays")
	syncAll(founder, member, agent)

	founder.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
	member.RunDent8("supersede", "repo:app", "database", "mysql", "--as", "human")
	founder.RunDent8("supersede", "repo:app", "cli", "by a person", "--as", "human")
	agent.RunDent8("supersede", "repo:app", "cli", "by an agent")
	founder.RunDent8("retract", "repo:app", "deploy", "--as", "human")
	agent.RunDent8("supersede", "repo:app", "deploy", "on Fridays", "--evidence", "again")

	founder.RunDent8("sync")
	result := member.RunJSON("sync")
	result.AssertElement("changes", testrepo.Fields{
		"predicate":           "cli",
		"before.0.value.text": "guess",
		"before.0.authority":  "low",
		"after.0.value.text":  "by a person",
		"after.0.authority":   "high",
	})
	result.AssertElement("changes", testrepo.Fields{"predicate": "deploy", "before.#": 1, "after.#": 0})

	syncAll(agent, founder, member)
	for _, clone := range []*testrepo.Dir{founder, member, agent} {
		pack := clone.AssertPackValues("sqlite", "mysql", "by a person")
		pack.AssertElement("facts", testrepo.Fields{"predicate": "database", "contested_by": 1})
	}

	member.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
	syncAll(member, founder)
	founder.AssertPackValues("sqlite", "by a person").AssertValues("facts.*.contested_by", "0", "0")
}

func TestGitPullFetchesFacts(t *testing.T) {
	team := newTeam(t)
	clone := team.remote.Clone()
	clone.RequireErrorCode("not-initialized", "context")
	clone.RunJSON("init").AssertFields(testrepo.Fields{"action": "joined"}).AssertContains("identity request human")
	team.founder.RunDent8("assert", "repo:app", "theirs", "1")
	team.founder.RunDent8("push")
	clone.RunDent8("assert", "repo:app", "ours", "2")

	clone.Git("pull", "-q", "--prune")
	clone.AssertPackValues("1", "2")

	clone.RunDent8("fetch")
	if readTip(clone) == readTip(team.remote) {
		t.Error("dent8 fetch pushed the log")
	}
	if branches := clone.Git("branch", "-a"); strings.Contains(branches, "facts") {
		t.Errorf("the log is listed as a branch:\n%s", branches)
	}
	if status := clone.Git("status", "--short"); status != "" {
		t.Errorf("the work tree changed:\n%s", status)
	}
}

func TestRemoteThatAcceptsOnlyBranches(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	team.remote.Git("update-ref", "-d", logRef)
	team.remote.Write("hooks/update", "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo 403 >&2; exit 1;; esac\n")
	founder.RunDent8("assert", "repo:app", "a", "b")
	founder.RequireErrorCode("store-unavailable", "sync", "--restore").RequireExitCode(3).AssertContains("remote_ref")

	founder.Write(configPath, founder.Read(configPath)+"remote_ref = \"refs/heads/dent8/facts\"\n")
	team.pushWorkTree()
	founder.RunDent8("sync", "--restore")
	clone := team.addClone()
	founder.RunDent8("assert", "repo:app", "c", "d")
	founder.RunDent8("sync")

	clone.Git("pull", "-q")
	clone.AssertPackValues("b", "d")
}

func TestWritesSurviveUnreachableRemote(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	founder.Git("remote", "set-url", "origin", founder.Join("gone"))

	founder.RunDent8("assert", "repo:app", "a", "b")
	founder.RequireErrorCode("store-unavailable", "sync")
	// The trust change succeeds, with a warning that names the remote's URL.
	founder.RunDent8("authority", "add", "bot", "low").AssertContains(founder.Join("gone"))

	founder.Git("remote", "set-url", "origin", team.remote.Path)
	founder.RunDent8("sync")
	team.addClone().AssertPackValues("b")
}

func TestSecondFounderRejoins(t *testing.T) {
	t.Parallel()
	remote := testrepo.NewRepo(t, "--bare")
	first := remote.Clone()
	second := remote.Clone()
	first.RunDent8("init")
	second.RunDent8("init")
	first.RunDent8("sync")
	// init queries the remote before it creates a log.
	remote.Clone().RunJSON("init").AssertFields(testrepo.Fields{"action": "joined"})

	second.RunDent8("assert", "repo:app", "note", "by the agent")
	second.RunDent8("assert", "repo:app", "deploy", "by the person", "--as", "human")
	previousTip := string(readTip(second))
	second.RequireErrorCode("log-mismatch", "sync").AssertContains("--rejoin")
	second.RunJSON("init", "--rejoin").AssertFields(testrepo.Fields{"action": "rejoined", "waiting": 1})

	backupRefs := second.Git("ls-remote", ".git/dent8/backups/"+previousTip+".bundle")
	if backupRefs != previousTip+"\t"+logRef {
		t.Errorf("backup refs = %q, expected %s at %s", backupRefs, logRef, previousTip)
	}
	syncAll(second, first)
	first.AssertPackValues("by the agent")
	if !strings.Contains(second.Read(".git/dent8/inbox.jsonl"), "by the person") {
		t.Error("the rejected fact is not in the inbox")
	}
	if second.Read(configPath) != first.Read(configPath) {
		t.Error("the config does not pin the remote's log")
	}
}
