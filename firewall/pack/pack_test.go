package pack

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

func newKeyedLine(predicate, value string) Line {
	event := fact.Event{
		Name:      primitive.Name{Subject: primitive.Subject{Kind: "repo", Key: "app"}, Predicate: predicate},
		Value:     fact.Text(value),
		Authority: primitive.High,
		Source:    primitive.SourceHuman,
	}
	return Line{Fact: &belief.Fact{Event: event}, Freshness: belief.Fresh}
}

func newNoteLine(text string, applicability fact.Applicability) Line {
	line := newKeyedLine("note", text)
	line.HasManyValues = true
	line.Fact.Evidence = applicability.ToEvidence()
	return line
}

func TestRenderStatesProvenanceAndHeadingsOnce(t *testing.T) {
	contested := newKeyedLine("database", "postgres")
	contested.RivalCount = 2
	never := fact.Applicability{Heading: "Never", AppliesTo: []string{"api"}}
	agentNote := newNoteLine("The tests are slow.", fact.Applicability{})
	agentNote.Fact.Authority = primitive.Low
	agentNote.Fact.Source = primitive.SourceAgent

	p := NewStartPack(Limit{})
	for _, line := range []Line{
		contested,
		newNoteLine("Edit the client.", never),
		newNoteLine("- Skip a migration:\n  ```sh\n  make skip\n  ```", never),
		newNoteLine("Use\npnpm.", fact.Applicability{}),
		agentNote,
	} {
		p.Add(line)
	}

	expected := startTitle + "\n### repo:app\n\n" +
		"- `database` = \"postgres\"  (authority: high, source: source:human, ref: dent8://repo/app/database)" +
		" [contested — 2 rival value(s)]\n" +
		"\n### repo:app `note`  (authority: high, source: source:human)\n\n" +
		"- **Never** [applies to: api]\n" +
		"  - Edit the client. [00000000]\n" +
		"  - Skip a migration: [00000000]\n    ```sh\n    make skip\n    ```\n" +
		"- Use\n  pnpm. [00000000]\n" +
		unreviewedLabel +
		"\n### repo:app `note`  (authority: low, source: source:agent)\n\n" +
		"- The tests are slow. [00000000]\n" +
		"\nOmitted: 3 for other paths (web: 3), 1 stale, 2 held. Find facts with `dent8 search WORDS` or `--path FILE`.\n"
	omitted := Omitted{Stale: 1, Quarantined: 2, OutOfScope: 3, Scopes: []ScopeCount{{Glob: "web", Count: 3}}}
	if actual := p.Render(omitted); actual != expected {
		t.Errorf("Render() =\n%s\nexpected\n%s", actual, expected)
	}
}

func TestRivalsDoNotChangeWhichLinesFit(t *testing.T) {
	limit := Limit{Chars: 3000, HostUnits: 3500, Measure: func(text string) int { return len(text) }}
	omitted := Omitted{Stale: 1e6, NotYetValid: 1e6, Budget: 1e6, Quarantined: 1e6, OutOfScope: 1e6}
	for i := range maxListedScopes {
		omitted.Scopes = append(omitted.Scopes, ScopeCount{Glob: fmt.Sprint("packages/部署", i), Count: 1e6})
	}

	for _, newLine := range []func(index int) Line{
		func(index int) Line { return newKeyedLine(fmt.Sprint("p", index), "value") },
		func(int) Line { return newNoteLine("x", fact.Applicability{}) },
		func(int) Line { return newNoteLine(strings.Repeat("部署", 20), fact.Applicability{}) },
	} {
		countFittingLines := func(rivalCount int) int {
			p := NewStartPack(limit)
			for i := range limit.Capacity() {
				line := newLine(i)
				line.RivalCount = rivalCount
				p.Add(line)
			}

			output := p.Render(omitted)
			if utf8.RuneCountInString(output) > limit.Chars || len(output) > limit.HostUnits {
				t.Errorf("the pack has %d characters and %d bytes", utf8.RuneCountInString(output), len(output))
			}
			return len(p.ListFacts())
		}

		expected := countFittingLines(0)
		if actual := countFittingLines(1000); actual != expected || actual == 0 || actual == limit.Capacity() {
			t.Errorf("%d lines fit with rivals and %d without, of %d", actual, expected, limit.Capacity())
		}
	}
}

func TestLongValueIsTruncatedOnlyWithLimit(t *testing.T) {
	text := strings.Repeat("x", MaxValueChars+5)
	for limit, expected := range map[int]string{
		0:             `"` + text + `"  (`,
		DefaultBudget: `"` + text[:MaxValueChars] + `"… [cut: 5 more characters]`,
	} {
		p := NewStartPack(Limit{Chars: limit})
		p.Add(newKeyedLine("p", text))
		if output := p.Render(Omitted{}); !strings.Contains(output, expected) {
			t.Errorf("the pack with limit %d does not contain %s:\n%s", limit, expected, output)
		}
	}

	escaped, _ := escapeWithinLimit(strings.Repeat("\x01", MaxValueChars), MaxValueChars, quoteValue)
	if charCount := utf8.RuneCountInString(escaped); charCount > 2*MaxValueChars {
		t.Errorf("the escaped value has %d characters, expected at most %d", charCount, 2*MaxValueChars)
	}
}
