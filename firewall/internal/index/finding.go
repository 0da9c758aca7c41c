package index

import (
	"fmt"
	"iter"
	"slices"

	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/identity"
)

// A Finding is a commit or an event that violates a rule and therefore has no effect.
type Finding struct {
	// Class is [result.FindingSignature], [result.FindingMalformed] or [result.FindingEntitlement].
	Class  string
	Commit gitstore.ID
	// Reason completes a sentence whose subject is the commit.
	Reason string
}

// newEventFinding returns a finding about entry. reason completes a sentence whose subject is the event.
func newEventFinding(entry *Entry, reason string) Finding {
	return Finding{
		Class:  result.FindingEntitlement,
		Commit: entry.Commit,
		Reason: fmt.Sprintf("contains event %s (%s), which %s", entry.ID.Short(), entry.Op, reason),
	}
}

// InertCommits yields the inert commits that no issuer has acknowledged.
func (ix *Index) InertCommits() iter.Seq[Finding] { return ix.scanFindings(inertTable, 0) }

// FindInertSince returns the first unacknowledged inert commit after the first commitCount commits.
func (ix *Index) FindInertSince(commitCount int) (Finding, bool) {
	for finding := range ix.scanFindings(inertTable, identity.Position(commitCount)) {
		return finding, true
	}
	return Finding{}, false
}

// ListVoidEvents returns the void events that no issuer has acknowledged.
func (ix *Index) ListVoidEvents() []Finding {
	findings := slices.Collect(ix.scanFindings(voidTable, 0))
	for _, event := range identity.Fold(ix.LoadTrustEvents()).Void {
		if ix.Trust.IsAcknowledged(event.Position) {
			continue
		}
		findings = append(findings, Finding{
			Class:  result.FindingEntitlement,
			Commit: gitstore.ID(event.CommitID),
			Reason: fmt.Sprintf("contains event %s (%s), which is void: %v", event.ID.Short(), event.Op, event.Reason),
		})
	}
	return findings
}

// scanFindings yields the unacknowledged findings in table for the commits at position start or later.
func (ix *Index) scanFindings(table string, start identity.Position) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for r := range ix.tables.scanFrom(table, eventPosition{commit: start}.formatKey(table)) {
			if ix.Trust.IsAcknowledged(parseEventPosition(r.key).commit) {
				continue
			}
			if !yield(*decode(r.value, &Finding{}, (*codec).codeFinding)) {
				return
			}
		}
	}
}
