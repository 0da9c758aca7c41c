package gitstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"dent8/internal/testrepo"
)

func requireDamagedCommit(t *testing.T, err error, expected ID) {
	t.Helper()
	damaged, ok := errors.AsType[*DamagedError](err)
	if !ok || damaged.ID != expected {
		t.Fatalf("error is %v, expected a DamagedError for %s", err, expected)
	}
}

// findReachable returns the commits that are reachable from tips in the graph parents.
func findReachable(parents map[ID][]ID, tips ...ID) map[ID]bool {
	reachable := map[ID]bool{}
	for queue := tips; len(queue) > 0; queue = queue[1:] {
		if !reachable[queue[0]] {
			reachable[queue[0]] = true
			queue = append(queue, parents[queue[0]]...)
		}
	}
	return reachable
}

func TestWalkVisitsEveryNewCommit(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	random := rand.New(rand.NewPCG(1, 2))
	var commits []*Commit
	parents := map[ID][]ID{}
	for i := range 200 {
		unsigned := UnsignedCommit{Time: random.Int64N(1 << 32), Message: fmt.Sprintln(i)}
		for range min(i, 1+random.IntN(2)) {
			unsigned.Parents = append(unsigned.Parents, commits[i-1-random.IntN(min(i, 5))].ID)
		}
		commit, err := f.repo.BuildCommit(unsigned, nil)
		testrepo.RequireNoError(t, err)
		commits = append(commits, commit)
		parents[commit.ID] = commit.Parents
	}
	testrepo.RequireNoError(t, f.repo.StoreCommits(commits[:190]...))
	testrepo.RequireNoError(t, f.repo.StoreCommits(commits[190:]...))

	for range 20 {
		tip := commits[150+random.IntN(50)].ID
		firstKnown := commits[random.IntN(200)].ID
		secondKnown := commits[random.IntN(200)].ID
		visited, err := f.collectCommits(tip, firstKnown, secondKnown, ID(strings.Repeat("f", 40)), "")
		testrepo.RequireNoError(t, err)

		reachable := findReachable(parents, tip)
		known := findReachable(parents, firstKnown, secondKnown)
		for id := range parents {
			isVisited := visited[id] != nil
			isUnexpected := isVisited && !reachable[id]
			isOmitted := !isVisited && reachable[id] && !known[id]
			if isUnexpected || isOmitted {
				t.Fatalf("commit %s: visited %t, reachable %t, known %t", id, isVisited, reachable[id], known[id])
			}
		}
	}
}

func TestWalkIdentifiesDamagedCommit(t *testing.T) {
	for name, writeDamaged := range map[string]func(*Repo, *Commit) error{
		"missing": func(*Repo, *Commit) error { return nil },
		"empty": func(repo *Repo, commit *Commit) error {
			return os.WriteFile(repo.looseObjectPath(commit.ID), nil, 0o444)
		},
		"not zlib": func(repo *Repo, commit *Commit) error {
			return os.WriteFile(repo.looseObjectPath(commit.ID), []byte("not zlib at all"), 0o444)
		},
		"truncated": func(repo *Repo, commit *Commit) error {
			path := repo.looseObjectPath(commit.ID)
			return errors.Join(repo.StoreCommits(commit), os.Chmod(path, 0o644), os.Truncate(path, 130))
		},
		"altered": func(repo *Repo, commit *Commit) error {
			altered := bytes.Replace(commit.Payload, []byte("loose"), []byte("lOose"), 1)
			object := pendingObject{id: commit.ID, objectType: plumbing.CommitObject, content: altered}
			return repo.storeLooseObject(object)
		},
		"blob": func(repo *Repo, commit *Commit) error {
			blob := pendingObject{id: commit.ID, objectType: plumbing.BlobObject, content: commit.Payload}
			return repo.storeLooseObject(blob)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := openFixture(testrepo.NewRepo(t))
			commits := f.appendCommits("loose", 5)
			for _, target := range []*Commit{commits[2], commits[4]} {
				testrepo.RequireNoError(t, os.Remove(f.repo.looseObjectPath(target.ID)))
				testrepo.RequireNoError(t, writeDamaged(f.repo, target))
				for _, known := range [][]ID{nil, {commits[0].ID}} {
					visited, err := f.collectCommits(f.readTip(), known...)
					requireDamagedCommit(t, err, target.ID)
					requireEqual(t, visited[target.ID], nil)
				}

				testrepo.RequireNoError(t, f.repo.StoreCommits(target))
				f.requireWalk(commits)
			}
		})
	}
}

func TestWalkRejectsCommitsThatGitCannotParse(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	tree := "tree " + string(f.repo.format.emptyTree) + "\n"
	for _, raw := range []string{
		"",
		tree,
		tree + "parent " + strings.Repeat("1", 40) + "\n",
		"author x\n\nm\n",
		tree + "parent " + strings.Repeat("z", 40) + "\n\nm\n",
	} {
		id := f.writeRawCommit(raw)
		gitErr := f.dir.Command("git", "rev-list", string(id)).Run()
		requireEqual(t, gitErr != nil, true)

		_, err := f.collectCommits(id)
		requireDamagedCommit(t, err, id)
		requireErrorIs(t, err, errMalformedHeader)
	}
}

func TestWalkIgnoresCommitGraphReplaceRefsAndGrafts(t *testing.T) {
	const (
		graphFile        = ".git/objects/info/commit-graph"
		noParentPosition = "\x70\x00\x00\x00"
	)
	f := openFixture(testrepo.NewRepo(t))
	commits := f.appendCommits("packed", 20)
	f.dir.Git("commit-graph", "write", "--reachable")

	// In each entry, the position of the first parent follows the tree ID.
	graph := []byte(f.dir.Read(graphFile))
	tree := plumbing.NewHash(string(f.repo.format.emptyTree))
	for rest := graph; bytes.Contains(rest, tree[:]); {
		rest = rest[bytes.Index(rest, tree[:])+len(tree):]
		copy(rest, noParentPosition)
	}
	testrepo.RequireNoError(t, os.Remove(f.dir.Join(graphFile)))
	f.dir.Write(graphFile, string(graph))
	if f.dir.Git("rev-list", "--count", logRef) == "20" {
		t.Fatal("git ignores the modified commit-graph")
	}
	f.requireWalk(commits[1:], commits[0].ID)

	middle := string(commits[10].ID)
	f.dir.Git("replace", "--graft", middle)
	f.requireWalk(commits[1:], commits[0].ID)

	f.dir.Write(".git/info/grafts", middle+"\n")
	f.requireWalk(commits[1:], commits[0].ID)
}

func TestWalkMarksOversizedCommit(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	root := f.appendCommits("root", 1)[0]
	oversized := f.buildCommit(strings.Repeat("x", maxCommitBytes), root.ID, root.ID)
	tip := f.buildCommit("tip", oversized.ID)
	testrepo.RequireNoError(t, f.repo.StoreCommits(oversized, tip))
	testrepo.RequireNoError(t, f.repo.UpdateRef(logRef, root.ID, tip.ID))

	expected := []*Commit{root, {ID: oversized.ID, Parents: []ID{root.ID}, Oversized: true}, tip}
	f.requireWalk(expected)
	f.dir.Git("gc", "-q")
	f.requireWalk(expected)
}

func TestWalkFetchesNothing(t *testing.T) {
	clone, remote := newCloneAndRemote(t, "--filter=tree:0")
	remoteTip := remote.appendCommits("remote", 1)[0].ID
	_, err := clone.collectCommits(remoteTip)
	requireDamagedCommit(t, err, remoteTip)

	clone.requireWalk(clone.appendCommits("local", 20), remoteTip)
	requireEqual(t, clone.repo.HasCommit(t.Context(), remoteTip), false)
}

func TestWalkStopsOnErrorOrCancellation(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	f.appendCommits("packed", 500)
	errStop := errors.New("stop")
	err := f.repo.WalkCommits(t.Context(), f.readTip(), nil, maxCommitBytes, func(*Commit) error { return errStop })
	requireErrorIs(t, err, errStop)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = f.repo.WalkCommits(ctx, f.readTip(), nil, maxCommitBytes, func(*Commit) error {
		cancel()
		return nil
	})
	requireErrorIs(t, err, context.Canceled)
}

func BenchmarkWalk(b *testing.B) {
	f := openFixture(testrepo.NewRepo(b))
	f.appendCommits(strings.Repeat("an event ", 80), 100_000)
	base := f.readTip()
	f.appendCommits("new", 10)

	ignoreCommit := func(*Commit) error { return nil }
	for name, known := range map[string][]ID{"all": nil, "ten": {base}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				err := f.repo.WalkCommits(b.Context(), f.readTip(), known, maxCommitBytes, ignoreCommit)
				testrepo.RequireNoError(b, err)
			}
		})
	}
}
