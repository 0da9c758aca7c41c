package instructions

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"dent8/firewall/instructions/rules"
	"dent8/internal/errcode"
)

// A source is the content of a file and its block structure. It maps between the file's encoding and UTF-8.
type source struct {
	content  []byte
	markdown *rules.Markdown
}

// A SyntaxError reports a marker or fence that makes the extent of the managed block ambiguous.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func newMarkerError(line int, message string) error {
	return errcode.Errorf(errcode.InvalidArgument, "%w", &SyntaxError{Line: line, Message: message}).
		WithHint("keep one BEGIN marker and one END marker, or delete both and export again")
}

func newUnclosedFenceError(fence rules.Fence) error {
	cause := &SyntaxError{Line: fence.First, Message: "the code fence is never closed, so the rest of the file is code"}
	return errcode.Errorf(errcode.InvalidArgument, "%w", cause).WithHint("close the fence")
}

func parseSource(content []byte) (*source, error) {
	markdown, err := rules.ParseMarkdown(content)
	if err != nil {
		return nil, err
	}

	src := &source{content: content, markdown: markdown}
	if src.toFileOffset(len(markdown.Text)) != len(content) {
		return nil, errcode.Errorf(errcode.InvalidArgument, "the file is not text").WithHint("save it as UTF-8")
	}
	if len(markdown.Lines) > 1 && !strings.Contains(markdown.Text, "\n") {
		return nil, errcode.Errorf(errcode.InvalidArgument, "the file's lines end in a bare carriage return").
			WithHint("save it with LF or CRLF line ends")
	}
	if err := src.checkMarkers(); err != nil {
		return nil, err
	}
	return src, src.checkFences()
}

// checkMarkers verifies that the only markers outside code are those of one managed block.
func (src *source) checkMarkers() error {
	beginLine := 0
	for index, line := range src.markdown.Lines {
		number := index + 1
		isBegin := rules.IsMarker(line.Text, rules.BeginMarkerPrefix)
		switch {
		case line.Kind == rules.CodeLine:
		case isBegin && beginLine != 0:
			return newMarkerError(number, fmt.Sprintf("a second managed block begins; the first began on line %d",
				beginLine))
		case isBegin:
			beginLine = number
		case rules.IsMarker(line.Text, rules.EndMarkerPrefix) && number != src.markdown.Managed.Last:
			return newMarkerError(number, "a managed block ends that did not begin")
		}
	}

	if beginLine != 0 && !src.hasBlock() {
		return newMarkerError(beginLine, "the managed block never ends")
	}
	return nil
}

// checkFences verifies that no unclosed fence contains proposals or hides a managed block.
func (src *source) checkFences() error {
	for _, fence := range src.markdown.Fences {
		if fence.IsClosed {
			continue
		}
		for _, line := range src.markdown.Lines[fence.First:fence.Last] {
			if src.isProposalFence(fence) || rules.IsMarker(line.Text, rules.BeginMarkerPrefix) {
				return newUnclosedFenceError(fence)
			}
		}
	}
	return nil
}

// isProposalFence reports whether fence is tagged dent8 and is not in a block quote.
func (src *source) isProposalFence(fence rules.Fence) bool {
	isQuoted := strings.Contains(src.markdown.Lines[fence.First-1].Text, ">")
	return strings.EqualFold(fence.Language, rules.ProposalLanguage) && !isQuoted
}

func (src *source) hasBlock() bool {
	return src.markdown.Managed != rules.Range{}
}

// getBlockOffsets returns the byte range of the managed block in the file, without its last line terminator.
func (src *source) getBlockOffsets() (start, end int) {
	first := src.markdown.Lines[src.markdown.Managed.First-1]
	last := src.markdown.Lines[src.markdown.Managed.Last-1]
	return src.toFileOffset(first.Offset), src.toFileOffset(last.Offset + len(last.Text))
}

// encodeText converts text to the file's encoding.
func (src *source) encodeText(text string) []byte {
	var order binary.AppendByteOrder
	switch {
	case bytes.HasPrefix(src.content, []byte("\xff\xfe")):
		order = binary.LittleEndian
	case bytes.HasPrefix(src.content, []byte("\xfe\xff")):
		order = binary.BigEndian
	default:
		return []byte(text)
	}

	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return encoded
}

// toFileOffset converts an offset in the decoded text to an offset in the file.
func (src *source) toFileOffset(offset int) int {
	byteOrderMark := src.encodeText("\uFEFF")
	if !bytes.HasPrefix(src.content, byteOrderMark) {
		byteOrderMark = nil
	}
	return len(byteOrderMark) + len(src.encodeText(src.markdown.Text[:offset]))
}
