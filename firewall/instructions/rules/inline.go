package rules

import (
	"path"
	"slices"
	"strings"
)

// An Import is a word of the form @PATH in prose. It may also be a user name or a scoped package name.
type Import struct {
	// Path is as written, without the @ and any final punctuation or #fragment.
	Path string `json:"path"`
	Line int    `json:"line"`
}

// FindImports returns the @PATH words outside code, comments, front matter and the managed block.
func (m *Markdown) FindImports() []Import {
	var imports []Import
	for index, line := range m.Lines {
		if line.Kind != ProseLine || !strings.Contains(line.Text, "@") {
			continue
		}

		prose, _ := SplitCodeSpans(line.Text)
		for word := range strings.FieldsSeq(strings.Join(prose, " ")) {
			if name := parseImport(word); name != "" {
				imports = append(imports, Import{Path: name, Line: index + 1})
			}
		}
	}
	return imports
}

// parseImport returns the path in a word of the form @PATH, or "".
func parseImport(word string) string {
	name, ok := strings.CutPrefix(strings.TrimLeft(word, "*_("), "@")
	if !ok {
		return ""
	}

	if end := strings.IndexAny(name, "#。、，）"); end >= 0 {
		name = name[:end]
	}
	return strings.TrimRight(name, ".,;:!?)*_")
}

func hasOnlyImports(paragraph string) bool {
	for word := range strings.FieldsSeq(paragraph) {
		if !strings.HasPrefix(word, "@") || path.Ext(parseImport(word)) == "" {
			return false
		}
	}
	return true
}

// isProseFile reports whether an imported file is split into rules. Other imports, such as package.json, are data.
func isProseFile(name string) bool {
	extensions := []string{".md", ".mdc", ".mdx", ".markdown", ".txt"}
	return IsFile(name) || slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// SplitCodeSpans returns the contents of the code spans in text, and the len(spans)+1 strings around them.
func SplitCodeSpans(text string) (prose, spans []string) {
	for {
		before, afterBacktick, found := strings.Cut(text, "`")
		content := strings.TrimLeft(afterBacktick, "`")
		delimiter := "`" + afterBacktick[:len(afterBacktick)-len(content)]
		span, after, isClosed := strings.Cut(content, delimiter)
		if !found || !isClosed {
			return append(prose, text), spans
		}

		prose = append(prose, before)
		spans = append(spans, span)
		text = after
	}
}
