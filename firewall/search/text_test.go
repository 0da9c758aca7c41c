package search

import (
	"slices"
	"strings"
	"testing"
)

func TestTokenize(t *testing.T) {
	for text, expected := range map[string]string{
		"parseHTTPHeader":        "parsehttphead pars http header",
		"parse_http_header":      "parsehttphead pars http header",
		"TypeScript-based":       "typescriptbas typescript type script base",
		"src/db/pool.go":         "src db pool go",
		"URLs e2e --dry-run":     "url e2e dryrun dri run",
		"Ｃａｆé cafe\u0301 Straße": "cafe cafe strass",
		"time\u200bout":          "timeout",
		"the user’s don't":       "the user dont",
		"数据库API":                 "数 据 数据 库 据库 api",
		"\xff\x00 _ -":           "",
	} {
		var terms []string
		for _, token := range tokenize(text) {
			terms = append(terms, token.term)
		}

		if actual := strings.Join(terms, " "); actual != expected {
			t.Errorf("tokenize(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestMatcher(t *testing.T) {
	const text = "The timeouts of integration tests are 5 s in JavaScript => see retry_policy. 数据库迁移"

	for query, expected := range map[string]bool{
		"":                 true,
		"test timeout":     true,
		"TIMEOUT testing":  true,
		"test deadline":    false,
		"the test":         true,
		"not test":         false,
		"timeout 5":        true,
		"timeout 6":        false,
		"test x":           false,
		"javascript":       true,
		"retryPolicy":      true,
		"retrypolicy":      true,
		"integration-test": true,
		"retryBudget":      false,
		"=>":               true,
		"++":               false,
		"迁移 数据库":           true,
		"库":                true,
		"数据表":              false,
		"heading timeout":  true,
	} {
		if actual := NewMatcher(query).Match(text, "Heading"); actual != expected {
			t.Errorf("Match for query %q = %t, expected %t", query, actual, expected)
		}
	}
}

func TestExtractPaths(t *testing.T) {
	text := "Edit `src/db/pool.go:12`, (./Makefile.am) and docs/. See .gitignore, e.g. in v1.2.3 and/or 1/2; " +
		"not https://example.com/a.html, os.Exit or client.close(). Then src/db/pool.go."
	expected := []string{"src/db/pool.go", "Makefile.am", "docs", ".gitignore"}

	if actual := ExtractPaths(text); !slices.Equal(actual, expected) {
		t.Errorf("ExtractPaths = %q, expected %q", actual, expected)
	}
}

func FuzzAnalyze(f *testing.F) {
	f.Add("fooBar_baz 数据 a/b.c it's", "src/**/*.{go,ts}")
	f.Add("İǅ\xffÀB'", "{a/b,c}/[x")
	f.Add(strings.Repeat("é", 200), "/")

	f.Fuzz(func(t *testing.T, text, glob string) {
		document := Document{ID: 1, Text: text, AppliesTo: []string{glob}, CitedPaths: []string{glob}}
		for term := range Analyze(document).Postings {
			if term == "" || len(term) > 3*maxPathBytes+2 {
				t.Errorf("term %q has invalid length %d", term, len(term))
			}
		}

		if !NewMatcher(text).Match(text) {
			t.Errorf("text %q does not match itself", text)
		}

		MatchDirectory([]string{glob}, text)
		if _, err := Deliver(NewMemoryIndex(document), NewQuery(text, []string{glob}), Options{}); err != nil {
			t.Error(err)
		}
	})
}
