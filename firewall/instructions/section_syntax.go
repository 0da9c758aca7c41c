package instructions

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"dent8/firewall/fact"
	"dent8/firewall/instructions/rules"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const (
	sectionCommentPrefix = "<!-- dent8 rules "
	scopeTitlePrefix     = "Rules for `"
)

// A sectionOrigin is the provenance that the rules of a section share. It is zero if the section has only receipts.
type sectionOrigin struct {
	name      primitive.Name
	authority primitive.Level
	source    string
}

func formatSectionComment(origin sectionOrigin) string {
	if origin == (sectionOrigin{}) {
		return sectionCommentPrefix + "-->"
	}
	fields := fmt.Sprintf("%s authority=%s source=%s", origin.name.URI(), origin.authority, origin.source)
	return sectionCommentPrefix + safetext.EscapeMarkdown(fields) + " -->"
}

func parseSectionComment(line string) (sectionOrigin, error) {
	if line == formatSectionComment(sectionOrigin{}) {
		return sectionOrigin{}, nil
	}

	fields, isClosed := strings.CutSuffix(strings.TrimPrefix(line, sectionCommentPrefix), " -->")
	uri, fields, hasAuthority := strings.Cut(fields, " authority=")
	level, source, hasSource := strings.Cut(fields, " source=")
	if !isClosed || !hasAuthority || !hasSource {
		return sectionOrigin{}, errors.New("the section comment is incomplete")
	}

	name, err := primitive.ParseURI(uri)
	if err != nil {
		return sectionOrigin{}, err
	}
	authority, err := primitive.ParseLevel(level)
	if err != nil {
		return sectionOrigin{}, err
	}
	return sectionOrigin{name: name, authority: authority, source: source}, nil
}

// parseSectionEntry converts the text of a rule in a section to an entry without heading and scope.
func parseSectionEntry(text string, origin sectionOrigin) (Entry, error) {
	if origin == (sectionOrigin{}) || strings.Contains(text, receiptCommentPrefix) {
		return parseReceipt(text)
	}

	value := fact.Text(text)
	entry := Entry{Name: origin.name, Value: value, Authority: origin.authority, Source: origin.source, IsRule: true}
	if !canWriteVerbatim(entry) {
		return Entry{}, errors.New("an export does not write this text without a receipt")
	}
	return entry, value.Validate()
}

func canWriteVerbatim(entry Entry) bool {
	return entry.Authority > primitive.Low && isInertMarkdown(entry.Value.Text)
}

// formatScopeTitle returns a heading with each glob in a code span, escaped as in a JSON string.
func formatScopeTitle(globs []string) string {
	escaper := strings.NewReplacer("`", `\u0060`, "<", `\u003c`)
	spans := make([]string, len(globs))
	for index, glob := range globs {
		quoted := escaper.Replace(safetext.Quote(glob))
		spans[index] = quoted[1 : len(quoted)-1]
	}
	return "# " + scopeTitlePrefix + strings.Join(spans, "`, `") + "`"
}

// parseScopeTitle is the inverse of formatScopeTitle. It returns nil for any other line.
func parseScopeTitle(line string) []string {
	_, spans := rules.SplitCodeSpans(line)
	var globs []string
	for _, span := range spans {
		var glob string
		if err := json.Unmarshal([]byte(`"`+span+`"`), &glob); err != nil {
			return nil
		}
		globs = append(globs, glob)
	}

	if formatScopeTitle(globs) != line {
		return nil
	}
	return globs
}

// formatHeading returns at most maxDepth titles for a heading path. A path that would be unsafe or ambiguous as
// Markdown becomes one title, a JSON string.
func formatHeading(heading string, maxDepth int) []string {
	if heading == "" {
		return nil
	}

	titles := strings.SplitN(heading, rules.HeadingSeparator, maxDepth)
	isReserved := parseHeading(heading) != heading || strings.HasPrefix(heading, scopeTitlePrefix)
	if !isReserved && !slices.ContainsFunc(titles, isUnsafeTitle) {
		return titles
	}

	// White space is escaped unless it is a single space, because the splitter collapses it.
	var quoted strings.Builder
	followsSpace := false
	for _, char := range safetext.QuoteMarkdown(heading) {
		if unicode.IsSpace(char) && (char != ' ' || followsSpace) {
			fmt.Fprintf(&quoted, `\u%04x`, char)
		} else {
			quoted.WriteRune(char)
		}
		followsSpace = char == ' '
	}
	return []string{quoted.String()}
}

func isUnsafeTitle(title string) bool {
	isNormalized := title != "" && strings.Join(strings.Fields(title), " ") == title
	// Final hash signs are optional closing syntax if a space precedes them.
	hasClosingSequence := strings.HasSuffix(title, "#") && strings.HasSuffix(strings.TrimRight(" "+title, "#"), " ")
	return !isNormalized || hasClosingSequence || !isInertMarkdown("# "+title)
}

// parseHeading returns the heading path that the joined results of formatHeading denote.
func parseHeading(heading string) string {
	var unquoted string
	if strings.HasPrefix(heading, `"`) && json.Unmarshal([]byte(heading), &unquoted) == nil {
		return unquoted
	}
	return heading
}

// isInertMarkdown reports whether text can be written unescaped. It must not contain a comment, an invisible
// character, an unclosed fence, a tag in which a host wraps instructions, or anything that a host may read as an
// @ import.
func isInertMarkdown(text string) bool {
	lowercase := strings.ToLower(text)
	for _, forbidden := range []string{"<!--", "</system", "</instructions"} {
		if strings.Contains(lowercase, forbidden) {
			return false
		}
	}

	markdown, err := rules.ParseMarkdown([]byte("\n" + text))
	if err != nil || strings.Contains(text, "\r") {
		return false
	}
	if slices.ContainsFunc(markdown.Fences, func(fence rules.Fence) bool { return !fence.IsClosed }) {
		return false
	}

	var prose []string
	for _, line := range markdown.Lines {
		withoutTabs := strings.ReplaceAll(line.Text, "\t", " ")
		if safetext.EscapeLine(withoutTabs) != withoutTabs {
			return false
		}
		if line.Kind != rules.CodeLine {
			prose = append(prose, line.Text)
		}
	}
	return !mayContainImport(prose)
}

// mayContainImport reports whether an @ starts a word outside the code spans of lines. If parsers could disagree on
// the extent of a span, the text in spans counts too.
func mayContainImport(lines []string) bool {
	hasAmbiguousSpans := slices.ContainsFunc(lines, func(line string) bool {
		return strings.Count(line, "`")%2 == 1 || strings.Contains(line, "``") || strings.Contains(line, "\\`")
	})

	for _, line := range lines {
		fragments := []string{line}
		if !hasAmbiguousSpans {
			fragments, _ = rules.SplitCodeSpans(line)
		}
		for _, fragment := range fragments {
			if startsWordWithAt(fragment) {
				return true
			}
		}
	}
	return false
}

func startsWordWithAt(text string) bool {
	followsAlphanumeric := false
	for index, char := range text {
		if char == '@' && !followsAlphanumeric && !strings.HasPrefix(text[index:], "@ ") {
			return true
		}
		followsAlphanumeric = unicode.IsLetter(char) || unicode.IsDigit(char)
	}
	return false
}
