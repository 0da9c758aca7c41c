package index

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/firewall/ledger/forge"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

// A testHistory is a log in memory.
type testHistory struct {
	repo        *gitstore.Repo
	keys        []*key.Key         // keys[0] is the root issuer
	commits     []*gitstore.Commit // parents first
	factIDs     []primitive.Hash
	trustEvents []*identity.Event
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTestHistory(t *testing.T) *testHistory {
	directory := testrepo.NewRepo(t)
	h := &testHistory{repo: must(gitstore.Open(directory.Path, directory.Env))}
	for range 3 {
		h.keys = append(h.keys, must(key.Generate("test")))
	}

	writer := forge.Writer{Repo: h.repo, Signer: h.keys[0]}
	h.commits = must(writer.Build("", []*identity.Event{{Op: identity.Genesis, Holder: "founder"}}, nil))
	h.addEvents(0, h.tipID(), identity.DefaultSources(), nil)
	return h
}

func newTestName(predicate string) primitive.Name {
	return primitive.Name{Subject: primitive.Subject{Kind: "repo", Key: "app"}, Predicate: predicate}
}

func (h *testHistory) logID() gitstore.ID { return h.commits[0].ID }
func (h *testHistory) tipID() gitstore.ID { return h.commits[len(h.commits)-1].ID }

func (h *testHistory) addEvents(
	keyIndex int, parent gitstore.ID, statements []identity.Statement, facts []*fact.Event,
) {
	var trustEvents []*identity.Event
	for _, statement := range statements {
		trustEvents = append(trustEvents, &identity.Event{Statement: statement})
	}

	writer := forge.Writer{Repo: h.repo, Log: h.logID(), Signer: h.keys[keyIndex]}
	h.commits = append(h.commits, must(writer.Build(parent, trustEvents, facts))...)
	h.trustEvents = append(h.trustEvents, trustEvents...)
	for _, event := range facts {
		h.factIDs = append(h.factIDs, event.ID)
	}
}

// findLatestEventID returns the ID of the last trust event with op that applies to h.keys[keyIndex], or zero.
func (h *testHistory) findLatestEventID(op identity.Op, keyIndex int) primitive.Hash {
	for _, event := range slices.Backward(h.trustEvents) {
		if event.Op == op && (event.Key == "" || event.Key == h.keys[keyIndex].Public().Fingerprint()) {
			return event.ID
		}
	}
	return primitive.Hash{}
}

// drawCommitID returns any commit other than the genesis.
func (h *testHistory) drawCommitID(t *rapid.T, label string) gitstore.ID {
	distanceFromTip := rapid.IntRange(0, len(h.commits)-2).Draw(t, label)
	return h.commits[len(h.commits)-1-distanceFromTip].ID
}

func drawLevel(t *rapid.T, label string) primitive.Level {
	return rapid.SampledFrom([]primitive.Level{primitive.Low, primitive.Medium, primitive.High}).Draw(t, label)
}

// addRandomCommit adds a merge, a malformed commit, a trust event or a fact event on a random parent.
func (h *testHistory) addRandomCommit(t *rapid.T) {
	parent := h.drawCommitID(t, "parent")
	keyIndex := rapid.IntRange(0, 2).Draw(t, "signer")

	switch rapid.IntRange(0, 9).Draw(t, "kind") {
	case 0:
		if other := h.drawCommitID(t, "other"); other != parent {
			h.commits = append(h.commits, must(ledger.BuildMerge(h.repo, parent, other, int64(len(h.commits)))))
		}
	case 1:
		message := fmt.Sprint("malformed ", len(h.commits))
		unsigned := gitstore.UnsignedCommit{Parents: []gitstore.ID{parent}, Message: message}
		h.commits = append(h.commits, must(h.repo.BuildCommit(unsigned, nil)))
	case 2, 3, 4:
		h.addEvents(keyIndex, parent, []identity.Statement{h.drawStatement(t, keyIndex, parent)}, nil)
	default:
		h.addEvents(keyIndex, parent, nil, []*fact.Event{h.drawFactEvent(t, keyIndex)})
	}
}

func (h *testHistory) drawStatement(t *rapid.T, keyIndex int, parent gitstore.ID) identity.Statement {
	targetKey := h.keys[rapid.IntRange(1, 2).Draw(t, "target")].Public().Fingerprint()
	statement := rapid.SampledFrom([]identity.Statement{
		{Op: identity.Grant, Key: targetKey, Holder: "h", Source: primitive.SourceHuman, Ceiling: primitive.High},
		{Op: identity.Appoint, Key: targetKey, Holder: "h"},
		{Op: identity.Revoke, Key: targetKey, Commit: string(h.drawCommitID(t, "cutoff"))},
		{
			Op:       identity.SetSource,
			Source:   primitive.SourceHuman,
			Ceiling:  drawLevel(t, "ceiling"),
			Replaces: []primitive.Hash{h.findLatestEventID(identity.SetSource, 0)},
		},
		{Op: identity.RequireGrants, Required: true},
		{Op: identity.Acknowledge, Commit: string(parent)},
	}).Draw(t, "statement")

	statement.Appointment = h.findLatestEventID(identity.Appoint, keyIndex)
	return statement
}

func (h *testHistory) drawFactEvent(t *rapid.T, keyIndex int) *fact.Event {
	operations := []fact.Op{fact.Assert, fact.Supersede, fact.Retract, fact.Reinforce}
	event := &fact.Event{
		Op:        rapid.SampledFrom(operations).Draw(t, "op"),
		Name:      newTestName(rapid.SampledFrom([]string{"p", "pq"}).Draw(t, "predicate")),
		Source:    primitive.SourceAgent,
		Authority: primitive.Low,
		Grant:     h.findLatestEventID(identity.Grant, keyIndex),
	}
	if !event.Grant.IsZero() {
		event.Source = primitive.SourceHuman
		event.Authority = drawLevel(t, "authority")
	}

	value := fact.Text(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "value"))
	candidateIDs := append(slices.Clip(h.factIDs), primitive.Sum("none"))
	targetIDs := rapid.SliceOfN(rapid.SampledFrom(candidateIDs), 0, 3).Draw(t, "targets")

	switch event.Op {
	case fact.Reinforce:
		event.Facts = targetIDs
	case fact.Retract:
		event.Closes = targetIDs
		event.Bars = []primitive.Hash{value.Hash()}
	default:
		event.Closes = targetIDs
		event.Value = value
	}
	return event
}

// ingestCommit ingests head from a source that contains only head and its ancestors.
func (h *testHistory) ingestCommit(t rapid.TB, ix *Index, head gitstore.ID) {
	if err := ix.Ingest(head, NewSource(h.listAncestors(head)...)); err != nil {
		t.Fatal(err)
	}
}

// listAncestors returns head and its ancestors.
func (h *testHistory) listAncestors(head gitstore.ID) []*gitstore.Commit {
	var ancestors []*gitstore.Commit
	isReachable := map[gitstore.ID]bool{head: true}
	for _, commit := range slices.Backward(h.commits) {
		if !isReachable[commit.ID] {
			continue
		}

		ancestors = append(ancestors, commit)
		for _, parentID := range commit.Parents {
			isReachable[parentID] = true
		}
	}
	return ancestors
}
