package check_test

import (
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// newProjectWithAnchor returns a repository whose fact tests cites the Make target "test" as the given identity.
func newProjectWithAnchor(t testing.TB, identity string) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.Write("Makefile", makefile)
	repo.Write("docs/guide.md", "# Guide\n")
	repo.RunDent8("init")
	repo.Commit("Start")
	repo.RunDent8("assert", "repo:app", "tests", "make test", "--cite", "Makefile#test", "--as", identity)
	return repo
}

func TestDriftIsExplainedByEveryCommand(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "human")
	repo.RunJSON("drift").AssertFields(testrepo.Fields{"count": 0})

	editCitedLines(repo)
	repo.RunJSON("drift").AssertFields(testrepo.Fields{"facts.0.uncommitted": true})
	repo.Commit("Detect races")
	commit := repo.Git("rev-parse", "HEAD")
	repo.Write("README.md", "unrelated\n")
	repo.Commit("Unrelated")

	const diff = "--- a/Makefile\n+++ b/Makefile\n@@ -4,2 +4,2 @@\n test:\n-\tgo test ./...\n+\tgo test -race ./...\n"
	listing := repo.RunJSON("drift")
	for prefix, output := range map[string]testrepo.Output{
		"facts.0.":               listing,
		"drift.":                 repo.RunJSON("explain", "repo:app", "tests"),
		"details.0.drift.":       runCheck(repo),
		"items.0.facts.0.drift.": repo.RunJSON("review"),
	} {
		output.AssertFields(testrepo.Fields{prefix + "commit": commit, prefix + "diff": diff})
	}
	repo.RunJSON("drift", listing.Field("facts.0.fact_id")[:12]).AssertFields(testrepo.Fields{"count": 1})
	repo.RequireErrorCode("not-found", "drift", strings.Repeat("0", 16))
}

func TestReinforcementKeepsAnchors(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "human")
	editCitedLines(repo)
	repo.Commit("Detect races")

	repo.RunDent8("reinforce", "repo:app", "tests", "--cite", "Makefile#test")
	repo.RunJSON("drift").AssertFields(testrepo.Fields{"count": 1}) // an agent's reinforcement clears nothing

	repo.RunDent8("reinforce", "repo:app", "tests", "--as", "human")
	repo.RunDent8("init", "--refound", "--yes")
	replaceInFile(repo, "Makefile", "test:\n", "test:  # all packages\n")
	explained := repo.RunJSON("explain", "repo:app", "tests")
	explained.AssertValues("flags.*").AssertValues("evidence.*").AssertValues("citations.*.anchor", "test")

	replaceInFile(repo, "Makefile", "test:", "unit:")
	repo.RequireErrorCode("invalid-argument", "reinforce", "repo:app", "tests", "--as", "human")
}

func TestPromotionKeepsAnchors(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "agent")
	repo.RunDent8("review", "promote", repo.RunJSON("review").Field("items.0.id"), "--as", "human")

	explained := repo.RunJSON("explain", "repo:app", "tests").AssertFields(testrepo.Fields{"authority": "high"})
	explained.AssertValues("evidence.*").AssertValues("citations.*.anchor", "test")
}

func TestPathInTextDrifts(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "human")
	repo.RunDent8("assert", "repo:app", "guide", "Read `docs/guide.md`, not the docs wiki/home.", "--as", "human")
	repo.Git("mv", "docs", "manual")
	assertCheckPasses(t, runCheck(repo, "--staged"), "DRIFTED")
	repo.Commit("Rename")

	repo.RunJSON("drift").AssertFields(testrepo.Fields{
		"count":                          1,
		"facts.0.commit":                 repo.Git("rev-parse", "HEAD"),
		"facts.0.citations.0.path":       "docs/guide.md",
		"facts.0.citations.0.renamed_to": "manual/guide.md",
	})
	repo.RequireErrorCode("invalid-argument", "reinforce", "repo:app", "guide", "--as", "human")
	repo.RunDent8("supersede", "repo:app", "guide", "Read manual/guide.md.", "--as", "human")
	repo.RunJSON("drift").AssertFields(testrepo.Fields{"count": 0})
}

func TestDeliveryOfDriftedAndUnmergedFacts(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "human")
	repo.Write(configPath, repo.Read(configPath)+"fail_on = [\"drift\"]\n")
	repo.Commit("Fail on drift")
	repo.RunDent8("assert", "repo:app", "note", "agent fact on main", "--cite", "Makefile#test")

	repo.Git("switch", "-qc", "trial")
	repo.Write("cache.yml", "cache: on\n")
	repo.Commit("Add a cache")
	repo.RunDent8("assert", "repo:app", "cache", "on", "--cite", "cache.yml#/cache", "--as", "human")
	repo.RunDent8("assert", "repo:app", "note", "agent fact on trial", "--cite", "cache.yml")
	repo.Git("switch", "-q", "main")
	assertCheckPasses(t, runCheck(repo))

	editCitedLines(repo)
	pack := repo.AssertPackValues("on", "make test")
	pack.AssertValues("facts.*.flags.*", "not on this branch", "drifted")
	pack.AssertFields(testrepo.Fields{"omitted.drifted": 1, "omitted.not_on_this_branch": 1})
}

func TestLineCitationSuggestsAnchor(t *testing.T) {
	t.Parallel()
	repo := newProjectWithAnchor(t, "human")
	written := repo.RunJSON("assert", "repo:app", "lint", "make lint", "--cite", "Makefile:7-8")
	written.AssertValues("cite_suggestions.*.anchors.*", "Makefile#lint")
}
