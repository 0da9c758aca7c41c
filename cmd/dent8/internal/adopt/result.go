package adopt

import (
	"fmt"
	"slices"

	"dent8/cmd/dent8/internal/export"
	"dent8/firewall/audit/lint"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Result describes a planned or completed adoption.
type Result struct {
	result.Header
	// DryRun is true if nothing was written.
	DryRun    bool            `json:"dry_run"`
	Source    string          `json:"source"`
	Authority primitive.Level `json:"authority"`
	// Accepted counts the rules added to the log, and Known those that it contained already or that repeat another.
	// Both kinds are removed from their files. Rejected counts the elements of Kept that the firewall refused.
	Accepted int `json:"accepted"`
	Known    int `json:"known"`
	Rejected int `json:"rejected"`

	Files        []FileResult  `json:"files"`
	Kept         []KeptRule    `json:"kept"`
	SkippedFiles []SkippedFile `json:"skipped_files"`
	// Findings refer to the files before the adoption. They do not prevent it.
	Findings []lint.Finding `json:"findings"`

	Sessions []Session `json:"sessions"`
	Warnings []string  `json:"warnings"`
	Next     []string  `json:"next"`
}

// A Session is the effect on the agent sessions of the hosts that load one root file. A saving is negative if the
// managed block adds more than the adoption removes.
type Session struct {
	RootFile string `json:"root_file"`
	// StartBytesSaved is the decrease in the size of the unscoped files, which a session loads at its start.
	StartBytesSaved int `json:"start_bytes_saved"`
	// BytesSaved also includes the scoped files, which a session loads when it works under their paths.
	BytesSaved int `json:"bytes_saved"`
}

// A FileResult describes the change to one file.
type FileResult struct {
	Path      string   `json:"path"`
	AppliesTo []string `json:"applies_to"`
	// Moved is the number of rules removed from the file.
	Moved       int  `json:"moved"`
	BytesBefore int  `json:"bytes_before"`
	BytesAfter  int  `json:"bytes_after"`
	HasBlock    bool `json:"has_block"`
}

// A KeptRule is a rule that stays in its file. Line refers to the file before the adoption.
type KeptRule struct {
	File   string       `json:"file"`
	Line   int          `json:"line"`
	Code   errcode.Code `json:"code,omitempty"`
	Reason string       `json:"reason"`
}

// A SkippedFile is a file that is adopted only if it is named.
type SkippedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Describe returns the result of the plan. isApplied specifies whether [Plan.Apply] has succeeded.
func (p *Plan) Describe(isApplied bool) *Result {
	r := &Result{
		Header:       result.NewHeader("adopt"),
		DryRun:       !isApplied,
		Source:       p.signer.Source,
		Authority:    p.signer.Authority,
		SkippedFiles: p.skippedFiles,
		Findings:     p.findings,
	}

	filesByPath := map[string]FileResult{}
	for _, file := range p.files {
		filesByPath[file.path] = FileResult{AppliesTo: file.appliesTo, Moved: r.addRules(file)}
	}
	for _, edit := range p.edits {
		file := filesByPath[edit.path]
		file.Path = edit.path
		file.BytesBefore = len(edit.before)
		file.BytesAfter = len(edit.after)
		file.HasBlock = slices.Contains(p.blockPaths, edit.path)
		r.Files = append(r.Files, file)
		if file.HasBlock {
			r.Warnings = append(r.Warnings, export.ListHostWarnings(p.root, edit.path, false, len(edit.after))...)
		}
	}
	if !p.IsEmpty() {
		for _, rootFile := range p.listRootFiles() {
			r.Sessions = append(r.Sessions, p.measureSession(rootFile))
		}
	}

	if r.Rejected > 0 {
		r.Status = errcode.StatusRejected
	}
	r.Message = r.formatSummary()
	if isApplied && len(r.Files) > 0 {
		r.Next = []string{"share the rules with `dent8 sync` before you push the changed files"}
	}
	return r
}

func (p *Plan) measureSession(rootFile string) Session {
	session := Session{RootFile: rootFile}
	for _, edit := range p.edits {
		index := slices.IndexFunc(p.files, func(file *sourceFile) bool { return file.path == edit.path })
		wasLoaded := edit.path == rootFile || (index >= 0 && slices.Contains(p.files[index].rootFiles, rootFile))

		saving := 0
		if wasLoaded {
			saving = len(edit.before) - len(edit.after)
		} else if edit.path == p.blockPaths[0] {
			saving = -len(edit.after)
		}

		session.BytesSaved += saving
		if index < 0 || len(p.files[index].appliesTo) == 0 {
			session.StartBytesSaved += saving
		}
	}
	return session
}

// addRules counts the rules of file, and returns how many are moved.
func (r *Result) addRules(file *sourceFile) int {
	movedCount := 0
	for _, c := range file.rules {
		decision := c.getDecision()
		if !c.isMoved() {
			r.Kept = append(r.Kept, KeptRule{
				File:   file.path,
				Line:   c.rule.Line,
				Code:   decision.keepCode,
				Reason: decision.keepReason,
			})
			if decision.keepCode != "" {
				r.Rejected++
			}
			continue
		}

		movedCount++
		if c.isKnown || c.original != nil {
			r.Known++
		} else {
			r.Accepted++
		}
	}
	return movedCount
}

func (r *Result) formatSummary() string {
	if len(r.Files) == 0 {
		return "nothing to adopt"
	}

	verb := "adopted"
	if r.DryRun {
		verb = "would adopt"
	}
	summary := fmt.Sprintf("%s %d rule(s) as %s at %s", verb, r.Accepted, r.Source, r.Authority)
	if r.Known > 0 {
		summary += fmt.Sprintf("; %d repeated or already in the log", r.Known)
	}
	if len(r.Kept) > 0 {
		summary += fmt.Sprintf("; %d kept in their files", len(r.Kept))
	}
	return summary
}
