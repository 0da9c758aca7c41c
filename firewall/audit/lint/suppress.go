package lint

import (
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
)

const (
	suppressionMarker = "dent8-lint-ignore"
	// everyRule stands for the rule names of a comment that has none.
	everyRule = "*"
)

// parseSuppressions returns the suppressed rule names by line number. Line 0 applies to the whole file.
//
// A comment applies to its own line. Alone on a line, it also applies to the next non-blank line or code fence.
func parseSuppressions(markdown *rules.Markdown) map[int][]string {
	suppressions := map[int][]string{}
	for index, line := range markdown.Lines {
		if !strings.Contains(line.Text, suppressionMarker) {
			continue
		}
		prose, _ := rules.SplitCodeSpans(line.Text)
		before, after, _ := strings.Cut(strings.Join(prose, "`"), suppressionMarker)
		before = strings.TrimSpace(before)
		isShellComment := line.Kind != rules.ProseLine && strings.HasSuffix(before, "#")
		if !isShellComment && !strings.HasSuffix(before, "<!--") {
			continue
		}

		after, isFileWide := strings.CutPrefix(after, "-file")
		after, _, _ = strings.Cut(after, "--") // ends the comment, or starts a reason
		names := strings.Fields(strings.ReplaceAll(after, ",", " "))
		if len(names) == 0 {
			names = []string{everyRule}
		}

		lines := rules.Range{First: index + 1, Last: index + 1}
		switch {
		case isFileWide:
			lines = rules.Range{}
		case before == "<!--" || before == "#":
			lines.Last = findNextBlockEnd(markdown, index+2)
		}
		for number := lines.First; number <= lines.Last; number++ {
			suppressions[number] = append(suppressions[number], names...)
		}
	}
	return suppressions
}

// findNextBlockEnd returns the first non-blank line from number on, or the last line of the fence that it opens.
func findNextBlockEnd(markdown *rules.Markdown, number int) int {
	for number <= len(markdown.Lines) && strings.TrimSpace(markdown.Lines[number-1].Text) == "" {
		number++
	}
	for _, fence := range markdown.Fences {
		if fence.First == number {
			return fence.Last
		}
	}
	return number
}

func (d *document) isSuppressed(line int, rule string) bool {
	names := slices.Concat(d.suppressions[0], d.suppressions[line])
	return slices.Contains(names, everyRule) || slices.Contains(names, rule)
}
