package gitstore

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func TestBuildCommitMatchesGoGit(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	parent := f.buildCommit("parent").ID
	actual := f.buildCommit("subject\n\n{}", parent)
	identity := object.Signature{Name: "dent8", Email: "dent8@localhost", When: time.Unix(actual.Time, 0).UTC()}
	expected := object.Commit{
		Author:       identity,
		Committer:    identity,
		Message:      actual.Message,
		PGPSignature: fakeSignature,
		TreeHash:     plumbing.NewHash(string(f.repo.format.emptyTree)),
		ParentHashes: []plumbing.Hash{plumbing.NewHash(string(parent))},
	}

	var signed, unsigned plumbing.MemoryObject
	testrepo.RequireNoError(t, expected.Encode(&signed))
	requireEqual(t, string(actual.ID), signed.Hash().String())

	testrepo.RequireNoError(t, expected.EncodeWithoutSignature(&unsigned))
	reader, _ := unsigned.Reader()
	expectedPayload, _ := io.ReadAll(reader)
	requireEqual(t, string(actual.Payload), string(expectedPayload))
}

func TestInvalidCommitsAreRejected(t *testing.T) {
	f := openFixture(testrepo.NewRepo(t))
	for _, unsigned := range []UnsignedCommit{{Time: -1}, {Message: "a\x00b"}, {Parents: []ID{"main"}}} {
		if _, err := f.repo.BuildCommit(unsigned, nil); err == nil {
			t.Errorf("BuildCommit accepted %+v", unsigned)
		}
	}

	modified := f.buildCommit("one")
	modified.Payload = append(modified.Payload, '!')
	requireErrorIs(t, f.repo.StoreCommits(modified), errCommitModified)
}

// buildIrregularCommits returns, by name, commits that git can parse but BuildCommit does not produce.
func buildIrregularCommits(treeID, parentID ID) map[string]string {
	const (
		identities = "author " + commitIdentity + " 5 +0000\ncommitter " + commitIdentity + " 5 +0000\n"
		signature  = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n AAAA\n -----END PGP SIGNATURE-----\n"
		overflow   = " 99999999999999999999 "
		message    = "\nm\n"
	)
	tree := "tree " + string(treeID) + "\n"
	parent := "parent " + string(parentID) + "\n"
	return map[string]string{
		"late parent":          tree + identities + parent + message,
		"uppercase parent":     tree + "parent " + strings.ToUpper(string(parentID)) + "\n" + identities + message,
		"ends in a parent":     tree + parent[:len(parent)-1],
		"no author":            tree + parent + message,
		"no message":           tree + parent + identities,
		"signed, no message":   tree + parent + identities + signature,
		"second tree":          tree + tree + parent + identities + message,
		"extra header":         tree + parent + identities + "encoding latin1\n" + signature + message,
		"trailing header":      tree + parent + identities + signature + "extra 1\n more\n" + message,
		"signature first":      tree + parent + signature + identities + message,
		"two signatures":       tree + parent + identities + signature + signature + message,
		"other signature":      tree + parent + identities + signature + "gpgsig-sha256 x\n y\n" + message,
		"only other signature": tree + parent + identities + "gpgsig-sha256 x\n" + message,
		"NUL":                  tree + parent + identities + signature + "\nm\x00hidden\n",
		"two dates":            tree + parent + strings.Replace(identities, " 5 ", " 6 ", 1) + message,
		"padded date":          tree + parent + strings.ReplaceAll(identities, " 5 ", " 05 ") + message,
		"negative date":        tree + parent + strings.ReplaceAll(identities, " 5 ", " -5 ") + message,
		"overflowing date":     tree + parent + strings.ReplaceAll(identities, " 5 ", overflow) + message,
		"other time zone":      tree + parent + strings.ReplaceAll(identities, "+0000", "+0100") + message,
		"other tree":           "tree " + strings.Repeat("1", len(treeID)) + "\n" + parent + identities + message,
	}
}

// captureGPGInput returns the data that git verify-commit passes to gpg, or false if git does not run gpg.
func (f fixture) captureGPGInput(id ID) (payload, signature string, ok bool) {
	const script = "#!/bin/sh\nwhile [ \"$1\" != --verify ]; do shift; done\ncp \"$2\" signature\ncat >payload\n"

	_ = os.Remove(f.dir.Join("payload"))
	_ = f.dir.Command("git", "-c", "gpg.program="+f.dir.Write("gpg", script), "verify-commit", string(id)).Run()
	if !fsutil.Exists(f.dir.Join("payload")) {
		return "", "", false
	}
	return f.dir.Read("payload"), f.dir.Read("signature"), true
}

func TestGitVerifiesThePayload(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := openFixture(testrepo.NewRepo(t, "--object-format="+format))
		commit := f.appendCommits("signed", 1)[0]

		payload, signature, _ := f.captureGPGInput(commit.ID)
		requireEqual(t, payload, string(commit.Payload))
		requireEqual(t, signature, fakeSignature)
	}
}

func TestIrregularCommitsAreParsedLikeGit(t *testing.T) {
	shared := openFixture(testrepo.NewRepo(t))
	root := shared.appendCommits("root", 1)[0].ID
	for name, raw := range buildIrregularCommits(shared.repo.format.emptyTree, root) {
		t.Run(name, func(t *testing.T) {
			f := openFixture(&testrepo.Dir{T: t, Path: shared.dir.Path, Env: shared.dir.Env})
			id := f.writeRawCommit(raw)
			visited, err := f.collectCommits(id)
			testrepo.RequireNoError(t, err)

			commit := visited[id]
			requireEqual(t, commit.Regular, false)
			idAndParents := f.dir.Git("rev-list", "--parents", "-1", string(id))
			requireEqual(t, fmt.Sprint(append([]ID{id}, commit.Parents...)), "["+idAndParents+"]")
			if payload, signature, ok := f.captureGPGInput(id); ok {
				requireEqual(t, string(commit.Payload), payload)
				requireEqual(t, commit.Signature, signature)
			}
			if name == "overflowing date" || name == "negative date" {
				requireEqual(t, commit.Time, 0)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	format := sha1Format()
	repo := &Repo{format: format}
	parent := ID(strings.Repeat("ab", 20))
	for _, raw := range buildIrregularCommits(format.emptyTree, parent) {
		f.Add([]byte(raw))
	}
	regular := append(format.appendHeaders(nil, []ID{parent}, 5), "\nm\n"...)
	f.Add(regular)
	f.Add(format.attachSignature(regular, fakeSignature))

	f.Fuzz(func(t *testing.T, raw []byte) {
		id := format.hashCommit(raw)
		commit, err := format.parseCommit(id, raw)
		oversized, oversizedErr := format.parseOversizedCommit(id, bytes.NewReader(raw))
		requireEqual(t, err == nil, oversizedErr == nil)
		if err != nil {
			return
		}
		distinctParents := slices.Compact(slices.Sorted(slices.Values(commit.Parents)))
		requireEqual(t, slices.Sorted(slices.Values(oversized.Parents)), distinctParents)
		if !commit.Regular {
			return
		}

		var sign func([]byte) (string, error)
		if commit.Signature != "" {
			sign = func([]byte) (string, error) { return commit.Signature, nil }
		}
		unsigned := UnsignedCommit{Parents: commit.Parents, Time: commit.Time, Message: commit.Message}
		rebuilt, err := repo.BuildCommit(unsigned, sign)
		testrepo.RequireNoError(t, err)
		requireEqual(t, rebuilt, commit)
	})
}
