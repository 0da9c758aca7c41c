package capture

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"dent8/firewall/proposal"
	"dent8/firewall/write"
	"dent8/internal/fsutil"
)

// A record is one line of input, or one pretty-printed JSON value.
type record struct {
	firstLine int
	lastLine  int
	// text contains no line break. It is empty if isOversized is true.
	text        string
	isOversized bool
	// outcome is nil until the record has been submitted.
	outcome *write.Result
}

// readRecords yields the records of input and skips blank lines. If isGrowing is true, it does not yield an incomplete
// last record.
func readRecords(input io.Reader, isGrowing bool) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		reader := bufio.NewReaderSize(fsutil.NewTextReader(input), proposal.MaxLineBytes+len("\r\n"))
		var assembler recordAssembler

		for lineNumber := 1; ; lineNumber++ {
			line, err := readLine(reader, lineNumber)
			if err != nil {
				yield(nil, newReadError(err))
				return
			}

			for _, complete := range assembler.addLine(line, isGrowing) {
				if !yield(complete, nil) {
					return
				}
			}
			if line.isLast {
				break
			}
		}

		if unclosed := assembler.closeBlock(); unclosed != nil && !isGrowing {
			yield(unclosed, nil)
		}
	}
}

// An inputLine is a line without its surrounding white space.
type inputLine struct {
	number      int
	text        string
	isIndented  bool
	isOversized bool
	isLast      bool
}

func readLine(reader *bufio.Reader, number int) (inputLine, error) {
	raw, err := reader.ReadSlice('\n')
	raw = bytes.TrimPrefix(raw, []byte("\ufeff")) // each appended file may start with a BOM

	line := inputLine{
		number:     number,
		text:       string(bytes.TrimSpace(raw)),
		isIndented: len(raw) > 0 && (raw[0] == ' ' || raw[0] == '\t'),
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		line.text = ""
		line.isOversized = true
		_, err = reader.ReadSlice('\n')
	}

	if errors.Is(err, io.EOF) {
		line.isLast = true
		return line, nil
	}
	return line, err
}

func (l inputLine) opensBlock() bool { return !l.isIndented && (l.text == "{" || l.text == "[") }

func (l inputLine) endsObject() bool { return !l.isIndented && strings.HasPrefix(l.text, "}") }

// closesBlock is false for a line such as "}{", on which the next object starts.
func (l inputLine) closesBlock() bool {
	endsArray := !l.isIndented && l.text == "]"
	return endsArray || l.endsObject() && !strings.HasSuffix(l.text, "{")
}

// A recordAssembler joins the indented lines that jq or PowerShell print for one JSON value into one record.
type recordAssembler struct {
	// block is the record that a line with only an opening bracket has started, or nil.
	block     *record
	blockText strings.Builder
}

// addLine returns the records that line completes.
func (a *recordAssembler) addLine(line inputLine, isGrowing bool) []*record {
	if line.text == "" && !line.isOversized {
		return nil
	}
	if a.isContinuation(line) {
		a.blockText.WriteString("\n" + line.text)
		a.block.lastLine = line.number
		if line.closesBlock() {
			return []*record{a.closeBlock()}
		}
		return nil
	}

	var completed []*record
	if unclosed := a.closeBlock(); unclosed != nil {
		completed = append(completed, unclosed)
	}

	next := &record{firstLine: line.number, lastLine: line.number, text: line.text, isOversized: line.isOversized}
	if line.opensBlock() {
		a.block = next
		a.blockText.WriteString(line.text)
		return completed
	}
	if line.isLast && isGrowing && !endsWithCompleteValue(line.text) {
		return completed
	}
	return append(completed, next)
}

func (a *recordAssembler) isContinuation(line inputLine) bool {
	if a.block == nil || line.isOversized || a.blockText.Len()+len(line.text) >= proposal.MaxLineBytes {
		return false
	}
	return line.isIndented || line.endsObject() || line.closesBlock()
}

// closeBlock returns the open block as a record, or nil if there is none.
func (a *recordAssembler) closeBlock() *record {
	closed := a.block
	if closed == nil {
		return nil
	}

	// A line break inside a string makes the JSON invalid. A tab keeps it invalid.
	text := a.blockText.String()
	separator := "\t"
	if jsontext.Value(text).IsValid() {
		separator = ""
	}
	closed.text = strings.ReplaceAll(text, "\n", separator)

	a.block = nil
	a.blockText.Reset()
	return closed
}

func endsWithCompleteValue(line string) bool {
	parts := proposal.SplitLine(line)
	return jsontext.Value(parts[len(parts)-1]).IsValid()
}

// splitRecords returns one record for each JSON object in records, with the same line numbers. It omits code fences.
func splitRecords(records []*record) []*record {
	parts := make([]*record, 0, len(records))
	for _, whole := range records {
		if isCodeFence(whole.text) {
			continue
		}
		for _, text := range proposal.SplitLine(whole.text) {
			part := *whole
			part.text = text
			parts = append(parts, &part)
		}
	}
	return parts
}

// isCodeFence reports whether line opens or closes a Markdown code block of proposals.
func isCodeFence(line string) bool {
	language, hasFence := strings.CutPrefix(line, "```")
	return hasFence && slices.Contains([]string{"", "json", "jsonl", "ndjson", "dent8"}, language)
}
