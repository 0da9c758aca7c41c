package core

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"dent8/internal/testrepo"
)

const (
	indexPath     = ".git/dent8/index.db"
	originalValue = "needs review"
	tamperedValue = "needs reviex"
)

func TestGitAndGPGVerifyCommits(t *testing.T) {
	testrepo.RequireProgram(t, "gpg")
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "a", "b", "--as", "human")
	repo.RunDent8("assert", "repo:app", "c", "d")
	repo.Run(repo.RunDent8("identity", "export").Stdout, "gpg", "--batch", "--no-autostart", "--import")

	for commit := range strings.FieldsSeq(repo.Git("rev-list", logRef)) {
		repo.Exec("", "git", "verify-commit", "--raw", commit).RequireExitCode(0).AssertContains("GOODSIG")
	}
}

// prepareTamperedCommit writes two facts. It returns the ID of the first commit, and its content with one byte changed.
func prepareTamperedCommit(repo *testrepo.Dir) (commit, content string) {
	commit = repo.RunJSON("assert", "repo:app", "deploy", originalValue, "--as", "human").Field("commit")
	repo.RunDent8("assert", "repo:app", "later", "second value")
	return commit, strings.Replace(repo.Git("cat-file", "commit", commit)+"\n", originalValue, tamperedValue, 1)
}

func TestRewrittenHistoryIsDetected(t *testing.T) {
	repo := newInitializedRepo(t)
	commit, content := prepareTamperedCommit(repo)
	forgedCommit := repo.Run(content, "git", "hash-object", "-t", "commit", "-w", "--stdin")
	childContent := strings.Replace(repo.Git("cat-file", "commit", logRef)+"\n", commit, forgedCommit, 1)
	repo.Git("update-ref", logRef, repo.Run(childContent, "git", "hash-object", "-t", "commit", "-w", "--stdin"))

	repo.ExecJSON("verify").RequireExitCode(1).AssertFinding("SIGNATURE", forgedCommit).AssertFinding("ROLLBACK")
	repo.AssertPackValues(originalValue, "second value")
	repo.RunJSON("explain", "repo:app", "deploy").AssertFields(testrepo.Fields{"chain_verified": false})
}

func TestModifiedObjectFileIsDetected(t *testing.T) {
	repo := newInitializedRepo(t)
	commit, content := prepareTamperedCommit(repo)
	var object bytes.Buffer
	compressor := zlib.NewWriter(&object)
	fmt.Fprintf(compressor, "commit %d\x00%s", len(content), content)
	testrepo.RequireNoError(t, compressor.Close())

	objectPath := ".git/objects/" + commit[:2] + "/" + commit[2:]
	testrepo.RequireNoError(t, os.Remove(repo.Join(objectPath)))
	repo.Write(objectPath, object.String())

	repo.ExecJSON("verify").RequireExitCode(1).AssertFinding("MALFORMED", commit)
	repo.AssertPackValues(originalValue, "second value")

	testrepo.RequireNoError(t, os.Remove(repo.Join(indexPath)))
	failure := repo.RequireErrorCode("store-unavailable", "context").RequireExitCode(3)
	failure.AssertContains(commit).AssertNotContains(tamperedValue)
}

func TestVerifyDetectsModifiedIndex(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunDent8("assert", "repo:app", "a", "b")

	database, err := bbolt.Open(repo.Join(indexPath), 0o600, nil)
	testrepo.RequireNoError(t, err)
	testrepo.RequireNoError(t, database.Update(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte("fold")).Delete([]byte("orepo\x00app\x00a\x01"))
	}))
	testrepo.RequireNoError(t, database.Close())
	repo.AssertPackValues()

	repo.ExecJSON("verify").RequireExitCode(1).AssertFinding("INDEX")
	repo.AssertPackValues("b")
	repo.RunDent8("verify")
}
