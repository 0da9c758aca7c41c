package instructions

import (
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/instructions/rules"
)

// A Block is the managed block, including its markers.
type Block struct {
	// FirstLine and LastLine are the lines of the markers.
	FirstLine, LastLine int
	// Start and End are byte offsets in the file. End precedes the last line terminator.
	Start, End int
	// Text has the format that [Render] returns, regardless of the file's line terminator and encoding.
	Text string
	// IsUnscoped is true for a result of [RenderUnscoped].
	IsUnscoped bool
	Receipts   []Receipt
	// UnrecognizedLines are the lines that an export does not write.
	UnrecognizedLines []UnrecognizedLine
}

// A Receipt is an unverified entry of the managed block, with its first line. If IsRule is set, it has no FactID or
// EventHash.
type Receipt struct {
	Line int
	Entry
}

// An UnrecognizedLine is a line of the managed block that is not part of an entry. In a section, its Text is the whole
// section.
type UnrecognizedLine struct {
	Line
	Reason string
}

func (src *source) parseBlock() *Block {
	managed := src.markdown.Managed
	block := &Block{FirstLine: managed.First, LastLine: managed.Last}
	block.Start, block.End = src.getBlockOffsets()

	var lines []string
	var sectionStarts []int
	for index, line := range src.markdown.Lines[managed.First-1 : managed.Last] {
		lines = append(lines, line.Text)
		if strings.HasPrefix(line.Text, sectionCommentPrefix) {
			sectionStarts = append(sectionStarts, index)
		}
	}
	block.Text = strings.Join(lines, "\n")

	boundaries := append(sectionStarts, len(lines))
	block.parseReceiptList(lines[:boundaries[0]])
	for index, start := range boundaries[:len(boundaries)-1] {
		block.parseSection(lines[start:boundaries[index+1]], managed.First+start)
	}
	return block
}

// parseReceiptList parses the lines before the first section. Blocks of version 0.1 and of the Rust dent8 have no
// sections.
func (b *Block) parseReceiptList(lines []string) {
	subjectHeadings := map[string]bool{}
	for index, line := range lines {
		text := strings.TrimSpace(line)
		b.IsUnscoped = b.IsUnscoped || text == searchHint
		if text == "" || isBoilerplate(text) || isRustBoilerplate(text) {
			continue
		}

		entry, err := parseReceipt(text)
		if err != nil {
			b.addUnrecognizedLine(b.FirstLine+index, text, err.Error())
			continue
		}
		b.Receipts = append(b.Receipts, Receipt{Line: b.FirstLine + index, Entry: entry})
		subjectHeadings["### "+entry.Name.Subject.String()] = true
	}

	// The Rust dent8 writes a heading for each subject.
	b.UnrecognizedLines = slices.DeleteFunc(b.UnrecognizedLines, func(line UnrecognizedLine) bool {
		return subjectHeadings[line.Text]
	})
}

// parseSection parses a section whose comment is lines[0], at line number firstLine of the file.
func (b *Block) parseSection(lines []string, firstLine int) {
	// The text of a rejected line is the whole section, because any other line of it may be what was edited.
	sectionText := strings.Join(lines, "\n")
	reject := func(index int, reason string) { b.addUnrecognizedLine(firstLine+index, sectionText, reason) }

	origin, err := parseSectionComment(lines[0])
	if err != nil {
		reject(0, err.Error())
	}

	body := slices.Clone(lines)
	body[0] = ""
	var appliesTo []string
	if index := slices.IndexFunc(body, func(line string) bool { return line != "" }); index > 0 {
		appliesTo = parseScopeTitle(body[index])
		if appliesTo != nil {
			body[index] = ""
		}
	}
	document, err := splitSectionBody(body)
	if err != nil {
		reject(0, err.Error())
		return
	}

	for _, skip := range document.Skipped {
		if skip.Reason != rules.SkipThematicBreak {
			reject(skip.First-1, "not a rule: "+string(skip.Reason))
		}
	}

	hasRules := false
	for _, rule := range document.Rules {
		entry, err := parseSectionEntry(rule.Text, origin)
		if err != nil {
			reject(rule.Line-1, err.Error())
			continue
		}
		entry.Heading = parseHeading(rule.Heading)
		entry.AppliesTo = appliesTo
		hasRules = hasRules || entry.IsRule
		b.Receipts = append(b.Receipts, Receipt{Line: firstLine + rule.Line - 1, Entry: entry})
	}

	// Without an entry to compare with the log, the comment and the scope title would be unverified text.
	if len(document.Rules) == 0 || (origin != sectionOrigin{} && !hasRules) {
		reject(0, "the section has no rules")
	}
}

func (b *Block) addUnrecognizedLine(number int, text, reason string) {
	line := UnrecognizedLine{Line: Line{Number: number, Text: text}, Reason: reason}
	b.UnrecognizedLines = append(b.UnrecognizedLines, line)
}

// isRustBoilerplate reports whether text is one of the two fixed lines that the Rust dent8 writes in a block. The
// match is exact, so that such a line cannot hide an instruction.
func isRustBoilerplate(text string) bool {
	const (
		countPrefix = "<!-- dent8 export: "
		countSuffix = " believed fact(s); do not edit inside this block — " +
			"run `dent8 export --target <file>` to refresh -->"
		emptyNotice = "_No believed facts to export yet — seed them with `dent8 assert` or `dent8 import`._"
	)
	digits, _, _ := strings.Cut(strings.TrimPrefix(text, countPrefix), " ")
	count, _ := strconv.Atoi(digits)
	return text == countPrefix+strconv.Itoa(count)+countSuffix || text == emptyNotice
}
