package upkeep_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"dent8/cmd/dent8/internal/review"
	"dent8/cmd/dent8/internal/upkeep"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/search"
	"dent8/internal/testrepo"
)

const (
	weekCount        = 4
	cloneCount       = 3
	notesPerBatch    = 50
	maxDecisionCount = 24
	week             = 7 * 24 * time.Hour
)

// A noteGenerator writes notes of which 30% are near-duplicates and 70% distinct.
type noteGenerator struct {
	random *rand.Rand
	// distinctNotes must all remain believed.
	distinctNotes []string
	noteCount     int
}

// generateNote returns, of every 50 notes, 12 respellings, 3 rewordings, 1 note that differs from an earlier one only
// in a number, a path or a negation, and 34 unrelated notes.
func (g *noteGenerator) generateNote() string {
	position := g.noteCount % notesPerBatch
	g.noteCount++
	if position < 34 {
		return g.addDistinctNote(g.generateUnrelatedNote())
	}

	earlier := g.distinctNotes[g.random.IntN(len(g.distinctNotes))]
	switch {
	case position == 34:
		edits := [][2]string{{" at ", " at 1"}, {"src/", "Src/"}, {" must ", " must not "}}
		edit := edits[g.noteCount/notesPerBatch%len(edits)]
		return g.addDistinctNote(strings.Replace(g.distinctNotes[len(g.distinctNotes)-1], edit[0], edit[1], 1))
	case position < 38:
		return "Remember that " + earlier
	}

	respellings := []string{
		earlier + ".",
		strings.ToLower(earlier[:1]) + earlier[1:],
		strings.ReplaceAll(earlier, " ", "  "),
		strings.Replace(earlier, "must", "`must`", 1),
	}
	return respellings[g.random.IntN(len(respellings))]
}

func (g *noteGenerator) generateUnrelatedNote() string {
	generateWord := func() string {
		var word []byte
		for range 3 {
			word = append(word, "bdfgklmnprtv"[g.random.IntN(12)], "aeiou"[g.random.IntN(5)])
		}
		return string(word)
	}
	return fmt.Sprintf("The %s %s must %s src/%s.go at %d %s",
		generateWord(), generateWord(), generateWord(), generateWord(), g.random.IntN(90), generateWord())
}

func (g *noteGenerator) addDistinctNote(note string) string {
	g.distinctNotes = append(g.distinctNotes, note)
	return note
}

// TestSimulatedMonth writes 600 notes in three clones that sync once a week. One person then runs tidy and review.
func TestSimulatedMonth(t *testing.T) {
	now := time.Now()
	open := func(repo *testrepo.Dir, identityName string) *firewall.Firewall {
		clock := func() time.Time { return now }
		fw, err := firewall.Open(firewall.Options{Dir: repo.Path, Env: repo.Env, As: identityName, Clock: clock})
		testrepo.RequireNoError(t, err)
		return fw
	}
	syncLogs := func(repos ...*testrepo.Dir) {
		for _, repo := range repos {
			_, err := open(repo, "").Syncer.Sync(t.Context(), remote.SyncOptions{})
			testrepo.RequireNoError(t, err)
		}
	}

	origin := testrepo.NewRepo(t, "--bare")
	maintainer := testrepo.NewRepo(t)
	_, err := open(maintainer, "").Init(t.Context(), firewall.InitOptions{})
	testrepo.RequireNoError(t, err)
	maintainer.Git("remote", "add", "origin", origin.Path)
	maintainer.Commit("Pin the log")
	maintainer.Git("push", "-q", "origin", "main")
	syncLogs(maintainer)
	clones := [cloneCount]*testrepo.Dir{origin.Clone(), origin.Clone(), maintainer}
	syncLogs(clones[:2]...)

	generator := &noteGenerator{random: rand.New(rand.NewPCG(1, 2))}
	for weekIndex := range weekCount {
		for _, clone := range clones {
			writeNotes(t, open(clone, ""), generator)
		}
		now = now.Add(week)
		syncLogs(clones[:]...)

		decisionCount := runUpkeep(t, open(maintainer, "human"))
		t.Logf("week %d: %d decisions", weekIndex+1, decisionCount)
		if decisionCount > maxDecisionCount {
			t.Errorf("week %d needed %d decisions, expected at most %d", weekIndex+1, decisionCount, maxDecisionCount)
		}
		syncLogs(maintainer, clones[0], clones[1])
	}

	for _, clone := range clones {
		fw := open(clone, "")
		assertNotesBelievedOnce(t, fw, generator.distinctNotes)
		listing, err := review.NewReviewer(fw, false).List(t.Context(), "")
		testrepo.RequireNoError(t, err)
		if listing.Count != 0 {
			t.Errorf("%s has %d items to review, expected 0", clone.Path, listing.Count)
		}
	}
}

func writeNotes(t *testing.T, fw *firewall.Firewall, generator *noteGenerator) {
	batch := firewall.Batch{Atomic: true}
	for range notesPerBatch {
		note := fact.Text(generator.generateNote())
		batch.Requests = append(batch.Requests, firewall.Request{Subject: "repo:app", Predicate: "note", Value: note})
	}
	_, err := fw.WriteAll(t.Context(), batch)
	testrepo.RequireNoError(t, err)
}

// runUpkeep returns the number of decisions: one for tidy, one for each group of similar notes and each item that is
// not merely new, and one to mark the remaining notes as seen.
func runUpkeep(t *testing.T, fw *firewall.Firewall) (decisionCount int) {
	plan, err := upkeep.PlanTidy(t.Context(), fw, query.Filter{}, 8*week.Milliseconds())
	testrepo.RequireNoError(t, err)
	if plan.Count > 0 {
		testrepo.RequireNoError(t, plan.Apply(t.Context(), fw))
		decisionCount++
	}

	reviewer := review.NewReviewer(fw, false)
	listing, err := reviewer.List(t.Context(), "human")
	testrepo.RequireNoError(t, err)
	for _, item := range listing.Items {
		if item.Group == item.ID || item.Reasons[0] != query.ReasonNew {
			decisionCount++
		}
	}
	t.Logf("tidy expired %d notes, and review lists %d", plan.Count, listing.Count)

	_, err = reviewer.Apply(t.Context(), review.ActionSeen, []string{"all"}, "")
	testrepo.RequireNoError(t, err)
	return decisionCount + 1
}

func assertNotesBelievedOnce(t *testing.T, fw *firewall.Firewall, notes []string) {
	listed, err := fw.Reader.ListFacts(t.Context(), query.Filter{})
	testrepo.RequireNoError(t, err)

	factCounts := map[string]int{}
	for _, f := range listed.Facts {
		factCounts[search.NormalizeNote(f.Value.Text)]++
	}
	isChecked := map[string]bool{}
	for _, note := range notes {
		key := search.NormalizeNote(note)
		if factCounts[key] != 1 || isChecked[key] {
			t.Errorf("%q has %d facts, expected 1 of its own", note, factCounts[key])
		}
		isChecked[key] = true
	}
}
