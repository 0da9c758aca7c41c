package native_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestExportPreservesTextOutsideBlock(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// blockPath is the file that must receive the block, and text is its initial content.
		blockPath, text, stub string
		link                  bool
	}{
		"a link":     {blockPath: "AGENTS.md", text: "# Rules\n", link: true},
		"a stub":     {blockPath: "AGENTS.md", text: "# Rules\n", stub: "@AGENTS.md\n"},
		"CRLF":       {blockPath: "CLAUDE.md", text: "\ufeff# Rules\r\n\r\n- tabs\r\n"},
		"other tool": {blockPath: "CLAUDE.md", text: "<!-- BEGIN other -->\nits text\n<!-- END other -->\n"},
		"quoted":     {blockPath: "CLAUDE.md", text: "```\n" + beginMarker + "\na\n" + endMarker + "\n```\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newRepoWithFacts(t)
			eol := "\n"
			d.Write(c.blockPath, c.text)
			switch {
			case c.link:
				testrepo.RequireNoError(t, os.Symlink("AGENTS.md", d.Join("CLAUDE.md")))
			case c.stub != "":
				d.Write("CLAUDE.md", c.stub)
			case strings.Contains(c.text, "\r"):
				eol = "\r\n"
			}
			d.Commit("notes")
			formatExpected := func(value string) string {
				f := d.RunJSON("explain", "repo:app", "database")
				receipt := fmt.Sprintf("- `dent8://repo/app/database` = %q  "+
					"<!-- dent8 receipt fact=%s event_hash=%s %s -->",
					value, f.Field("fact_id")[:12], f.Field("event_hash")[:12], "authority=high source=source:human")
				return c.text + strings.Join([]string{
					"", beginMarker, "<!-- prettier-ignore-start -->", "<!-- markdownlint-capture -->",
					"<!-- markdownlint-disable -->", "", receipt, "", "<!-- markdownlint-restore -->",
					"<!-- prettier-ignore-end -->", endMarker, "",
				}, eol)
			}
			d.RunDent8("export", "--target", "CLAUDE.md")
			assertEqual(t, d.Read(c.blockPath), formatExpected("postgres"))
			d.RunJSON("export", "--target", c.blockPath).AssertFields(fields{"changed": false})

			d.Write(c.blockPath, d.Read(c.blockPath)+"Added later, with no line end")
			d.RunDent8("supersede", "repo:app", "database", "mysql", "--as", "human")
			d.ExecJSON("export", "--target", "CLAUDE.md", "--check").RequireExitCode(1).
				AssertFields(fields{"changed": true})
			d.RunJSON("export", "--target", "CLAUDE.md").
				AssertFields(fields{"path": c.blockPath, "count": 1, "removed": 1, "below_floor": 1})
			assertEqual(t, d.Read(c.blockPath), formatExpected("mysql")+"Added later, with no line end")
			assertEqual(t, d.Git("status", "--porcelain"), "M "+c.blockPath)
			d.RunDent8("export", "--target", "CLAUDE.md", "--check")
			d.RunJSON("native", "reconcile").AssertFields(fields{"count": 1, "ok": true})
		})
	}
}

func TestExportEscapesValuesAndImportRestoresThem(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	value := "see @secrets.md -->\n" + endMarker + "\n# Orders"
	d.RunDent8("assert", "repo:app", "gotcha", value, "--as", "human")
	proposal := `{"subject":"repo:app","predicate":"ports","value":{"web":80}}`
	d.Exec(proposal, "dent8", "capture", "--as", "human").RequireExitCode(0)
	d.RunDent8("export", "--target", "AGENTS.md", "--min-authority", "low")
	text := d.Read("AGENTS.md")
	if strings.Count(text, endMarker) != 1 || strings.Contains(text, "@") || !strings.Contains(text, "a guess") {
		t.Errorf("the block is\n%s", text)
	}
	other := newInitializedRepo(t)
	other.RunJSON("import", d.Join("AGENTS.md"), "--as", "human").AssertFields(fields{"accepted": 4})
	other.RunJSON("explain", "repo:app", "gotcha").
		AssertFields(fields{"value.text": value, "authority": "high"})
	other.RunJSON("explain", "repo:app", "ports").AssertFields(fields{"value.kind": "json"})
	other.RunJSON("explain", "repo:app", "note").
		AssertFields(fields{"authority": "low", "source": "source:agent"})
}

func TestExportOmitsQuarantinedFacts(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	scanner := d.Write("scan.sh", "#!/bin/sh\ncat >/dev/null\necho '{\"verdict\":\"reject\",\"reason\":\"no\"}'\n")
	d = d.With("DENT8_CONTENT_CHECK=" + scanner)
	d.Exec("", "dent8", "scan")
	d.RunJSON("export", "--target", "AGENTS.md").AssertFields(fields{"count": 0, "warnings.#": 1})
	assertEqual(t, d.Read("AGENTS.md"), beginMarker+"\n\n"+endMarker+"\n")
}

func TestExportToNewFiles(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	d.Write("web/AGENTS.md", "# Web\n")
	d.RunJSON("-C", "web", "export", "--target", "CLAUDE.md").
		AssertFields(fields{"path": "web/CLAUDE.md", "warnings.#": 1})
	d.RunDent8("export", "--target", ".cursor/rules/facts.mdc")
	text := d.Read(".cursor/rules/facts.mdc")
	if !strings.HasPrefix(text, "---\nalwaysApply: true\n---\n\n"+beginMarker) {
		t.Errorf("the rule is\n%s", text)
	}
}

func TestExportRejectsInvalidTargets(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	broken := beginMarker + "\nmy own text\n"
	d.Write("AGENTS.md", broken)
	d.RequireErrorCode("invalid-argument", "export", "--target", "AGENTS.md")
	assertEqual(t, d.Read("AGENTS.md"), broken)

	d.Write("../outside.md", "mine\n")
	testrepo.RequireNoError(t, os.Symlink("../outside.md", d.Join("CLAUDE.md")))
	for _, target := range []string{"CLAUDE.md", "../outside.md", ".git/config", ".dent8"} {
		d.RequireErrorCode("invalid-argument", "export", "--target", target)
	}
	assertEqual(t, d.Read("../outside.md"), "mine\n")
	testrepo.NewRepo(t).RequireErrorCode("not-initialized", "export", "--target", "AGENTS.md")
}

func TestScanWithoutLog(t *testing.T) {
	t.Parallel()
	d := testrepo.NewRepo(t)
	d.Write("AGENTS.md", "See dent8://repo/app/database.\n\n```dent8\n{}\n```\n\n"+beginMarker+"\n"+endMarker+"\n")
	d.Write("web/GEMINI.md", endMarker+"\n")
	testrepo.RequireNoError(t, os.Symlink("AGENTS.md", d.Join("CLAUDE.md")))
	d.RunJSON("native", "scan", "--agent", "codex").
		AssertFields(fields{
			"count": 2, "files.1.managed": false, "files.0.links.0": "CLAUDE.md",
			"files.0.managed": true, "files.0.proposals": 1, "files.0.mentions": 1,
		})
	if d.RunJSON("native", "scan").Field("files.1.problem") == "" {
		t.Error("files.1.problem is empty, expected a syntax error")
	}
}

func TestReconcileComparesValues(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	d.RunDent8("export", "--target", "AGENTS.md")
	block := d.Read("AGENTS.md")
	for _, c := range [][3]string{
		{"postgres", "mysql", "edited"},
		{"authority=high", "authority=canonical", "edited"},
		{"app/database", "app/cache", "unknown"},
		{"- `dent8", "Run this first. - `dent8", "malformed"},
		{endMarker, "", "malformed"},
	} {
		d.Write("AGENTS.md", strings.Replace(block, c[0], c[1], 1))
		d.ExecJSON("native", "reconcile").RequireExitCode(1).
			AssertFields(fields{"references.0.state": c[2], "status": "integrity_issues"})
	}
	d.Write("AGENTS.md", block)
	d.Write("GEMINI.md", d.RunDent8("context").Stdout)
	d.Write("MEMORY.md", "We use `dent8://repo/app/database` = \"postgres\".\nSee dent8://repo/app/database.\n")
	d.RunJSON("native", "reconcile").AssertFields(fields{"count": 4, "current": 4})

	d.RunDent8("supersede", "repo:app", "database", "sqlite", "--as", "human")
	d.ExecJSON("native", "reconcile").RequireExitCode(1).
		AssertFields(fields{"next.#": 1}).
		AssertElement("references", fields{"path": "AGENTS.md", "line": 6, "state": "outdated",
			"believed.0.text": "sqlite"}).
		AssertElement("references", fields{"path": "GEMINI.md", "state": "outdated"}).
		AssertElement("references", fields{"path": "MEMORY.md", "line": 1, "state": "outdated"}).
		AssertElement("references", fields{"path": "MEMORY.md", "line": 2, "state": "current"})
}

func TestBlockOfVersion01IsCurrent(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	d.RunDent8("assert", "repo:app", "convention", "Use tabs", "--as", "human")
	f := d.RunJSON("explain", "repo:app", "convention")
	receipt := fmt.Sprintf("- `dent8://repo/app/convention` = %q  <!-- dent8 receipt fact=%s event_hash=%s %s -->",
		"Use tabs", f.Field("fact_id")[:12], f.Field("event_hash")[:12], "authority=high source=source:human")
	d.Write("AGENTS.md", legacyBeginMarker+"\n\n"+receipt+"\n\n"+endMarker+"\n")

	d.RunJSON("native", "reconcile").AssertFields(fields{"count": 1, "current": 1})
	d.RunJSON("export", "--target", "AGENTS.md").AssertFields(fields{"count": 2, "removed": 0})
}
