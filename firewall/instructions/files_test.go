package instructions_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/testrepo"
)

// writeFiles writes files. Content of the form "-> TARGET" makes a symbolic link.
func writeFiles(d *testrepo.Dir, files map[string]string) {
	for name, content := range files {
		target, isLink := strings.CutPrefix(content, "-> ")
		if !isLink {
			d.Write(name, content)
			continue
		}
		testrepo.RequireNoError(d.T, os.MkdirAll(filepath.Dir(d.Join(name)), 0o755))
		if err := os.Symlink(target, d.Join(name)); err != nil {
			testrepo.Skip(d.T, "no symbolic links: "+err.Error())
		}
	}
}

func TestIsFile(t *testing.T) {
	for name, expected := range map[string]bool{
		"CLAUDE.md": true, "/home/x/app/sub/AGENTS.md": true, ".github/copilot-instructions.md": true,
		"a/.cursor/rules/b/c.mdc": true,
		"README.md":               false, "NOT-CLAUDE.md": false, "copilot-instructions.md": false,
		".cursor/rules/../mcp.json": false, ".claude/rules": false,
	} {
		if rules.IsFile(name) != expected {
			t.Errorf("IsFile(%q) is %v", name, !expected)
		}
	}
}

func TestFind(t *testing.T) {
	testrepo.RequireProgram(t, "mkfifo")
	d := testrepo.NewRepo(t)
	writeFiles(d, map[string]string{
		".gitignore": "CLAUDE.local.md\nnode_modules/\n.claude/\n", "AGENTS.md": "a", "CLAUDE.md": "-> AGENTS.md",
		"CLAUDE.local.md": "b",
		"web/CLAUDE.md":   "c", "gone/AGENTS.md": "", "node_modules/x/AGENTS.md": "", ".claude/rules/go/style.md": "d",
		".claude/settings.json": "{}",
		"rules/one.md":          "e", ".cursor/rules": "-> ../rules", "GEMINI.md": "-> " + testrepo.New(t).
						Write("secret", "x"),
		"MEMORY.md": "-> pipe", ".windsurfrules": "-> .git/config",
	})
	d.Commit("start")
	d.Run("", "mkfifo", "pipe")
	testrepo.RequireNoError(t, os.RemoveAll(d.Join("gone")))
	repo, err := gitstore.Open(d.Join("web"), d.Env)
	testrepo.RequireNoError(t, err)
	files, err := instructions.Find(t.Context(), repo)
	testrepo.RequireNoError(t, err)
	var actual []string
	for _, f := range files {
		actual = append(actual, fmt.Sprintf("%s %v %s %v", f.Path, f.Links, f.Content,
			errcode.Is(f.Err, errcode.InvalidArgument)))
	}
	expected := []string{
		".claude/rules/go/style.md [] d false",
		".windsurfrules []  true",
		"AGENTS.md [CLAUDE.md] a false",
		"CLAUDE.local.md [] b false",
		"GEMINI.md []  true",
		"pipe [MEMORY.md]  true",
		"rules/one.md [.cursor/rules/one.md] e false",
		"web/CLAUDE.md [] c false",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual\n%s", strings.Join(actual, "\n"))
	}
}

func TestTarget(t *testing.T) {
	type files = map[string]string
	for name, test := range map[string]struct {
		files    files
		expected string
	}{
		"new":                 {nil, "CLAUDE.md"},
		"link":                {files{"CLAUDE.md": "-> AGENTS.md", "AGENTS.md": "a\n"}, "AGENTS.md"},
		"link to nothing yet": {files{"CLAUDE.md": "-> AGENTS.md"}, "AGENTS.md"},
		"stub":                {files{"CLAUDE.md": "\uFEFF@AGENTS.md\r\n", "AGENTS.md": "a\n"}, "AGENTS.md"},
		"stub with prose":     {files{"CLAUDE.md": "# A\nSee @./AGENTS.md.\n", "AGENTS.md": "a\n"}, "AGENTS.md"},
		"imported block": {files{"CLAUDE.md": "@docs/a.md\n", "docs/a.md": "@facts.md\n",
			"docs/facts.md": emptyBlock}, "docs/facts.md"},
		"a block of its own": {files{"CLAUDE.md": "@AGENTS.md\n" + emptyBlock, "AGENTS.md": "a\n"}, "CLAUDE.md"},
		"quoted import": {files{"CLAUDE.md": "`@AGENTS.md`\n```\n@AGENTS.md\n```\n", "AGENTS.md": "a\n"},
			"CLAUDE.md"},
		"other imports": {files{"CLAUDE.md": "@web/AGENTS.md @../AGENTS.md @a.md\n", "web/AGENTS.md": "a\n",
			"a.md": "@CLAUDE.md"}, "CLAUDE.md"},
	} {
		d := testrepo.New(t)
		writeFiles(d, test.files)
		target, content, err := instructions.SelectTarget(d.Path, "CLAUDE.md")
		if err != nil || target != test.expected {
			t.Fatalf("%s: actual %q, %v; expected %q", name, target, err, test.expected)
		}
		content, err = instructions.Splice(content, block)
		testrepo.RequireNoError(t, err)
		testrepo.RequireNoError(t, fsutil.RewriteFile(d.Join(target), content))
		if again, content, _ := instructions.SelectTarget(d.Path, "CLAUDE.md"); again != target ||
			strings.Count(string(content), beginMarker) != 1 {
			t.Errorf("%s: the next export goes to %s, which contains %q", name, again, content)
		}
	}
	for _, target := range []string{"../elsewhere.md", ".git/hooks/pre-commit", "missing/../.git/config", "."} {
		d := testrepo.NewRepo(t)
		writeFiles(d, files{"CLAUDE.md": "-> " + target})
		if actual, _, err := instructions.SelectTarget(d.Path, "CLAUDE.md"); err == nil {
			t.Errorf("a link to %s gives %s", target, actual)
		}
	}
}
