package instructions

import (
	"slices"
	"strings"

	"dent8/firewall/instructions/rules"
)

// Splice returns content with its managed block replaced by block, a result of [Render]. If content has no managed
// block, block is appended. It is converted to the line terminator and encoding of content.
func Splice(content []byte, block string) ([]byte, error) {
	src, err := parseSource(content)
	if err != nil {
		return nil, err
	}
	if !src.hasBlock() {
		return src.appendBlock(block)
	}

	start, end := src.getBlockOffsets()
	secondLine := src.markdown.Lines[src.markdown.Managed.First]
	if strings.HasSuffix(src.markdown.Text[:secondLine.Offset], "\r\n") {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	return slices.Concat(content[:start], src.encodeText(block), content[end:]), nil
}

// AppendParagraph returns content followed by a blank line and paragraph, in the line terminator and encoding of
// content.
func AppendParagraph(content []byte, paragraph string) ([]byte, error) {
	src, err := parseSource(content)
	if err != nil {
		return nil, err
	}
	return src.appendBlock(paragraph)
}

func (src *source) appendBlock(block string) ([]byte, error) {
	text := src.markdown.Text
	lines := src.markdown.Lines
	for _, fence := range src.markdown.Fences {
		isAtEnd := fence.Last == len(lines) || strings.TrimSpace(text[lines[fence.Last].Offset:]) == ""
		if !fence.IsClosed && isAtEnd {
			return nil, newUnclosedFenceError(fence)
		}
	}

	endsWithNewline := strings.HasSuffix(text, "\n")
	switch {
	case len(lines) == 0, endsWithNewline && strings.TrimSpace(lines[len(lines)-1].Text) == "":
		block += "\n"
	case endsWithNewline:
		block = "\n" + block + "\n"
	default:
		block = "\n\n" + block + "\n"
	}

	if isCRLF := 2*strings.Count(text, "\r\n") > strings.Count(text, "\n"); isCRLF {
		block = strings.ReplaceAll(block, "\n", "\r\n")
	}
	return slices.Concat(src.content, src.encodeText(block)), nil
}

// RemoveLines returns content without the lines whose numbers are in isRemoved, and without the blank lines that
// their removal makes redundant. The other lines keep their bytes.
func RemoveLines(content []byte, isRemoved map[int]bool) ([]byte, error) {
	src, err := parseSource(content)
	if err != nil {
		return nil, err
	}

	var keptLines []string
	lines := src.markdown.Lines
	followsRemoval := false
	endsWithBlank := func() bool { return len(keptLines) > 0 && strings.TrimSpace(keptLines[len(keptLines)-1]) == "" }
	for index, line := range lines {
		isBlank := strings.TrimSpace(line.Text) == "" && line.Kind == rules.ProseLine
		isRedundant := isBlank && followsRemoval && (len(keptLines) == 0 || endsWithBlank())
		followsRemoval = isRemoved[index+1] || isRedundant
		if followsRemoval {
			continue
		}

		end := len(src.markdown.Text)
		if index+1 < len(lines) {
			end = lines[index+1].Offset
		}
		keptLines = append(keptLines, src.markdown.Text[line.Offset:end])
	}
	if followsRemoval && endsWithBlank() {
		keptLines = keptLines[:len(keptLines)-1]
	}

	byteOrderMark := content[:src.toFileOffset(0)]
	return slices.Concat(byteOrderMark, src.encodeText(strings.Join(keptLines, ""))), nil
}
