// Package rules splits instruction files, such as AGENTS.md and .cursor/rules/*.mdc, into rules.
//
// A rule is a paragraph, a top-level list item or a table row, together with the text that it depends on: its
// heading path, its lead-in, its nested items, its code blocks and its table header. Splitting is lossless: every
// non-blank line is part of a rule, part of a rule's context, or listed in [Document.Skipped]. No decision depends on
// the natural language of the text.
//
// [Split] is a pure function of a file's content. [Load] adds what depends on the file's path: directory scopes,
// symbolic links and @ imports. The text of a rule is untrusted, and is not checked for credentials or valid UTF-8.
package rules

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"

	"dent8/internal/errcode"
)

// Version changes whenever [Split] returns a different result for some content. Include it in cache keys.
// Exported blocks are verified by splitting them, so a change must not regroup the rules of an existing block.
const Version = 1

// HeadingSeparator joins the titles of a heading path.
const HeadingSeparator = " > "

// ProposalLanguage is the language tag of a fence that contains JSON proposals.
const ProposalLanguage = "dent8"

// MaxRules is the maximum number of rules in one file.
const MaxRules = 50_000

const (
	// maxImplicitLeadInBytes is the size up to which a paragraph without a final colon is the lead-in of a list or
	// table.
	maxImplicitLeadInBytes = 300
	// maxLeadInBytes is the size up to which a lead-in is repeated in each item. Above it, the items form one rule.
	maxLeadInBytes = 2000
	// maxProcedureBytes is the size up to which the steps of an ordered list form one rule.
	maxProcedureBytes = 1000
)

// A Rule is a unit of an instruction file that can be read without the rest of the file.
type Rule struct {
	// Text is verbatim Markdown, including list markers, without trailing white space on any line.
	Text string `json:"text"`
	// LeadInBytes is the length of the prefix of Text that sibling rules repeat: the lead-in and the table header.
	LeadInBytes int `json:"lead_in_bytes,omitzero"`
	// Heading is the heading path, joined by [HeadingSeparator]. A description in front matter is its first element.
	Heading string `json:"heading,omitempty"`
	// Line and LastLine delimit the rule, without its lead-in.
	Line     int `json:"line"`
	LastLine int `json:"last_line"`
	// Context lists the lines of the rule's headings and lead-in.
	Context []Range `json:"context,omitempty"`
	// Order is the rule's index in its file.
	Order int `json:"order"`
	// AppliesTo lists globs relative to the repository root; it is empty for an unscoped rule. Only [Load] sets it.
	AppliesTo []string `json:"applies_to,omitempty"`
}

// A SkipReason is the kind of block that contains no rule.
type SkipReason string

// The kinds of block that contain no rule.
const (
	SkipFrontMatter   SkipReason = "front matter"
	SkipManagedBlock  SkipReason = "the managed block"
	SkipComment       SkipReason = "a comment"
	SkipThematicBreak SkipReason = "a thematic break"
	SkipImport        SkipReason = "an import"
	SkipProposalFence SkipReason = "a dent8 fence, which import reads without --draft"
	SkipHeading       SkipReason = "a heading without rules"
)

// A Skip is a block that contains no rule.
type Skip struct {
	Range
	Reason SkipReason `json:"reason"`
}

// A Document is the result of [Split]. It can be cached as JSON.
type Document struct {
	FrontMatter FrontMatter `json:"front_matter"`
	Rules       []Rule      `json:"rules"`
	Imports     []Import    `json:"imports,omitempty"`
	Skipped     []Skip      `json:"skipped,omitempty"`
}

// Split splits the content of an instruction file. It returns the errors of [ParseMarkdown], and limit-exceeded for
// more than [MaxRules] rules.
func Split(content []byte) (*Document, error) {
	markdown, err := ParseMarkdown(content)
	if err != nil {
		return nil, err
	}

	frontMatter := findFrontMatter(markdown.Lines)
	s := &splitter{markdown: markdown, document: &Document{Imports: markdown.FindImports()}}
	if frontMatter != (Range{}) {
		s.document.FrontMatter = parseFrontMatter(markdown.Lines[1 : frontMatter.Last-1])
		s.skipBlock(frontMatter, SkipFrontMatter)
	}

	for node := range markdown.root.Children() {
		s.addBlock(node)
	}
	s.closeSections(1)

	if len(s.document.Rules) > MaxRules {
		return nil, errcode.Errorf(errcode.LimitExceeded, "the file exceeds the limit of %d rules", MaxRules)
	}
	slices.SortFunc(s.document.Skipped, func(a, b Skip) int { return a.First - b.First })
	return s.document, nil
}

// A section is a heading whose content is being split.
type section struct {
	title      string
	level      int
	lines      Range
	hasContent bool
	hasRules   bool
}

// A splitter converts top-level blocks to rules, in file order.
type splitter struct {
	markdown *Markdown
	document *Document
	sections []section

	// lastHeading is the heading path of the last rule, and lastTitles are its elements.
	lastHeading string
	lastTitles  []string

	// pending is the rule that the next block may extend, and pendingLeadIn is that rule's lead-in.
	pending       Range
	pendingLeadIn Range
	// endsWithProse is true if the last block of pending is a paragraph or quote, so that pending can be a lead-in.
	endsWithProse bool
}

func (s *splitter) addBlock(block ast.Node) {
	lines := s.markdown.getRange(block, len(s.markdown.Lines))
	if heading, ok := block.(*ast.Heading); ok {
		s.openSection(heading, lines)
		return
	}
	if reason := s.getSkipReason(block, lines); reason != "" {
		s.skipBlock(lines, reason)
		return
	}

	s.markContent()
	switch node := block.(type) {
	case *ast.List:
		s.addList(node, lines)
	case *ast.CodeBlock:
		s.extendPending(lines)
		s.endsWithProse = false
	case *ast.Paragraph:
		s.addParagraph(lines)
	default:
		s.addProse(lines)
	}
}

func (s *splitter) getSkipReason(block ast.Node, lines Range) SkipReason {
	switch s.markdown.Lines[lines.First-1].Kind {
	case ManagedLine:
		return SkipManagedBlock
	case CommentLine:
		return SkipComment
	}

	switch node := block.(type) {
	case *ast.ThematicBreak:
		return SkipThematicBreak
	case *ast.CodeBlock:
		if language, _ := node.Language(s.markdown.source); strings.EqualFold(language, ProposalLanguage) {
			return SkipProposalFence
		}
	case *ast.Paragraph:
		if hasOnlyImports(s.getText(lines)) {
			return SkipImport
		}
	}
	return ""
}

func (s *splitter) skipBlock(lines Range, reason SkipReason) {
	// A comment between a lead-in and its list does not separate them, so it becomes part of the lead-in.
	if reason == SkipComment && s.endsWithProse && isIntroduction(s.markdown.Lines[s.pending.Last-1].Text) {
		s.extendPending(lines)
		return
	}

	s.flushPending()
	if reason != SkipThematicBreak {
		s.markContent()
	}
	s.document.Skipped = append(s.document.Skipped, Skip{Range: lines, Reason: reason})
}

func (s *splitter) markContent() {
	if len(s.sections) > 0 {
		s.sections[len(s.sections)-1].hasContent = true
	}
}

func (s *splitter) openSection(heading *ast.Heading, lines Range) {
	s.closeSections(heading.Level)
	s.markContent()

	var words []string
	for _, segment := range heading.Source() {
		words = append(words, strings.Fields(string(s.markdown.source[segment.Start:segment.Stop]))...)
	}
	s.sections = append(s.sections, section{title: strings.Join(words, " "), level: heading.Level, lines: lines})
}

// closeSections ends the sections of the given and all deeper levels. A heading without content, such as
// "## Never use npm", is a rule itself.
func (s *splitter) closeSections(level int) {
	s.flushPending()
	for len(s.sections) > 0 && s.sections[len(s.sections)-1].level >= level {
		closed := s.sections[len(s.sections)-1]
		s.sections = s.sections[:len(s.sections)-1]
		switch {
		case !closed.hasContent && closed.title != "":
			s.appendRule(Rule{Text: closed.title, Line: closed.lines.First, LastLine: closed.lines.Last}, Range{})
		case !closed.hasRules:
			s.document.Skipped = append(s.document.Skipped, Skip{Range: closed.lines, Reason: SkipHeading})
		}
	}
}

// addParagraph adds a paragraph, or the rows of the table in it.
func (s *splitter) addParagraph(lines Range) {
	// The delimiter row follows the header row, and precedes at least one data row.
	for number := lines.First + 1; number < lines.Last; number++ {
		if !isTableDelimiter(s.markdown.Lines[number-1].Text) {
			continue
		}

		var rows []Range
		for row := number + 1; row <= lines.Last; row++ {
			if len(rows) > 0 && !strings.Contains(s.markdown.Lines[row-1].Text, "|") {
				rows[len(rows)-1].Last = row
				continue
			}
			rows = append(rows, Range{First: row, Last: row})
		}
		leadIn := s.takeLeadIn()
		s.addItems(joinRanges(leadIn, Range{First: lines.First, Last: number}), rows)
		return
	}
	s.addProse(lines)
}

func (s *splitter) addProse(lines Range) {
	isClosingTag := strings.HasPrefix(s.markdown.Lines[lines.First-1].Text, "</") && lines.First == lines.Last
	isIntroduced := s.endsWithProse && isIntroduction(s.getLastLine(s.pending))
	if !isClosingTag && !isIntroduced {
		s.flushPending()
	}
	s.extendPending(lines)
	s.endsWithProse = !isClosingTag
}

func (s *splitter) addList(list *ast.List, lines Range) {
	var items []Range
	for item := range list.Children() {
		items = append(items, s.markdown.getRange(item, lines.Last))
	}

	isProcedure := list.IsOrdered() && s.getSize(lines) <= maxProcedureBytes
	if isProcedure {
		items = []Range{lines}
	}

	// Bullets that follow a step or a different bullet character continue the previous list.
	leadIn := s.pendingLeadIn
	if _, followsList := list.PreviousSibling().(*ast.List); followsList {
		s.flushPending()
	} else {
		leadIn = s.takeLeadIn()
	}
	s.addItems(leadIn, items)
}

// takeLeadIn ends the pending rule. If that rule introduces the next block, its lines are returned instead.
func (s *splitter) takeLeadIn() Range {
	leadIn := s.pending
	isLeadIn := s.endsWithProse && s.pendingLeadIn == Range{} &&
		(s.getSize(leadIn) <= maxImplicitLeadInBytes || isIntroduction(s.getLastLine(leadIn)))
	if !isLeadIn {
		s.flushPending()
		return Range{}
	}

	s.pending = Range{}
	s.endsWithProse = false
	return leadIn
}

// addItems adds one rule per list item or table row. The last one stays pending, so that code can extend it.
func (s *splitter) addItems(leadIn Range, items []Range) {
	if s.getSize(leadIn) > maxLeadInBytes {
		s.pending = joinRanges(leadIn, items[len(items)-1])
		return
	}

	for _, item := range items {
		s.flushPending()
		s.pending = item
		s.pendingLeadIn = leadIn
	}
}

func (s *splitter) extendPending(lines Range) {
	s.pending = joinRanges(s.pending, lines)
}

func (s *splitter) flushPending() {
	lines := s.pending
	leadIn := s.pendingLeadIn
	s.pending = Range{}
	s.pendingLeadIn = Range{}
	s.endsWithProse = false
	if lines == (Range{}) || len(s.document.Rules) > MaxRules {
		return
	}

	prefix := ""
	if leadIn != (Range{}) {
		prefix = s.getText(leadIn) + "\n"
		if isBlank(s.markdown.Lines[leadIn.Last].Text) {
			prefix += "\n"
		}
	}
	rule := Rule{Text: prefix + s.getText(lines), LeadInBytes: len(prefix), Line: lines.First, LastLine: lines.Last}
	s.appendRule(rule, leadIn)
}

// appendRule completes rule with the open sections, and appends it to the document.
func (s *splitter) appendRule(rule Rule, leadIn Range) {
	var titles []string
	if description := s.document.FrontMatter.Description; description != "" {
		titles = append(titles, description)
	}
	for index, open := range s.sections {
		s.sections[index].hasRules = true
		rule.Context = append(rule.Context, open.lines)
		if open.title != "" {
			titles = append(titles, open.title)
		}
	}
	if leadIn != (Range{}) {
		rule.Context = append(rule.Context, leadIn)
	}

	// Consecutive rules share one string, so that memory does not grow with heading size times rule count.
	if !slices.Equal(titles, s.lastTitles) {
		s.lastTitles = titles
		s.lastHeading = strings.Join(titles, HeadingSeparator)
	}
	rule.Heading = s.lastHeading
	rule.Order = len(s.document.Rules)
	s.document.Rules = append(s.document.Rules, rule)
}

// getText returns lines without trailing white space, and without the indentation of the first one.
func (s *splitter) getText(lines Range) string {
	first := s.markdown.Lines[lines.First-1].Text
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]

	var result strings.Builder
	for _, line := range s.markdown.Lines[lines.First-1 : lines.Last] {
		result.WriteString(strings.TrimRight(strings.TrimPrefix(line.Text, indent), " \t"))
		result.WriteByte('\n')
	}
	return strings.TrimRight(result.String(), "\n")
}

// getLastLine returns the last line in lines that is not a comment.
func (s *splitter) getLastLine(lines Range) string {
	for _, line := range slices.Backward(s.markdown.Lines[lines.First-1 : lines.Last]) {
		if line.Kind != CommentLine && !isBlank(line.Text) {
			return line.Text
		}
	}
	return ""
}

// getSize returns the size of lines in bytes, without trailing white space and line terminators.
func (s *splitter) getSize(lines Range) int {
	size := 0
	for number := max(lines.First, 1); number <= lines.Last; number++ {
		size += len(strings.TrimSpace(s.markdown.Lines[number-1].Text))
	}
	return size
}

// joinRanges returns the range from the start of first, which may be empty, to the end of second.
func joinRanges(first, second Range) Range {
	if first == (Range{}) {
		return second
	}
	return Range{First: first.First, Last: second.Last}
}

// isIntroduction reports whether line ends with a colon, is a bold label, or is an opening tag.
func isIntroduction(line string) bool {
	line = strings.TrimSpace(line)
	unemphasized := strings.TrimRight(line, "*_")
	endsWithColon := strings.HasSuffix(unemphasized, ":") || strings.HasSuffix(unemphasized, "：")
	isLabel := strings.HasSuffix(line, "**") && strings.Count(line, "**") == 2 &&
		strings.IndexFunc(line, unicode.IsLetter) > strings.Index(line, "**") &&
		!strings.HasSuffix(unemphasized, ".")
	isOpeningTag := strings.HasPrefix(line, "<") && strings.IndexByte(line, '>') == len(line)-1 &&
		!strings.Contains(line, "/")
	return endsWithColon || isLabel || isOpeningTag
}

func isTableDelimiter(line string) bool {
	return strings.Contains(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: \t") == ""
}
