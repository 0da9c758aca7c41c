package index

import (
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "8")
	_ = flag.Set("rapid.checks", "40")
	m.Run()
}

func TestIncrementalIndexEqualsRebuild(t *testing.T) {
	base := newTestHistory(t)
	path := filepath.Join(t.TempDir(), "index")
	seed := maphash.MakeSeed()
	defer func(original int) { maxInlineFacts = original }(maxInlineFacts)

	rapid.Check(t, func(t *rapid.T) {
		maxInlineFacts = rapid.IntRange(0, 3).Draw(t, "maxInlineFacts")
		h := &testHistory{
			repo:        base.repo,
			keys:        base.keys,
			commits:     slices.Clone(base.commits),
			trustEvents: slices.Clone(base.trustEvents),
		}
		for range rapid.IntRange(5, 30).Draw(t, "commits") {
			h.addRandomCommit(t)
		}

		_ = os.Remove(path)
		for _, commit := range rapid.Permutation(h.commits).Draw(t, "order") {
			ix := must(Open(path, h.logID(), true))
			h.ingestCommit(t, ix, commit.ID)
			if err := ix.Save(); err != nil {
				t.Fatal(err)
			}
			ix.Close()
		}

		incremental := must(Open(path, h.logID(), false))
		defer incremental.Close()
		for heads := incremental.Heads(); len(heads) > 1; {
			h.commits = append(h.commits, must(ledger.BuildMerge(h.repo, heads[0], heads[1], 0)))
			heads = append(slices.Clip(heads[2:]), h.tipID())
		}
		h.ingestCommit(t, incremental, h.tipID())

		rebuilt := New(h.logID())
		h.ingestCommit(t, rebuilt, h.tipID())
		assertIndexesEqual(t, incremental, rebuilt, seed)

		commit := rapid.SampledFrom(h.commits).Draw(t, "commit")
		other := rapid.SampledFrom(h.commits).Draw(t, "other")
		expected := h.listAncestors(commit.ID)
		if actual := incremental.IsDescendant(commit.ID, other.ID); actual != slices.Contains(expected, other) {
			t.Fatalf("IsDescendant(%s, %s) = %t", commit.ID, other.ID, actual)
		}
		if actual := incremental.GetAncestors(commit.ID); actual.Len() != len(expected) {
			t.Fatalf("Ancestry(%s) = %v, expected %d commits", commit.ID, actual, len(expected))
		}
	})
}

func assertIndexesEqual(t *rapid.T, actual, expected *Index, seed maphash.Seed) {
	if actual.Digest(seed) != expected.Digest(seed) || len(actual.ListVoidEvents()) != len(expected.ListVoidEvents()) {
		t.Fatalf("the indexes differ; void events = %v, expected %v",
			actual.ListVoidEvents(), expected.ListVoidEvents())
	}
	if err := actual.Err(); err != nil {
		t.Fatal(err)
	}

	stream := newTestName("p").Stream()
	hasSameID := func(a, b *Entry) bool { return a.ID == b.ID }
	if !slices.EqualFunc(actual.LoadHistory(stream, true), expected.LoadHistory(stream, true), hasSameID) {
		t.Fatal("LoadHistory returned the events in different orders")
	}
}

func TestIngestRejectsForeignTip(t *testing.T) {
	local := newTestHistory(t)
	foreign := newTestHistory(t)
	ix := New(local.logID())
	local.ingestCommit(t, ix, local.tipID())

	err := ix.Ingest(foreign.tipID(), NewSource(foreign.commits...))
	if !errors.Is(err, ErrForeign) || ix.CommitCount() != 2 {
		t.Errorf("error = %v with %d commits, expected ErrForeign with 2", err, ix.CommitCount())
	}
}

func TestIngestVerifiesSeveralBatches(t *testing.T) {
	h := newTestHistory(t)
	for range 200 {
		unsigned := gitstore.UnsignedCommit{Parents: []gitstore.ID{h.tipID()}, Message: "unsigned"}
		h.commits = append(h.commits, must(h.repo.BuildCommit(unsigned, nil)))
	}

	ix := New(h.logID())
	h.ingestCommit(t, ix, h.tipID())

	findings := slices.Collect(ix.InertCommits())
	if len(findings) != 200 || findings[0].Class != result.FindingSignature {
		t.Errorf("findings = %v, expected 200 of class %s", findings, result.FindingSignature)
	}
}

func TestLargeSaveSpansTransactions(t *testing.T) {
	h := newTestHistory(t)
	path := filepath.Join(t.TempDir(), "index")
	seed := maphash.MakeSeed()

	var events []*fact.Event
	for i := range 400 {
		events = append(events, &fact.Event{
			Op:        fact.Assert,
			Source:    primitive.SourceAgent,
			Authority: primitive.Low,
			Name:      newTestName(fmt.Sprint(i)),
			Value:     fact.Text(strings.Repeat("x", fact.MaxValueBytes)),
		})
	}
	h.addEvents(1, h.tipID(), nil, events)
	if len(h.commits) != 4 {
		t.Errorf("commit count = %d, expected 4", len(h.commits))
	}

	ix := must(Open(path, h.logID(), true))
	h.ingestCommit(t, ix, h.tipID())
	expectedDigest := ix.Digest(seed)
	testrepo.RequireNoError(t, ix.Save())
	ix.Close()

	reopened := must(Open(path, h.logID(), false))
	defer reopened.Close()
	if streamCount := len(slices.Collect(reopened.OpenStreams(nil))); streamCount != len(events) {
		t.Errorf("stream count = %d, expected %d", streamCount, len(events))
	}
	if digest := reopened.Digest(seed); digest != expectedDigest {
		t.Errorf("digest = %x, expected %x", digest, expectedDigest)
	}
}
