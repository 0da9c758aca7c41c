package gitstore

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func TestConcurrentWritersAndGitMaintenance(t *testing.T) {
	t.Parallel()
	const (
		writerCount      = 8
		commitsPerWriter = 25
	)
	f := openFixture(testrepo.Origin(t).Clone())
	f.appendCommits("first", 1)

	var writers sync.WaitGroup
	for writer := range writerCount {
		writers.Go(func() {
			for written := 0; written < commitsPerWriter; {
				oldTip := f.readTip()
				commit := f.buildCommit(fmt.Sprint(writer, written), oldTip)
				err := f.repo.StoreCommits(commit)
				if err == nil {
					err = f.repo.UpdateRef(logRef, oldTip, commit.ID)
				}

				if err == nil {
					written++
				} else if !errors.Is(err, ErrMoved) {
					t.Error(err)
					return
				}
			}
		})
	}

	var maintenance sync.WaitGroup
	var isFinished atomic.Bool
	maintenance.Go(func() {
		commands := []string{"pack-refs --all", "gc -q", "pack-refs --all", "fetch -q"}
		for i := 0; !isFinished.Load(); i++ {
			command := commands[i%len(commands)]
			if output, err := f.dir.Command("git", strings.Fields(command)...).CombinedOutput(); err != nil {
				t.Errorf("git %s: %v: %s", command, err, output)
			}
		}
	})
	writers.Wait()
	isFinished.Store(true)
	maintenance.Wait()

	requireEqual(t, f.dir.Git("rev-list", "--count", logRef), fmt.Sprint(1+writerCount*commitsPerWriter))
	f.requireCleanFsck()
}

func TestUpdateRefRejectsInvalidArguments(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	commit := f.appendCommits("first", 1)[0].ID
	names := []string{"HEAD", "refs/../config", "refs/a.lock", "refs/a b", "refs/a/", "refs/*", "refs/a:b"}
	for _, name := range names {
		requireErrorCode(t, f.repo.UpdateRef(name, "", commit), errcode.InvalidArgument)
	}
	for _, id := range []ID{"main", ID(strings.Repeat("0", 40))} {
		requireErrorIs(t, f.repo.UpdateRef(logRef, commit, id), errInvalidID)
	}

	f.dir.Git("pack-refs", "--all")
	requireErrorIs(t, f.repo.UpdateRef(logRef+"/child", "", commit), errRefNameConflict)
	requireErrorIs(t, f.repo.UpdateRef(path.Dir(logRef), "", commit), errRefNameConflict)
}

func TestDamagedAndSymbolicRefs(t *testing.T) {
	f := openFixture(testrepo.Origin(t).Clone())
	mainTip := ID(f.dir.Git("rev-parse", "main"))
	commit := f.appendCommits("first", 1)[0].ID
	f.dir.Git("pack-refs", "--all")

	refPath := f.dir.Write(".git/"+logRef, "")
	_, err := f.repo.ReadRef(logRef)
	requireErrorIs(t, err, errInvalidRefValue)
	requireHint(t, err, refPath)

	const symbolicRefHint = "git symbolic-ref --delete " + logRef
	f.dir.Write(".git/"+logRef, "ref: refs/heads/main\n")
	for _, store := range []refStore{fileRefStore{repo: f.repo}, commandRefStore{repo: f.repo}} {
		requireHint(t, store.updateRef(logRef, mainTip, commit), symbolicRefHint)
		requireHint(t, store.updateRef(logRef, mainTip, ""), symbolicRefHint)
		listed, err := store.listRefs(path.Dir(logRef) + "/")
		testrepo.RequireNoError(t, err)
		requireEqual(t, len(listed), 0)
	}

	_, err = f.repo.Fetch(t.Context(), origin, logRef, logRef)
	requireHint(t, err, symbolicRefHint)
	requireEqual(t, f.dir.Git("rev-parse", "main"), string(mainTip))
	requireNotExist(t, f.repo.refs.lockPath(logRef))
}

func TestReftableRefToMissingCommit(t *testing.T) {
	testrepo.NewGit(t)
	f := openFixture(testrepo.NewRepo(t, "--ref-format=reftable"))
	missing := f.appendCommits("first", 1)[0].ID
	testrepo.RequireNoError(t, os.Remove(f.repo.looseObjectPath(missing)))
	requireEqual(t, f.readTip(), missing)
}

func TestReftableListIsCachedUntilARefChanges(t *testing.T) {
	testrepo.NewGit(t)
	dir := testrepo.NewRepo(t, "--ref-format=reftable")
	commits := openFixture(dir).appendCommits("first", 2)
	dir.Git("update-ref", trackingRef, logRef)

	f := openFixture(dir.With("GIT_TRACE=" + dir.Join("trace")))
	refs, err := f.repo.ListRefs(trackingPrefix)
	testrepo.RequireNoError(t, err)
	requireEqual(t, refs[trackingRef], commits[1].ID)
	requireEqual(t, f.readTip(), commits[1].ID)
	requireEqual(t, strings.Count(dir.Read("trace"), "for-each-ref"), 1)

	dir.Git("update-ref", logRef, string(commits[0].ID))
	requireEqual(t, f.readTip(), commits[0].ID)
}

func TestReadOnlyGitDirectory(t *testing.T) {
	dir := testrepo.NewRepo(t)
	commits := openFixture(dir).appendCommits("packed", 20)
	dir.Run("", "chmod", "-R", "a-w", ".git")
	defer dir.Run("", "chmod", "-R", "u+w", ".git")

	f := openFixture(dir)
	f.requireWalk(commits)
	if os.Geteuid() > 0 { // permissions do not apply to root
		requireEqual(t, fsutil.IsReadOnly(f.repo.StoreCommits(f.buildCommit("rejected"))), true)
		requireEqual(t, fsutil.IsReadOnly(f.repo.UpdateRef(logRef, f.readTip(), commits[0].ID)), true)
	}
}

func TestLargePackedRefs(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	id := f.appendCommits("first", 1)[0].ID
	var names []string
	var entries strings.Builder
	for i := range 1000 {
		names = append(names, fmt.Sprintf("refs/group%02d/%04d%s", i/100, i, strings.Repeat("x", i%50)))
		fmt.Fprintf(&entries, "%s %s\n%s", id, names[i], strings.Repeat("^"+string(id)+"\n", i%2))
	}
	expectedCounts := map[string]int{
		"refs/a/":         0,
		"refs/group00/":   100,
		"refs/group05/05": 100,
		"refs/group09/":   100,
		"refs/group":      1000,
		"refs/y/":         0,
	}

	sorted := "# pack-refs with: peeled sorted \n" + entries.String()
	unsorted := string(id) + " refs/z\n" + entries.String()
	for _, content := range []string{sorted, unsorted} {
		f.dir.Write(".git/packed-refs", content)
		for _, name := range names {
			actual, err := f.repo.ReadRef(name)
			testrepo.RequireNoError(t, err)
			requireEqual(t, actual, id)
		}
		for prefix, expectedCount := range expectedCounts {
			refs, err := f.repo.ListRefs(prefix)
			testrepo.RequireNoError(t, err)
			requireEqual(t, len(refs), expectedCount)
		}
	}

	f.dir.Write(".git/packed-refs", entries.String()[:50])
	_, err := f.repo.ReadRef(names[0])
	requireErrorIs(t, err, io.ErrUnexpectedEOF)
}

func BenchmarkAppend(b *testing.B) {
	dir := testrepo.NewRepo(b)
	for b.Loop() {
		openFixture(dir).appendCommits("one", 1)
	}
}

func BenchmarkOpenAndReadRefs(b *testing.B) {
	dir := testrepo.Origin(b).Clone()
	openFixture(dir).appendCommits("one", 1)
	for b.Loop() {
		f := openFixture(dir)
		f.readTip()
		_, err := f.repo.ListRefs(trackingPrefix)
		testrepo.RequireNoError(b, err)
	}
}
