// Package terminal prints human-readable output and prompts for input.
//
// A [Printer] escapes all text except that passed to [Printer.Raw], so a fact, name or path cannot move the cursor or
// start a line. By default, colour and truncation apply only on a terminal.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"dent8/internal/environ"
	"dent8/internal/safetext"
)

// A Style is the ANSI SGR parameter of a colour or font weight.
type Style string

// Supported styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Text is a string with a style.
type Text struct {
	Style Style
	Text  string
}

// Apply returns text with the style s.
func (s Style) Apply(text string) Text { return Text{Style: s, Text: text} }

// A Printer writes buffered lines. Call [Printer.Flush] after the last one.
type Printer struct {
	writer   *bufio.Writer
	useColor bool
	// width is the terminal's column count, or 0 for a pipe or a file.
	width int
}

// IsTerminal reports whether stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// NewPrinter returns a printer that writes to output. colorMode is "auto", "always" or "never".
func NewPrinter(output io.Writer, colorMode string, env environ.Env) *Printer {
	printer := &Printer{writer: bufio.NewWriter(output), useColor: colorMode == "always"}
	if !IsTerminal(output) {
		return printer
	}

	// If the size is unknown, the width is 0 and nothing is truncated.
	printer.width, _, _ = term.GetSize(int(output.(*os.File).Fd()))
	if colorMode == "auto" {
		printer.useColor = env.Get("NO_COLOR") == "" && env.Get("TERM") != "dumb"
	}
	return printer
}

// Line prints parts as one line. A part that is not a [Text] is formatted with [fmt.Sprint].
func (p *Printer) Line(parts ...any) {
	for _, part := range parts {
		p.writeText(escapePart(part))
	}
	_ = p.writer.WriteByte('\n') // Flush returns the error
}

// Linef prints one formatted line.
func (p *Printer) Linef(format string, args ...any) { p.Line(fmt.Sprintf(format, args...)) }

// Raw prints text without escaping. The caller must have escaped it.
func (p *Printer) Raw(text string) { _, _ = p.writer.WriteString(text) }

// Flush writes the buffered output and returns the first error of any write.
func (p *Printer) Flush() error { return p.writer.Flush() }

// escapePart converts part to a Text with its control characters escaped.
func escapePart(part any) Text {
	text, ok := part.(Text)
	if !ok {
		text.Text = fmt.Sprint(part)
	}
	text.Text = safetext.EscapeLine(text.Text)
	return text
}

func (p *Printer) writeText(text Text) {
	isStyled := p.useColor && text.Style != Plain && strings.TrimSpace(text.Text) != ""
	if !isStyled {
		p.Raw(text.Text)
		return
	}
	p.Raw("\x1b[" + string(text.Style) + "m" + text.Text + "\x1b[0m")
}
