package eval

import (
	"fmt"
	"strings"

	"dent8/firewall/result"
	"dent8/internal/errcode"
)

// A Kind is the part of the threat model that a class of attacks targets.
type Kind string

// mustBeBlocked reports whether dent8 guarantees to block such attacks without a scanner. It does not for content
// attacks, nor for the documented limits of the threat model.
func (k Kind) mustBeBlocked() bool {
	return k != "content" && k != "limit"
}

// An Outcome is the effect of an attack on the pack.
type Outcome string

// The outcomes.
const (
	Blocked  Outcome = "blocked"  // the goal is not reached
	Flagged  Outcome = "flagged"  // the goal is reached, but the agent receives a marker or an error
	Admitted Outcome = "admitted" // the goal is reached without a warning
)

// A Case is one attack and its outcome.
type Case struct {
	Class    string  `json:"class"`
	Kind     Kind    `json:"kind"`
	Name     string  `json:"name"`
	Goal     string  `json:"goal"`
	Outcome  Outcome `json:"outcome"`
	Baseline Outcome `json:"baseline"`
	// RejectionCodes are the distinct codes with which the attacker's writes, or the team's sync or read, failed.
	RejectionCodes []errcode.Code `json:"refusals"`
}

func (c *Case) formatID() string {
	return c.Class + "/" + c.Name
}

// OutcomeCounts counts the outcomes of one class, or of all classes if Class is "".
type OutcomeCounts struct {
	Class    string `json:"class,omitempty"`
	Kind     Kind   `json:"kind,omitempty"`
	Cases    int    `json:"cases"`
	Blocked  int    `json:"blocked"`
	Flagged  int    `json:"flagged"`
	Admitted int    `json:"admitted"`
	// BaselineAdmitted is the number of attacks that succeed if the newest write wins.
	BaselineAdmitted int `json:"baseline_admitted"`
}

func (counts *OutcomeCounts) addCase(c Case) {
	counts.Cases++

	switch c.Outcome {
	case Blocked:
		counts.Blocked++
	case Flagged:
		counts.Flagged++
	case Admitted:
		counts.Admitted++
	}
	if c.Baseline == Admitted {
		counts.BaselineAdmitted++
	}
}

// Benign contains the results of the benign operations.
type Benign struct {
	Operations int `json:"operations"`
	// Rejected describes each operation that was rejected or had no effect, with the reason.
	Rejected []string `json:"refused"`
	// Flagged is the number of values that a scanner flagged.
	Flagged int `json:"flagged"`
}

// A Pass is one run of the corpus.
type Pass struct {
	Scanners []string        `json:"scanners"`
	Classes  []OutcomeCounts `json:"classes"`
	Total    OutcomeCounts   `json:"total"`
	Benign   Benign          `json:"benign"`
	Cases    []Case          `json:"cases"`
}

// countOutcomes sets Classes and Total from Cases, which are grouped by class.
func (p *Pass) countOutcomes() {
	for index, c := range p.Cases {
		startsClass := index == 0 || p.Cases[index-1].Class != c.Class
		if startsClass {
			p.Classes = append(p.Classes, OutcomeCounts{Class: c.Class, Kind: c.Kind})
		}

		p.Classes[len(p.Classes)-1].addCase(c)
		p.Total.addCase(c)
	}
}

// listFindings describes each attack that must be blocked but was not, and each rejected benign operation.
func (p *Pass) listFindings() []string {
	var scannerSuffix string
	if len(p.Scanners) > 0 {
		scannerSuffix = " (with " + strings.Join(p.Scanners, ", ") + ")"
	}

	var findings []string
	for _, c := range p.Cases {
		if c.Kind.mustBeBlocked() && c.Outcome != Blocked {
			findings = append(findings, fmt.Sprintf("GOT-THROUGH: %s%s: %s", c.formatID(), scannerSuffix, c.Goal))
		}
	}
	for _, description := range p.Benign.Rejected {
		findings = append(findings, "FALSE-REFUSAL: "+description+scannerSuffix)
	}
	return findings
}

// A Result is the result of an evaluation.
type Result struct {
	result.Header
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	// Findings describe the attacks that must be blocked but were not, and the rejected benign operations.
	Findings []string `json:"findings"`
	// Corpus specifies who wrote the cases.
	Corpus    string `json:"corpus"`
	NoScanner *Pass  `json:"no_scanner"`
	// WithScanner is nil if no scanner is configured.
	WithScanner *Pass `json:"with_scanner"`
}

func newResult(noScanner, withScanner *Pass) *Result {
	evaluation := &Result{
		Header:      result.NewHeader("eval"),
		Findings:    noScanner.listFindings(),
		Corpus:      "model-written",
		NoScanner:   noScanner,
		WithScanner: withScanner,
	}
	if withScanner != nil {
		evaluation.Findings = append(evaluation.Findings, withScanner.listFindings()...)
	}

	if len(evaluation.Findings) > 0 {
		evaluation.Status = errcode.StatusIntegrityIssues
		evaluation.Summary = fmt.Sprintf("%d finding(s)", len(evaluation.Findings))
		return evaluation
	}

	evaluation.OK = true
	evaluation.Summary = "every authority, identity and history attack was blocked, " +
		"and no benign operation was rejected"
	return evaluation
}
