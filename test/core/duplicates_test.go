package core

import (
	"testing"

	"dent8/internal/testrepo"
)

func TestDuplicateNoteIsReinforcement(t *testing.T) {
	repo := newInitializedRepo(t)
	const text = "Run make seed before the 3 integration suites"
	originalID := repo.RunJSON("remember", text).Field("fact_id")

	repo.RunJSON("remember", "run `make seed`  before the 3 integration suites.").
		AssertFields(testrepo.Fields{"fact_id": originalID, "recorded": true})
	repo.RunJSON("replay", originalID).AssertValues("events.*.kind", "fact.asserted", "fact.reinforced")

	for _, distinctArguments := range [][]string{
		{"Run make seed before the 4 integration suites"},
		{"Never run make seed before the 3 integration suites"},
		{text + "!", "--heading", "Never"},
		{text + ";", "--ttl", "1h"},
		{text + ".", "--as", "human"},
	} {
		written := repo.RunJSON(append([]string{"remember"}, distinctArguments...)...)
		if written.Field("fact_id") == originalID || written.Field("similar.#") == "0" {
			t.Errorf("remember %q: expected a new fact with similar facts, got %s", distinctArguments, written)
		}
	}
	repo.RunJSON("facts").AssertFields(testrepo.Fields{"count": 6})
	repo.RunJSON("remember", "The queue is durable").AssertNotContains(`"similar"`)
	repo.RunDent8("verify")
}

func TestDuplicatesInOneBatchAreOneFact(t *testing.T) {
	repo := newInitializedRepo(t)
	captureProposals(repo, []proposal{
		{"subject": "repo:app", "predicate": "note", "value": "The queue is durable"},
		{"subject": "repo:app", "predicate": "note", "value": "the queue is durable."},
	}).RequireExitCode(0)
	repo.RunJSON("facts").AssertValues(factTexts, "The queue is durable")
}
