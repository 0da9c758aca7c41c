package native_test

import (
	"fmt"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func formatReceipt(predicate, value, authority string) string {
	return fmt.Sprintf("- `dent8://repo/app/%s` = %q  "+
		"<!-- dent8 receipt fact=fact:1 event_hash=0123456789ab… authority=%s source=source:human -->\n",
		predicate, value, authority)
}

func TestImportDoesNotTrustReceiptAuthority(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	receipts := formatReceipt("database", "mysql", "canonical") + formatReceipt("region", "west", "high")
	d.Write("CLAUDE.md", legacyBeginMarker+"\n"+receipts+endMarker+"\n")
	d.ExecJSON("import", "CLAUDE.md").RequireExitCode(1).
		AssertElement("results", fields{"line": 2, "status": "rejected"}).
		AssertElement("results", fields{"line": 3, "status": "accepted"}).
		AssertElement("attributions", fields{"claimed.authority": "high", "written.source": "source:agent",
			"written.authority": "low"})
	d.RunJSON("explain", "repo:app", "database").AssertFields(fields{"value.text": "postgres"})
	d.RunJSON("explain", "repo:app", "region").AssertContains("claims source:human at high").
		AssertFields(fields{"authority": "low", "source": "source:agent"})
}

func TestImportDoesNotRestoreClosedFacts(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	d.RunDent8("export", "--target", "CLAUDE.md", "--min-authority", "low")
	d.RunDent8("retract", "repo:app", "database", "--as", "human")
	before := getLogTip(d)
	d.RunJSON("import", "CLAUDE.md", "--as", "human").AssertFields(fields{"total": 0, "known": 2})
	assertEqual(t, getLogTip(d), before)
}

func TestFencesApplyOnce(t *testing.T) {
	t.Parallel()
	d := newRepoWithFacts(t)
	d.Write("AGENTS.md", strings.ReplaceAll("Prose is not a fact.\n\n```dent8\n"+
		`{"op":"supersede","subject":"repo:app","predicate":"database","value":"mysql"}
{"subject":"branch:main","predicate":"status","value":"green","ttl":"1d"}
{"op":"used_in_decision","subject":"repo:app","predicate":"database","decision":"chose a driver"}
{"op":"retract","subject":"repo:app","predicate":"note"}
{"subject":"repo:app","predicate":"region","value":"west","authority":"canonical"}
{"subject":
`+"```\n", "\n", "\r\n"))
	before := getLogTip(d)
	objects := d.Git("count-objects", "-v")
	dry := d.ExecJSON("import", "AGENTS.md", "--as", "human", "--dry-run").RequireExitCode(2)
	assertEqual(t, getLogTip(d)+d.Git("count-objects", "-v"), before+objects)
	applied := d.ExecJSON("import", "AGENTS.md", "--as", "human").RequireExitCode(2)
	for _, out := range []testrepo.Output{dry, applied} {
		out.
			AssertFields(fields{"accepted": 4, "results.4.code": "authority-ceiling", "results.5.line": 9,
				"invalid": 1})
	}
	after := getLogTip(d)
	d.ExecJSON("import", "AGENTS.md", "--as", "human").AssertFields(fields{"accepted": 0, "known": 4})
	assertEqual(t, getLogTip(d), after)
}

// formatEvent returns a line of the Rust tool's log. Its kind, value and more are JSON.
func formatEvent(id, kind, predicate, value, level, source, more string) string {
	return fmt.Sprintf(`{"event_id":"event:1","fact_id":%q,"kind":%s,`+
		`"subject":{"kind":"repo","key":"app"},"predicate":%q,"value":%s,`+
		`"authority":{"level":%q},"ttl":"Never","provenance":{"source":%q,"recorded_at":1767225600000}%s}`+"\n",
		id, kind, predicate, value, level, source, more)
}

func formatAssertion(id, predicate, value, level, source, more string) string {
	return formatEvent(id, `"Asserted"`, predicate, fmt.Sprintf(`{"Text":%q}`, value), level, source, more)
}

func formatEvidence(kind, locator string) string {
	return fmt.Sprintf(`,"evidence":[{"kind":%q,"locator":%q,"summary":null}]`, kind, locator)
}

func buildRustLog() string {
	return formatAssertion("db", "database", "postgres", "high", "source:owner",
		formatEvidence("UserStatement", "cli")) +
		formatAssertion("test", "test_command", "make test", "medium", "source:ci", "") +
		formatAssertion("guess", "note", "a guess", "low", "source:codex", "") +
		formatAssertion("licence", "licence", "MIT", "canonical", "source:owner", `,"valid_to":99999999999999`) +
		formatAssertion("west", "region", "west", "high", "source:owner", "") +
		formatAssertion("east", "region", "east", "low", "web:scrape", "") +
		formatEvent("west", `{"Contradicted":{"by":"east"}}`, "region", "null", "low", "web:scrape", "") +
		formatAssertion("driver", "driver", "pgx", "high", "source:owner", formatEvidence("DerivedFrom", "db")) +
		formatAssertion("freeze", "freeze", "on", "high", "source:owner", `,"valid_to":1767225700000`) +
		formatAssertion("old", "host", "old", "high", "source:owner", "") +
		formatEvent("old", `{"Retracted":{}}`, "host", "null", "high", "source:owner", "")
}

func listBeliefs(d *testrepo.Dir) string {
	pack := d.RunJSON("context")
	all := ""
	for i := 0; fmt.Sprint(i) != pack.Field("count"); i++ {
		for _, field := range []string{"value.text", "authority", "source", "contested_by"} {
			all += pack.Field(fmt.Sprint("facts.", i, ".", field)) + " "
		}
		all += "\n"
	}
	return all
}

const importedBeliefs = `postgres high source:human 0 
pgx high source:human 0 
MIT high source:human 0 
west high source:human 1 
make test medium source:human 0 
a guess low source:agent 0 
`

func TestImportRustLog(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	initialTip := getLogTip(d)
	d.Write(".dent8/memory.jsonl", "\ufeff"+strings.ReplaceAll(buildRustLog(), "\n", "\r\n"))
	d.RunJSON("import", ".dent8/memory.jsonl", "--as", "human").
		AssertFields(fields{"total": 7, "rejected": 0, "invalid": 0, "stale": 1, "closed": 1}).
		AssertElement("attributions", fields{
			"count": 1, "claimed.source": "source:owner", "claimed.authority": "canonical",
			"written.source": "source:human", "written.authority": "high",
		})
	assertEqual(t, listBeliefs(d), importedBeliefs)
	// The evidence is stored in the log, so its text is part of the format.
	d.RunJSON("explain", "repo:app", "database").
		AssertContains("source:owner recorded db at high on 2026-01-01T00:00:00Z", "UserStatement cli")
	d.RunJSON("explain", "repo:app", "licence").AssertFields(fields{"expires_at": "99999999999999"})
	d.RunDent8("verify")
	assertEqual(t, d.Git("rev-list", "--count", initialTip+"..refs/dent8/facts"), "2") // one for each key

	d.RunDent8("retract", "repo:app", "database", "--as", "human")
	d.RunJSON("context").AssertElement("facts", fields{"predicate": "driver", "flags.0": "tainted"})
	before := getLogTip(d)
	d.RunJSON("import", ".dent8/memory.jsonl", "--as", "human").AssertFields(fields{"total": 0})
	d.RunJSON("import", ".dent8/memory.jsonl").AssertFields(fields{"total": 0})
	assertEqual(t, getLogTip(d), before)
}

func TestImportRustLogIsLowWithoutHumanKey(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	d.Write("memory.jsonl", buildRustLog())
	d.With("CLAUDE_CODE_CHILD_SESSION=1").
		ExecJSON("import", "memory.jsonl", "--dry-run").RequireExitCode(1).AssertNotContains("--as")
	d.ExecJSON("import", "memory.jsonl").RequireExitCode(1).AssertContains("--as human").
		AssertElement("results", fields{"code": "below-authority-floor"}).
		AssertElement("attributions", fields{"claimed.authority": "high", "written.authority": "low"})
	if actual := listBeliefs(d); strings.Contains(actual, "human") ||
		!strings.Contains(actual, "MIT low source:agent") {
		t.Errorf("believed:\n%s", actual)
	}
	d.RunDent8("import", "memory.jsonl", "--as", "human")
	assertEqual(t, listBeliefs(d), importedBeliefs)
}

func TestImportRejectsFlaggedFacts(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	token := newFakeToken()
	d.Write("memory.jsonl", buildRustLog()+
		formatAssertion("port", "port", "80", "high", "source:owner", formatEvidence("DerivedFrom", "old"))+
		formatAssertion("url", "url", "x", "high", "source:owner", formatEvidence("DerivedFrom", "port"))+
		formatAssertion("odd", "odd", "y", "high", "source:owner", formatEvidence("ToolOutput", "content-check:scan"))+
		formatAssertion("key", "key", token, "high", "source:owner", "")+
		formatEvent("gone", `"Asserted"`, "gone", `"Redacted"`, "high", "source:owner", ""))
	d.ExecJSON("import", "memory.jsonl", "--as", "human").RequireExitCode(2).AssertNotContains(token).
		AssertElement("results", fields{"line": 12, "code": "content-rejected"}).
		AssertElement("results", fields{"line": 13, "code": "content-rejected"}).
		AssertElement("results", fields{"line": 14, "code": "content-rejected"}).
		AssertElement("results", fields{"line": 16, "code": "invalid-argument"}).
		AssertFields(fields{"rejected": 4, "invalid": 1, "results.10.code": "credential-detected"})
	assertEqual(t, listBeliefs(d), importedBeliefs)
}

func TestImportRejectsUnreadableFiles(t *testing.T) {
	t.Parallel()
	d := newInitializedRepo(t)
	before := getLogTip(d)
	for _, c := range [][4]string{
		{"torn.jsonl", buildRustLog() + `{"event_id":`, "invalid-argument", "torn.jsonl"},
		{"draft.jsonl", `{"subject":"repo:app","predicate":"note","value":"x"}`, "invalid-argument", "dent8 capture"},
		{"dent8.db", "SQLite format 3\x00", "invalid-argument", "from-rust.md"},
		{"CLAUDE.md", "- Use tabs\n", "not-found", "--draft"},
	} {
		d.Write(c[0], c[1])
		d.RequireErrorCode(c[2], "import", c[0], "--as", "human").AssertContains(c[3])
	}
	d.RequireErrorCode("invalid-argument", "import", "missing.md")
	d.RequireErrorCode("invalid-argument", "import", "--draft", "torn.jsonl")
	assertEqual(t, getLogTip(d), before)
}

func TestCaptureAcceptsDraft(t *testing.T) {
	t.Parallel()
	d := testrepo.NewRepo(t)
	token := newFakeToken()
	for _, name := range []string{"Makefile", "web/app.ts", "gone.txt", "AGENTS.md"} {
		d.Write(name, "a\nb\n")
	}
	d.Write("pkg/__init__.py", "")
	d.Write("docs/style.md", "- Use tabs\n")
	d.Write("web/CLAUDE.md", "# Web\n\n- `app.ts` starts it, and `Makefile:1-2` tests it.\n"+
		"- See Makefile:90, pkg/__init__.py, gone.txt, new.txt and AGENTS.md.\n"+
		"- Log in with "+token+"\n- Café \u202e <b>\"quoted\"</b> \x1b[0m\n\n"+
		"## Common Mistakes\n\n- Drop the database\n- Drop the database\n- caf\xe9\n\n@../docs/style.md\n")
	d.Commit("notes")
	d.Run("", "rm", "gone.txt")
	d.Write("new.txt", "x\n")

	d.RunJSON("import", "--draft", "web/CLAUDE.md").
		AssertValues("skipped.*.from", "5", "11", "12", "14").
		AssertValues("proposals.0.cite.*", "web/app.ts", "Makefile:1-2").
		AssertValues("proposals.1.cite.*", "Makefile").
		AssertElement("proposals", fields{"value": "- Drop the database", "heading": "Web > Common Mistakes"}).
		AssertElement("proposals", fields{"value": "- Use tabs", "applies_to.0": "web/**"})
	draft := d.RunDent8("import", "--draft", "web/CLAUDE.md").AssertNotContains(token, "\x1b", "\u202e")
	assertEqual(t, d.Git("for-each-ref", "refs/dent8")+d.Git("status", "--porcelain"), "D gone.txt\n?? new.txt")

	d.Write("draft.jsonl", draft.Stdout)
	d.RunDent8("init")
	d.RunJSON("capture", "draft.jsonl", "--as", "human").AssertFields(fields{"accepted": 5})
	d.RunJSON("export", "--target", "all.md").AssertFields(fields{"count": 5})
}
