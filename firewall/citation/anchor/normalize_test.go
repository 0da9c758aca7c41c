package anchor_test

import (
	"bytes"
	"testing"
)

// contentPair is an anchor followed by two versions of its file.
type contentPair [3]string

func assertContentEquality(t *testing.T, expected bool, pairs []contentPair) {
	t.Helper()
	for _, pair := range pairs {
		before := requireMatch(t, pair[0], pair[1]).Content
		after := requireMatch(t, pair[0], pair[2]).Content
		if bytes.Equal(before, after) != expected {
			t.Errorf("%s: contents are %q and %q; expected equality = %t", pair[0], before, after, expected)
		}
	}
}

func TestFormattingPreservesContent(t *testing.T) {
	assertContentEquality(t, true, []contentPair{
		{"a.go#f", "package p\nfunc f(){if (a){g(0XFF);h()}}",
			"package p\nfunc f() {\nif a {\ng(\n0xFF, // c\n)\nh()\n}\n}"},
		{"a.go#A", "package p\nconst A = 1", "package p\nconst (\nB = 2\nA = 1\n)"},
		{"a.ts#f", `const f = x => ({'a': 'it\'s', b: .50})`, "const f = (x) => ({\na: \"it's\",\nb: 0.5,\n});"},
		{"a.ts#f", "const f = (x: T) => 1", "const f = (\nx: T,\n) => 1"},
		{"a.py#b", "a = b = c = 1", "a = (\nb\n) = c = 1"},
		{"a.py#a", "a = b in (1, 2) or br'x'", "a = (\nb in (1, 2,)\nor rb'x')"},
		{"a.rs#f", "fn f() { use a::{B, a}; b?.c(); }", "fn f() { use a::{a, B}; b?\n.c(); }"},
		{"a.ts#T", "type T = 'a' | {a: 1, b: 2}", "type T =\n| \"a\"\n| { a: 1; b: 2 };"},
		{"a.js#f", "function f() { return a && b || new C }", "function f() {\nreturn (\n(a && b) ||\nnew C()\n);\n}"},
		{"a.jsx#v", "const v = <p a='1'>x y <b/></p>", "const v = (\n<p a=\"1\">\nx\ny{\" \"}\n<b />\n</p>\n);"},
		{"a.py#f", "def f(a,b):\n\tif a: return 'x'+b",
			"def f(\n a,\n b,\n):\n  if a:\n    return (\n\"x\"\n+ b\n)  # c\n"},
		{"a.py#C", "class C():\n '''A\n b. '''\n x = 1; y = 2",
			"class C:\n    \"\"\"A\n    b.\"\"\"\n\n    x = 1\n    y = 2\n"},
		{"a.rs#f", "fn f() { match a { A => g(1), B => return } }",
			"fn f() { match a { A => { g(1,) } B => { return; } } }"},
		{"a.c#f", "int f(int **a){return 1;}", "int\nf(int * *a)\n{\n/* c */\nreturn 1;\n}"},
		{"a.rb#f", "def f; g('a'); end", "def f\n  g(\n\"a\",\n)\nend"},
		{"a.sh#f", "function f { if a; then b  $( c ); fi; }", "f() {\n# c\nif a\nthen\nb \\\n$(c)\nfi\n}"},
		{"Makefile#a", "a:b c\n\tx y\n", "a: b \\\n c # d\n\n\tx \\\n\t y\n"},
		{"a.md#a", "A\n=\n* b *c* d\n\n|e|f|\n|-|-|\n",
			"# A\n\n- b _c_\n  d\n\n<!-- c -->\n\n| e | f |\n| --- | --- |\n"},
		{"a.json#/a", `{"a":{"b":1.0,"c":"\u0041"}}`, "{\"a\": {\n\"c\": \"A\", // c\n\"b\": 1,\n}}"},
		{"a.yml#/a", "a: {b: [x, 'y z'], c: 1}", "d: &d\n  c: 1\na:\n  <<: *d\n  b:\n  - \"x\"\n  - y\n    z\n"},
		{"a.toml#/a", "a = {b = 'x', c = 1_000}", "[a]\nc = 1000\nb = \"x\" # c\n"},
	})
}

func TestEditsChangeContent(t *testing.T) {
	assertContentEquality(t, false, []contentPair{
		{"a.go#B", "package p\nconst (\nA = iota\nB\n)", "package p\nconst (\nA = iota\nC\nB\n)"},
		{"a.js#a", "const a = 'x y'", "const a = 'x  y'"},
		{"a.js#a", "const a = '// x'", "const a = '// y'"},
		{"a.js#a", "const a = (b + c) * d", "const a = b + c * d"},
		{"a.js#a", "const a = ((b + c)) * d", "const a = b + c * d"},
		{"a.js#a", "const a = b - (c - d)", "const a = b - c - d"},
		{"a.js#a", "const a = (b || c) && d", "const a = b || c && d"},
		{"a.js#a", "const a = !(b && c)", "const a = !b && c"},
		{"a.js#a", "const a = (await b).c", "const a = await b.c"},
		{"a.js#a", "const a = (b ? c : d) ? e : f", "const a = b ? c : d ? e : f"},
		{"a.js#a", "const a = (b => c)(d)", "const a = b => c(d)"},
		{"a.js#f", "function f() { return a }", "function f() { return\na }"},
		{"a.py#f", "def f():\n  if a:\n    b\n  c\n", "def f():\n  if a:\n    b\n    c\n"},
		{"a.py#a", "a = (1,)", "a = (1)"},
		{"a.py#a", "a = f((1, 2))", "a = f(1, 2)"},
		{"a.py#a", "a = not (b or c)", "a = not b or c"},
		{"a.py#a", "a = b'x'", "a = 'x'"},
		{"a.rs#f", "fn f() { a }", "fn f() { a; }"},
		{"a.c#A", "#define A(x) y", "#define A (x) y"},
		{"a.rb#A", "A = '#{b}'", "A = \"#{b}\""},
		{"a.sh#f", "f() { a b; }", "f() { a\nb; }"},
		{"a.sh#f", "f() { a '$b'; }", "f() { a \"$b\"; }"},
		{"a.sh#f", "f() { a $(b)c; }", "f() { a $(b) c; }"},
		{"Makefile#a", "a:\n\tb\n\tc=1\n", "a:\n\tb\nc=1\n"},
		{"a.md#a", "# A\n- b\n- c\n", "# A\n- b\n  - c\n"},
		{"a.md#a", "# A\n`b | c`\n", "# A\n`b || c`\n"},
		{"a.json#/a", `{"a": 9007199254740993}`, `{"a": 9007199254740992}`},
		{"a.json#/a", `{"a": [1, 2]}`, `{"a": [2, 1]}`},
		{"a.yml#/a", "a: 1", "a: '1'"},
		{"a.yml#/a", "a: 3.1", "a: 3.10"},
	})
}

// Stored hashes depend on these exact bytes.
func TestNormalizedContentIsStable(t *testing.T) {
	tests := [][3]string{
		{"a.go#A", "package p\nconst A = f(1)", "const A =f ( 1 ) "},
		{"a.ts#a", "const a = {b: 'c'};", `const a ={ b :"c" } `},
		{"a.py#f", "def f():\n  return 1\n", "def f ( ) :<indent> return 1 "},
		{"a.md#a", "# A\nb _c_\n", "# A ; b *c* "},
		{"a.json#/a", `{"a": {"c": 10, "b": [null]}}`, `{"b":[null],"c":1e1}`},
	}
	for _, test := range tests {
		if actual := string(requireMatch(t, test[0], test[1]).Content); actual != test[2] {
			t.Errorf("%s: content = %q; expected %q", test[0], actual, test[2])
		}
	}
}
