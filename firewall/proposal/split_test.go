package proposal

import (
	"slices"
	"testing"

	"dent8/internal/errcode"
)

func TestSplitLine(t *testing.T) {
	for line, expected := range map[string][]string{
		`{"a":"}{"}`:              {`{"a":"}{"}`},
		`{"a":1}{"b":2} {"c":3},`: {`{"a":1}`, `{"b":2}`, `{"c":3}`},
		`{"a":1}\n{"b":2}\n`:      {`{"a":1}`, `{"b":2}`},
		`{"a":1,"a":2}{"b":`:      {`{"a":1,"a":2}`, `{"b":`},
		`[{"a":1}]`:               {`[{"a":1}]`},
		``:                        {``},
	} {
		if actual := SplitLine(line); !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q, expected %q", line, actual, expected)
		}
	}
}

func TestDecodeListFields(t *testing.T) {
	for field, expected := range map[string]StringList{
		`["a","b"]`: {"a", "b"}, `"a, b"`: {"a, b"}, `" [\"a\", \"b\"]"`: {"a", "b"},
		`"[ci] failed"`: {"[ci] failed"}, `"[1]"`: {"[1]"}, `"[]"`: nil, `""`: nil, `null`: nil,
	} {
		request, err := Decode([]byte(`{"cite":` + field + `,"evidence":` + field + `}`))
		if err != nil || !slices.Equal(request.Cite, expected) || !slices.Equal(request.Evidence, expected) {
			t.Errorf("%s: got %q, %q, %v, expected %q", field, request.Cite, request.Evidence, err, expected)
		}
	}
	for _, line := range []string{`{"cite":5}`, `{"cite":[5]}`, `{"evidence":{}}`, `{"cites":"a"}`} {
		if _, err := Decode([]byte(line)); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%s: got %v, expected %s", line, err, errcode.InvalidArgument)
		}
	}
}
