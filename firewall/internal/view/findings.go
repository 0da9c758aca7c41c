package view

import (
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/internal/errcode"
)

// NewCommitFinding converts a finding of the index.
func NewCommitFinding(finding index.Finding) result.Finding {
	return result.Finding{Class: finding.Class, Text: fmt.Sprintf("commit %s %s", finding.Commit, finding.Reason)}
}

// ListCommitFindings returns the inert commits and void events that no issuer has acknowledged.
func (v *View) ListCommitFindings() []result.Finding {
	var findings []result.Finding
	for _, finding := range slices.Concat(slices.Collect(v.Tx.Index.InertCommits()), v.Tx.Index.ListVoidEvents()) {
		findings = append(findings, NewCommitFinding(finding))
	}
	return findings
}

// ListHistoryFindings returns the problems of the log as a whole, followed by those of single commits.
func (v *View) ListHistoryFindings() []result.Finding {
	errs := []error{v.Tx.CheckPin(), v.Tx.CheckCheckpoint()}
	rollback, _ := v.ws.State.Read(state.Rollback) // an unreadable file fails the next write
	if rollback != "" {
		errs = append(errs, errcode.Errorf(errcode.Rollback, "%s", rollback))
	}
	errs = append(errs, v.Tx.CheckAllRemotes(v.ctx)...)

	var findings []result.Finding
	for _, err := range errs {
		if finding, ok := result.ConvertToFinding(err); ok {
			findings = append(findings, finding)
		}
	}
	return append(findings, v.ListCommitFindings()...)
}

// ListFactFindings returns the contradictions of canonical facts, and the problems of the believed facts.
func (v *View) ListFactFindings() []result.Finding {
	var findings []result.Finding
	for stream := range v.Tx.Index.OpenStreams(nil) {
		for _, evaluation := range v.Evaluate(stream) {
			for _, f := range evaluation.Open {
				if evaluation.ContradictsCanonical(f) {
					rival := v.DescribeRival(stream, evaluation, f, 0)
					findings = append(findings, rival.NewFinding(result.FindingAlarm, "contradicts a canonical fact"))
				}
			}
			for _, f := range evaluation.Believed {
				if v.mayHaveFindings(f) {
					described := v.Describe(StreamValue{Stream: stream, Fact: f, Freshness: belief.Fresh})
					findings = append(findings, described.ListFindings()...)
				}
			}
		}
	}
	return findings
}

// mayHaveFindings is a cheap test that avoids describing most facts.
func (v *View) mayHaveFindings(f *belief.Fact) bool {
	isClean := v.Quarantine.Check(&f.Event).IsClean()
	hasCitations := len(f.Cites) > 0 || len(f.CitationUpdates) > 0
	return !isClean || f.Basis != nil || len(f.Marks) > 0 || hasCitations
}
