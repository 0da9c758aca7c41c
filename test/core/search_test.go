package core

import (
	"fmt"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const factTexts = "facts.*.value.text"

func rememberAsHuman(repo *testrepo.Dir, text string, flags ...string) string {
	return repo.RunJSON(append([]string{"remember", text, "--as", "human"}, flags...)...).Field("fact_id")
}

func TestSameTextUnderAnotherScopeOrHeadingIsSeparate(t *testing.T) {
	repo := newInitializedRepo(t)
	const text = "Edit the generated client"
	neverID := rememberAsHuman(repo, text, "--heading", "Never", "--applies-to", "./api/", "--applies-to", "web")
	rememberAsHuman(repo, text, "--heading", "Always")

	respelledID := rememberAsHuman(repo, text, "--heading", " Never ", "--applies-to", "web",
		"--applies-to", repo.Join("api"))
	if respelledID != neverID {
		t.Errorf("another spelling of the scope created fact %s, expected %s", respelledID, neverID)
	}
	repo.RunJSON("facts").AssertValues("facts.*.heading", "Never", "Always")
	repo.RunDent8("facts").AssertContains("[heading: Never] [applies to: api, web]")

	subject := repo.RunJSON("facts").Field("facts.0.uri")
	repo.RunJSON("contradict", subject, "It is fine to edit", "--fact", neverID)
	repo.RunJSON("context").AssertFields(testrepo.Fields{"facts.#": 1, "facts.0.contested_by": 0})

	repo.RunJSON("supersede", subject, "Edit any generated file", "--fact", neverID, "--as", "human")
	repo.RunJSON("context", "--path", "api/client.go").AssertFields(testrepo.Fields{
		"facts.#": 1, "facts.0.value.text": "Edit any generated file", "facts.0.heading": "Never",
		"facts.0.applies_to.1": "web",
	})
	repo.RunJSON("context").AssertValues(factTexts, text)
}

func TestInvalidApplicabilityIsRejected(t *testing.T) {
	repo := newInitializedRepo(t)
	for _, glob := range []string{"../other", "src/[", ""} {
		repo.RequireErrorCode("invalid-argument", "remember", "text", "--applies-to", glob)
	}
	repo.RequireErrorCode("limit-exceeded", "remember", "text", "--heading", strings.Repeat("x", 2000))
	repo.RequireErrorCode("credential-detected", "remember", "text", "--heading", "ghp_"+strings.Repeat("a1B2", 9))
}

func TestStartPackOrderAndScopes(t *testing.T) {
	repo := newInitializedRepo(t)
	repo.Write("api/db/pool.go", "package db\n")
	repo.RunDent8("remember", "reinforced note")
	repo.RunDent8("remember", "old note", "--always")
	repo.RunDent8("remember", "new note")
	rememberAsHuman(repo, "first rule")
	rememberAsHuman(repo, "api rule", "--applies-to", "api")
	rememberAsHuman(repo, "second rule")
	repo.RunDent8("assert", "repo:app", "deploy", "keyed", "--as", "human")
	rememberAsHuman(repo, "always rule", "--always")
	repo.RunDent8("reinforce", repo.RunJSON("search", "reinforced").Field("facts.0.uri"), "reinforced note")

	startPack := repo.RunJSON("context")
	const expected = "always rule, keyed, first rule, second rule, reinforced note, new note, old note"
	if actual := strings.Join(startPack.CollectFields(factTexts), ", "); actual != expected {
		t.Errorf("start pack = %s, expected %s", actual, expected)
	}
	startPack.AssertFields(testrepo.Fields{"omitted.out_of_scope": 1, "omitted.scopes.0.glob": "api"})
	repo.RunDent8("context").AssertContains("api: 1", "dent8 search", "unreviewed").AssertNotContains("api rule")
	repo.RunDent8("-C", "api/db", "context").AssertContains("api rule", "first rule")
	repo.RunJSON("context", "--min-authority", "high").AssertFields(testrepo.Fields{"count": 4})
}

func TestSearchAndDelivery(t *testing.T) {
	repo := newInitializedRepo(t)
	rememberAsHuman(repo, "Set testTimeout to 30s in vitest.config.ts")
	rememberAsHuman(repo, "Regenerate the client", "--applies-to", "api/**/*.proto")
	rememberAsHuman(repo, "部署之前必须先运行数据库迁移")
	repo.RunDent8("remember", "The upload tests time out when the timeouts are low")
	repo.RunDent8("remember", "A stale test timeout", "--valid-to", "2020-01-01")

	repo.RunJSON("search", "test", "timeout").AssertFields(testrepo.Fields{
		"facts.#": 2, "facts.0.authority": "high", "facts.1.authority": "low",
	})
	repo.RunJSON("search", "数据库").AssertFields(testrepo.Fields{"facts.#": 1})
	repo.RunJSON("search", "--path", "api/v1/user.proto").AssertValues(factTexts, "Regenerate the client")
	repo.RunJSON("facts", "--match", "timeouts uploading").AssertFields(testrepo.Fields{"facts.#": 1})
	for _, args := range [][]string{{"search", "zebra"}, {"context", "--match", "zebra"}, {"facts", "--key", "zebra"}} {
		repo.RunDent8(args...).AssertContains("no facts match")
	}
	repo.RequireErrorCode("invalid-argument", "search")

	repo.RunDent8("context", "--for", "raise the test timeout").AssertContains("testTimeout", "unreviewed", "upload")
	for _, prompt := range []string{"yes, go on", "what is the capital of Peru?", ""} {
		if output := repo.RunDent8("context", "--for", prompt).Stdout; output != "" {
			t.Errorf("context --for %q printed %q, expected nothing", prompt, output)
		}
	}
}

func TestLongRulesLeaveRoomForAgentNotes(t *testing.T) {
	repo := newInitializedRepo(t)
	var proposals strings.Builder
	for i := range 40 {
		text := fmt.Sprintf("Migration rule %d: %s", i, strings.Repeat("keep it reversible, ", 35))
		fmt.Fprintf(&proposals, `{"subject":"repo:app","predicate":"note","value":%q}`+"\n", text)
	}
	repo.Exec(proposals.String(), "dent8", "capture", "--as", "human").RequireExitCode(0).AssertContains("start pack")
	repo.RunDent8("remember", "A reversible migration needs a down file")

	const task = "write a reversible migration"
	repo.RunJSON("context", "--for", task).AssertValues("facts.*.authority", "high", "high", "high", "high", "high", "low")
	if markdown := repo.RunDent8("context", "--for", task).Stdout; len([]rune(markdown)) > 3000 {
		t.Errorf("the pack has %d characters, expected at most 3000", len([]rune(markdown)))
	}
}
