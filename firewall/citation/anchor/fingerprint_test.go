package anchor_test

import (
	"errors"
	"testing"

	"dent8/firewall/citation/anchor"
)

func TestFindLines(t *testing.T) {
	tests := []struct {
		path          string
		before, after string
		// expected is zero if the cited lines must not be found.
		cited, expected anchor.Span
	}{
		{path: "a.ts", before: "f('a', 1)\n", after: "g();\nf(\n\"a\",\n1,\n);\n",
			cited: newSpan(1, 1), expected: newSpan(2, 5)},
		{path: "a.ts", before: "f({\na: 1,\n})", after: "f({ b: 2, a: 1 })",
			cited: newSpan(2, 2), expected: newSpan(1, 1)},
		{path: "a.ts", before: "let a = 1\n", after: "let a = 1 + b\n", cited: newSpan(1, 1)},
		{path: "a.ts", before: "run()\n", after: "// run()\n", cited: newSpan(1, 1)},
		{path: "a.go", before: "// a b\nx\n", after: "y\n//  a b\n", cited: newSpan(1, 1), expected: newSpan(2, 2)},
		{path: "a.py", before: "a\nb\nc\nd\n", after: "d\nx\nx\nx\nd\nd\n",
			cited: newSpan(4, 4), expected: newSpan(5, 5)},
		{path: "a.py", before: "if a:\n b\n c\n", after: "if a:\n b\nc\n", cited: newSpan(1, 3)},
		{path: "a.md", before: "a b\nc d\n", after: "a\nb c\nd\n", cited: newSpan(2, 2), expected: newSpan(2, 3)},
		{path: "a.yml", before: "a: [x, 'y']\n", after: "b: 1\na:\n- x\n- y\n",
			cited: newSpan(1, 1), expected: newSpan(2, 4)},
		{path: "a.yml", before: "a: |\n  x\n  y\n", after: "a: |\n  z\n  y\n",
			cited: newSpan(3, 3), expected: newSpan(3, 3)},
		{path: "a.py", before: "(a or\nb)", after: "(a\nor b)", cited: newSpan(1, 1), expected: newSpan(1, 2)},
		{path: "a.py", before: "#a\n", after: "# a\n", cited: newSpan(1, 1), expected: newSpan(1, 1)},
		{path: "a.txt", before: "node 26\n", after: "node 26 or 28\n", cited: newSpan(1, 1)},
	}
	for _, test := range tests {
		fingerprint, err := anchor.NewFile(test.path, []byte(test.before)).Fingerprint(test.cited)
		if err != nil {
			t.Fatal(err)
		}
		stored, err := anchor.ParseFingerprint(fingerprint.String())
		if err != nil {
			t.Fatal(err)
		}

		actual, ok := anchor.NewFile(test.path, []byte(test.after)).Find(stored, test.cited)
		if actual != test.expected || ok != (test.expected != anchor.Span{}) {
			t.Errorf("Find(%q) in %q = %v, %t; expected %v", test.before, test.after, actual, ok, test.expected)
		}
	}
}

func TestFindWholeFile(t *testing.T) {
	fingerprint, err := anchor.NewFile("a.js", []byte("f('a')")).Fingerprint(anchor.Span{})
	if err != nil {
		t.Fatal(err)
	}
	for content, expected := range map[string]bool{"// c\nf(\"a\");\n": true, "f('a')\ng()": false, "": false} {
		if _, ok := anchor.NewFile("a.js", []byte(content)).Find(fingerprint, anchor.Span{}); ok != expected {
			t.Errorf("Find in %q = %t; expected %t", content, ok, expected)
		}
	}
}

func TestFingerprintRejectsInvalidRange(t *testing.T) {
	file := anchor.NewFile("a.go", []byte("a\n\nb\n"))
	for _, span := range []anchor.Span{newSpan(0, 1), newSpan(3, 4), newSpan(3, 1), newSpan(2, 2)} {
		if _, err := file.Fingerprint(span); !errors.Is(err, anchor.InvalidRange) {
			t.Errorf("Fingerprint(%v) error = %v; expected InvalidRange", span, err)
		}
	}
}

func TestSuggest(t *testing.T) {
	const goSource = "package p\n\n// Doc.\nfunc (T) F() {\ng()\n}\n\nvar a = 1\n"
	const tomlSource = "[a]\nb = 1\nc = [\n2]\n[d]\ne = 1\n"
	tests := []struct {
		path     string
		content  string
		span     anchor.Span
		expected string
	}{
		{path: "a.go", content: goSource, span: newSpan(3, 7), expected: "a.go#T.F"},
		{path: "a.go", content: goSource, span: newSpan(4, 5)},
		{path: "a.go", content: goSource, span: newSpan(4, 8)},
		{path: "a.js", content: "let a = 1; let b = 2\n", span: newSpan(1, 1)},
		{path: "a.py", content: "class C:\n  def f(s):\n    pass\n", expected: "a.py#C"},
		{path: "a.py", content: "class C:\n  def f(s):\n    pass\n", span: newSpan(2, 3), expected: "a.py#C.f"},
		{path: "a.md", content: "# A\nb\n## C d\ne\n", span: newSpan(3, 4), expected: "a.md#c-d"},
		{path: "a.json", content: "{\n\"a\": {\n\"b/c\": 1,\n\"d\": 2\n}\n}",
			span: newSpan(3, 3), expected: "a.json#/a/b~1c"},
		{path: "a.json", content: "{\n\"a\": 1, \"b\": 2\n}", span: newSpan(2, 2)},
		{path: "a.yml", content: "a:\n  b: 1\nc: 2\n", span: newSpan(1, 2), expected: "a.yml#/a"},
		{path: "a.toml", content: tomlSource, span: newSpan(3, 4), expected: "a.toml#/a/c"},
		{path: "a.toml", content: tomlSource, span: newSpan(1, 4), expected: "a.toml#/a"},
		{path: "a.toml", content: tomlSource, span: newSpan(1, 2)},
		{path: "a.toml", content: tomlSource, span: newSpan(2, 4)},
	}
	for _, test := range tests {
		actual, ok := anchor.NewFile(test.path, []byte(test.content)).Suggest(test.span)
		if ok != (test.expected != "") || (ok && actual.String() != test.expected) {
			t.Errorf("Suggest(%v) in %q = %v, %t; expected %q", test.span, test.content, actual, ok, test.expected)
		}
	}
}
