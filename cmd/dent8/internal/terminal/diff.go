package terminal

import "strings"

// PrintDiff prints a unified diff with indent before each line. Tabs are expanded, and other control characters are
// escaped.
func (p *Printer) PrintDiff(indent, diff string) {
	for line := range strings.Lines(diff) {
		style := Plain
		switch {
		case strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "@@"):
			style = Dim
		case strings.HasPrefix(line, "-"):
			style = Red
		case strings.HasPrefix(line, "+"):
			style = Green
		}
		p.Line(indent, style.Apply(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")))
	}
}
