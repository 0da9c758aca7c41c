package rustlog_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"dent8/cmd/dent8/internal/importer/rustlog"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

const startTime = 1767225600000 // of the sample; each line is a second later

func readSample(t *testing.T) string {
	data, err := os.ReadFile("testdata/memory.jsonl")
	testrepo.RequireNoError(t, err)
	return strings.ReplaceAll(string(data), "\r", "")
}

func requireRead(t *testing.T, content string) *rustlog.Log {
	t.Helper()
	log, err := rustlog.Read(strings.NewReader(content))
	testrepo.RequireNoError(t, err)
	return log
}

func TestRead(t *testing.T) {
	newName := func(kind, key, predicate string) primitive.Name {
		return primitive.Name{Subject: primitive.Subject{Kind: kind, Key: key}, Predicate: predicate}
	}
	expected := &rustlog.Log{
		Facts: []rustlog.Fact{
			{
				Line: 2, ID: "fact:db2", Name: newName("repo", "shop", "database"),
				Value:     fact.Text("postgres"),
				Authority: primitive.High, Source: "source:owner", Contested: true,
			},
			{
				Line: 7, ID: "fact:ports", Name: newName("repo", "shop", "ports"),
				Value:     fact.Value{Kind: fact.KindJSON, JSON: `{"db":5432,"web":80}`},
				Authority: primitive.Medium, Source: "source:ci", ValidTo: startTime + 80000,
			},
			{
				Line: 9, ID: "fact:status", Name: newName("branch", "main", "status"),
				Value:     fact.Text("grün"),
				Authority: primitive.Low, Source: "source:agent", ValidFrom: startTime + 20000,
				ValidTo: startTime + 80000,
			},
			{
				Line: 4, ID: "fact:db3", Name: newName("repo", "shop", "database"),
				Value:     fact.Text("mysql"),
				Authority: primitive.Low, Source: "web:scrape", Rival: true,
			},
		},
		Skipped: []rustlog.Skip{{Line: 15}, {Line: 16}},
		Closed:  3,
	}
	for i, f := range expected.Facts {
		expected.Facts[i].RecordedAt = primitive.Time(startTime + 1000*(f.Line-1))
		expected.Facts[i].Evidence = []fact.Evidence{{Kind: fact.UserStatement, Locator: "cli"}}
	}
	clean := readSample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testrepo.RequireNoError(t, err)
	crlfWithBOM := "\uFEFF" + strings.TrimSpace(strings.ReplaceAll(clean, "\n", "\r\n"))
	for _, content := range []string{clean, clean + "\n \n", utf16, crlfWithBOM} {
		actual := requireRead(t, content)
		for index, skip := range actual.Skipped {
			if skip.Reason == "" {
				t.Errorf("line %d is skipped without a reason", skip.Line)
			}
			actual.Skipped[index].Reason = ""
		}
		if !reflect.DeepEqual(actual, expected) || !rustlog.IsLog([]byte(content)) {
			t.Errorf("actual  %+v\nwant %+v", actual, expected)
		}
	}
	for _, other := range []string{"", "# Notes\n", `{"op":"assert"}`} {
		if rustlog.IsLog([]byte(other)) {
			t.Errorf("%q is detected as a log", other)
		}
	}
}

func TestValidity(t *testing.T) {
	first, _, _ := strings.Cut(readSample(t), "\n")
	for _, test := range []struct {
		ttl, observed string
		expected      primitive.Time
	}{
		{ttl: `{"DurationMillis":5}`, observed: "null", expected: startTime + 5},
		{ttl: `{"DurationMillis":5}`, observed: "100", expected: 105},
		{ttl: `{"DurationMillis":18446744073709551615}`, observed: "null", expected: 0},
		{ttl: `{"ExpiresAt":0}`, observed: "null", expected: 1},
	} {
		line := strings.NewReplacer(`"Never"`, test.ttl, `"observed_at":null`, `"observed_at":`+test.observed).
			Replace(first)
		if actual := requireRead(t, line).Facts[0].ValidTo; actual != test.expected {
			t.Errorf("%s: valid to %d, expected %d", test.ttl, actual, test.expected)
		}
	}
}

func TestInvalidLineYieldsNoFacts(t *testing.T) {
	lines := strings.Split(readSample(t), "\n")
	assertion := lines[9]
	retraction := lines[10]
	for name, test := range map[string]struct {
		line     string
		expected errcode.Code
	}{
		"truncated":       {line: retraction[:80], expected: errcode.InvalidArgument},
		"array":           {line: "[" + assertion + "]", expected: errcode.InvalidArgument},
		"missing fact_id": {line: `{"op":"retract"}`, expected: errcode.InvalidArgument},
		"duplicate fact":  {line: assertion, expected: errcode.InvalidArgument},
		"unknown fact":    {line: lines[2], expected: errcode.InvalidArgument},
		"unknown kind": {line: strings.Replace(retraction, "Retracted", "Shredded", 1),
			expected: errcode.InvalidArgument},
		"lower authority": {line: strings.Replace(retraction, `"high"`, `"low"`, 1), expected: errcode.InvalidArgument},
		"wrong type":      {line: strings.Replace(retraction, `"region",`, `7,`, 1), expected: errcode.InvalidArgument},
		"too long":        {line: strings.Repeat("x", 17<<20), expected: errcode.LimitExceeded},
	} {
		log, err := rustlog.Read(strings.NewReader(assertion + "\n\n" + test.line))
		lineErr, ok := errors.AsType[*rustlog.LineError](err)
		if log != nil || !errcode.Is(err, test.expected) || !ok || lineErr.Line != 3 {
			t.Errorf("%s: error %v, expected %s on line 3", name, err, test.expected)
		}
	}
}

func TestReadReportsSeveralInvalidLines(t *testing.T) {
	_, err := rustlog.Read(strings.NewReader("x\nx"))
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) || len(joined.Unwrap()) != 2 {
		t.Errorf("error %v, expected two line errors", err)
	}
}
