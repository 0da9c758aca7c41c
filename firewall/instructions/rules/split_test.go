package rules_test

import (
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dent8/firewall/instructions/rules"
	"dent8/internal/errcode"
)

const managedBlock = rules.BeginMarkerPrefix + " -->\n```\n- managed\n" + rules.EndMarkerPrefix + " -->\n"

// splitCases maps content to its rules, each as "LINE|HEADING|TEXT".
var splitCases = map[string][]string{
	"# A\n\n## 禁止事項\n\n- one\n  - nested\n- two\n": {"5|A > 禁止事項|- one\n  - nested", "7|A > 禁止事項|- two"},
	"Never:\n\n- one\n* two\n\nDone.\n":            {"3||Never:\n\n- one", "4||Never:\n\n* two", "6||Done."},
	"以下は禁止です。\n- one\n- two\n":                     {"2||以下は禁止です。\n- one", "3||以下は禁止です。\n- two"},
	"Never:\n<!-- note -->\n- one\n":               {"3||Never:\n<!-- note -->\n- one"},
	"**Bad**\n\nForce pushes.\n":                   {"1||**Bad**\n\nForce pushes."},
	"Build it.\n\n```sh\n# all\n\nmake\n```\n":     {"1||Build it.\n\n```sh\n# all\n\nmake\n```"},
	"<example>\n```\na\n\n# b\n```\n</example>\n":  {"1||<example>\n```\na\n\n# b\n```\n</example>"},
	"| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n": {
		"3||| a | b |\n|---|---|\n| 1 | 2 |",
		"4||| a | b |\n|---|---|\n| 3 | 4 |",
	},
	"Release\n-------\n1. tag\n2. push\n":        {"3|Release|1. tag\n2. push"},
	"# A\n## Never use npm\n## B\ntext\n":        {"2|A|Never use npm", "4|A > B|text"},
	"---\ndescription: Migrations\n---\n- one\n": {"4|Migrations|- one"},
	"---\nNot a header\n\n---\n":                 {"2||Not a header"},
	"# A\n\n@AGENTS.md\n\n```dent8\n{}\n```\n":   nil,
	"- one\n" + managedBlock + "- two\n":         {"1||- one", "6||- two"},
}

func requireSplit(t *testing.T, content string) *rules.Document {
	t.Helper()
	document, err := rules.Split([]byte(content))
	if err != nil {
		t.Fatalf("Split(%q): %v", content, err)
	}
	return document
}

func TestSplitKeepsContext(t *testing.T) {
	for content, expected := range splitCases {
		var actual []string
		for _, rule := range requireSplit(t, content).Rules {
			actual = append(actual, fmt.Sprintf("%d|%s|%s", rule.Line, rule.Heading, rule.Text))
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("Split(%q) = %q, expected %q", content, actual, expected)
		}
	}
}

func TestSplitIgnoresEncoding(t *testing.T) {
	for content := range splitCases {
		crlf := strings.ReplaceAll(content, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, variant := range []string{"\uFEFF" + crlf, utf16, strings.ReplaceAll(content, "\n", "\r")} {
			if !reflect.DeepEqual(requireSplit(t, variant), requireSplit(t, content)) {
				t.Errorf("Split(%q) differs from Split(%q)", variant, content)
			}
		}
	}
}

func TestSplitRejectsInvalidContent(t *testing.T) {
	for content, expected := range map[string]errcode.Code{
		"a\x00b":                        errcode.InvalidArgument,
		strings.Repeat("> ", 600) + "a": errcode.LimitExceeded,
		strings.Repeat("- a\n", rules.MaxRules+1): errcode.LimitExceeded,
	} {
		if _, err := rules.Split([]byte(content)); !errcode.Is(err, expected) {
			t.Errorf("Split(%.20q) returned %v, expected %s", content, err, expected)
		}
	}
}

// FuzzSplitCoversEveryLine checks that each non-blank line is in a rule, in a rule's context or skipped.
func FuzzSplitCoversEveryLine(f *testing.F) {
	for content := range splitCases {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		markdown, err := rules.ParseMarkdown([]byte(content))
		if err != nil {
			return
		}

		document := requireSplit(t, content)
		var covered []rules.Range
		for _, rule := range document.Rules {
			covered = append(covered, rules.Range{First: rule.Line, Last: rule.LastLine})
			covered = append(covered, rule.Context...)
		}
		for _, skip := range document.Skipped {
			covered = append(covered, skip.Range)
		}
		for index, line := range markdown.Lines {
			containsLine := func(lines rules.Range) bool { return lines.First <= index+1 && index+1 <= lines.Last }
			if strings.TrimSpace(line.Text) != "" && !slices.ContainsFunc(covered, containsLine) {
				t.Errorf("line %d of %q is lost", index+1, content)
			}
		}
	})
}

// memorySource maps paths to contents. Content of the form "-> TARGET" is a symbolic link.
type memorySource map[string]string

func (s memorySource) Resolve(name string) (string, error) {
	return rules.ResolveLinks(name, func(name string) (string, error) {
		if target, isLink := strings.CutPrefix(s[name], "-> "); isLink {
			return target, nil
		}
		return "", nil
	})
}

func (s memorySource) ReadDocument(name string) (*rules.Document, error) {
	content, ok := s[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return rules.Split([]byte(content))
}

func TestLoadAssignsScopes(t *testing.T) {
	source := memorySource{
		"AGENTS.md":                              "See @web/AGENTS.md, @missing.md, @../outside.md and @package.json.",
		"CLAUDE.md":                              "-> AGENTS.md",
		"GEMINI.md":                              "-> ../outside.md",
		"package.json":                           "{}",
		"web/AGENTS.md":                          "- a\n\n@../docs/style.md",
		"docs/style.md":                          "- a, as in @../web/AGENTS.md",
		"app/[id]/.claude/CLAUDE.md":             "- a",
		".cursor/rules":                          "-> ../shared",
		"shared/a.mdc":                           "---\nglobs: *.{ts,tsx}, legacy/\nalwaysApply: false\n---\n- a",
		"shared/b.mdc":                           "---\nglobs: src/**\nalwaysApply: true\n---\n- a",
		"shared/logo.png":                        "\x00",
		"api/.claude/rules/a.md":                 "---\npaths:\n  - \"db/**\" # schema\n  - '*.go'\n---\n- a",
		".github/instructions/a.instructions.md": "---\napplyTo: \"a/**,b/**\"\n---\n- a",
		".windsurf/rules/a.md":                   "---\ntrigger: glob\nglobs: [\"a/**\", \"b/*.[ch]\"]\n---\n- a",
	}
	expected := map[string]string{
		"AGENTS.md":                              "",
		"GEMINI.md":                              "error",
		"web/AGENTS.md":                          "web/**",
		"docs/style.md":                          "web/**",
		"app/[id]/.claude/CLAUDE.md":             `app/\[id\]/**`,
		"shared/a.mdc":                           "**/*.{ts,tsx} legacy/**",
		"shared/b.mdc":                           "",
		"api/.claude/rules/a.md":                 "api/*.go api/db/**",
		".github/instructions/a.instructions.md": "a/** b/**",
		".windsurf/rules/a.md":                   "a/** b/*.[ch]",
	}

	actual := map[string]string{}
	for _, file := range rules.Load(source, rules.Discover(source, slices.Collect(maps.Keys(source)))) {
		actual[file.Path] = "error"
		if file.Err == nil {
			actual[file.Path] = strings.Join(file.Document.Rules[0].AppliesTo, " ")
		}
	}
	if !maps.Equal(actual, expected) {
		t.Errorf("scopes = %q, expected %q", actual, expected)
	}
}
