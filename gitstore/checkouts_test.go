package gitstore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestEveryCheckout(t *testing.T) {
	constructors := testrepo.Checkouts()
	for _, name := range slices.Sorted(maps.Keys(constructors)) {
		t.Run(name, func(t *testing.T) {
			clone := openFixture(constructors[name](t))
			requirePathsMatchGit(t, clone)

			listCodeRefs := func() string {
				return clone.dir.Git("for-each-ref", "refs/heads", "refs/tags", "refs/remotes")
			}
			codeRefs := listCodeRefs()
			testLogLifecycle(t, clone)
			requireEqual(t, listCodeRefs(), codeRefs)
		})
	}
}

func testLogLifecycle(t *testing.T, clone fixture) {
	repo := clone.repo
	requireEqual(t, clone.fetchLog(), "")
	commits := clone.appendCommits("loose", 2)
	clone.requireWalk(commits)
	commits = append(commits, clone.appendCommits("packed", minPackObjects)...)
	requireEqual(t, clone.dir.Git("rev-parse", logRef), string(clone.readTip()))
	requireErrorIs(t, repo.UpdateRef(logRef, "", commits[0].ID), ErrMoved)
	requireErrorIs(t, repo.UpdateRef(logRef, commits[1].ID, commits[0].ID), ErrMoved)
	clone.pushLog()

	remotePath := strings.TrimPrefix(clone.dir.Git("remote", "get-url", "origin"), "file://")
	remote := openFixture(&testrepo.Dir{T: t, Path: remotePath, Env: testrepo.Env(clone.dir.Env.Home())})
	requireEqual(t, remote.readTip(), clone.readTip())
	remoteCommits := remote.appendCommits("remote", 2)
	requireErrorIs(t, repo.Push(t.Context(), origin, clone.readTip(), logRef), ErrPushRace)
	requireEqual(t, repo.HasCommit(t.Context(), clone.buildCommit("never stored").ID), false)

	requireEqual(t, clone.fetchLog(), remote.readTip())
	requireEqual(t, repo.HasCommit(t.Context(), remote.readTip()), true)
	requireEqual(t, clone.readTip(), commits[len(commits)-1].ID)
	clone.requireWalk(remoteCommits, clone.readTip())
	clone.requireCleanFsck()

	clone.dir.Git("gc", "-q", "--prune=now")
	refs, err := repo.ListRefs(trackingPrefix)
	testrepo.RequireNoError(t, err)
	requireEqual(t, refs, map[string]ID{trackingRef: remote.readTip()})
	testrepo.RequireNoError(t, repo.UpdateRef(logRef, clone.readTip(), remote.readTip()))
	clone.requireWalk(slices.Concat(commits, remoteCommits, clone.appendCommits("after gc", 1)))

	testrepo.RequireNoError(t, remote.repo.UpdateRef(logRef, remote.readTip(), ""))
	requireEqual(t, clone.fetchLog(), "")
	requireEqual(t, clone.dir.Git("for-each-ref", trackingPrefix), "")
	clone.pushLog()
	remote.requireCleanFsck()
}

// requirePathsMatchGit compares the paths that Open found with the output of git rev-parse.
func requirePathsMatchGit(t *testing.T, f fixture) {
	repo := f.repo
	gitDirs := f.dir.Git("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	requireEqual(t, repo.GitDir+"\n"+repo.CommonDir, gitDirs)
	root, _ := f.dir.Command("git", "rev-parse", "--show-toplevel").Output()
	requireEqual(t, repo.WorkTree, strings.TrimSpace(string(root)))
	pinnedPaths, _ := repo.Output(t.Context(), "rev-parse", "--absolute-git-dir", "--show-toplevel")
	requireEqual(t, pinnedPaths, strings.TrimSpace(repo.GitDir+"\n"+repo.WorkTree))

	workTrees, err := repo.ListWorkTrees()
	testrepo.RequireNoError(t, err)
	if repo.WorkTree == "" {
		requireEqual(t, len(workTrees), 0)
	} else {
		requireEqual(t, workTrees[len(workTrees)-1], repo.WorkTree)
	}

	if repo.objectDirectory != "" {
		undiscovered := &Repo{env: f.dir.Env}
		testrepo.RequireNoError(t, undiscovered.discoverDirectly(f.dir.Path))
	}
}
