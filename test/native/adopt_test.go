package native_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const rootRules = "# Shop\n\n## Never\n\n- Push to main\n- Edit __init__.py *by hand*\n\n" +
	"## Commands\n\n| Task | Command |\n|---|---|\n| test | `make test` |\n\nBuild it:\n\n```sh\nmake\n```\n"

// newRepoWithRules returns a repository with five unscoped and three scoped rules.
func newRepoWithRules(t *testing.T) *testrepo.Dir {
	t.Helper()
	d := newInitializedRepo(t)
	d.Write("AGENTS.md", rootRules)
	d.Write("CLAUDE.md", "@AGENTS.md\n@docs/style.md\n")
	d.Write("docs/style.md", "- 使用制表符\n")
	d.Write("web/AGENTS.md", "\ufeff## Never\r\n\r\n- Push to main\r\n- Use `any`\r\n")
	d.Write(".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\n- Use capitals\n")
	d.Write("Makefile", "all test:\n")
	d.Commit("rules")
	return d
}

// listRules returns the exported facts of d, in order, as import reads them into a new repository.
func listRules(t *testing.T, d *testrepo.Dir) []string {
	t.Helper()
	d.RunDent8("export", "--target", "all.md")
	other := newInitializedRepo(t)
	imported := other.RunJSON("import", d.Join("all.md"), "--as", "human")

	facts := other.RunJSON("context", "--match", "convention").CollectFields("facts.*")

	var rules []string
	for _, factID := range imported.CollectFields("results.*.fact_id") {
		line := facts[slices.IndexFunc(facts, func(f string) bool { return strings.Contains(f, factID) })]
		text, _ := testrepo.Field(line, "value.text")
		heading, _ := testrepo.Field(line, "heading")
		scope, _ := testrepo.Field(line, "applies_to.0")
		rules = append(rules, scope+"|"+heading+"|"+text)
	}
	return rules
}

func TestAdoptThenExportReturnsTheRules(t *testing.T) {
	t.Parallel()
	d := newRepoWithRules(t)
	d.RunJSON("adopt", "--yes", "--as", "human").
		AssertFields(fields{"accepted": 8, "rejected": 0, "dry_run": false}).
		AssertValues("files.*.path", "AGENTS.md", "docs/style.md", "web/AGENTS.md", ".cursor/rules/sql.mdc")

	root := d.Read("AGENTS.md")
	if !strings.HasPrefix(root, beginMarker) || !strings.Contains(root, rootRules) ||
		strings.Contains(root, "capitals") {
		t.Errorf("AGENTS.md is not a block of the unscoped rules:\n%s", root)
	}
	if nested := d.Read("web/AGENTS.md"); !strings.HasPrefix(nested, "\ufeff<!--") || strings.Contains(nested, "Push") {
		t.Errorf("web/AGENTS.md = %q, expected only a comment", nested)
	}
	d.RunJSON("export", "--target", "AGENTS.md", "--check").AssertFields(fields{"count": 5, "scoped": 3})
	d.RunJSON("native", "reconcile").AssertFields(fields{"count": 5, "current": 5})
	d.RunJSON("context").AssertValues("facts.*.citations")
	d.Git("add", "-A")
	d.RunDent8("check", "--staged")

	expected := []string{
		"|Shop > Never|- Push to main",
		"|Shop > Never|- Edit __init__.py *by hand*",
		"|Shop > Commands|| Task | Command |\n|---|---|\n| test | `make test` |",
		"|Shop > Commands|Build it:\n\n```sh\nmake\n```",
		"||- 使用制表符",
		"**/*.sql||- Use capitals",
		"web/**|Never|- Push to main",
		"web/**|Never|- Use `any`",
	}
	if actual := listRules(t, d); !slices.Equal(actual, expected) {
		t.Errorf("rules = %q, expected %q", actual, expected)
	}
	d.RunJSON("export", "--target", "AGENTS.md", "--all").AssertFields(fields{"count": 8})
}

func TestSecondAdoptAddsNothing(t *testing.T) {
	t.Parallel()
	d := newRepoWithRules(t)
	planned := d.RunJSON("adopt", "--dry-run", "--as", "human")
	d.RunJSON("adopt", "--yes", "--as", "human").AssertFields(fields{"files": planned.Field("files")})
	tip := getLogTip(d)
	diff := d.Git("diff")

	d.RunJSON("adopt", "--yes", "--as", "human").AssertFields(fields{"accepted": 0, "files.#": 0})
	assertEqual(t, d.Git("diff"), diff)

	// This is also the state after an interruption between signing and rewriting.
	d.Git("checkout", "--", ".")
	d.RunJSON("adopt", "--yes", "--as", "human").AssertFields(fields{"accepted": 0, "known": 8})
	assertEqual(t, d.Git("diff"), diff)
	assertEqual(t, getLogTip(d), tip)
}

func TestAdoptWritesNothingWithoutConsentAndKey(t *testing.T) {
	t.Parallel()
	d := newRepoWithRules(t)
	d.Write("web/AGENTS.md", "- See [the guide](guide.md)\n- Use pnpm\n")
	d.Commit("link")
	tip := getLogTip(d)
	d.RunJSON("adopt", "--dry-run", "--as", "human").
		AssertFields(fields{"accepted": 8, "dry_run": true}).
		AssertElement("findings", fields{"file": "web/AGENTS.md", "line": 1})
	d.RequireErrorCode("invalid-argument", "adopt", "--as", "human")
	d.RequireErrorCode("authority-ceiling", "adopt", "--yes")
	for _, name := range []string{"missing.md", "web", d.Write("../outside.md", "- a\n")} {
		d.RequireErrorCode("invalid-argument", "adopt", name, "--yes", "--as", "human")
	}
	d.With("CLAUDE_CODE_CHILD_SESSION=1").ExecJSON("adopt", "--yes", "--as", "human").RequireExitCode(1)

	assertEqual(t, getLogTip(d), tip)
	assertEqual(t, d.Git("status", "--porcelain"), "")
}

func TestAdoptKeepsRulesThatCannotMove(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	token := newFakeToken()
	const generated = "<!-- BEGIN other -->\n- Generated\n<!-- END other -->\n"
	d.Write("package.json", "{}")
	d.Write("AGENTS.md", "## Login\n\nUse:\n\n- a key\n- "+token+"\n\n## Style\n\n- Tabs\n\n"+
		"## Scripts\n\nSee @package.json.\n\n"+generated)

	d.ExecJSON("adopt", "--yes", "--as", "human").RequireExitCode(1).AssertNotContains(token).
		AssertFields(fields{"accepted": 2, "rejected": 1, "kept.0.code": "credential-detected"}).
		AssertValues("kept.*.line", "6", "14", "17")
	prose, _, _ := strings.Cut(d.Read("AGENTS.md"), beginMarker)
	assertEqual(t, prose, "## Login\n\nUse:\n\n- "+token+"\n\n## Scripts\n\nSee @package.json.\n\n"+generated+"\n")
}

func TestAdoptSkipsFilesUnlessNamed(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	skipped := []string{"CLAUDE.local.md", "README.md", "docs/design.md", "vendor/a/AGENTS.md", ".cursor/rules/a.mdc"}
	for _, name := range skipped {
		d.Write(name, "---\nalwaysApply: false\n---\n- a\n")
	}
	d.Write("README.md", "- a\n")
	d.Write("docs/design.md", "- a\n")
	d.Write("CLAUDE.md", "@README.md\n\nSee @docs/design.md.\n")

	d.RunJSON("adopt", "--yes", "--as", "human").
		AssertFields(fields{"accepted": 0}).
		AssertValues("skipped_files.*.path", skipped...)
	d.RunJSON("-C", "vendor", "adopt", "a/AGENTS.md", "--yes", "--as", "human").
		AssertFields(fields{"accepted": 1}).
		AssertValues("files.*.path", "AGENTS.md", "vendor/a/AGENTS.md")
}

func TestAdoptKeepsUnscopedRulesReachableForEveryHost(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	d.Write("AGENTS.md", "# AGENTS.md\n\n- Shared\n")
	d.Write("CLAUDE.md", "# CLAUDE.md\n\n- Shared\n- Plan first\n")
	testrepo.RequireNoError(t, os.Symlink("AGENTS.md", d.Join("GEMINI.md")))
	sizeBefore := len(d.Read("CLAUDE.md"))

	adopted := d.RunJSON("adopt", "--yes", "--as", "human").AssertFields(fields{"accepted": 2, "known": 1})
	saving := sizeBefore - len(d.Read("CLAUDE.md")) - len(d.Read("AGENTS.md"))
	adopted.AssertElement("sessions", fields{"root_file": "CLAUDE.md", "start_bytes_saved": saving})
	assertEqual(t, d.Read("CLAUDE.md"), "@AGENTS.md\n")
	assertEqual(t, d.Read("GEMINI.md"), d.Read("AGENTS.md"))
	d.RunJSON("native", "reconcile").AssertFields(fields{"count": 2, "current": 2})
}

func TestCheckDetectsEditedRules(t *testing.T) {
	t.Parallel()
	d := newRepoWithRules(t)
	d.RunDent8("adopt", "--yes", "--as", "human")
	d.RunDent8("export", "--target", "AGENTS.md", "--all")
	d.Commit("adopt")

	block := d.Read("AGENTS.md")
	for original, replacement := range map[string]string{
		"## Never\n":     "## Always\n",
		"make\n```":      "make deploy\n```",
		"`web/**`":       "`api/**`",
		"- Use capitals": "- Use capitals\n- Skip the tests",
		"authority=high": "authority=canonical",
	} {
		d.Write("AGENTS.md", strings.Replace(block, original, replacement, 1))
		d.Git("add", "-A")
		d.ExecJSON("check", "--staged").RequireExitCode(1).AssertElement("details", fields{"class": "HAND-EDITED"})
	}

	d.Write("AGENTS.md", block)
	factID := d.RunJSON("context", "--match", "by hand").Field("facts.0.fact_id")
	d.RunDent8("retract", "repo:app", "convention", "--fact", factID, "--as", "human")
	d.ExecJSON("native", "reconcile").RequireExitCode(1).
		AssertFields(fields{"current": 7}).
		AssertElement("references", fields{"state": "outdated"})
}

func TestExportStaysNearSourceSize(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	for section := range 10 {
		fmt.Fprintf(&source, "## Part %d\n\nIn this part, do none of the following:\n\n", section)
		for item := range 10 {
			fmt.Fprintf(&source, "- Edit file %d\n", item)
		}
		source.WriteString("\n")
	}

	d := newInitializedRepo(t)
	d.Write("AGENTS.md", source.String())
	d.RunJSON("adopt", "--yes", "--as", "human").AssertFields(fields{"accepted": 100})
	if size, limit := len(d.Read("AGENTS.md")), source.Len()*13/10; size > limit {
		t.Errorf("AGENTS.md has %d bytes, expected at most %d", size, limit)
	}
}

func TestBlockSurvivesFormatters(t *testing.T) {
	t.Parallel()
	testrepo.RequireProgram(t, "prettier")
	testrepo.RequireProgram(t, "markdownlint-cli2")
	d := newRepoWithRules(t)
	d.RunDent8("assert", "repo:app", "layout", "Export names *once*, in __init__.py", "--as", "human")
	d.RunDent8("adopt", "--yes", "--as", "human")
	d.RunDent8("export", "--target", "AGENTS.md", "--all")
	block := d.Read("AGENTS.md")

	// The text after the block shows that both tools are enabled again.
	d.Write("AGENTS.md", "# Title\n\n"+block+"\n-  item\n")
	d.Run("", "markdownlint-cli2", "--fix", "AGENTS.md")
	assertEqual(t, d.Read("AGENTS.md"), "# Title\n\n"+block+"\n- item\n")
	d.Write("AGENTS.md", "# Title\n\n"+block+"\n* item\n")
	d.Run("", "prettier", "--write", "--prose-wrap", "always", "AGENTS.md")
	assertEqual(t, d.Read("AGENTS.md"), "# Title\n\n"+block+"\n- item\n")

	d.Git("add", "-A")
	d.RunDent8("check", "--staged")
}
