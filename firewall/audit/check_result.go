package audit

import (
	"fmt"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/result"
	"dent8/internal/errcode"
)

// The classes of finding that only [Auditor.Check] reports.
const (
	FindingMissingLog   = "MISSING-LOG"
	FindingPrivateKey   = "PRIVATE-KEY"
	FindingHandEdited   = "HAND-EDITED"
	FindingOutdated     = "OUTDATED"
	FindingConfig       = "CONFIG"
	FindingTrackedQueue = "TRACKED-QUEUE"
)

// A CheckFinding is a finding with its severity, location and fixes.
type CheckFinding struct {
	Class string `json:"class"`
	Text  string `json:"text"`
	// Fails is true for an error and false for a warning.
	Fails bool `json:"fails"`
	// File is relative to the root of the work tree. Line numbers start at 1.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	EndLine int    `json:"end_line,omitzero"`
	Fixes   []Fix  `json:"fixes"`
	// Drift is set for a drifted fact.
	Drift *result.Drift `json:"drift,omitempty"`
}

// A Fix is a shell command and its purpose.
type Fix struct {
	Purpose string `json:"to"`
	Command string `json:"command"`
}

// Message returns the text of the finding, prefixed with its location if it has one.
func (f CheckFinding) Message() string {
	if f.File == "" {
		return f.Text
	}
	return fact.Citation{Path: f.File, From: f.Line, To: max(f.Line, f.EndLine)}.String() + ": " + f.Text
}

// A CheckResult is the outcome of [Auditor.Check].
type CheckResult struct {
	result.Header
	// OK is true if no finding fails.
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	// Findings are the Details as strings that start with their class. Errors come before warnings.
	Findings []string       `json:"findings"`
	Details  []CheckFinding `json:"details"`
}

// newCheckResult summarizes findings. preexistingDriftCount is the number of drifted facts that findings omit.
func newCheckResult(findings []CheckFinding, preexistingDriftCount int) *CheckResult {
	var failures, warnings []CheckFinding
	for _, finding := range findings {
		if finding.Fails {
			failures = append(failures, finding)
		} else {
			warnings = append(warnings, finding)
		}
	}

	outcome := &CheckResult{
		Header:  result.NewHeader("check"),
		OK:      len(failures) == 0,
		Details: slices.Concat(failures, warnings),
	}
	for _, finding := range outcome.Details {
		outcome.Findings = append(outcome.Findings, finding.Class+": "+finding.Message())
	}

	switch {
	case !outcome.OK:
		outcome.Status = errcode.StatusIntegrityIssues
		outcome.Summary = fmt.Sprintf("check failed: %d error(s), %d warning(s)", len(failures), len(warnings))
	case len(warnings) > 0:
		outcome.Summary = fmt.Sprintf("check passed: %d warning(s)", len(warnings))
	default:
		outcome.Summary = "check passed"
	}
	if preexistingDriftCount > 0 {
		outcome.Summary += fmt.Sprintf("; %d fact(s) had drifted before this change, and `dent8 check` lists them",
			preexistingDriftCount)
	}
	return outcome
}
