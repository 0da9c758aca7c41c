package team

import (
	"os"
	"testing"

	"dent8/internal/testrepo"
)

// addFork sets a checkpoint, and returns a bare repository with the remote's branch but without its log.
func (f *teamFixture) addFork() *testrepo.Dir {
	f.founder.RunDent8("checkpoint")
	f.pushWorkTree()

	fork := testrepo.NewRepo(f.t, "--bare")
	f.founder.Git("push", "-q", fork.Path, "main")
	return fork
}

// publishFact pushes a new fact with the given value from the founder's clone.
func (f *teamFixture) publishFact(value string) {
	f.founder.RunDent8("assert", "repo:app", "note", value)
	f.founder.RunDent8("sync")
}

func writeScript(directory *testrepo.Dir, name, body string) string {
	directory.Write(name, "#!/bin/sh\n"+body+"\n")
	testrepo.RequireNoError(directory.T, os.Chmod(directory.Join(name), 0o755))
	return directory.Join(name)
}

func assertHasNoLog(repo *testrepo.Dir) {
	repo.T.Helper()
	if refs := repo.Git("for-each-ref", logRef); refs != "" {
		repo.T.Errorf("%s has %s, expected no log", repo.Path, refs)
	}
}

func TestCloneOfForkFindsLogOnAnotherRemote(t *testing.T) {
	team := newTeam(t)
	team.publishFact("shared")
	fork := team.addFork()
	unrelated := newUnrelatedLog(t)

	for _, args := range [][]string{{"init"}, {"sync"}, {"check", "--fetch"}} {
		clone := fork.Clone()
		clone.Git("remote", "add", "a-unrelated", unrelated.Path)
		clone.Git("remote", "add", "team", team.remote.Path)

		clone.RunDent8(args...)
		clone.AssertPackValues("shared")
		clone.RunJSON("sync").AssertFields(testrepo.Fields{"remote": "team"})
		clone.RunDent8("verify")
	}
	assertHasNoLog(fork)
}

func TestRenamedRemoteKeepsItsRecordedTip(t *testing.T) {
	team := newTeam(t)
	fork := team.addFork()
	clone := team.addClone()
	clone.Git("remote", "rename", "origin", "upstream")
	clone.Git("remote", "add", "origin", fork.Path)

	team.publishFact("shared")
	clone.Git("fetch", "-q", "--all")
	clone.RunDent8("check", "--staged")
	clone.RunJSON("sync").AssertFields(testrepo.Fields{"remote": "upstream"})
	clone.RunDent8("fetch", "origin")
	clone.Git("fetch", "-q", "--all")
	clone.RunDent8("verify")
	assertHasNoLog(fork)

	team.remote.Git("update-ref", "-d", logRef)
	clone.Git("remote", "rename", "upstream", "team")
	clone.RequireErrorCode("rollback", "sync")
}

func TestForkWithOutdatedLogReceivesUpstreamFacts(t *testing.T) {
	team := newTeam(t)
	fork := team.addFork()
	clone := team.addClone()
	clone.Git("remote", "set-url", "origin", fork.Path)
	clone.RunDent8("check", "--staged")
	clone.RunDent8("sync")

	team.publishFact("later")
	team.founder.RunDent8("checkpoint")
	team.pushWorkTree()
	clone.Git("remote", "add", "upstream", team.remote.Path)
	clone.Git("pull", "-q", "upstream", "main")

	clone.RunJSON("sync").AssertFields(testrepo.Fields{"remote": "origin", "changes.#": 1})
	clone.AssertPackValues("later")
}

func TestPushURLHasItsOwnRecordedTip(t *testing.T) {
	team := newTeam(t)
	fork := team.addFork()
	upstreamTip := readTip(team.remote)
	clones := []*testrepo.Dir{team.addClone(), team.addClone()}

	for index, value := range []string{"first", "second"} {
		clones[index].Git("remote", "set-url", "--push", "origin", fork.Path)
		clones[index].RunDent8("assert", "repo:app", "note", value)
		clones[index].RunDent8("sync")
	}
	clone := clones[1]
	clone.RunJSON("sync").AssertFields(testrepo.Fields{"pushed": 0})
	clone.AssertPackValues("first", "second")
	clone.RunDent8("verify")
	if readTip(fork) != readTip(clone) || readTip(team.remote) != upstreamTip {
		t.Error("expected the push URL to receive the log, and the fetch URL to be unchanged")
	}

	fork.Git("update-ref", logRef, string(upstreamTip))
	clone.RequireErrorCode("rollback", "sync")
	clone.RunDent8("sync", "--restore")
}

func TestTipRecordedByNameStillDetectsRollback(t *testing.T) {
	team := newTeam(t)
	founder := team.founder
	testrepo.RequireNoError(t, os.RemoveAll(founder.Join(".git/dent8/remotes")))
	founder.Write(".git/dent8/remotes/origin", string(readTip(founder))+"\n")
	team.remote.Git("update-ref", "-d", logRef)

	founder.RequireErrorCode("rollback", "sync")
	founder.Git("remote", "rename", "origin", "team")
	founder.RequireErrorCode("rollback", "sync")
}

func TestReadOnlyUserFetchesAndKeepsWrites(t *testing.T) {
	team := newTeam(t)
	reader := team.addClone()
	reader.RunDent8("assert", "repo:app", "note", "local")
	team.publishFact("shared")
	hook := writeScript(team.remote, "hooks/pre-receive", "echo 'Permission to a/b.git denied to c.' >&2; exit 1")

	synced := reader.RunJSON("sync")
	synced.AssertFields(testrepo.Fields{"read_only": true, "pushed": 0, "changes.#": 1, "warnings.#": 1})
	reader.RequireErrorCode("store-unavailable", "push")
	reader.AssertPackValues("local", "shared")

	testrepo.RequireNoError(t, os.Remove(hook))
	syncAll(reader, team.founder)
	team.founder.AssertPackValues("local", "shared")
}

func TestAzurePushRaceIsRetried(t *testing.T) {
	team := newTeam(t)
	writeScript(team.remote, "hooks/update", "if mkdir rejected-once; then echo TF401028 >&2; exit 1; fi")

	team.publishFact("shared")
	if readTip(team.remote) != readTip(team.founder) {
		t.Error("the second attempt did not push the log")
	}
}

func TestSyncReinstallsFetchRefspec(t *testing.T) {
	team := newTeam(t)
	clone := team.addClone()
	clone.Git("remote", "remove", "origin")
	clone.Git("remote", "add", "origin", team.remote.Path)
	clone.RunDent8("sync")

	team.publishFact("shared")
	clone.Git("fetch", "-q")
	clone.AssertPackValues("shared")
}
