package capture

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func collectRecords(t *testing.T, text string, isGrowing bool) []record {
	var records []record
	for next, err := range readRecords(strings.NewReader(text), isGrowing) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, *next)
	}
	return records
}

func removeWhiteSpace(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\ufeff", "")), "")
}

// Resuming at a line number is correct only if every prefix of a file yields a prefix of its records.
func FuzzReadRecords(f *testing.F) {
	for _, text := range []string{
		"{\"a\":1}\r\n\n{\"b\":2}",
		"{\n  \"a\": [\n    1\n  ]\n}\n{\"b\":2}\n",
		"[\n {},\n {}\n]\n",
		"{\n{\"a\":1}\n}\n",
		"{\n \"a\n b\"\n}",
	} {
		for prefixLength := range len(text) {
			f.Add(text, uint(prefixLength))
		}
	}

	f.Fuzz(func(t *testing.T, text string, prefixLength uint) {
		if !utf8.ValidString(text) {
			return
		}

		records := collectRecords(t, text, false)
		previousLine := 0
		var joined strings.Builder
		for _, r := range records {
			if r.firstLine <= previousLine || r.lastLine < r.firstLine || strings.Contains(r.text, "\n") {
				t.Fatalf("record %+v follows line %d", r, previousLine)
			}
			previousLine = r.lastLine
			joined.WriteString(r.text)
		}
		if removeWhiteSpace(joined.String()) != removeWhiteSpace(text) {
			t.Fatalf("records contain only %q", joined.String())
		}

		prefix := text[:prefixLength%uint(len(text)+1)]
		prefixRecords := collectRecords(t, prefix, true)
		for i, r := range prefixRecords {
			// An unterminated last line that is valid JSON is yielded, although more may follow on it.
			isTerminated := r.lastLine <= strings.Count(prefix, "\n")
			if isTerminated && (i >= len(records) || r != records[i]) {
				t.Fatalf("prefix %q yields %+v; expected a prefix of %+v", prefix, prefixRecords, records)
			}
		}
	})
}
