package jsonc

import (
	"errors"
	"strings"
	"testing"
)

func mustParse(t *testing.T, content string) *File {
	t.Helper()
	file, err := Parse(content)
	if err != nil {
		t.Fatalf("Parse(%q): %v", content, err)
	}
	return file
}

func TestAddPreservesFormatAndRemoveRestoresContent(t *testing.T) {
	for _, test := range []struct{ name, original, expected string }{
		{"empty object", "{}\n", "{\n  \"b\": 2\n}\n"},
		{"single line", `{"a":1}`, `{"a":1,"b":2}`},
		{"tabs", "{\n\t\"a\": 1\n}", "{\n\t\"a\": 1,\n\t\"b\": 2\n}"},
		{"BOM and CRLF", "\ufeff{\r\n \"a\": 1\r\n}\r\n", "\ufeff{\r\n \"a\": 1,\r\n \"b\": 2\r\n}\r\n"},
		{"trailing comma", "{\n  \"a\": 1,\n}", "{\n  \"a\": 1,\n  \"b\": 2,\n}"},
		{"line comment", "{\n  \"a\": 1 // one\n}", "{\n  \"a\": 1, // one\n  \"b\": 2\n}"},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := mustParse(t, test.original)
			if err := file.Root().Add("b", "2"); err != nil {
				t.Fatal(err)
			}
			if actual := file.String(); actual != test.expected {
				t.Fatalf("after Add: %q, expected %q", actual, test.expected)
			}

			file = mustParse(t, test.expected)
			isModified := file.Root().Remove(file.Root().Get("b").IsSame)
			if actual := file.String(); !isModified || actual != test.original {
				t.Errorf("Remove = %t with content %q, expected true and %q", isModified, actual, test.original)
			}
		})
	}
}

func TestParseRejectsInvalidSettings(t *testing.T) {
	for content, expected := range map[string]error{
		`[]`:                               ErrNotObject,
		`{"a": {"b": 1, "b": 2}}`:          ErrDuplicateKey,
		strings.Repeat("[", maxBrackets+1): ErrTooComplex,
	} {
		if _, err := Parse(content); !errors.Is(err, expected) {
			t.Errorf("Parse(%.30q) returned %v, expected %v", content, err, expected)
		}
	}
}

func TestEnsureKeepsExistingMember(t *testing.T) {
	root := mustParse(t, `{"list": ["x"]}`).Root()

	member, err := root.Ensure("list", "[]")
	if err != nil || member.JSON() != `["x"]` {
		t.Errorf("Ensure returned %s and %v, expected the existing array", member.JSON(), err)
	}
	if _, err := root.Ensure("list", "{}"); !errors.Is(err, ErrWrongType) {
		t.Errorf("Ensure with an object returned %v, expected %v", err, ErrWrongType)
	}
	if root.Get("list", "x").Exists() {
		t.Error("Get treated an array element as a member name")
	}
}
