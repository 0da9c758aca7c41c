package core

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

func TestTidyExpiresOnlyDuplicateAndDriftedAgentNotes(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Write("limits.txt", "limit = 3\n")
	repo.Commit("Add limits")
	repo.RunJSON("remember", "the queue is durable.")
	originalID := rememberAsHuman(repo, "The queue is durable")
	rememberAsHuman(repo, "Three retries are allowed", "--cite", "limits.txt:1")
	repo.RunJSON("remember", "The limit is 3", "--cite", "limits.txt:1")
	basisID := repo.RunJSON("remember", "Uploads stop at 3", "--cite", "limits.txt:1").Field("fact_id")
	repo.RunJSON("derive", "repo:app", "uploads", "bounded", "--basis", basisID)
	repo.Write("limits.txt", "limit = 4\n")
	repo.Commit("Raise the limit")

	tip := repo.Git("rev-parse", "refs/dent8/facts")
	repo.RunJSON("tidy", "--dry-run").AssertFields(testrepo.Fields{
		"count": 2, "applied": false, "changes.0.reason": "drifted", "changes.1.duplicate_of": originalID,
	})
	repo.RequireErrorCode("invalid-argument", "tidy")
	if repo.Git("rev-parse", "refs/dent8/facts") != tip {
		t.Error("tidy changed the log without confirmation")
	}

	repo.RunJSON("tidy", "--yes", "--as", "human").AssertFields(testrepo.Fields{"applied": true})
	repo.RunJSON("facts").
		AssertValues(factTexts, "The queue is durable", "Three retries are allowed", "Uploads stop at 3", "bounded")
	repo.RunJSON("tidy").AssertFields(testrepo.Fields{"count": 0})
}

func TestStatsAndTidyUseDeliveryRecords(t *testing.T) {
	repo := newInitializedRepo(t)
	unusedID := repo.RunJSON("remember", "Sprites are generated", "--applies-to", "assets").Field("fact_id")
	usedID := repo.RunJSON("remember", "The queue is durable").Field("fact_id")
	repo.RunJSON("tidy", "--unused-for", "1ms").AssertFields(testrepo.Fields{"count": 0})

	for _, sessionID := range []string{"first", "second", "second"} {
		payload := fmt.Sprintf(`{"session_id":%q,"hook_event_name":"SessionStart","source":"startup"}`, sessionID)
		repo.Exec(payload, "dent8", "hook", "start").RequireExitCode(0)
	}
	stats := repo.RunJSON("stats").AssertValues("never_delivered.*.fact_id", unusedID)
	stats.AssertFields(testrepo.Fields{"sessions": 2, "delivered.0.fact_id": usedID, "delivered.0.deliveries": 2})
	if stats.Field("bytes_per_session.median") == "0" {
		t.Error("bytes_per_session.median is 0")
	}
	repo.RunJSON("review").AssertValues("items.*.facts.0.fact_id", usedID, unusedID).
		AssertFields(testrepo.Fields{"items.0.facts.0.fact_id": usedID})

	// A record in the future makes the delivery later than any cutoff.
	future := time.Now().Add(48 * time.Hour)
	repo.Write(".git/dent8/deliveries/"+future.UTC().Format(time.DateOnly)+".jsonl",
		fmt.Sprintf(`{"at":%d,"session":"third","bytes":9,"facts":[%q]}`+"\n{\"at\":", future.UnixMilli(), usedID))
	repo.RunJSON("tidy", "--dry-run").AssertFields(testrepo.Fields{"count": 0})
	repo.RunJSON("tidy", "--unused-for", "1ms", "--yes").AssertValues("changes.*.fact.fact_id", unusedID)
}

// withEditor returns repo with an editor that applies sedScript to the file.
func withEditor(repo *testrepo.Dir, sedScript string) *testrepo.Dir {
	repo.Write("../edit.sed", sedScript+"\n")
	return repo.With("EDITOR=sed -i.bak -f '" + repo.Join("../edit.sed") + "'")
}

func TestEditAppliesOneBatch(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.RunJSON("remember", "Use tabs", "--heading", "Never", "--applies-to", "web")
	repo.RunJSON("remember", "obsolete note")
	repo.RunJSON("remember", "two\nlines")
	repo.RunJSON("assert", "repo:app", "ports", "[80]", "--json")

	withEditor(repo, "s/$/\r/").RunJSON("edit").AssertFields(testrepo.Fields{"writes.#": 0})
	withEditor(repo, "d").RunJSON("edit").AssertFields(testrepo.Fields{"writes.#": 0})

	const script = "s/tabs/spaces/\n/obsolete/d\ns/\\[80\\]/[443]/\n/two/a\\\n+ added note"
	withEditor(repo, script).RunJSON("edit", "--as", "human").
		AssertValues("writes.*.tool", "retract", "supersede", "supersede", "assert")
	repo.RunJSON("facts", "--predicate", "note").AssertValues(factTexts, "Use spaces", "two\nlines", "added note").
		AssertElement("facts", testrepo.Fields{"value.text": "Use spaces", "authority": "high"}).
		AssertFields(testrepo.Fields{"count": 3})
	repo.RunJSON("facts", "--path", "web").AssertValues("facts.*.heading", "Never")
	repo.RunJSON("explain", "repo:app", "ports").AssertFields(testrepo.Fields{"value.json": "[443]"})
}

func TestFailedEditWritesNothingAndCanBeResumed(t *testing.T) {
	repo := newInitializedRepo(t)
	rememberAsHuman(repo, "old rule")
	repo.RunJSON("remember", "old guess")

	failure := withEditor(repo, "s/old/new/").RequireErrorCode("insufficient-authority", "edit")
	repo.RunJSON("facts").AssertValues(factTexts, "old rule", "old guess")

	resumeCommand := strings.TrimSuffix(failure.ExtractCommand("hint", "dent8 edit "), "`")
	repo.With("EDITOR=true").Run("", "sh", "-c", resumeCommand+" --as human")
	repo.RunJSON("facts").AssertValues(factTexts, "new rule", "new guess")

	withEditor(repo, "s/^.* new rule/new rule/").RequireErrorCode("invalid-argument", "edit", "--as", "human")
	repo.With("EDITOR=false").RequireErrorCode("invalid-argument", "edit")
	repo.With("EDITOR=true").RequireErrorCode("not-found", "edit", "--resume", "missing.txt")
	repo.RunJSON("facts").AssertValues(factTexts, "new rule", "new guess")
}

func TestReviewGroupsFiltersAndSharesSeenFacts(t *testing.T) {
	repo := newInitializedRepo(t)
	var factIDs []string
	for _, text := range []string{
		"Run migrations before integration tests",
		"The queue is durable",
		"Always run migrations before integration tests",
	} {
		factIDs = append(factIDs, repo.RunJSON("remember", text).Field("fact_id"))
	}

	listing := repo.RunJSON("review")
	leaderID := listing.Field("items.0.id")
	listing.AssertFields(testrepo.Fields{"items.1.group": leaderID, "items.2.facts.0.fact_id": factIDs[1]})
	repo.RunJSON("review", "--match", "queue").AssertValues("items.*.facts.0.fact_id", factIDs[1])

	repo.RequireErrorCode("not-found", "review", "retract", leaderID, "0123456789ab", "--as", "human")
	repo.RunJSON("review", "seen", leaderID, factIDs[2][:8], "--as", "human").
		AssertFields(testrepo.Fields{"shared": true})
	repo.RunJSON("review", "seen", "all").AssertNotContains(`"shared"`)
	repo.RunJSON("review").AssertFields(testrepo.Fields{"count": 0})

	// Without the local record, only the marks in the log remain. An agent's mark has no effect.
	repo.Write(".git/dent8/reviewed", "")
	repo.RunJSON("context", "--record-retrieval", "--purpose", "dent8 review: seen")
	repo.RunJSON("review").AssertValues("items.*.facts.0.fact_id", factIDs[1])

	addedID := repo.RunJSON("remember", "Sprites are generated").Field("fact_id")
	repo.RunJSON("review", "promote", factIDs[1], addedID, "--as", "human").
		AssertValues("writes.*.authority", "high", "high")
	repo.RunDent8("verify")
}
