package check_test

import (
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestMovedLinesAreNotDrift(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	remote := addRemote(repo)
	repo.Git("switch", "-qc", "topic")

	for _, moveLines := range []func(){
		func() { repo.Write("Makefile", "# one\n# two\n"+makefile) },
		func() { repo.Git("mv", "Makefile", "GNUmakefile") },
	} {
		moveLines()
		repo.Git("add", "-A")
		assertStagedCheckIsSilent(repo)
		repo.Commit("Move")
		assertCheckPasses(t, runCheck(repo, "--base", "main"))
		repo.AssertPackValues("make test").AssertValues("facts.*.flags.*")
	}

	replaceInFile(repo, "GNUmakefile", "go test", "go test -race")
	repo.Git("add", "-A")
	result := assertCheckPasses(t, runCheck(repo, "--staged"), "DRIFTED")
	result.AssertElement("details", testrepo.Fields{"file": "GNUmakefile", "line": 6, "end_line": 7})

	crlfClone := remote.Clone("-c", "core.autocrlf=true")
	if !strings.Contains(crlfClone.Read("Makefile"), "\r\n") {
		t.Fatal("the clone's Makefile has no CRLF")
	}
	crlfClone.RunDent8("sync")
	crlfClone.AssertPackValues("make test").AssertValues("facts.*.flags.*")
	assertCheckPasses(t, runCheck(crlfClone))
}

func TestEditsAreDrift(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		edit             func(*testrepo.Dir)
		expectedLocation string
	}{
		"edited": {edit: editCitedLines, expectedLocation: "file=Makefile,line=4,endLine=5,"},
		"edited and moved": {
			edit: func(repo *testrepo.Dir) {
				editCitedLines(repo)
				replaceInFile(repo, "Makefile", "build:", "# one\nbuild:")
			},
			expectedLocation: "file=Makefile,line=5,endLine=6,",
		},
		"lines deleted": {
			edit:             func(repo *testrepo.Dir) { replaceInFile(repo, "Makefile", "test:\n\tgo test ./...\n\n", "") },
			expectedLocation: "file=Makefile,line=4,",
		},
		"file deleted": {
			edit:             func(repo *testrepo.Dir) { repo.Git("rm", "-q", "Makefile") },
			expectedLocation: "file=Makefile,line=4,",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newProject(t)
			runHooksCommand(repo, "install")
			repo.Git("switch", "-qc", "topic")
			testCase.edit(repo)

			repo.AssertPackValues("make test").AssertValues("facts.*.flags.*", "drifted")
			commit := execGit(repo, "commit", "-am", "Change").RequireExitCode(0)
			commit.AssertContains("DRIFTED", "Makefile:", `"make test"`, "dent8 reinforce repo:app test_command")
			annotations := repo.RunDent8("check", "--base", "main", "--format", "github")
			annotations.AssertContains("::warning " + testCase.expectedLocation)

			// The check of a later change reports the earlier drift only as a count in its summary.
			repo.Write("README", "more\n")
			repo.Git("add", "README")
			execGit(repo, "commit", "-m", "Other").RequireExitCode(0).AssertNotContains("DRIFTED")
			summary := assertCheckPasses(t, runCheck(repo, "--base", "HEAD~")).Field("summary")
			if !strings.Contains(summary, "1") {
				t.Errorf("summary %q does not count the earlier drift", summary)
			}
			assertCheckPasses(t, runCheck(repo), "DRIFTED")
		})
	}
}

func TestConfirmingDriftRequiresAuthorityOfFact(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	editCitedLines(repo)
	repo.Git("add", "-A")

	agent := repo.With("CLAUDE_CODE_CHILD_SESSION=1")
	agent.RunDent8("reinforce", "repo:app", "test_command", "--cite", "Makefile:4-5")
	agentResult := assertCheckPasses(t, runCheck(agent, "--staged"), "DRIFTED").AssertNotContains("--as")
	applyFix(agent, agentResult, "dent8 contradict")
	repo.RunJSON("context").AssertFields(testrepo.Fields{"facts.0.flags.0": "drifted", "facts.0.contested_by": 1})

	applyFix(repo, runCheck(repo, "--staged"), "dent8 reinforce")
	assertCheckPasses(t, runCheck(repo, "--staged"))
	repo.AssertPackValues("make test").AssertValues("facts.*.flags.*")
}

func TestEachBranchGetsValueThatMatchesItsFiles(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write(configPath, repo.Read(configPath)+`fail_on = ["drift"]`+"\n")
	repo.Commit("Fail on drift")
	remote := addRemote(repo)

	repo.Git("switch", "-qc", "topic")
	replaceInFile(repo, "Makefile", "test:", "unit:")
	repo.Git("add", "-A")
	command := findFixCommand(t, assertCheckFails(t, runCheck(repo, "--staged"), "DRIFTED"), "dent8 supersede")
	repo.Run("", "sh", "-c", strings.Replace(command, "NEW_VALUE", "'make unit'", 1))
	assertCheckPasses(t, runCheck(repo, "--staged"))
	repo.Commit("Rename the target")
	assertCheckPasses(t, runCheck(repo, "--base", "main"))
	repo.AssertPackValues("make unit").AssertValues("facts.*.flags.*").AssertNotContains("make test")
	repo.RunDent8("sync")

	mainClone := remote.Clone()
	mainClone.RunDent8("sync")
	mainClone.RunDent8("context").AssertContains(`"make test" [on this checkout]`)
	assertCheckPasses(t, runCheck(mainClone))

	editCitedLines(repo)
	repo.Commit("Edit it again")
	assertCheckFails(t, runCheck(repo, "--base", "main"), "DRIFTED").AssertFinding("DRIFTED", "make unit")
}

func TestContentAddedByChangeCanDrift(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Git("switch", "-qc", "topic")
	repo.Write("Makefile", makefile+"\nfmt:\n\tgofmt -w .\n")
	repo.Commit("Add fmt")
	repo.RunDent8("assert", "repo:app", "format_command", "make fmt", "--cite", "Makefile:10-11")
	replaceInFile(repo, "Makefile", "fmt:", "format:")
	repo.Commit("Rename it")

	result := assertCheckPasses(t, runCheck(repo, "--base", "main"), "DRIFTED")
	result.AssertFinding("DRIFTED", "Makefile:10-11", "format_command")
}

func TestFailOnIgnoresLowFacts(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write(configPath, repo.Read(configPath)+`fail_on = ["drift", "taint"]`+"\n")
	repo.RunDent8("assert", "repo:app", "note", "vet is the linter", "--cite", "Makefile:8")
	repo.RunDent8("assert", "repo:app", "runner", "make", "--as", "human")
	repo.RunDent8("derive", "repo:app", "guess", "GNU make", "--basis", "repo:app", "runner")
	repo.RunDent8("derive", "repo:app", "needs", "make", "--basis", "repo:app", "test_command", "--as", "human")

	replaceInFile(repo, "Makefile", "go vet", "staticcheck")
	repo.RunDent8("retract", "repo:app", "runner", "--as", "human")
	assertCheckPasses(t, runCheck(repo), "DRIFTED", "TAINTED")

	repo.RunDent8("retract", "repo:app", "test_command", "--as", "human")
	result := assertCheckFails(t, runCheck(repo), "TAINTED")
	result.AssertFields(testrepo.Fields{"status": "integrity_issues", "ok": false, "details.0.class": "TAINTED"})
}

func TestUserTextIsEscaped(t *testing.T) {
	t.Parallel()
	const (
		path    = "a,b 100%; it's.txt"
		subject = "repo:it's $(touch ran) `touch ran`"
		value   = "%0A\n::error::x ##[error]y ```<img>\x1b[2J"
	)
	repo := newProject(t)
	repo.Write(path, "one\ntwo\n")
	repo.Commit("Add")
	repo.RunDent8("assert", subject, "note", value, "--cite", path+":2", "--as", "human")
	repo.Write(path, "one\nthree\n")

	runner := testrepo.New(t)
	summaryPath := runner.Write("summary", "earlier\n")
	annotations := repo.With("GITHUB_STEP_SUMMARY="+summaryPath).RunDent8("check", "--format", "github")
	annotations.AssertContains("::warning file=a%2Cb 100%25; it's.txt,line=2,", "%250A")
	annotations.AssertNotContains("\n::", "##[", "\x1b")

	for line := range strings.Lines(runner.Read("summary")) {
		if strings.Contains(line, "<img>") != strings.HasPrefix(line, "    a,b") {
			t.Errorf("the fact is not on a single line of a code block: %q", line)
		}
	}
	runner.Exec("", "cat", "summary").AssertContains("earlier\n", "<img>")

	applyFix(repo, runCheck(repo), "dent8 reinforce")
	assertCheckPasses(t, runCheck(repo))
	assertEqual(t, repo.Git("ls-files", "--others", "--exclude-standard"), "")
}

func TestQuarantinedTextIsOmitted(t *testing.T) {
	t.Parallel()
	const rejectAll = "#!/bin/sh\ncat >/dev/null\necho '{\"verdict\":\"reject\",\"reason\":\"no\"}'\n"
	scannerPath := testrepo.New(t).Write("scanner", rejectAll)
	clone := addRemote(newProject(t)).Clone().With("DENT8_CONTENT_CHECK=" + scannerPath)
	editCitedLines(clone)

	for _, formatFlag := range []string{"--format=text", "--format=github", "--output=json"} {
		output := clone.RunDent8("check", "--fetch", formatFlag)
		output.AssertContains("HELD", "DRIFTED").AssertNotContains("make test", "test_command")
	}
}
