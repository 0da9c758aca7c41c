package team

import (
	"strings"
	"testing"

	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

func TestUninstallRestoresClone(t *testing.T) {
	team := newTeam(t)
	team.publishFact("shared")
	clone := team.remote.Clone()
	gitConfig := clone.Read(".git/config")
	refs := clone.Git("for-each-ref")
	clone.RunDent8("sync")
	clone.RunDent8("hooks", "install", "--git", "--github", "--agent", "claude-code")

	clone.With("CODEX_THREAD_ID=1").RequireErrorCode("identity-rejected", "uninstall")
	clone.RunJSON("uninstall").AssertElement("kept", testrepo.Fields{"name": clone.Join(".dent8")})
	clone.RunDent8("uninstall")

	if clone.Read(".git/config") != gitConfig || clone.Git("for-each-ref") != refs {
		t.Errorf("got the config\n%s\nand the refs\n%s", clone.Read(".git/config"), clone.Git("for-each-ref"))
	}
	if status := clone.Git("status", "--porcelain"); status != "" {
		t.Errorf("the work tree has changes:\n%s", status)
	}
	for _, name := range []string{".git/dent8", ".git/hooks/pre-commit", ".git/hooks/pre-push"} {
		if fsutil.Exists(clone.Join(name)) {
			t.Errorf("%s exists after uninstall", name)
		}
	}

	clone.RunDent8("init")
	clone.AssertPackValues("shared")
}

func TestUninstallLosesNoUnsharedWrite(t *testing.T) {
	team := newTeam(t)
	team.founder.RunDent8("assert", "repo:app", "database", "postgres", "--as", "human")
	team.founder.RunDent8("sync")
	clone := team.addClone()
	clone.RunDent8("hooks", "install", "--git")

	const proposal = `{"op":"supersede","subject":"repo:app","predicate":"database","value":"rejected"}`
	clone.Write(".dent8/proposals.jsonl", proposal+"\n")
	clone.Run("", "dent8", "hook", "flush")
	clone.RunDent8("sync")
	clone.RequireErrorCode("invalid-argument", "uninstall")

	team.founder.RunDent8("assert", "repo:app", "note", "unpushed")
	team.founder.RequireErrorCode("invalid-argument", "uninstall")
	if !fsutil.Exists(clone.Join(".git/hooks/pre-push")) {
		t.Error("a refused uninstall removed a hook")
	}

	clone.RunDent8("assert", "repo:app", "note", "local")
	clone.RunJSON("uninstall", "--force").AssertElement("kept", testrepo.Fields{"name": logRef})
	if !strings.Contains(clone.Read(".git/dent8/inbox.jsonl"), "rejected") {
		t.Error("--force lost the inbox")
	}
	clone.RunDent8("init")
	clone.AssertPackValues("postgres", "local")
}
