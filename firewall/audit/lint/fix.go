package lint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"dent8/firewall/citation"
	"dent8/internal/fsutil"
)

// An edit replaces length bytes at offset in the decoded text of a document.
type edit struct {
	offset int
	length int
	text   string
}

// applyFixes writes the replacements of findings to their files, and partitions findings by whether they are fixed.
func applyFixes(root string, findings []Finding) (fixed, remaining []Finding, err error) {
	for _, finding := range findings {
		// A file outside a sparse checkout is linted, but not on disk.
		if finding.Replacement != "" && fsutil.Exists(filepath.Join(root, finding.File)) {
			fixed = append(fixed, finding)
		} else {
			remaining = append(remaining, finding)
		}
	}

	documents, byDocument := groupBy(fixed, func(finding Finding) *document { return finding.document })
	for _, doc := range documents {
		var edits []edit
		for _, finding := range byDocument[doc] {
			edits = append(edits, finding.edits...)
		}
		if err := rewriteDocument(root, doc, edits); err != nil {
			return nil, nil, fmt.Errorf("fix %s: %w", doc.path, err)
		}
	}
	return fixed, remaining, nil
}

// rewriteDocument applies edits, and preserves the file's encoding, line terminators and mode.
func rewriteDocument(root string, doc *document, edits []edit) error {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.offset, b.offset) })
	var text strings.Builder
	end := 0
	for _, e := range edits {
		if e.offset >= end {
			text.WriteString(doc.markdown.Text[end:e.offset])
			text.WriteString(e.text)
			end = e.offset + e.length
		}
	}
	text.WriteString(doc.markdown.Text[end:])

	content, err := encodeLike(doc.content, text.String())
	if err != nil {
		return err
	}
	current, err := citation.ReadFile(root, doc.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, doc.content) {
		return errors.New("the file changed while it was being linted")
	}
	return fsutil.RewriteFile(filepath.Join(root, doc.path), content)
}

// encodeLike returns text with the encoding and the byte order mark of original.
func encodeLike(original []byte, text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\ufeff")):
		return []byte("\ufeff" + text), nil
	default:
		return []byte(text), nil
	}
}
