package ci

import (
	"strconv"
	"strings"

	"dent8/gitstore"
	"dent8/internal/errcode"
)

// The prefixes of the workflow lines that specify a [Source].
const (
	sourceURLPrefix = "  DENT8_REPOSITORY: "
	sourceRefPrefix = "  DENT8_REF: "
)

// A Source specifies where a workflow builds dent8 from. An empty field is unspecified.
type Source struct {
	// URL is a git URL that the runner can read.
	URL string
	// Ref is a commit ID or a tag.
	Ref string
}

// Validate returns an error if s contains a credential, or text that a workflow would not read literally.
func (s Source) Validate() error {
	if gitstore.RedactURL(s.URL) != s.URL && !strings.HasPrefix(s.URL, "ssh://") {
		return errcode.Errorf(errcode.InvalidArgument,
			"the source URL %q was given with credentials, which must not be committed", gitstore.RedactURL(s.URL))
	}

	isInvalid := func(r rune) bool { return r <= ' ' || r > '~' || r == '$' }
	for _, value := range []string{s.URL, s.Ref} {
		if strings.ContainsFunc(value, isInvalid) {
			return errcode.Errorf(errcode.InvalidArgument,
				"the source %q contains a space, a $ or a character outside printable ASCII", value)
		}
	}
	return nil
}

// applyTo returns workflow with the specified fields of s as the values of its variables.
func (s Source) applyTo(workflow string) string {
	lines := strings.SplitAfter(workflow, "\n")
	for index, line := range lines {
		lineEnding := line[len(strings.TrimRight(line, "\r\n")):]
		switch {
		case s.URL != "" && strings.HasPrefix(line, sourceURLPrefix):
			lines[index] = sourceURLPrefix + strconv.Quote(s.URL) + lineEnding
		case s.Ref != "" && strings.HasPrefix(line, sourceRefPrefix):
			lines[index] = sourceRefPrefix + strconv.Quote(s.Ref) + lineEnding
		}
	}
	return strings.Join(lines, "")
}

// formatSourceNote returns a note if workflow reads its source from repository variables, and "" otherwise.
func formatSourceNote(workflow string) string {
	if !strings.Contains(workflow, sourceURLPrefix+"${{") && !strings.Contains(workflow, sourceRefPrefix+"${{") {
		return ""
	}
	return "the workflow builds dent8 from the repository variables DENT8_REPOSITORY and DENT8_REF, which pull " +
		"requests from forks do not get; run `dent8 hooks install --github --source-url URL --source-ref REV`"
}
