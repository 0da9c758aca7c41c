package core

import (
	"testing"

	"dent8/internal/testrepo"
)

func TestCommandsAcceptFactID(t *testing.T) {
	repo := newInitializedRepo(t)
	firstID := repo.RunJSON("remember", "Migrations run on deploy").Field("fact_id")
	secondID := repo.RunJSON("remember", "The queue is durable").Field("fact_id")

	repo.RunJSON("explain", secondID[:8]).AssertFields(testrepo.Fields{"fact_id": secondID, "others.#": 0})
	repo.RunJSON("replay", secondID[:9]).AssertValues("events.*.fact_id", secondID)
	repo.RunJSON("whatif", secondID, "--distrust", "ci").AssertFields(testrepo.Fields{"now.fact_id": secondID})
	repo.RunJSON("reinforce", firstID[:8]).AssertFields(testrepo.Fields{"fact_id": firstID})
	derivedID := repo.RunJSON("derive", "repo:app", "retry", "safe", "--basis", secondID[:8]).Field("fact_id")

	repo.RunJSON("supersede", firstID[:8], "Migrations run by hand").AssertFields(testrepo.Fields{"closed": 1})
	repo.RunJSON("retract", secondID[:8])
	repo.RunJSON("facts").AssertValues(factTexts, "Migrations run by hand", "safe")
	repo.RunJSON("explain", firstID[:8]).AssertFields(testrepo.Fields{"fact_id": firstID, "lifecycle": "Superseded"})
	repo.RunJSON("explain", derivedID[:8]).AssertValues("flags.*", "tainted")

	repo.RequireErrorCode("not-found", "retract", secondID[:8])
	repo.RequireErrorCode("not-found", "explain", "0123456789abcdef")
	repo.RequireErrorCode("invalid-argument", "explain", secondID[:7])
	repo.RequireErrorCode("invalid-argument", "retract", derivedID, "--fact", firstID)
}

func TestFactsFiltersBySourceTimeAndCount(t *testing.T) {
	repo := newInitializedRepo(t)
	rememberAsHuman(repo, "first")
	secondID := repo.RunJSON("remember", "second").Field("fact_id")
	repo.RunJSON("remember", "third")
	secondTime := repo.RunJSON("explain", secondID).Field("recorded_at")

	repo.RunJSON("facts", "--source", "human").AssertValues(factTexts, "first")
	repo.RunJSON("facts", "--since", secondTime).AssertValues(factTexts, "second", "third")
	repo.RunJSON("facts", "--limit", "1").AssertValues(factTexts, "third").AssertFields(testrepo.Fields{"omitted": 2})
	repo.RequireErrorCode("invalid-argument", "facts", "--since", "soon")
	repo.RequireErrorCode("invalid-argument", "facts", "--limit", "-1")
}
