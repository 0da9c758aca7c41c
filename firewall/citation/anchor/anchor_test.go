package anchor_test

import (
	"errors"
	"testing"

	"dent8/firewall/citation/anchor"
)

func TestParseRoundTrip(t *testing.T) {
	tests := map[string]anchor.Anchor{
		"a.go#Store.Get":         {Kind: anchor.Symbol, Path: "a.go", Target: "Store.Get"},
		"a.ts#Cache.#size":       {Kind: anchor.Symbol, Path: "a.ts", Target: "Cache.#size"},
		"a.c#L2Cache":            {Kind: anchor.Symbol, Path: "a.c", Target: "L2Cache"},
		"a.json#/exports/.~1cli": {Kind: anchor.Pointer, Path: "a.json", Target: "/exports/.~1cli"},
		"a.json#text=pnpm@10. #": {Kind: anchor.Text, Path: "a.json", Target: "pnpm@10. #"},
		"exists:docs/*.md":       {Kind: anchor.Exists, Path: "docs/*.md"},
	}
	for spec, expected := range tests {
		actual, err := anchor.Parse(spec)
		if err != nil || actual != expected || actual.String() != spec {
			t.Errorf("Parse(%q) = %#v, %v; expected %#v", spec, actual, err, expected)
		}
	}
}

func TestParseErrors(t *testing.T) {
	tests := map[anchor.Code][]string{
		anchor.NotAnchor:     {"a.go", "a.go:3-4", "a.go#L3", "a.go#L3-L4", "a.go#L3-4"},
		anchor.InvalidAnchor: {"#Get", "a.go#", "a.go#text=", "a.go#text= ", "a.json#/a~2", "exists:", "exists:[a"},
	}
	for expected, specs := range tests {
		for _, spec := range specs {
			if _, err := anchor.Parse(spec); !errors.Is(err, expected) {
				t.Errorf("Parse(%q) error = %v; expected %v", spec, err, expected)
			}
		}
	}
}

func resolveSpec(t *testing.T, spec, content string) (anchor.Match, error) {
	t.Helper()
	parsed, err := anchor.Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return anchor.NewFile(parsed.Path, []byte(content)).Resolve(parsed)
}

func requireMatch(t *testing.T, spec, content string) anchor.Match {
	t.Helper()
	match, err := resolveSpec(t, spec, content)
	if err != nil {
		t.Fatal(err)
	}
	return match
}

func newSpan(from, to int) anchor.Span {
	return anchor.Span{From: from, To: to}
}
