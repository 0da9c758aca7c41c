package lint

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"dent8/internal/agenthost"
)

// checkSizes returns a finding at the line of each document from which a host drops the text.
func checkSizes(documents []*document) []Finding {
	byName := map[string]*document{}
	for _, doc := range documents {
		for _, name := range doc.names {
			byName[name] = doc
		}
	}

	var findings []Finding
	for _, limit := range agenthost.ListSizeLimits() {
		for _, doc := range documents {
			index := slices.IndexFunc(doc.names, limit.AppliesTo)
			if index < 0 {
				continue
			}
			if finding, isExceeded := checkSize(doc, doc.names[index], limit, byName); isExceeded {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func checkSize(doc *document, name string, limit agenthost.SizeLimit, byName map[string]*document) (Finding, bool) {
	measure := utf8.RuneCountInString
	unit := "characters"
	if limit.IsInBytes {
		measure = func(text string) int { return len(text) }
		unit = "bytes"
	}

	inheritedSize := 0
	for directory := path.Dir(name); limit.IncludesAncestors && directory != "."; {
		directory = path.Dir(directory)
		for _, baseName := range limit.Files {
			if ancestor := byName[path.Join(directory, baseName)]; ancestor != nil {
				inheritedSize += measure(ancestor.markdown.Text)
				break
			}
		}
	}
	totalSize := inheritedSize + measure(doc.markdown.Text)
	if totalSize <= limit.MaxSize || inheritedSize > limit.MaxSize { // the ancestor has the finding
		return Finding{}, false
	}

	lineNumber := 0
	size := inheritedSize
	for line := range strings.Lines(doc.markdown.Text) {
		lineNumber++
		size += measure(line)
		if size > limit.MaxSize {
			break
		}
	}

	subject := "the file has"
	if inheritedSize > 0 {
		subject = "the file and those in its parent directories have"
	}
	message := fmt.Sprintf("%s %d %s; by default %s reads %d, and drops the text from this line on",
		subject, totalSize, unit, limit.Host, limit.MaxSize)
	return doc.newFinding(lineNumber, RuleFileSize, message), true
}
