package team

import (
	"os"
	"strings"
	"testing"

	"dent8/gitstore"
	"dent8/internal/testrepo"
)

func TestRemoteRollbackIsDetectedAndRestored(t *testing.T) {
	for name, testCase := range map[string]struct {
		expectedCode string
		tamper       func(team *teamFixture, earlierTip gitstore.ID)
	}{
		"rewound": {
			expectedCode: "rollback",
			tamper: func(team *teamFixture, earlierTip gitstore.ID) {
				team.remote.Git("update-ref", logRef, string(earlierTip))
			},
		},
		"deleted": {
			expectedCode: "rollback",
			tamper:       func(team *teamFixture, _ gitstore.ID) { team.remote.Git("update-ref", "-d", logRef) },
		},
		"replaced": {
			expectedCode: "log-mismatch",
			tamper: func(team *teamFixture, _ gitstore.ID) {
				newUnrelatedLog(team.t).Git("push", "-q", "--force", team.remote.Path, logRef)
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			team := newTeam(t)
			founder := team.founder
			code := testCase.expectedCode
			founder.RunDent8("assert", "repo:app", "deploy", "any time", "--as", "human")
			earlierTip := readTip(founder)
			founder.RunDent8("supersede", "repo:app", "deploy", "needs review", "--as", "human")
			founder.RunDent8("sync")
			founder.RunDent8("checkpoint")
			team.pushWorkTree()
			testCase.tamper(team, earlierTip)
			tamperedRefs := team.remote.Git("for-each-ref")

			founder.RunDent8("assert", "repo:app", "work", "continues")
			founder.RequireErrorCode(code, "sync")
			founder.AssertPackValues("needs review", "continues")
			founder.ExecJSON("verify").RequireExitCode(1).AssertFinding(strings.ToUpper(code))

			newClone := team.remote.Clone()
			newClone.RequireErrorCode(code, "sync")
			newClone.Exec("", "dent8", "init", "--rejoin")
			if pack := newClone.Exec("", "dent8", "context").AssertNotContains("any time"); pack.Exit == 0 {
				t.Errorf("context succeeded in a new clone\n%s", pack)
			}
			if team.remote.Git("for-each-ref") != tamperedRefs {
				t.Error("a ref on the remote changed")
			}

			if code == "rollback" {
				founder.RunDent8("sync", "--restore")
			} else {
				founder.RequireErrorCode(code, "init", "--rejoin")
				command := founder.RequireErrorCode(code, "sync", "--restore").ExtractCommand("hint", "git push ")
				founder.Run("", "sh", "-c", command)
			}
			founder.RunDent8("sync")
			founder.RunDent8("verify")
			newClone.RunDent8("sync")
			newClone.AssertPackValues("needs review", "continues")
		})
	}
}

func TestLocalRefRollbackIsRestored(t *testing.T) {
	clone := newTeam(t).founder
	clone.RunDent8("assert", "repo:app", "unpushed", "kept")
	expectedTip := readTip(clone)

	for _, gitArgs := range [][]string{
		{"fetch", "-q", "origin", "+" + logRef + ":" + logRef},
		{"update-ref", "-d", logRef},
		{"update-ref", logRef, "HEAD"},
	} {
		clone.Git(gitArgs...)
		testrepo.RequireNoError(t, os.Remove(clone.Join(".git/dent8/index.db")))

		// The warning names the ref.
		clone.AssertPackValues("kept").AssertContains(logRef)
		clone.Git("merge-base", "--is-ancestor", string(expectedTip), logRef)
		clone.ExecJSON("verify").RequireExitCode(1).AssertFinding("ROLLBACK")
		clone.RunDent8("verify")
	}

	// Pruned commits cannot be restored.
	clone.Git("update-ref", "-d", logRef)
	clone.Git("gc", "-q", "--prune=now")
	clone.RequireErrorCode("rollback", "context")
	clone.RunDent8("init", "--rejoin")
	clone.RunDent8("assert", "repo:app", "a", "b")
	clone.Git("fsck", "--strict")
}
