package agent

import "strings"

// A generatedFileEditor is the configEditor of a file that dent8 generates in full. The first line of content marks the
// file as generated. A file that does not start with it belongs to the user, and is never modified.
type generatedFileEditor struct {
	content string
}

func (e generatedFileEditor) addEntries(content string) (string, error) {
	isOutdated := e.isGenerated(content) && normalizeText(content) != normalizeText(e.content)
	if content == "" || isOutdated {
		return e.content, nil
	}
	return content, nil
}

func (e generatedFileEditor) removeEntries(content string) (string, error) {
	if e.isGenerated(content) {
		return "", nil
	}
	return content, nil
}

func (generatedFileEditor) hasEntries(content string) (bool, error) { return content != "", nil }

func (e generatedFileEditor) isGenerated(content string) bool {
	marker, _, _ := strings.Cut(normalizeText(e.content), "\n")
	return strings.HasPrefix(normalizeText(content), marker)
}

// normalizeText removes the differences that an editor or a checkout on Windows introduces.
func normalizeText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}
