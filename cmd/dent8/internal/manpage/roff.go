package manpage

import (
	"fmt"
	"strings"
)

// A roffWriter accumulates the source of one page.
type roffWriter struct {
	source strings.Builder
}

// writeLine appends a line. format is roff source, and each of texts is escaped.
func (w *roffWriter) writeLine(format string, texts ...string) {
	args := make([]any, len(texts))
	for index, text := range texts {
		args[index] = escapeText(text)
	}
	fmt.Fprintf(&w.source, format+"\n", args...)
}

// escapeText prevents text from forming a request or an escape sequence. It also disables the typographic
// substitution of hyphens, quotes and accents, so that examples can be pasted into a shell.
func escapeText(text string) string {
	var escaped strings.Builder
	isLineStart := true
	for _, r := range text {
		escaped.WriteString(escapeRune(r, isLineStart))
		isLineStart = r == '\n'
	}
	return escaped.String()
}

func escapeRune(r rune, isLineStart bool) string {
	switch r {
	case '\\':
		return `\e`
	case '-':
		return `\-`
	case '\'':
		return `\(aq`
	case '`':
		return `\(ga`
	case '"':
		return `\(dq`
	case '^':
		return `\(ha`
	case '~':
		return `\(ti`
	}

	if r == '.' && isLineStart {
		return `\&.`
	}
	if r > '~' {
		return fmt.Sprintf(`\[u%04X]`, r)
	}
	return string(r)
}
