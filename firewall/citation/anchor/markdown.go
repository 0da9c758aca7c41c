package anchor

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// maxContainerPrefix limits the quote and list markers that start one line. The parser's time is quadratic in them.
const maxContainerPrefix = 100

// markdownConverter builds the sections and the token stream of a Markdown file.
type markdownConverter struct {
	outline
	source []byte
	// openSections has, for each heading level, the index in definitions of the unfinished section, plus 1.
	openSections [7]int
	slugCounts   map[string]int
}

// newBlockParser returns a parser without inline parsers, whose time is not linear on all input.
func newBlockParser() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewHTMLBlockParser(), 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
}

func parseMarkdown(source string) (outline, error) {
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " \t>-+*0123456789.)")
		prefix := line[:len(line)-len(content)]
		markerCount := strings.Count(prefix, ">")
		for _, marker := range [...]string{"- ", "+ ", "* ", ". ", ") "} {
			markerCount += strings.Count(prefix, marker)
		}
		if markerCount > maxContainerPrefix {
			return outline{}, newLimitError("the number of quote and list markers on one line", maxContainerPrefix)
		}
	}

	c := &markdownConverter{source: []byte(source), slugCounts: map[string]int{}}
	c.stream = &stream{}
	if length := strings.Index(source, "\n---\n"); strings.HasPrefix(source, "---\n") && length > 0 {
		// Front matter is replaced by blank lines, or its closing delimiter would underline a heading.
		frontMatter := source[:length+len("\n---")]
		c.stream.appendWords(strings.ReplaceAll(frontMatter, "'", `"`), 0)
		copy(c.source, strings.Repeat("\n", len(frontMatter)))
	}

	c.convertChildren(newBlockParser().Parse(c.source))
	c.closeSections(1, len(source))
	return c.outline, nil
}

func (c *markdownConverter) convertChildren(parent ast.Node) {
	for node := range parent.Children() {
		start := max(0, node.Pos())
		switch node := node.(type) {
		case *ast.Heading:
			if parent.Parent() == nil {
				c.openSection(node)
			}
			c.stream.appendToken(strings.Repeat("#", node.Level), start, start+1, true)
			c.appendProse(node.Source())
		case *ast.Paragraph:
			c.appendProse(node.Source())
		case *ast.CodeBlock:
			c.appendCodeBlock(node)
		case *ast.HTMLBlock:
			if node.HTMLBlockKind != ast.HTMLBlockKind2 {
				c.appendProse(node.Value.Segments())
			}
		case *ast.ThematicBreak:
			c.stream.appendToken("<hr>", start, start+1, true)
		default:
			c.stream.appendSeparator("<" + node.Kind().String() + ">")
			c.convertChildren(node)
			c.stream.appendSeparator("</>")
		}
	}
}

func (c *markdownConverter) openSection(heading *ast.Heading) {
	start := max(0, heading.Pos())
	c.closeSections(heading.Level, start)

	var lines []string
	for _, segment := range heading.Source() {
		lines = append(lines, segment.Str(c.source))
	}
	title := collapseSpace(strings.Join(lines, " "))
	slug := computeSlug(title)
	if slug == "" || len(title) > maxNameLength {
		return
	}

	name := slug
	if count := c.slugCounts[slug]; count > 0 {
		name += "-" + strconv.Itoa(count)
	}
	c.slugCounts[slug]++
	c.definitions = append(c.definitions, definition{name: name, title: title, start: start})
	c.openSections[heading.Level] = len(c.definitions)
}

// closeSections ends the sections of the given and all deeper levels at the last non-blank byte before end.
func (c *markdownConverter) closeSections(level, end int) {
	for end > 0 && isSpace(c.source[end-1]) {
		end--
	}
	for ; level < len(c.openSections); level++ {
		if position := c.openSections[level]; position > 0 {
			c.definitions[position-1].end = end
			c.openSections[level] = 0
		}
	}
}

// appendProse appends the words of a block. Every word is a boundary, because reflow can break a line anywhere.
func (c *markdownConverter) appendProse(segments []text.Segment) {
	isInCode := false
	isInComment := false
	isTable := slices.ContainsFunc(segments, c.isTableDelimiter)
	for _, segment := range segments {
		line := string(c.source[segment.Start:segment.Stop])
		if c.isTableDelimiter(segment) {
			continue
		}
		if isTable {
			line = strings.ReplaceAll(strings.Trim(line, "| \t\n"), "|", " | ")
		}

		for start, word := range splitWords(line) {
			isInComment = isInComment || (!isInCode && strings.HasPrefix(word, "<!--"))
			if isInComment {
				isInComment = !strings.Contains(word, "-->")
				continue
			}

			// The offsets in a table row are approximate, but stay on its line.
			end := min(segment.Start+start+len(word), segment.Stop)
			if !isInCode && !strings.HasPrefix(word, "`") {
				word = normalizeProseWord(word)
			} else if last := strings.LastIndexByte(word, '`'); last > 0 {
				word = word[:last] + normalizeProseWord(word[last:])
			}
			isInCode = isInCode != (strings.Count(word, "`")%2 == 1)
			if word != "" {
				c.stream.appendToken(word, min(segment.Start+start, end-1), end, true)
			}
		}
	}
	c.stream.appendSeparator(";")
}

func (c *markdownConverter) isTableDelimiter(segment text.Segment) bool {
	line := string(c.source[segment.Start:segment.Stop])
	return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: \t\n") == ""
}

// normalizeProseWord writes emphasis with "*", and removes backslash escapes outside code spans.
func normalizeProseWord(word string) string {
	if !strings.ContainsAny(word, `_\`) {
		return word
	}

	var result strings.Builder
	for index := range len(word) {
		char := word[index]
		isAlphanumeric := func(index int) bool {
			return index >= 0 && index < len(word) && isWordByte(word[index]) && word[index] != '_'
		}
		switch {
		case char == '\\' && !isAlphanumeric(index+1):
		case char == '_' && (!isAlphanumeric(index-1) || !isAlphanumeric(index+1)):
			result.WriteByte('*')
		default:
			result.WriteByte(char)
		}
	}
	return result.String()
}

// appendCodeBlock normalizes the code of the languages that Prettier formats in Markdown, and keeps other lines
// verbatim.
func (c *markdownConverter) appendCodeBlock(block *ast.CodeBlock) {
	name, _ := block.Language(c.source)
	start := max(0, block.Pos())
	c.stream.appendToken("```"+name, start, start+1, true)
	defer c.stream.appendSeparator("```")

	segments := block.Value.Segments()
	lang := getLanguageByName(name)
	isFormatted := lang.isJavaScript() || lang == languageJSON || lang == languageYAML || lang == languageCSS
	if isFormatted && c.appendEmbeddedCode(name, segments) {
		return
	}

	for _, segment := range segments {
		line := string(c.source[segment.Start:segment.Stop])
		if lang == languageMarkdown || name == "html" || name == "vue" {
			c.stream.appendWords(strings.ReplaceAll(line, "'", `"`), segment.Start)
		} else if line = strings.TrimRight(line, " \t\n"); line != "" {
			c.stream.appendToken(line+"\n", segment.Start, segment.Stop, true)
		}
	}
}

// appendEmbeddedCode appends the normalized tokens of a code block, and reports whether it could be parsed.
func (c *markdownConverter) appendEmbeddedCode(languageName string, segments []text.Segment) bool {
	var code []byte
	for _, segment := range segments {
		code = append(code, c.source[segment.Start:segment.Stop]...)
	}
	embedded := NewFile("code."+languageName, code)
	parsed, err := embedded.getOutline()
	if err != nil || len(segments) == 0 {
		return false
	}

	for index, current := range parsed.stream.entries {
		span := embedded.getSpan(int(current.start), int(current.end))
		start := segments[min(span.From, len(segments))-1].Start
		end := segments[min(span.To, len(segments))-1].Stop
		c.stream.appendToken(string(parsed.stream.getContent(index, index+1)), start, end, current.isBoundary)
		c.stream.entries[len(c.stream.entries)-1].isSeparator = current.isSeparator
	}
	return true
}

// computeSlug returns the fragment that GitHub generates for a heading with the given Markdown text.
func computeSlug(title string) string {
	var slug strings.Builder
	isInDestination := false
	previous := ' '
	for _, char := range strings.ToLower(title) {
		switch {
		case isInDestination:
			isInDestination = char != ')'
		case char == '(' && previous == ']':
			isInDestination = true
		case char == ' ':
			slug.WriteByte('-')
		case char == '-' || char == '_' || unicode.In(char, unicode.Letter, unicode.Number, unicode.Mark):
			slug.WriteRune(char)
		}
		previous = char
	}
	return slug.String()
}

// selectSections returns the section whose slug is target or, if there is none, those whose heading text matches it.
func selectSections(sections []definition, target string) []definition {
	slug := computeSlug(collapseSpace(target))
	matchers := []func(definition) bool{
		func(d definition) bool { return d.name == target },
		func(d definition) bool { return d.title == target },
		func(d definition) bool { return strings.Trim(computeSlug(d.title), "-_") == strings.Trim(slug, "-_") },
	}
	for _, matches := range matchers {
		if selected := filterDefinitions(sections, matches); selected != nil {
			return selected
		}
	}
	return nil
}
