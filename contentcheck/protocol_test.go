package contentcheck

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"dent8/internal/testrepo"
)

func TestEncodePayload(t *testing.T) {
	candidate := newCandidate("a\n\"b\"")
	candidate.Evidence = []Evidence{
		{Kind: "UserStatement", Locator: "cli"},
		{Kind: "ToolOutput", Locator: "ci", Summary: "green"},
		{Kind: "FileSpan", Locator: "go.mod"},
		{Kind: "DerivedFrom", Locator: "repo:app database"},
	}

	line, err := encodePayload(candidate)
	testrepo.RequireNoError(t, err)

	expected := `{"protocol":"dent8.content-check/1","event_id":"ID","fact_id":"ID","event_type":"fact.asserted",` +
		`"subject":{"kind":"repo","key":"app"},"predicate":"note","value":{"kind":"text","text":"a\n\"b\""},` +
		`"source":"source:agent","authority":"low",` +
		`"evidence":[{"kind":"UserStatement","locator":"cli","summary":null},` +
		`{"kind":"ToolOutput","locator":"ci","summary":"green"},` +
		`{"kind":"FileSpan","locator":"go.mod","summary":null},` +
		`{"kind":"DerivedFrom","locator":"repo:app database","summary":null}]}` + "\n"
	if actual := strings.ReplaceAll(string(line), candidate.ID.String(), "ID"); actual != expected {
		t.Errorf("payload = %sexpected  %s", actual, expected)
	}
}

func TestEncodePayloadValueKinds(t *testing.T) {
	for expected, value := range map[string]string{
		`{"kind":"json","json":"{\"a\":1}"}`: `{"a":1}`,
		`{"kind":"redacted"}`:                "",
	} {
		candidate := newCandidate(value)
		candidate.IsJSON = true
		line, err := encodePayload(candidate)
		testrepo.RequireNoError(t, err)

		suffix := `"value":` + expected + `,"source":"source:agent","authority":"low","evidence":[]}` + "\n"
		if !strings.HasSuffix(string(line), suffix) {
			t.Errorf("payload = %sexpected the suffix %s", line, suffix)
		}
	}
}

var invalidOutputs = map[error][]string{
	errEmptyOutput:    {"", " \n"},
	errUnknownVerdict: {"null", "{}", `{"verdict":"ALLOW"}`, `{"Verdict":"allow"}`},
	errMalformedOutput: {
		"allow", `"allow"`, `[{"verdict":"allow"}]`, `{"verdict":true}`, `{"verdict":"allow"`, `{"verdict":"allow"} ok`,
		`{"verdict":"allow"}{"verdict":"reject"}`, "loading\n" + `{"verdict":"allow"}`,
		`{"verdict":"allow","reason":1}`,
		`{"verdict":"reject","verdict":"allow"}`, `{"verdict":"reject","verdic\u0074":"allow"}`,
		`{"verdict":"allow","x":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}",
	},
}

func TestParseResponseRejectsInvalidOutput(t *testing.T) {
	for expected, outputs := range invalidOutputs {
		for _, output := range outputs {
			if _, err := parseResponse([]byte(output)); !errors.Is(err, expected) {
				t.Errorf("parseResponse(%q): error = %v, expected %v", output, err, expected)
			}
		}
	}
}

func FuzzParseVerdict(f *testing.F) {
	f.Add([]byte(`{"verdict":"allow"}`))
	f.Add([]byte(`{"verdict":"taint","reason":"why"}`))
	for _, outputs := range invalidOutputs {
		for _, output := range outputs {
			f.Add([]byte(output))
		}
	}

	f.Fuzz(func(t *testing.T, output []byte) {
		parsed, err := parseResponse(output)
		if err != nil {
			return
		}
		if !strings.Contains(unescapeJSON(string(output)), `"`+string(parsed.Verdict)+`"`) {
			t.Fatalf("verdict %s does not occur in %q", parsed.Verdict, output)
		}

		mark := new(Scanner).Mark(Result{Verdict: parsed.Verdict, Reason: parsed.Reason})
		isTooLong := utf8.RuneCountInString(mark.Summary) > maxReasonRunes
		if !utf8.ValidString(mark.Summary) || isTooLong || FindCredential(mark.Summary) != "" {
			t.Fatalf("%q produced the invalid mark %+v", output, mark)
		}
	})
}
