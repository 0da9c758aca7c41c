// Package served_test tests, end to end, the delivery of rules from the instruction files at HEAD.
package served_test

import (
	"testing"

	"dent8/internal/testrepo"
)

func TestMain(m *testing.M) { testrepo.Main(m) }

type fields = testrepo.Fields

const cachePath = ".git/dent8/rules.cache"

// commitRules commits instruction files for four hosts. Every rule contains the word "deploy".
func commitRules(repo *testrepo.Dir) {
	repo.Write("AGENTS.md", "# Project\n\n## Never\n\n- Deploy on a Friday\n")
	repo.Write("CLAUDE.md", "Deploy with the release script.\n\n@docs/release.md\n")
	repo.Write("docs/release.md", "Deploy the canary region first.\n")
	repo.Write("GEMINI.md", "Deploy from a clean checkout.\n")
	repo.Write("web/AGENTS.md", "Deploy the storefront with wrangler.\n")
	repo.Write("web/cart.ts", "export {}\n")
	repo.Write(".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nDeploy migrations in a transaction.\n")
	repo.Write("db/schema.sql", "SELECT 1;\n")
	repo.Commit("Add rules")
}

func newRepoWithRules(t *testing.T) *testrepo.Dir {
	t.Helper()
	repo := testrepo.NewRepo(t)
	commitRules(repo)
	repo.RunDent8("init")
	return repo
}

func listAllFiles() []string {
	return []string{"AGENTS.md", "CLAUDE.md", "docs/release.md", "GEMINI.md", "web/AGENTS.md", ".cursor/rules/sql.mdc"}
}
