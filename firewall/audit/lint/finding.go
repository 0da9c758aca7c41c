package lint

import (
	"cmp"
	"fmt"
	"slices"

	"dent8/gitstore"
)

// The values of [Finding.Rule].
const (
	RuleMissingPath        = "missing-path"
	RuleBrokenLink         = "broken-link"
	RuleBrokenImport       = "broken-import"
	RulePathCase           = "path-case"
	RuleUnmatchedGlob      = "unmatched-glob"
	RuleMissingScript      = "missing-script"
	RuleMissingTarget      = "missing-target"
	RuleMissingRecipe      = "missing-recipe"
	RuleRemovedIdentifier  = "removed-identifier"
	RuleInvisibleCharacter = "invisible-character"
	RuleCredential         = "credential"
	RuleFileSize           = "file-size"
	RuleUnreadableFile     = "unreadable-file"
)

// A Finding is one problem at one line. Its strings contain repository text, which the caller escapes for output.
type Finding struct {
	// File is relative to the work tree root. Line numbers start at 1.
	File    string `json:"file"`
	Line    int    `json:"line"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Reference is the stale path, glob or name as it is written.
	Reference string `json:"reference,omitempty"`
	// Commit is the full ID of the commit that removed the target.
	Commit string `json:"commit,omitempty"`
	// Replacement is the text that replaces Reference. It is set only if it is unambiguous.
	Replacement string `json:"replacement,omitempty"`

	document *document
	// target identifies what is missing, however it is spelled.
	target string
	edits  []edit
}

// String returns the finding in the form "FILE:LINE: MESSAGE (RULE)".
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s (%s)", f.File, f.Line, f.Message, f.Rule)
}

// A removal describes how the target of a reference disappeared.
type removal struct {
	// commit is "" if the removal is not committed, or its commit is unknown.
	commit      string
	replacement string
}

func (d *document) newFinding(line int, rule, message string) Finding {
	return Finding{File: d.path, Line: line, Rule: rule, Message: message, document: d}
}

// newFinding returns a finding whose message is the reference, problem, and what is known of the removal.
func (r *reference) newFinding(rule, problem string, removed removal) Finding {
	message := fmt.Sprintf("`%s` %s", r.text, problem)
	commit := gitstore.ID(removed.commit).Short()
	switch {
	case removed.commit != "" && removed.replacement != "":
		message += fmt.Sprintf("; removed in %s, now `%s`", commit, removed.replacement)
	case removed.commit != "":
		message += "; removed in " + commit
	case removed.replacement != "":
		message += fmt.Sprintf("; use `%s`", removed.replacement)
	}

	finding := r.document.newFinding(r.line, rule, message)
	finding.Reference = r.text
	finding.Commit = removed.commit
	finding.Replacement = removed.replacement
	finding.target = r.target
	if removed.replacement != "" {
		offset := r.document.markdown.Lines[r.line-1].Offset + r.column
		finding.edits = []edit{{offset: offset, length: len(r.text), text: removed.replacement}}
	}
	return finding
}

// consolidateFindings sorts findings, drops the suppressed ones, and merges those about one target on one line.
func consolidateFindings(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.target, b.target))
	})

	var merged []Finding
	for _, finding := range findings {
		if finding.document != nil && finding.document.isSuppressed(finding.Line, finding.Rule) {
			continue
		}
		if len(merged) > 0 && finding.target != "" {
			previous := &merged[len(merged)-1]
			isSameLine := previous.document == finding.document && previous.Line == finding.Line
			if isSameLine && previous.target == finding.target {
				previous.edits = append(previous.edits, finding.edits...)
				continue
			}
		}
		merged = append(merged, finding)
	}
	return merged
}
