package manpage

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPagesCoverVisibleCommandsAndFlags(t *testing.T) {
	runNothing := func(*cobra.Command, []string) {}
	leaf := &cobra.Command{Use: "add NAME", Short: "Add a key", Long: ".so /etc/passwd", Run: runNothing}
	leaf.Flags().IntP("count", "n", 3, "add `N` keys")
	leaf.Flags().Bool("internal", false, "")
	leaf.Flags().Lookup("internal").Hidden = true
	group := &cobra.Command{Use: "key"}
	group.AddCommand(leaf)
	root := &cobra.Command{Use: "tool", Version: "1.0"}
	root.AddCommand(group, &cobra.Command{Use: "debug", Hidden: true, Run: runNothing})

	pages := RenderPages(root)
	expectedNames := []string{"tool-key-add.1", "tool-key.1", "tool.1"}
	if names := slices.Sorted(maps.Keys(pages)); !slices.Equal(names, expectedNames) {
		t.Fatalf("page names = %q, expected %q", names, expectedNames)
	}

	page := pages["tool-key-add.1"]
	for _, expectedLine := range []string{
		`\fBtool key add\fR NAME [OPTIONS]`,
		`\&.so /etc/passwd`,
		`\fB\-n, \-\-count\fR \fIN\fR`,
		`add N keys (default: 3)`,
		`\fBtool\-key\fR(1)`,
	} {
		if !slices.Contains(strings.Split(page, "\n"), expectedLine) {
			t.Errorf("expected the line %s in:\n%s", expectedLine, page)
		}
	}
	if strings.Contains(page, "internal") {
		t.Errorf("the page lists the hidden flag --internal:\n%s", page)
	}
}

func TestEscapeText(t *testing.T) {
	for text, expected := range map[string]string{
		".a.\n.b":  "\\&.a.\n\\&.b",
		`'br \fB`:  `\(aqbr \efB`,
		"-`\"^~ é": `\-\(ga\(dq\(ha\(ti \[u00E9]`,
	} {
		if actual := escapeText(text); actual != expected {
			t.Errorf("escapeText(%q) = %q, expected %q", text, actual, expected)
		}
	}
}
