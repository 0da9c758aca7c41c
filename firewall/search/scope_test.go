package search

import (
	"errors"
	"strings"
	"testing"
)

func TestNormalizeGlob(t *testing.T) {
	for glob, expected := range map[string]string{
		"./web//src/":  "web/src",
		"/web/**/*.ts": "web/**/*.ts",
		" *.{go,mod} ": "*.{go,mod}",
		`app/\[id\]`:   `app/\[id\]`,
		".":            "**",
	} {
		if actual, err := NormalizeGlob(glob); err != nil || actual != expected {
			t.Errorf("NormalizeGlob(%q) = %q, %v, expected %q", glob, actual, err, expected)
		}
	}
}

func TestNormalizeGlobRejectsInvalidPatterns(t *testing.T) {
	for _, glob := range []string{
		"", " ", "../web", "a/../b", "a/[b", "a/{b", "a\nb", "\xff", "!web", `web\src`,
		strings.Repeat("a", MaxGlobBytes+1), strings.Repeat("{a,b}", 7), strings.Repeat("**/a/", 5),
	} {
		if _, err := NormalizeGlob(glob); !errors.Is(err, ErrInvalidGlob) {
			t.Errorf("NormalizeGlob(%q) error = %v, expected ErrInvalidGlob", glob, err)
		}
	}
}

func TestMatchPathAndDirectory(t *testing.T) {
	for _, test := range []struct {
		glob, name                    string
		matchesPath, matchesDirectory bool
	}{
		{glob: "web", name: "web/src/app.ts", matchesPath: true, matchesDirectory: true},
		{glob: "web", name: "website/app.ts"},
		{glob: "web/**", name: "web", matchesPath: true, matchesDirectory: true},
		{glob: "web/**", name: "."},
		{glob: "**", name: ".", matchesPath: true, matchesDirectory: true},
		{glob: "apps/web", name: "apps"},
		{glob: "apps/*/src", name: "apps/web/src/a/b.ts", matchesPath: true, matchesDirectory: true},
		{glob: "web/**/*.ts", name: "web", matchesDirectory: true},
		{glob: "web/**/*.ts", name: "web/src", matchesDirectory: true},
		{glob: "web/*.ts", name: "web/src"},
		{glob: "**/*.ts", name: "web"},
		{glob: "**/*.ts", name: "app.ts", matchesPath: true, matchesDirectory: true},
		{glob: "*.ts", name: "web/app.ts"},
		{glob: "app/[id]", name: "app/[id]/page.tsx", matchesPath: true, matchesDirectory: true},
		{glob: "caf\u00e9", name: "cafe\u0301/menu", matchesPath: true, matchesDirectory: true},
		{glob: "web/[", name: "web/a"},
	} {
		if actual := MatchPath([]string{test.glob}, test.name); actual != test.matchesPath {
			t.Errorf("MatchPath(%q, %q) = %t", test.glob, test.name, actual)
		}
		if actual := MatchDirectory([]string{test.glob}, test.name); actual != test.matchesDirectory {
			t.Errorf("MatchDirectory(%q, %q) = %t", test.glob, test.name, actual)
		}
	}
}
