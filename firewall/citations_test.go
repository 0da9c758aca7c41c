package firewall_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/proposal"
	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

func newFirewallWithMakefile(t *testing.T) (*testrepo.Dir, *firewall.Firewall) {
	dir := testrepo.NewRepo(t)
	dir.Write("Makefile", "test:\n\tgo test ./...\n")
	dir.Commit("start")

	fw, err := firewall.Open(firewall.Options{Dir: dir.Path, Env: dir.Env})
	testrepo.RequireNoError(t, err)
	_, err = fw.Init(t.Context(), firewall.InitOptions{})
	testrepo.RequireNoError(t, err)
	return dir, fw
}

func newCitedNote(text string, cites ...string) firewall.Request {
	return firewall.Request{Subject: "repo:app", Predicate: "note", Value: fact.Text(text), Cite: cites}
}

// An expiringContext always reports that its deadline is imminent, but never ends.
type expiringContext struct{ context.Context }

func (expiringContext) Deadline() (time.Time, bool) { return time.Now().Add(time.Millisecond), true }

func TestContextNearDeadlineMarksFactsUnchecked(t *testing.T) {
	_, fw := newFirewallWithMakefile(t)
	_, err := fw.Write(t.Context(), newCitedNote("Run the tests.", "Makefile#test"))
	testrepo.RequireNoError(t, err)

	built, err := fw.Context(expiringContext{Context: t.Context()}, firewall.ContextOptions{})
	testrepo.RequireNoError(t, err)
	if built.Count != 1 || !slices.Equal(built.Facts[0].Flags, []string{pack.Unchecked}) {
		t.Errorf("Context = %+v, expected one unchecked fact", built)
	}
}

func TestDriftedNotesDoNotDisplaceOthers(t *testing.T) {
	const driftedCount = 150

	dir, fw := newFirewallWithMakefile(t)
	requests := []firewall.Request{newCitedNote("The oldest note about flaky tests.")}
	for i := range driftedCount {
		requests = append(requests, newCitedNote(fmt.Sprint("Flaky tests ", i), "Makefile#test"))
	}
	_, err := fw.WriteAll(t.Context(), firewall.Batch{Requests: requests})
	testrepo.RequireNoError(t, err)
	dir.Write("Makefile", "test:\n\tgo test -race ./...\n")

	for name, options := range map[string]firewall.ContextOptions{
		"start pack": {Budget: new(pack.MinBudget + 500)},
		"task pack":  {For: new("the oldest flaky tests")},
	} {
		built, err := fw.Context(t.Context(), options)
		testrepo.RequireNoError(t, err)
		if built.Count != 1 || built.Facts[0].Value.Value != requests[0].Value {
			t.Errorf("%s has %d facts, expected only the note without a citation", name, built.Count)
		}
		if options.For == nil && built.Omitted.Drifted != driftedCount {
			t.Errorf("%s: omitted.drifted = %d, expected %d", name, built.Omitted.Drifted, driftedCount)
		}
	}
}

func TestAnchorsCannotBeWrittenAsEvidence(t *testing.T) {
	_, fw := newFirewallWithMakefile(t)
	request := newCitedNote("Run the tests.")
	request.EvidenceItems = []fact.Evidence{{Kind: fact.AnchorsKind, Locator: `[{"kind":"exists","path":"Makefile"}]`}}
	if _, err := fw.Write(t.Context(), request); !errcode.Is(err, errcode.InvalidArgument) {
		t.Errorf("Write = %v, expected %s", err, errcode.InvalidArgument)
	}
}

func TestResubmissionKeepsAnchorsAndOmitsMentions(t *testing.T) {
	event := &fact.Event{Op: fact.Assert, Cites: []fact.Citation{
		{Path: "Makefile", From: 1, To: 2, Anchor: fact.Anchor{Kind: fact.AnchorFragment, Target: "test"}},
		{Path: "docs", Anchor: fact.Anchor{Kind: fact.AnchorExists, Target: "docs/guide.md"}},
		{Path: "go.mod", Anchor: fact.Anchor{Kind: fact.AnchorMention}},
	}}
	expected := []string{"Makefile#test", "exists:docs"}
	if actual := proposal.FromEvent(event).Cite; !slices.Equal([]string(actual), expected) {
		t.Errorf("Cite = %q, expected %q", actual, expected)
	}
}
