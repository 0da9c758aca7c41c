package check_test

import (
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

const (
	brokenReference = "BROKEN-REFERENCE"
	// storeHeader is long enough for git to detect a rename of a file in which one other line changes.
	storeHeader = "// Package store keeps the state of an order.\npackage store\n\n"
)

// newDocumentedProject returns a repository whose AGENTS.md names a file, a function, a target, and a missing file.
func newDocumentedProject(t *testing.T) *testrepo.Dir {
	repo := testrepo.NewRepo(t)
	repo.Write("Makefile", makefile)
	repo.Write("store/cart.go", storeHeader+"func loadCart() {}\n")
	repo.Write("AGENTS.md", "- See `store/cart.go`.\n- Call `loadCart`.\n- Run `make lint`.\n- See `store/absent.go`.\n")
	repo.Commit("Start")
	return repo
}

func TestLintNeedsNoInit(t *testing.T) {
	t.Parallel()
	repo := newDocumentedProject(t)
	repo.Git("mv", "store/cart.go", "store/basket.go")
	repo.Commit("Rename")

	repo.At("store").ExecJSON("lint", "../AGENTS.md").RequireExitCode(1).AssertFields(testrepo.Fields{
		"findings.#":             2,
		"findings.0.file":        "AGENTS.md",
		"findings.0.line":        1,
		"findings.0.rule":        "missing-path",
		"findings.0.commit":      repo.Git("rev-parse", "HEAD"),
		"findings.0.replacement": "store/basket.go",
	})
	annotations := repo.Exec("", "dent8", "lint", "--format", "github").RequireExitCode(1).Stdout
	if !strings.HasPrefix(annotations, "::error file=AGENTS.md,line=1,") {
		t.Errorf("annotations = %q, expected an error at AGENTS.md:1", annotations)
	}
	assertEqual(t, repo.Git("status", "--porcelain", "--ignored"), "")

	repo.Write("store/absent.go", "")
	repo.RunJSON("lint", "--fix").AssertFields(testrepo.Fields{"ok": true, "fixed.#": 1})
	repo.RequireErrorCode("invalid-argument", "lint", "missing.md")
}

func TestInitReportsInstructionFiles(t *testing.T) {
	t.Parallel()
	newDocumentedProject(t).RunJSON("init").AssertFields(testrepo.Fields{
		"instructions.files.0":         "AGENTS.md",
		"instructions.findings.#":      1,
		"instructions.findings.0.line": 4,
	})
}

func TestCheckWarnsOfReferencesThatTheChangeBreaks(t *testing.T) {
	t.Parallel()
	repo := newDocumentedProject(t)
	repo.RunDent8("init")
	repo.Commit("Pin the log")

	repo.Git("mv", "store/cart.go", "store/basket.go")
	repo.Write("store/basket.go", storeHeader+"func loadBasket() {}\n")
	replaceInFile(repo, "Makefile", "lint:", "vet:")
	repo.Git("add", "-A")
	staged := assertCheckPasses(t, runCheck(repo, "--staged"), brokenReference, brokenReference, brokenReference)
	staged.AssertValues("details.*.line", "1", "2", "3")

	repo.Commit("Rename")
	since := assertCheckPasses(t, runCheck(repo, "--base", "HEAD~"), brokenReference, brokenReference, brokenReference)

	// The warnings remain until the corrected file is part of the change.
	repo.Exec("", "sh", "-c", findFixCommand(t, since, "dent8 lint --fix"))
	assertCheckPasses(t, runCheck(repo, "--base", "HEAD~"), brokenReference, brokenReference, brokenReference)
	repo.Commit("Update the instructions")
	assertCheckPasses(t, runCheck(repo, "--base", "HEAD~2"))
}

func TestCheckIgnoresReferencesThatStillResolve(t *testing.T) {
	t.Parallel()
	repo := newDocumentedProject(t)
	repo.Write("store/order.go", "package store\n\nfunc init() { loadCart() }\n")
	repo.RunDent8("init")
	repo.Commit("Pin the log")

	repo.Write("store/cart.go", "package store\n")
	repo.Git("add", "-A")
	replaceInFile(repo, "Makefile", "lint:", "vet:") // not staged
	assertStagedCheckIsSilent(repo)
}

func TestStagedCheckOfReferencesIsSilentWithoutLog(t *testing.T) {
	t.Parallel()
	repo := newDocumentedProject(t)
	repo.Git("rm", "-q", "store/cart.go")
	assertStagedCheckIsSilent(repo)
}

func TestCheckWarnsOfReferencesInFacts(t *testing.T) {
	t.Parallel()
	repo := newProject(t)
	repo.Write("cart.go", "func loadCart() {}\n")
	repo.Commit("Add the cart")
	repo.RunDent8("assert", "repo:app", "lint_command", "make lint", "--as", "human")
	repo.RunDent8("assert", "repo:app", "note", "Call `loadCart` once per request.", "--as", "human")

	replaceInFile(repo, "Makefile", "lint:", "vet:")
	repo.Write("cart.go", "func loadBasket() {}\n")
	repo.Git("add", "-A")
	assertCheckPasses(t, runCheck(repo, "--staged"), brokenReference, brokenReference)
}
