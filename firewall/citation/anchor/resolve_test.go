package anchor_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"dent8/firewall/citation/anchor"
)

type spanCase struct {
	spec     string
	content  string
	from, to int
}

func listSpanCases() []spanCase {
	return []spanCase{
		{spec: "a.go#Get", from: 3, to: 5, content: "package p\n// Doc.\nfunc (s *S[T]) Get() {\n_ = `}`\n}\n"},
		{spec: "a.go#B", from: 4, to: 4, content: "package p\nconst (\nA = iota\nB\n)\n"},
		{spec: "a.ts#load", from: 2, to: 4,
			content: "let a\nexport function load<T>(): { a: T } {\nreturn /}/\n}\nlet b\n"},
		{spec: "a.ts#C.get", from: 3, to: 6, content: "class C {\nn = 1\n@memo()\nget() {\nreturn `${'}'}`\n}\n}\n"},
		{spec: "a.ts#Mode", from: 1, to: 3, content: "type Mode =\n| 'a'\n| 'b'\nlet x\n"},
		{spec: "a.tsx#View", from: 1, to: 3, content: "const View = <T,>() => (\n<p>it's {1} :)</p>\n)\nlet x\n"},
		{spec: "a.js#default.fetch", from: 2, to: 3, content: "export default {\nasync fetch() {\n},\nb: 1\n}\n"},
		{spec: "a.js#Queue.push", from: 1, to: 2, content: "Queue.prototype.push = function () {\n}\nrun()\n"},
		{spec: "a.py#C.m", from: 2, to: 5,
			content: "class C:\n  @cache\n  def m(s):\n    return '''\nx'''\n  # c\n  n = 1\n"},
		{spec: "tool#LIMIT", from: 2, to: 3, content: "#!/usr/bin/env python3\nLIMIT: int = (\n1)\n"},
		{spec: "a.rs#P::get", from: 2, to: 5,
			content: "impl<'a> T for P<'a> {\n#[inline]\nfn get() {\nr#\"}\"#; '}';\n}\n}\n"},
		{spec: "A.java#run", from: 2, to: 4, content: "class A {\n@T(a = {1})\n<X> void run() throws E {\n}\n}\n"},
		{spec: "A.java#A", from: 1, to: 3, content: "class A {\nA() {}\n}\n"},
		{spec: "a.c#f", from: 2, to: 8,
			content: "int f(void);\nint f(void) {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}\n"},
		{spec: "a.h#point", from: 1, to: 3, content: "typedef struct {\nint x;\n} point;\n"},
		{spec: "a.h#MAX", from: 1, to: 2, content: "#define MAX(a) \\\n(a)\nint b;\n"},
		{spec: "a.cc#B::B", from: 2, to: 4,
			content: "namespace n {\ntemplate <class T>\nB<T>::B() : a{1}, b(2) {\n}\n}\n"},
		{spec: "a.cs#Size", from: 3, to: 4,
			content: "namespace N;\nclass C {\n[Key]\npublic int Size { get; } = 1;\n}\n"},
		{spec: "a.rb#C#ok?", from: 2, to: 6, content: "class C\ndef ok?\nputs <<~T if a\nend\nT\nend\nend\n"},
		{spec: "a.rb#self.run", from: 1, to: 4, content: "def self.run\nwhile a do\nend\nend\ndef run; end\n"},
		{spec: "a.sh#deploy", from: 2, to: 6, content: "A=1\ndeploy() {\ncat <<E\n}\nE\n}\n"},
		{spec: "Makefile#test", from: 2, to: 5, content: ".PHONY: test\ntest lint: a\n\tb \\\n  c\n\td\n\nall:\n"},
		{spec: "Makefile#FLAGS", from: 1, to: 1, content: "export FLAGS ?= -v\nall:\n"},
		{spec: "a.md#Set up", from: 2, to: 6, content: "# T\n## Set up\n```\n# no\n```\n### Sub\n\n## Next\n"},
		{spec: "a.md#use-go-1", from: 5, to: 6, content: "---\na: 1\n---\n# Use `go`\nUse go\n======\n"},
		{spec: "a.json#/a/1", from: 3, to: 4, content: "{ // c\n\"a\": [1,\n{\n},],\n}"},
		{spec: "a.yml#/a/b", from: 2, to: 4, content: "a:\n  b:\n    - 1\n    - 2\n\n  # c\n  d: 1\n"},
		{spec: "a.yml#/1/k", from: 3, to: 3, content: "k: 1\n---\nk: 2\n"},
		{spec: "a.toml#/a/b", content: "[a]\nb = 1\n"},
		{spec: "a.js#text=f('a', b)", from: 2, to: 5, content: "x\nf(\n\"a\",\nb,\n)\n"},
	}
}

func encodeUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestResolveSpanInEveryEncoding(t *testing.T) {
	for _, test := range listSpanCases() {
		t.Run(test.spec, func(t *testing.T) {
			expected := requireMatch(t, test.spec, test.content)
			if expected.Span != newSpan(test.from, test.to) || len(expected.Content) == 0 {
				t.Fatalf("span = %v, content = %q; expected %d-%d", expected.Span, expected.Content, test.from, test.to)
			}

			crlf := strings.ReplaceAll(test.content, "\n", "\r\n")
			variants := []string{"\uFEFF" + crlf, encodeUTF16(crlf), strings.TrimSuffix(test.content, "\n")}
			for _, variant := range variants {
				actual := requireMatch(t, test.spec, variant)
				if actual.Span != expected.Span || !bytes.Equal(actual.Content, expected.Content) {
					t.Errorf("match in %q = %v %q; expected %q", variant, actual.Span, actual.Content, expected.Content)
				}
			}
		})
	}
}

func TestResolveErrors(t *testing.T) {
	aliases := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
	for index := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%[2]d, *a%[2]d]\n", index+1, index)
	}

	tests := []struct {
		spec       string
		content    string
		code       anchor.Code
		candidates []string
	}{
		{spec: "a.py#lod", content: "save = 1\nload = 2\n", code: anchor.NotFound,
			candidates: []string{"load", "save"}},
		{spec: "a.js#f", content: "class A { f() {} }\nclass B { f() {} }", code: anchor.Ambiguous,
			candidates: []string{"A.f", "B.f"}},
		{spec: "a.md#Use", content: "# Use\n# Use\n", code: anchor.Ambiguous, candidates: []string{"use", "use-1"}},
		{spec: "a.json#/a/c", content: `{"a": {"b/": 1}}`, code: anchor.NotFound, candidates: []string{"/a/b~1"}},
		{spec: "a.json#/00", content: `[1]`, code: anchor.NotFound, candidates: []string{"/0"}},
		{spec: "a.txt#text=a b", content: "ab", code: anchor.NotFound},
		{spec: "a.json#/a", content: `{"a":`, code: anchor.InvalidSyntax},
		{spec: "a.txt#name", code: anchor.Unsupported},
		{spec: "a.go#/a", code: anchor.Unsupported},
		{spec: "exists:a.go", code: anchor.Unsupported},
		{spec: "a.txt#text=a", content: strings.Repeat("a", anchor.MaxFileSize+1), code: anchor.LimitExceeded},
		{spec: "a.json#/0", content: strings.Repeat("[", 2000), code: anchor.LimitExceeded},
		{spec: "a.toml#/a", content: strings.Repeat("a.", 2000) + "a = 1", code: anchor.LimitExceeded},
		{spec: "a.js#f", content: strings.Repeat("`${", 2000), code: anchor.LimitExceeded},
		{spec: "a.sh#f", content: strings.Repeat("$(", 20000), code: anchor.InvalidSyntax},
		{spec: "a.md#f", content: strings.Repeat(">", 2000), code: anchor.LimitExceeded},
		{spec: "a.yml#/a40", content: aliases, code: anchor.LimitExceeded},
	}
	for _, test := range tests {
		_, err := resolveSpec(t, test.spec, test.content)
		actual, ok := errors.AsType[*anchor.Error](err)
		if !ok || actual.Code != test.code || !slices.Equal(actual.Candidates, test.candidates) {
			t.Errorf("Resolve(%q) error = %v; expected %v with %q", test.spec, err, test.code, test.candidates)
		}
	}
}

func TestOverloadsAreOneSymbol(t *testing.T) {
	content := "class A {\nvoid f() {}\nint g;\nvoid f(int a) {}\n}\n"
	match := requireMatch(t, "A.java#f", content)
	if match.Anchor.Target != "A.f" || !slices.Equal(match.Overloads, []anchor.Span{newSpan(2, 2), newSpan(4, 4)}) {
		t.Errorf("match = %v with overloads %v", match.Anchor, match.Overloads)
	}

	reordered := requireMatch(t, "A.java#f", "class A {\nvoid f(int a) {}\nvoid f() {}\n}\n")
	if !bytes.Equal(reordered.Content, match.Content) {
		t.Errorf("reordered content = %q; expected %q", reordered.Content, match.Content)
	}
	changed := requireMatch(t, "A.java#f", strings.Replace(content, "int a", "long a", 1))
	if bytes.Equal(changed.Content, match.Content) {
		t.Error("the content does not depend on the second overload")
	}
}

func TestMutatedSourceDoesNotPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	cases := listSpanCases()
	for _, test := range cases {
		parsed, _ := anchor.Parse(test.spec)
		for range 100 {
			other := cases[random.IntN(len(cases))].content
			content := test.content[:random.IntN(len(test.content))] + other[random.IntN(len(other)):]
			content = content[:len(content)-random.IntN(len(content))/2]
			file := anchor.NewFile(parsed.Path, []byte(content))

			// Tokenized languages accept any input, so InvalidSyntax would be a recovered panic.
			_, err := file.Resolve(parsed)
			if errors.Is(err, anchor.InvalidSyntax) && parsed.Kind != anchor.Pointer && parsed.Path != "a.sh" {
				t.Fatalf("Resolve(%q) in %q: %v", test.spec, content, err)
			}

			span := newSpan(1+random.IntN(file.LineCount()), file.LineCount())
			file.Suggest(span)
			fingerprint, err := file.Fingerprint(span)
			if _, ok := file.Find(fingerprint, span); err == nil && !ok {
				t.Fatalf("lines %v of %s %q are not found in the same content", span, parsed.Path, content)
			}
		}
	}
}
