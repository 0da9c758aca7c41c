package fact

import (
	"strings"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

func TestParseValue(t *testing.T) {
	for raw, expected := range map[string]Value{
		`"  a b "`:                        Text("a b"),
		`{ "b": [1, true], "a":"\u0041"}`: {Kind: KindJSON, JSON: `{"a":"A","b":[1,true]}`},
		`3.10`:                            {Kind: KindJSON, JSON: `3.10`},
		`12345678901234567890`:            {Kind: KindJSON, JSON: `12345678901234567890`},
	} {
		if actual, err := ParseValue([]byte(raw)); err != nil || actual != expected || actual.Validate() != nil {
			t.Errorf("%s: got %v, %v, expected %v", raw, actual, err, expected)
		}
	}
}

func TestParseValueLimitsDepth(t *testing.T) {
	nestArrays := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }

	if _, err := ParseValue(nestArrays(primitive.MaxJSONDepth)); err != nil {
		t.Error(err)
	}
	if _, err := ParseValue(nestArrays(primitive.MaxJSONDepth + 1)); !errcode.Is(err, errcode.LimitExceeded) {
		t.Errorf("got %v, expected %s", err, errcode.LimitExceeded)
	}
}

func TestValidateRejectsNonCanonicalValues(t *testing.T) {
	for _, value := range []Value{
		{Kind: KindText, Text: " a"},
		{Kind: KindJSON, JSON: `{ }`},
		{Kind: KindJSON, JSON: `"a"`},
		{Kind: KindJSON, JSON: `{"a":1,"a":2}`},
		{Kind: KindText, JSON: "1"},
		{Kind: "x", Text: "a"},
	} {
		if err := value.Validate(); !errcode.Is(err, errcode.InvalidArgument) {
			t.Errorf("%#v: got %v, expected %s", value, err, errcode.InvalidArgument)
		}
	}
}

func TestValueHashCoversKind(t *testing.T) {
	if Text("1").Hash() == (Value{Kind: KindJSON, JSON: "1"}).Hash() {
		t.Error("a text value and a JSON value have the same hash")
	}
}

func TestExpiresAt(t *testing.T) {
	for _, test := range []struct {
		claim    Claim
		expected primitive.Time
	}{
		{claim: Claim{At: 10}, expected: 0},
		{claim: Claim{At: 10, TTL: 5}, expected: 15},
		{claim: Claim{At: 10, ValidFrom: 100, TTL: 5}, expected: 105},
		{claim: Claim{At: 10, TTL: 5, ValidTo: 12}, expected: 12},
		{claim: Claim{At: 10, TTL: 5, ValidTo: 99}, expected: 15},
	} {
		if actual := test.claim.ExpiresAt(); actual != test.expected {
			t.Errorf("%+v: got %d, expected %d", test.claim, actual, test.expected)
		}
	}
}

func TestCitationLineRanges(t *testing.T) {
	for lines, isValid := range map[[2]int]bool{
		{0, 0}: true, {1, 1}: true, {2, 1 << 30}: true,
		{0, 1}: false, {1, 0}: false, {3, 2}: false, {-1, -1}: false, {1, 1<<30 + 1}: false,
	} {
		citation := Citation{Path: "a.go", From: lines[0], To: lines[1]}
		if err := citation.Validate(); (err == nil) != isValid {
			t.Errorf("lines %v: got %v, expected valid = %t", lines, err, isValid)
		}
	}
}
