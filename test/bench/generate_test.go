//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/firewall/ledger/forge"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

const (
	logRef            = "refs/dent8/facts"
	streamCount       = 200
	writerCount       = 10
	mergeInterval     = 50
	maxPendingCommits = 20_000
)

// A generator signs events directly onto a log, which is much faster than running dent8 for each.
type generator struct {
	repo    *testrepo.Dir
	founder forge.Writer
	writers []forge.Writer
	// grantIDs has one element for each of writers.
	grantIDs       []primitive.Hash
	random         *rand.Rand
	tip            gitstore.ID
	pendingCommits []*gitstore.Commit
	// citations has one element for each even stream index.
	citations []fact.Citation
	// believedIDs contains the ID of the believed fact of each stream.
	believedIDs [streamCount]primitive.Hash
}

// newGenerator adds the writers and the first fact of each stream to the log of repo.
func newGenerator(repo *testrepo.Dir) *generator {
	store := must(gitstore.Open(repo.Path, repo.Env))
	g := &generator{
		repo: repo,
		founder: forge.Writer{
			Repo:   store,
			Log:    gitstore.ID(repo.RunJSON("log").Field("log")),
			Signer: must(key.Load(filepath.Join(repo.Env.ConfigDir(), "issuer.key"), key.Options{})),
		},
		random: rand.New(rand.NewPCG(8, 8)),
		tip:    must(store.ReadRef(logRef)),
	}
	for range writerCount {
		g.addWriter()
	}

	workTree := citation.OpenWorkTree(store)
	defer workTree.Close()
	for stream := 0; stream < streamCount; stream += 2 {
		firstLine := 30 + stream%4*10
		lineRange := fmt.Sprintf("%s:%d-%d", formatSourcePath(stream/4), firstLine, firstLine+4)
		g.citations = append(g.citations, must(workTree.Cite(repo.T.Context(), "", lineRange)))
	}

	g.signBatch(streamCount, g.newValueEvent)
	return g
}

// addHistory adds about commitCount commits, with a merge of two concurrent commits at every mergeInterval.
func (g *generator) addHistory(commitCount, eventsPerCommit int) {
	for count := 0; count < commitCount; count++ {
		parent := g.tip
		g.addRandomCommit(eventsPerCommit)
		if count%mergeInterval != mergeInterval-1 {
			continue
		}

		sideTip := g.tip
		g.tip = parent
		g.signEvents(0, g.newAuditEvent(g.random.IntN(streamCount)))
		g.appendCommits(must(ledger.BuildMerge(g.founder.Repo, sideTip, g.tip, 1_800_000_000)))
		count += 2
	}
}

// addWriter grants high authority to a new key, and returns its fingerprint.
func (g *generator) addWriter() string {
	writer := g.founder
	writer.Signer = must(key.Generate("writer"))
	grant := g.signTrustEvent(identity.Statement{
		Op:      identity.Grant,
		Key:     writer.Signer.Public().Fingerprint(),
		Holder:  "writer",
		Source:  primitive.SourceHuman,
		Ceiling: primitive.High,
	})

	g.writers = append(g.writers, writer)
	g.grantIDs = append(g.grantIDs, grant.ID)
	return grant.Key
}

func (g *generator) signTrustEvent(statement identity.Statement) *identity.Event {
	event := &identity.Event{Statement: statement}
	g.appendCommits(must(g.founder.Build(g.tip, []*identity.Event{event}, nil))...)
	return event
}

// newEvent returns an unsigned event about repo:app. An empty value is omitted.
func newEvent(op fact.Op, predicate, value string) *fact.Event {
	name := primitive.Name{Subject: primitive.Subject{Kind: "repo", Key: "app"}, Predicate: predicate}
	event := &fact.Event{Op: op, Name: name}
	if value != "" {
		event.Value = fact.Text(value)
	}
	return event
}

// newValueEvent returns an event that gives the stream a new value, and supersedes its believed fact if it has one.
func (g *generator) newValueEvent(stream int) *fact.Event {
	value := fmt.Sprintf("a value of the usual length, version %d", g.random.Uint32())
	event := newEvent(fact.Assert, fmt.Sprint("fact_", stream), value)
	if !g.believedIDs[stream].IsZero() {
		event.Op = fact.Supersede
		event.Closes = []primitive.Hash{g.believedIDs[stream]}
	}
	if stream%2 == 0 {
		event.Cites = []fact.Citation{g.citations[stream/2]}
	}
	return event
}

func (g *generator) newAuditEvent(stream int) *fact.Event {
	event := newEvent(fact.Retrieved, fmt.Sprint("fact_", stream), "")
	event.Note = "session-start"
	event.Facts = []primitive.Hash{g.believedIDs[stream]}
	return event
}

// addRandomCommit adds a commit of eventCount events, of which about a third are audit events.
func (g *generator) addRandomCommit(eventCount int) {
	var events []*fact.Event
	for _, stream := range g.random.Perm(streamCount)[:eventCount] {
		if g.random.IntN(3) == 0 {
			events = append(events, g.newAuditEvent(stream))
		} else {
			events = append(events, g.newValueEvent(stream))
		}
	}
	g.signEvents(g.random.IntN(writerCount), events...)
}

// signBatch signs eventCount events with the first writer's key.
func (g *generator) signBatch(eventCount int, buildEvent func(index int) *fact.Event) {
	var events []*fact.Event
	for i := range eventCount {
		events = append(events, buildEvent(i))
	}
	g.signEvents(0, events...)
}

func (g *generator) signEvents(writerIndex int, events ...*fact.Event) {
	for _, event := range events {
		event.Grant = g.grantIDs[writerIndex]
		event.Source = primitive.SourceHuman
		event.Authority = primitive.High
	}
	g.appendCommits(must(g.writers[writerIndex].Build(g.tip, nil, events))...)

	for _, event := range events {
		var stream int
		if _, err := fmt.Sscanf(event.Predicate, "fact_%d", &stream); err == nil && event.Op.CreatesFact() {
			g.believedIDs[stream] = event.ID
		}
	}
}

func (g *generator) appendCommits(commits ...*gitstore.Commit) {
	g.tip = commits[len(commits)-1].ID
	g.pendingCommits = append(g.pendingCommits, commits...)
	if len(g.pendingCommits) >= maxPendingCommits {
		g.flushCommits()
	}
}

// flushCommits stores the pending commits and updates the ref.
func (g *generator) flushCommits() {
	testrepo.RequireNoError(g.repo.T, g.founder.Repo.StoreCommits(g.pendingCommits...))
	g.pendingCommits = nil
	g.repo.Git("update-ref", logRef, string(g.tip))
}
