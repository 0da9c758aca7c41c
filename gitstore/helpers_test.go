package gitstore

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

const (
	logRef         = "refs/example/log"
	logBranch      = "refs/heads/example/log"
	trackingPrefix = "refs/example-remotes/"
	trackingRef    = trackingPrefix + "origin/log"
	maxCommitBytes = 1 << 16
	fakeSignature  = "-----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n"
)

var origin = Transport{Remote: "origin"}

// A fixture is an open test repository.
type fixture struct {
	repo *Repo
	dir  *testrepo.Dir
	t    testing.TB
}

func openFixture(dir *testrepo.Dir) fixture {
	dir.T.Helper()
	repo, err := Open(dir.Path, dir.Env)
	testrepo.RequireNoError(dir.T, err)
	repo.CachedRefPrefix = "refs/example"
	return fixture{repo: repo, dir: dir, t: dir.T}
}

func newCloneAndRemote(t *testing.T, cloneFlags ...string) (clone, remote fixture) {
	remote = openFixture(testrepo.Origin(t))
	return openFixture(remote.dir.Clone(cloneFlags...)), remote
}

func (f fixture) buildCommit(message string, parents ...ID) *Commit {
	f.t.Helper()
	unsigned := UnsignedCommit{Parents: parents, Time: 1_800_000_000, Message: message + "\n"}
	commit, err := f.repo.BuildCommit(unsigned, func([]byte) (string, error) { return fakeSignature, nil })
	testrepo.RequireNoError(f.t, err)
	return commit
}

// appendCommits appends count commits to logRef and returns them, oldest first.
func (f fixture) appendCommits(messagePrefix string, count int) []*Commit {
	f.t.Helper()
	oldTip := f.readTip()
	tip := oldTip
	var commits []*Commit
	for i := range count {
		commit := f.buildCommit(fmt.Sprint(messagePrefix, i), toParents(tip)...)
		commits = append(commits, commit)
		tip = commit.ID
	}

	testrepo.RequireNoError(f.t, f.repo.StoreCommits(commits...))
	testrepo.RequireNoError(f.t, f.repo.UpdateRef(logRef, oldTip, tip))
	return commits
}

func toParents(id ID) []ID {
	if id == "" {
		return nil
	}
	return []ID{id}
}

// writeRawCommit stores raw as a commit without validating it.
func (f fixture) writeRawCommit(raw string) ID {
	return ID(f.dir.Run(raw, "git", "hash-object", "-w", "-t", "commit", "--literally", "--stdin"))
}

func (f fixture) readTip() ID {
	f.t.Helper()
	tip, err := f.repo.ReadRef(logRef)
	testrepo.RequireNoError(f.t, err)
	return tip
}

func (f fixture) collectCommits(tip ID, known ...ID) (map[ID]*Commit, error) {
	visited := map[ID]*Commit{}
	err := f.repo.WalkCommits(f.t.Context(), tip, known, maxCommitBytes, func(commit *Commit) error {
		if visited[commit.ID] != nil {
			return fmt.Errorf("commit %s was visited twice", commit.ID)
		}
		visited[commit.ID] = commit
		return nil
	})
	return visited, err
}

// requireWalk requires that a walk from the last commit of expected visits exactly expected.
func (f fixture) requireWalk(expected []*Commit, known ...ID) {
	f.t.Helper()
	visited, err := f.collectCommits(expected[len(expected)-1].ID, known...)
	testrepo.RequireNoError(f.t, err)
	requireEqual(f.t, len(visited), len(expected))
	for _, commit := range expected {
		requireEqual(f.t, visited[commit.ID], commit)
	}
}

func (f fixture) fetchLog() ID {
	f.t.Helper()
	tip, err := f.repo.Fetch(f.t.Context(), origin, logRef, trackingRef)
	testrepo.RequireNoError(f.t, err)
	return tip
}

func (f fixture) pushLog() {
	f.t.Helper()
	testrepo.RequireNoError(f.t, f.repo.Push(f.t.Context(), origin, f.readTip(), logRef))
}

func (f fixture) requireCleanFsck() {
	f.t.Helper()
	output, err := f.dir.Command("git", "fsck", "--strict", "--no-dangling").CombinedOutput()
	if err != nil || containsAny(string(output), "error", "warning", "missing", "bad ", "garbage") {
		f.t.Fatalf("git fsck: %v\n%s", err, output)
	}
}

func requireEqual[T any](t testing.TB, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("actual   %+v\nexpected %+v", actual, expected)
	}
}

func requireNotExist(t testing.TB, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if fsutil.Exists(path) {
			t.Fatalf("%s exists", path)
		}
	}
}

func requireErrorIs(t testing.TB, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("error is %v, expected %v", err, expected)
	}
}

func requireErrorCode(t testing.TB, err error, expected errcode.Code) {
	t.Helper()
	coded, ok := errors.AsType[*errcode.Error](err)
	if !ok || coded.Code != expected {
		t.Fatalf("error is %#v, expected code %s", err, expected)
	}
}

func requireHint(t testing.TB, err error, expected string) {
	t.Helper()
	coded, ok := errors.AsType[*errcode.Error](err)
	if !ok || !strings.Contains(coded.Hint, expected) {
		t.Fatalf("error is %#v, expected a hint that contains %q", err, expected)
	}
}

// requireGitStderr requires that both err and its message include the expected output of git.
func requireGitStderr(t testing.TB, err error, expected string) {
	t.Helper()
	if !stderrContains(err, expected) || !strings.Contains(err.Error(), expected) {
		t.Fatalf("error is %v, expected git's stderr to contain %q", err, expected)
	}
}
