package rules

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// The prefixes of the two comments that delimit a managed block.
const (
	BeginMarkerPrefix = "<!-- BEGIN dent8 managed block"
	EndMarkerPrefix   = "<!-- END dent8 managed block"
)

// maxLinePrefixBytes limits the indentation, quote markers and list markers before a line's text. The parser's time
// is quadratic in the nesting depth.
const maxLinePrefixBytes = 1000

// A LineKind is the syntactic role of a line.
type LineKind uint8

// The kinds of line. ProseLine includes blank lines, headings and tables. CodeLine includes fence delimiters.
const (
	ProseLine LineKind = iota
	CodeLine
	CommentLine
	FrontMatterLine
	ManagedLine
)

// A Line is one line of a file, without its terminator.
type Line struct {
	Text string
	Kind LineKind
	// Offset is the line's byte offset in [Markdown.Text].
	Offset int
}

// A Range is an inclusive range of 1-based line numbers. The zero Range is empty.
type Range struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Contains reports whether the range includes the line with the given number.
func (r Range) Contains(number int) bool {
	return r.First <= number && number <= r.Last
}

// A Fence is a fenced code block, with its delimiters.
type Fence struct {
	Range
	Language string
	IsClosed bool
}

// Markdown is the block structure of a file.
type Markdown struct {
	// Text is the content as UTF-8, without a byte order mark.
	Text string
	// Lines has line number n at index n-1.
	Lines  []Line
	Fences []Fence
	// Managed is the first managed block, with its markers. Its content is not parsed.
	Managed Range

	// source is the parser's input, in which front matter and the managed block are masked.
	source      []byte
	lineOffsets []int
	root        ast.Node
}

// ParseMarkdown decodes content (UTF-8 or UTF-16, with any line terminator) and classifies its lines. It fails with
// invalid-argument for binary content, and with limit-exceeded for excessive nesting.
func ParseMarkdown(content []byte) (*Markdown, error) {
	decoded, err := io.ReadAll(fsutil.NewTextReader(bytes.NewReader(content)))
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return nil, errcode.Errorf(errcode.InvalidArgument, "the file is not text").WithHint("save it as UTF-8")
	}

	m := &Markdown{Text: string(decoded)}
	if err := m.splitLines(); err != nil {
		return nil, err
	}
	m.setKind(findFrontMatter(m.Lines), FrontMatterLine)
	m.parseBlocks()

	// The block is masked and the file parsed again, so that a fence typed into the block cannot hide its end.
	m.Managed = m.findManagedBlock()
	if m.Managed != (Range{}) {
		m.setKind(m.Managed, ManagedLine)
		m.parseBlocks()
	}
	return m, nil
}

func (m *Markdown) splitLines() error {
	terminator := "\n"
	if !strings.Contains(m.Text, "\n") {
		terminator = "\r"
	}

	offset := 0
	for line := range strings.SplitAfterSeq(m.Text, terminator) {
		if line == "" {
			break
		}
		prefix := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)"))]
		if len(prefix) > maxLinePrefixBytes && strings.ContainsAny(prefix, "> \t") {
			return errcode.Errorf(errcode.LimitExceeded,
				"line %d: indentation and list markers exceed the limit of %d bytes", len(m.Lines)+1,
				maxLinePrefixBytes)
		}
		m.Lines = append(m.Lines, Line{Text: strings.TrimRight(line, "\r\n"), Offset: offset})
		offset += len(line)
	}
	return nil
}

func (m *Markdown) setKind(lines Range, kind LineKind) {
	for number := max(lines.First, 1); number <= lines.Last; number++ {
		if m.Lines[number-1].Kind != ManagedLine {
			m.Lines[number-1].Kind = kind
		}
	}
}

// parseBlocks builds the syntax tree, and classifies every line outside the front matter and the managed block.
func (m *Markdown) parseBlocks() {
	m.source = make([]byte, 0, len(m.Text)+1)
	m.lineOffsets = make([]int, len(m.Lines))
	m.Fences = nil
	for index, line := range m.Lines {
		m.lineOffsets[index] = len(m.source)
		switch {
		case index+1 == m.Managed.First:
			m.source = append(m.source, "<!-- -->"...)
		case line.Kind != FrontMatterLine && line.Kind != ManagedLine:
			m.Lines[index].Kind = ProseLine
			m.source = append(m.source, line.Text...)
		}
		m.source = append(m.source, '\n')
	}

	m.root = newBlockParser().Parse(m.source)
	m.classifyChildren(m.root, len(m.Lines))
}

// classifyChildren marks the code and comments under parent, which ends at or before lastLine.
func (m *Markdown) classifyChildren(parent ast.Node, lastLine int) {
	for child := range parent.Children() {
		lines := m.getRange(child, lastLine)
		switch node := child.(type) {
		case *ast.CodeBlock:
			m.classifyCode(node, lines)
		case *ast.HTMLBlock:
			endsWithComment := strings.HasSuffix(strings.TrimSpace(m.Lines[lines.Last-1].Text), "-->")
			if endsWithComment {
				m.setKind(lines, CommentLine)
			}
		default:
			m.classifyChildren(child, lines.Last)
		}
	}
}

func (m *Markdown) classifyCode(node *ast.CodeBlock, lines Range) {
	m.setKind(lines, CodeLine)
	if node.CodeBlockKind != ast.CodeBlockKindFenced {
		return
	}

	language, _ := node.Language(m.source)
	closingLine := lines.First + len(node.Value.Segments()) + 1
	isClosed := closingLine <= lines.Last
	m.Fences = append(m.Fences, Fence{
		Range:    Range{First: lines.First, Last: min(closingLine, lines.Last)},
		Language: strings.Clone(language),
		IsClosed: isClosed,
	})
}

// getRange returns the lines of node, without trailing blank lines. Its parent ends at or before lastLine.
func (m *Markdown) getRange(node ast.Node, lastLine int) Range {
	first := m.getFirstLine(node)
	if next := node.NextSibling(); next != nil {
		lastLine = m.getFirstLine(next) - 1
	}
	for lastLine > first && isBlank(m.Lines[lastLine-1].Text) {
		lastLine--
	}
	return Range{First: first, Last: max(first, lastLine)}
}

// getFirstLine returns the number of the line on which node starts.
func (m *Markdown) getFirstLine(node ast.Node) int {
	offset := node.Pos()
	// In goldmark 2.2, Pos returns -1 for a paragraph of one line.
	if paragraph, ok := node.(*ast.Paragraph); ok {
		offset = paragraph.Source()[0].Start
	}

	number, _ := slices.BinarySearch(m.lineOffsets, max(offset, 0)+1)
	return number
}

// findManagedBlock returns the lines from the first BEGIN marker outside code to the next END marker.
func (m *Markdown) findManagedBlock() Range {
	begin := slices.IndexFunc(m.Lines, func(line Line) bool {
		return line.Kind != CodeLine && IsMarker(line.Text, BeginMarkerPrefix)
	})
	if begin < 0 {
		return Range{}
	}

	length := slices.IndexFunc(m.Lines[begin:], func(line Line) bool { return IsMarker(line.Text, EndMarkerPrefix) })
	if length < 0 {
		return Range{}
	}
	return Range{First: begin + 1, Last: begin + length + 1}
}

// IsMarker reports whether line is exactly one comment that starts with prefix, and is not indented as code.
func IsMarker(line, prefix string) bool {
	unindented := strings.TrimLeft(line, " ")
	comment := strings.TrimRight(unindented, " \t")
	return len(line)-len(unindented) < 4 &&
		strings.HasPrefix(comment, prefix) &&
		strings.Index(comment, "-->") == len(comment)-len("-->")
}

func isBlank(line string) bool {
	return strings.Trim(line, " \t") == ""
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
		util.Prioritized[parser.BlockParser](commentParser{BlockParser: parser.NewHTMLBlockParser()}, 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
}

// commentParser restricts the HTML block parser to comments. Instruction files put lists and fences directly inside
// tags such as <example>, where CommonMark would not recognize them.
type commentParser struct {
	parser.BlockParser
}

// Open implements [parser.BlockParser].
func (p commentParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if !bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("<!--")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}
