package ruleindex

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/firewall/search"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/internal/testrepo"
)

func openWorkspace(dir *testrepo.Dir) *workspace.Workspace {
	ws, err := workspace.Open(workspace.Options{Dir: dir.Path, Env: dir.Env})
	testrepo.RequireNoError(dir.T, err)
	return ws
}

// assertRules fails the test unless the index of dir contains exactly the expected rules, as "file:line text".
func assertRules(dir *testrepo.Dir, expected ...string) {
	dir.T.Helper()
	ix, err := Open(dir.T.Context(), openWorkspace(dir))
	testrepo.RequireNoError(dir.T, err)
	defer ix.Close()

	var actual []string
	for id := 1; ix != nil && id <= ix.summary.RuleCount; id++ {
		rule, err := ix.LoadRule(search.DocumentID(id))
		testrepo.RequireNoError(dir.T, err)
		actual = append(actual, fmt.Sprintf("%s:%d %s", rule.File, rule.Line, rule.Text))
	}
	if !slices.Equal(actual, expected) {
		dir.T.Errorf("rules are %q, expected %q", actual, expected)
	}
}

// assertGitCommands is like assertRules, and also checks which git subcommands run.
func assertGitCommands(dir *testrepo.Dir, expectedCommands string, expectedRules ...string) {
	dir.T.Helper()
	tracePath := filepath.Join(dir.T.TempDir(), "trace")
	assertRules(dir.With("GIT_TRACE="+tracePath), expectedRules...)

	trace, _ := os.ReadFile(tracePath) // it does not exist if git did not run
	var commands []string
	for line := range strings.Lines(string(trace)) {
		if _, arguments, isCommand := strings.Cut(line, "built-in: git "); isCommand {
			commands = append(commands, strings.Fields(arguments)[0])
		}
	}

	if actual := strings.Join(commands, " "); actual != expectedCommands {
		dir.T.Errorf("git commands are %q, expected %q", actual, expectedCommands)
	}
}

func createSymlink(dir *testrepo.Dir, name, target string) {
	testrepo.RequireNoError(dir.T, os.MkdirAll(filepath.Dir(dir.Join(name)), 0o777))
	testrepo.RequireNoError(dir.T, os.Symlink(target, dir.Join(name)))
}

func TestCacheStartsOnlyTheNecessaryProcesses(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("AGENTS.md", "Use pnpm.\n")
	assertGitCommands(repo, "")

	repo.Commit("rules")
	assertGitCommands(repo, "ls-tree cat-file", "AGENTS.md:1 Use pnpm.")
	assertGitCommands(repo, "", "AGENTS.md:1 Use pnpm.")

	repo.Write("src/main.go", "package main\n")
	repo.Commit("code")
	assertGitCommands(repo, "diff-tree", "AGENTS.md:1 Use pnpm.")
	repo.Git("pack-refs", "--all")
	assertGitCommands(repo, "", "AGENTS.md:1 Use pnpm.")

	repo.Git("worktree", "add", "--detach", "../linked")
	linked := repo.At("../linked")
	assertGitCommands(linked, "", "AGENTS.md:1 Use pnpm.")

	linked.Git("mv", "AGENTS.md", "src/AGENTS.md")
	linked.Commit("move")
	assertGitCommands(linked, "diff-tree ls-tree", "src/AGENTS.md:1 Use pnpm.")
	assertGitCommands(linked, "", "src/AGENTS.md:1 Use pnpm.")
	assertGitCommands(repo, "", "AGENTS.md:1 Use pnpm.")
}

func TestCacheFollowsImportsAndLinks(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	repo.Write("CLAUDE.md", "@docs/style.md\n")
	createSymlink(repo, "GEMINI.md", "../outside.md")
	repo.Commit("missing import")
	assertRules(repo)

	repo.Write("docs/style.md", "Use tabs.\n")
	repo.Commit("import")
	assertRules(repo, "docs/style.md:1 Use tabs.")

	repo.Write("shared/a.mdc", "Rule A.\n")
	repo.Commit("unrelated directory")
	assertRules(repo, "docs/style.md:1 Use tabs.")

	createSymlink(repo, ".cursor/rules", "../shared")
	repo.Commit("link")
	assertRules(repo, "docs/style.md:1 Use tabs.", "shared/a.mdc:1 Rule A.")

	repo.Write("shared/b.mdc", "Rule B.\n")
	repo.Commit("file under the link")
	assertRules(repo, "docs/style.md:1 Use tabs.", "shared/a.mdc:1 Rule A.", "shared/b.mdc:1 Rule B.")

	repo.Git("checkout", "--quiet", "HEAD~4")
	assertRules(repo)
}

func TestUnusableFilesDoNotAffectOthers(t *testing.T) {
	t.Parallel()
	repo := testrepo.NewRepo(t)
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	repo.Write("AGENTS.md", "\ufeff- Log in with "+secret+"\r\n- Use pnpm\r\n")
	repo.Write("CLAUDE.md", "# CLAUDE.md\n\n* Use\n  pnpm\n")
	repo.Write("binary/AGENTS.md", "a\x00\x00\x00b")
	repo.Write("large/AGENTS.md", strings.Repeat("a", maxFileBytes+1))
	repo.Write("repeated/AGENTS.md", "# "+strings.Repeat("a", 10_000)+"\n"+strings.Repeat("- b\n", 1000))
	repo.Write("web/AGENTS.md", "Use \xff vite.\n")
	repo.Commit("rules")

	assertRules(repo, "AGENTS.md:2 - Use pnpm", "web/AGENTS.md:1 Use \uFFFD vite.")
	cache, err := os.ReadFile(openWorkspace(repo).State.Path(state.Rules))
	if err != nil || bytes.Contains(cache, []byte(secret)) {
		t.Errorf("the cache is unreadable or contains the credential: %v", err)
	}
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	t.Parallel()
	origin := testrepo.NewRepo(t)
	origin.Write("AGENTS.md", "Use pnpm.\n")
	origin.Write("api/AGENTS.md", "Use chi.\n")
	origin.Write("web/AGENTS.md", "Use vite.\n")
	origin.Commit("rules")
	origin.Git("config", "uploadpack.allowFilter", "true")

	origin.Git("clone", "--quiet", "--filter=blob:none", "--sparse", "file://"+origin.Path, "../partial")
	clone := origin.At("../partial")
	assertRules(clone, "AGENTS.md:1 Use pnpm.")
	assertGitCommands(clone, "", "AGENTS.md:1 Use pnpm.")

	clone.Git("sparse-checkout", "set", "web")
	assertRules(clone, "AGENTS.md:1 Use pnpm.", "web/AGENTS.md:1 Use vite.")
}

func TestComputeContentID(t *testing.T) {
	rule := Rule{Text: "- Edit generated\n  files", Heading: "Web > Never", AppliesTo: []string{"web/**"}}
	restated := fact.Applicability{Heading: "Never", AppliesTo: []string{"web"}}
	if ComputeContentID("Edit generated files", restated) != rule.ComputeContentID() {
		t.Error("a restatement has another ID")
	}

	for _, other := range []fact.Applicability{{Heading: "Always", AppliesTo: rule.AppliesTo}, {Heading: "Never"}} {
		if ComputeContentID(rule.Text, other) == rule.ComputeContentID() {
			t.Errorf("the same text with %+v has the same ID", other)
		}
	}
}
