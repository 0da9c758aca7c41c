package upkeep

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const editInstructions = `# Change a value to supersede its fact. Delete a line to retract it.
# Add a fact with "+ VALUE" below the URI of its stream.
# A value in double quotes can contain escapes, such as \n.
# Lines that start with # are ignored. An empty file cancels the edit.
`

const (
	newFactMarker = "+"
	// editIDDigits is long enough that an agent cannot feasibly create a fact with the same prefix as another.
	editIDDigits = 16
)

// An editLine is a line of the edited file that states a value.
type editLine struct {
	number int
	uri    string
	// id is the prefix of a fact's ID, or newFactMarker.
	id   string
	text string
}

func formatEditID(f query.OpenFact) string { return f.FactID.String()[:editIDDigits] }

// formatEditFile returns the text to edit. facts must be ordered by stream.
func formatEditFile(facts []query.OpenFact) string {
	var content strings.Builder
	content.WriteString(editInstructions)

	for i, f := range facts {
		if i == 0 || f.Stream != facts[i-1].Stream {
			fmt.Fprintf(&content, "\n%s\n", f.URI)
		}

		details := append([]string{f.Authority.String() + f.FormatSuffix()}, f.Markers()...)
		for _, citation := range f.ReassertRequest.Cite {
			details = append(details, "cites "+citation)
		}
		if f.ExpiresAt != nil {
			details = append(details, "expires "+f.ExpiresAt.String())
		}
		fmt.Fprintf(&content, "# %s\n", safetext.EscapeLine(strings.Join(details, ", ")))
		fmt.Fprintf(&content, "%s %s\n", formatEditID(f), quoteIfNeeded(f.Value.Value.String()))
	}
	return content.String()
}

// quoteIfNeeded quotes text unless it is one visible line that parses back unchanged.
func quoteIfNeeded(text string) string {
	hasInvisibleRune := strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	if hasInvisibleRune || text == "" || text != strings.TrimSpace(text) || isQuoted(text) {
		return strconv.Quote(text)
	}
	return text
}

func isQuoted(text string) bool {
	_, err := strconv.Unquote(text)
	return err == nil && strings.HasPrefix(text, `"`)
}

// parseEditFile returns the lines that state values. isEmpty is true if content has only comments and blank lines.
func parseEditFile(content string) (lines []editLine, isEmpty bool, err error) {
	var uri string
	for i, line := range strings.Split(content, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if primitive.IsURI(line) {
			uri = line
			continue
		}

		id := strings.Fields(line)[0]
		text := strings.TrimSpace(line[len(id):])
		switch {
		case id != newFactMarker && !query.IsFactID(id):
			return nil, false, newLineError(i+1, "it must start with a URI, a fact's ID or %q", newFactMarker)
		case uri == "":
			return nil, false, newLineError(i+1, "no stream URI precedes it")
		case text == "":
			return nil, false, newLineError(i+1, "the value is missing; delete the whole line to retract the fact")
		case isQuoted(text):
			text, _ = strconv.Unquote(text) // isQuoted has checked it
		}
		lines = append(lines, editLine{number: i + 1, uri: uri, id: id, text: text})
	}
	return lines, uri == "", nil
}

func newLineError(lineNumber int, format string, args ...any) error {
	return errcode.Errorf(errcode.InvalidArgument, "line %d: %s", lineNumber, fmt.Sprintf(format, args...))
}
