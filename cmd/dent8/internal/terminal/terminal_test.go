package terminal

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"dent8/internal/primitive"
)

// captureOutput returns what render prints on a terminal of terminalWidth columns, or in a pipe if that is 0.
func captureOutput(t *testing.T, colorMode string, terminalWidth int, render func(*Printer)) string {
	t.Helper()
	var output strings.Builder
	printer := NewPrinter(&output, colorMode, nil)
	printer.width = terminalWidth
	render(printer)
	if err := printer.Flush(); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestLineEscapesControlCharacters(t *testing.T) {
	actual := captureOutput(t, "auto", 0, func(p *Printer) { p.Line(Red.Apply("a\x1b[2J"), "b\r\nc", 1) })
	if strings.ContainsAny(strings.TrimSuffix(actual, "\n"), "\x1b\r\n") || !strings.HasSuffix(actual, "c1\n") {
		t.Errorf("output = %q, expected one line without control characters", actual)
	}
}

func TestLineAppliesColorMode(t *testing.T) {
	for colorMode, expected := range map[string]string{"always": "\x1b[31ma\x1b[0m\n", "auto": "a\n", "never": "a\n"} {
		if actual := captureOutput(t, colorMode, 0, func(p *Printer) { p.Line(Red.Apply("a")) }); actual != expected {
			t.Errorf("color mode %s: output = %q, expected %q", colorMode, actual, expected)
		}
	}
}

func TestTableAlignsAndTruncatesColumns(t *testing.T) {
	header := []string{"KEY", "EMPTY", "VALUE"}
	rows := [][]any{{"語語", "", "abcdefghijklmnopqrstuvwxyz"}, {"e\u0301", "", 1}, {"b"}}

	for terminalWidth, expected := range map[int]string{
		0:  "KEY   VALUE\n語語  abcdefghijklmnopqrstuvwxyz\ne\u0301     1\nb\n",
		20: "KEY   VALUE\n語語  abcdefghijklm…\ne\u0301     1\nb\n",
		5:  "KEY   VALUE\n語語  abcdefghijk…\ne\u0301     1\nb\n",
	} {
		actual := captureOutput(t, "never", terminalWidth, func(p *Printer) { p.Table(header, rows) })
		if actual != expected {
			t.Errorf("width %d: table = %q, expected %q", terminalWidth, actual, expected)
		}
	}
}

func TestWhenIsRelativeOnlyOnTerminal(t *testing.T) {
	now := primitive.Time(time.Date(2030, time.June, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	printer := &Printer{width: 80}

	for offset, expected := range map[time.Duration]string{
		-59 * time.Second:    "59s ago",
		time.Minute:          "in 1m",
		-47 * time.Hour:      "47h ago",
		-48 * time.Hour:      "2d ago",
		-60 * 24 * time.Hour: "2030-04-02",
	} {
		if actual := printer.FormatTime(now+primitive.Time(offset.Milliseconds()), now); actual != expected {
			t.Errorf("offset %s: time = %q, expected %q", offset, actual, expected)
		}
	}

	printer.width = 0
	if actual := printer.FormatTime(now, now); actual != now.String() {
		t.Errorf("time in a pipe = %q, expected %q", actual, now.String())
	}
}

func TestReadKey(t *testing.T) {
	for name, test := range map[string]struct {
		reads         []string
		acceptDelay   time.Duration
		expectedKey   string
		expectedError error
	}{
		"unlisted key":         {reads: []string{"x", "b"}, expectedKey: "b"},
		"paste and arrow key":  {reads: []string{"abc", "\x1b[A", "b"}, expectedKey: "b"},
		"Ctrl-D":               {reads: []string{"\x04", "a"}, expectedError: io.EOF},
		"Ctrl-C in type-ahead": {reads: []string{"a", "a\x03"}, acceptDelay: time.Hour, expectedError: ErrInterrupted},
	} {
		var readers []io.Reader
		for _, input := range test.reads {
			readers = append(readers, strings.NewReader(input))
		}

		key, err := readKey(io.MultiReader(readers...), "abA", time.Now().Add(test.acceptDelay))
		if string(key) != test.expectedKey || !errors.Is(err, test.expectedError) {
			t.Errorf("%s: readKey = %q, %v, expected %q, %v", name, key, err, test.expectedKey, test.expectedError)
		}
	}
}
