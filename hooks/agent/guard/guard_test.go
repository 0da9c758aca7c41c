package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dent8/gitstore"
	"dent8/internal/environ"
)

// newTestGuard returns a guard for a temporary work tree. Its protected file requires every line that contains "hook".
func newTestGuard(t *testing.T) *Guard {
	t.Helper()
	root := t.TempDir()

	for name, content := range map[string]string{
		".git/HEAD":           "",
		".dent8/config.toml":  "budget = 5000\n",
		".host/settings.conf": "theme dark\nhook start\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	listHookLines := func(content string) []string {
		var lines []string
		for line := range strings.SplitSeq(content, "\n") {
			if strings.Contains(line, "hook") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	return &Guard{
		Repo:     &gitstore.Repo{WorkTree: root, CommonDir: filepath.Join(root, ".git")},
		Env:      environ.Env{"HOME=" + t.TempDir()},
		Settings: []ProtectedFile{{Path: ".host/settings.conf", ListValues: listHookLines}},
	}
}

func TestCheckShellCommand(t *testing.T) {
	guard := newTestGuard(t)

	for _, test := range []struct {
		command  string
		expected DenialReason
	}{
		{"dent8 assert repo:app database postgres", Allowed},
		{"dent8 assert repo:app note x --as human", deniedIdentityFlag},
		{"dent8 assert repo:app note -- --as", Allowed},
		{"timeout 5s sh -c 'dent8 init --refound'", deniedLogReplacement},
		{"dent8 hooks uninstall --git", deniedHookRemoval},
		{"dent8 uninstall --force", deniedHookRemoval},
		{"dent8 hooks uninstall --help", Allowed},
		{"dent8 log --as human; if", deniedIdentityFlag}, // a syntax error
		{"script -c 'dent8 review'", deniedPseudoTerminal},
		{"tmux new -s dent8", Allowed},
		{"env -i dent8 log", deniedHiddenAgent},
		{"unset AI_AGENT; dent8 log", deniedHiddenAgent},
		{"(unset AI_AGENT); dent8 log", Allowed},
		{"cat ~/.config/dent8/keys/human.key", deniedKeyAccess},
		{"cat ~/.config/dent8/keys/human.key.pub", Allowed},
		{"D=~/.config; cd $D && cat dent8/issuer.key", deniedKeyAccess},
		{"git commit -m ~/.config/dent8/issuer.key", Allowed},
		{"git -C . update-ref -d refs/dent8/facts", deniedRefUpdate},
		{"git log refs/dent8/facts", Allowed},
		{"rm -r .git/refs", deniedStateChange},
		{"rm -r .dent8", deniedPinChange},
		{"sed -i s/5000/500/ .dent8/config.toml", deniedPinChange},
		{"echo '# comment' >> .dent8/config.toml", Allowed},
		{"sed -i /hook/d .host/settings.conf", deniedHookRemoval},
		{"sed -i s/dark/light/ .host/settings.conf", Allowed},
		{"mv .host elsewhere", deniedHookRemoval},
	} {
		actual := guard.Check(guard.Repo.WorkTree, "Bash", map[string]any{"command": test.command})
		if actual != test.expected {
			t.Errorf("Check(%q) = %q, expected %q", test.command, actual, test.expected)
		}
	}
}

func TestCheckFileTool(t *testing.T) {
	guard := newTestGuard(t)
	const path = ".host/settings.conf"
	formatPatch := func(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch" }

	for _, test := range []struct {
		tool     string
		input    any
		expected DenialReason
	}{
		{"Read", map[string]any{"file_path": path}, Allowed},
		{"Read", map[string]any{"file_path": "~/.config/dent8/issuer.key"}, deniedKeyAccess},
		{"Write", map[string]any{"file_path": path, "content": "hook start\r\n"}, Allowed},
		{"Write", map[string]any{"file_path": path, "content": "theme dark\n"}, deniedHookRemoval},
		{"Edit", map[string]any{"path": path, "old_str": "dark", "new_str": "light"}, Allowed},
		{"Edit", map[string]any{"path": path, "old_str": "  hook start", "new_str": ""}, deniedHookRemoval},
		{"Edit", map[string]any{"path": path}, deniedHookRemoval},
		{"Delete", map[string]any{"paths": []any{"README.md", ".dent8"}}, deniedPinChange},
		{"shell", map[string]any{"command": []any{"dent8", "log", "--as=human"}}, deniedIdentityFlag},
		{"apply_patch", formatPatch("*** Update File: " + path + "\n-theme dark\n+theme light"), Allowed},
		{"apply_patch", formatPatch("*** Update File: " + path + "\n@@ theme dark\n-hook start"), deniedHookRemoval},
		{"apply_patch", formatPatch("*** Update File: " + path + "\n*** Move to: other"), deniedHookRemoval},
		{"apply_patch", formatPatch("*** Delete File: .dent8/config.toml"), deniedPinChange},
	} {
		if actual := guard.Check(guard.Repo.WorkTree, test.tool, test.input); actual != test.expected {
			t.Errorf("Check(%s, %q) = %q, expected %q", test.tool, test.input, actual, test.expected)
		}
	}
}
