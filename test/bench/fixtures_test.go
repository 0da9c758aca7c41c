//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/identity"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

// A logFixture specifies a generated log. Each has ten signers, merges, audit events and 200 believed facts, half of
// which cite lines in one of 50 files.
type logFixture struct {
	name            string
	commitCount     int
	eventsPerCommit int
	// extend, if set, is called after those commits were generated.
	extend func(*generator)
}

var (
	small     = logFixture{name: "100 commits", commitCount: 85, eventsPerCommit: 1}
	medium    = logFixture{name: "10,000 commits", commitCount: 10_000, eventsPerCommit: 1}
	large     = logFixture{name: "100,000 commits", commitCount: 100_000, eventsPerCommit: 1}
	million   = logFixture{name: "1,000,000 events", commitCount: 100_000, eventsPerCommit: 11}
	manyAudit = logFixture{name: "50,000 audit events", commitCount: 85, eventsPerCommit: 1, extend: addAuditEvents}
	manyBlobs = logFixture{name: "a million objects", commitCount: 85, eventsPerCommit: 1, extend: addGitObjects}
	manyFacts = logFixture{name: "10,000 believed facts", commitCount: 85, eventsPerCommit: 1, extend: addFacts}
	edgeCases = logFixture{name: "odd shapes", commitCount: 85, eventsPerCommit: 1, extend: addEdgeCases}
)

// openRepo returns the cached repository of the fixture, and generates it on first use. Callers must not write to it.
func (f logFixture) openRepo(t *testing.T) *testrepo.Dir {
	root := filepath.Join(os.Getenv(cacheDirectoryVariable), f.name)
	repo := &testrepo.Dir{T: t, Path: filepath.Join(root, "app"), Env: testrepo.Env(root)}
	if _, err := os.Stat(filepath.Join(root, "done")); err == nil {
		return repo
	}

	testrepo.RequireNoError(t, os.RemoveAll(root))
	for fileIndex := range 50 {
		repo.Write(formatSourcePath(fileIndex), generateSourceFile(fileIndex))
	}
	repo.Git("init", "-q", "-b", "main")
	repo.RunDent8("init")
	repo.Commit("code")

	g := newGenerator(repo)
	g.addHistory(f.commitCount, f.eventsPerCommit)
	if f.extend != nil {
		f.extend(g)
	}
	g.flushCommits()

	repo.Git("gc", "-q")
	repo.RunDent8("explain", "repo:app", "fact_7") // builds the index
	repo.Write("../done", "")
	return repo
}

// copyRepo returns a writable copy of the fixture's repository.
func (f logFixture) copyRepo(t *testing.T) *testrepo.Dir {
	original := f.openRepo(t)
	repo := testrepo.New(t)
	original.Run("", "cp", "-a", ".", repo.Path)
	repo.Env = original.Env
	repo.Run("", "sync")
	return repo
}

func formatSourcePath(fileIndex int) string {
	return fmt.Sprintf("src/pkg%d/file%d.go", fileIndex%10, fileIndex)
}

// generateSourceFile returns 20 identical lines followed by 100 unique lines.
func generateSourceFile(fileIndex int) string {
	var content strings.Builder
	for range 20 {
		fmt.Fprintf(&content, "// a line of source file %d, about as long as most\n", fileIndex)
	}
	for line := range 100 {
		fmt.Fprintf(&content, "func f%d_%d() int { return %d }\n", fileIndex, line, line)
	}
	return content.String()
}

func addAuditEvents(g *generator) {
	g.signBatch(50_000, func(int) *fact.Event { return g.newAuditEvent(7) })
}

func addGitObjects(g *generator) {
	var stream strings.Builder
	for commit := range 1000 {
		fmt.Fprintf(&stream, "commit refs/heads/bulk\ncommitter t <t@example.com> %d +0000\ndata 0\n", commit)
		for file := range 1000 {
			fmt.Fprintf(&stream, "M 644 inline d%d/f%d\ndata 8\n%08d\n", commit, file, commit*1000+file)
		}
	}
	g.repo.Run(stream.String(), "git", "fast-import", "--quiet")
}

func addFacts(g *generator) {
	g.signBatch(9800, func(i int) *fact.Event {
		return newEvent(fact.Assert, fmt.Sprint("more_", i), fmt.Sprint("a value of the usual length, number ", i))
	})
}

// addEdgeCases adds a stream with 5,000 values, 50 long values, a chain of 1,000 derivations, and 200 keys, of which
// half are revoked.
func addEdgeCases(g *generator) {
	g.signBatch(5000, func(i int) *fact.Event {
		return newEvent(fact.Assert, "note", fmt.Sprint("one of many notes, number ", i))
	})
	g.signBatch(50, func(i int) *fact.Event {
		return newEvent(fact.Assert, fmt.Sprint("long_", i), strings.Repeat("word ", 3200))
	})

	basis := newEvent(fact.Assert, "chain_0", "root")
	g.signEvents(0, basis)
	for i := range 1000 {
		derived := newEvent(fact.Derive, fmt.Sprint("chain_", i+1), "link")
		derived.Basis = &basis.Name
		derived.Facts = []primitive.Hash{basis.ID}
		g.signEvents(0, derived)
		basis = derived
	}

	for i := range 200 {
		fingerprint := g.addWriter()
		if i%2 == 0 {
			g.signTrustEvent(identity.Statement{Op: identity.Revoke, Key: fingerprint, Commit: string(g.tip)})
		}
	}
}
