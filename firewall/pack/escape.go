package pack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// Text in a pack reads as it was typed, with these exceptions: it cannot close or imitate a host's wrapper tag, open a
// comment, form a link or an @path import, start a section, leave a code block open, or pass for provenance.

// hostTagPattern matches the start of an opening tag whose name a host could use.
var hostTagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(\||[\w:-]*(system|reminder|instruction|hook|assistant|function_|tool_|_context))`)
})

// inertElements are the HTML elements whose end tags are kept, because code contains them and no host wraps text in
// one.
var inertElements = strings.Fields(
	"a b br button div em form h1 h2 h3 h4 i label li ol option p script select span strong style table td th tr ul",
)

// EscapeInline returns text as part of one line of Markdown.
func EscapeInline(text string) string {
	return escapeProse(escapeTags(safetext.EscapeLine(escapeProvenance(text))))
}

// quoteValue returns text in double quotes, as part of one line of Markdown.
func quoteValue(text string) string {
	return escapeProse(escapeTags(escapeProvenanceIn(safetext.Quote(text), text)))
}

// escapeBlock returns the lines of text, for the content of one list item. The last line closes any open code block.
func escapeBlock(text string) []string {
	text = escapeProvenance(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))

	var lines []string
	var fence codeFence
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, fence.escapeLine(escapeTags(escapeInvisible(line))))
	}
	if fence.delimiter != "" {
		lines = append(lines, fence.delimiter)
	}
	return lines
}

// escapeInvisible escapes control and invisible characters other than tabs.
func escapeInvisible(line string) string {
	fields := strings.Split(line, "\t")
	for i, field := range fields {
		fields[i] = safetext.EscapeLine(field)
	}
	return strings.Join(fields, "\t")
}

// A codeFence is the state of the fenced code block that the previous line left open.
type codeFence struct {
	// delimiter is "" outside a code block.
	delimiter string
	// indent is removed from the lines of the block, so that every parser sees it directly inside the list item.
	indent string
	// isAmbiguous is true if some hosts would not treat the following lines as code.
	isAmbiguous bool
}

func (f *codeFence) escapeLine(line string) string {
	content := strings.TrimLeft(line, " \t")

	if f.delimiter == "" {
		delimiter := findFenceDelimiter(content)
		if delimiter == "" {
			return escapeProseLine(line)
		}
		*f = codeFence{delimiter: delimiter, indent: line[:len(line)-len(content)], isAmbiguous: delimiter[0] == '~'}
		return delimiter + escapeProse(content[len(delimiter):])
	}

	if strings.HasPrefix(content, f.delimiter) && strings.Trim(content, f.delimiter[:1]+" \t") == "" {
		closing := f.delimiter
		*f = codeFence{}
		return closing
	}

	line = strings.TrimPrefix(line, f.indent)
	f.isAmbiguous = f.isAmbiguous || strings.Contains(line, f.delimiter)
	if f.isAmbiguous {
		return escapeProse(line)
	}
	return line
}

// findFenceDelimiter returns the backticks or tildes with which content opens a code block, or "".
func findFenceDelimiter(content string) string {
	if !strings.HasPrefix(content, "```") && !strings.HasPrefix(content, "~~~") {
		return ""
	}
	info := strings.TrimLeft(content, content[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return content[:len(content)-len(info)]
}

func escapeProseLine(line string) string {
	content := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(content)]
	if strings.HasPrefix(content, "#") {
		indent += `\`
	}
	return indent + escapeProse(content)
}

// escapeProse escapes the markup of one line outside its code spans.
func escapeProse(line string) string {
	if !strings.ContainsAny(line, "`@(<>~") {
		return line
	}

	var escaped strings.Builder
	isWordStart := true
	for line != "" {
		output, length := escapeNextToken(line, isWordStart)
		if line[0] == '@' && output[0] == '`' && strings.HasSuffix(escaped.String(), "`") {
			output = `\u0040` // adjacent code spans would merge their delimiters
			length = 1
		}
		escaped.WriteString(output)

		previous := rune(line[length-1])
		isAlphanumeric := previous <= unicode.MaxASCII && (unicode.IsLetter(previous) || unicode.IsDigit(previous))
		isWordStart = !isAlphanumeric && !strings.ContainsRune(`"'/`, previous)
		line = line[length:]
	}
	return escaped.String()
}

// escapeNextToken returns the escaped form of the start of text, and the number of bytes that it replaces.
func escapeNextToken(text string, isWordStart bool) (output string, length int) {
	switch {
	case strings.HasPrefix(text, `\\`):
		return text[:2], 2
	case strings.HasPrefix(text, "\\`"):
		return `\\u0060`, 2
	case strings.HasPrefix(text, "]("):
		return `]\(`, 2
	case strings.HasPrefix(text, "<!--"):
		return `<\!--`, 4
	case strings.HasPrefix(text, "-->"):
		return `--\>`, 3
	case strings.HasPrefix(text, "~~~"):
		return `\~\~\~`, 3
	case text[0] == '`':
		return readCodeSpan(text)
	case text[0] == '@' && isWordStart:
		return quoteImport(text)
	}
	return text[:1], 1
}

// readCodeSpan returns the code span at the start of text. It escapes backticks that open none, or one whose end
// parsers disagree on.
func readCodeSpan(text string) (output string, length int) {
	rest := strings.TrimLeft(text, "`")
	delimiter := text[:len(text)-len(rest)]

	content, after, isClosed := strings.Cut(rest, delimiter)
	if !isClosed || strings.HasPrefix(after, "`") {
		return strings.Repeat(`\u0060`, len(delimiter)), len(delimiter)
	}
	length = len(content) + 2*len(delimiter)
	return text[:length], length
}

// quoteImport puts the @word at the start of text in a code span, where no host follows it.
func quoteImport(text string) (output string, length int) {
	length = strings.IndexAny(text, " \t`\"\\")
	if length < 0 {
		length = len(text)
	}
	if length < len(text) && (text[length] == '`' || text[length] == '\\') {
		return `\u0040`, 1
	}

	word := "@" + strings.TrimRight(text[1:length], ".,;:!?)")
	if len(word) == 1 && length == 1 {
		return word, 1
	}
	return "`" + word + "`", len(word)
}

// escapeTags puts a backslash into each tag that could close or imitate a host's wrapper, also inside code.
func escapeTags(line string) string {
	parts := strings.Split(line, "<")
	for i := 1; i < len(parts); i++ {
		if isActiveTag(parts[i]) {
			parts[i] = `\` + parts[i]
		}
	}
	return strings.Join(parts, "<")
}

// isActiveTag reports whether tag, the text after a "<", must be escaped.
func isActiveTag(tag string) bool {
	if name, isEndTag := strings.CutPrefix(strings.TrimLeft(tag, " \t"), "/"); isEndTag {
		name, _, isComplete := strings.Cut(name, ">")
		isPath := !isComplete && strings.HasPrefix(tag, " ") && name != "" // such as `sort < /tmp/file`
		return !isPath && !slices.Contains(inertElements, name)
	}
	if comment, isComment := strings.CutPrefix(tag, "!--"); isComment {
		return strings.Contains(comment, "dent8")
	}
	return !strings.HasPrefix(tag, " ") && hostTagPattern().MatchString(tag)
}

// escapeProvenance escapes the brackets and separators of text if it states an authority level, in any spelling.
func escapeProvenance(text string) string { return escapeProvenanceIn(text, text) }

// escapeProvenanceIn is like escapeProvenance for text that is an escaped form of original.
func escapeProvenanceIn(text, original string) string {
	letters := strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return r
	}, primitive.FoldUnicode(original))

	statesLevel := false
	for level := primitive.Low; level <= primitive.Canonical; level++ {
		statesLevel = statesLevel || strings.Contains(letters, "authority"+level.String())
	}
	if !statesLevel {
		return text
	}

	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsAny(primitive.FoldUnicode(string(r)), "([:=") {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
