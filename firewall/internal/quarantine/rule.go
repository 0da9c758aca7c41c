package quarantine

import (
	"slices"

	"dent8/contentcheck"
	"dent8/firewall/fact"
	"dent8/firewall/internal/ruleindex"
	"dent8/internal/primitive"
)

// CheckRule returns the status of a rule according to the scanners, which receive it as a fact of low authority about
// its file. If the rule is not scanned yet, it is quarantined and scheduled for [Filter.ScanPending].
func (v *Verdicts) CheckRule(rule *ruleindex.Rule) Status {
	if !v.HasScanner() {
		return Status{}
	}

	hash := rule.ComputeScanHash()
	claim := fact.Claim{
		Op:        fact.Assert,
		Source:    "source:file",
		Authority: primitive.Low,
		Name:      primitive.Name{Subject: primitive.Subject{Kind: "file", Key: rule.File}, Predicate: "rule"},
		Value:     fact.Text(rule.Text),
		Evidence:  rule.Applicability().ToEvidence(),
	}
	return v.Check(&fact.Event{ID: hash, Hash: hash, Claim: claim})
}

// ListRejectedHashes returns the hashes of the events and rules that a configured scanner has rejected.
func (v *Verdicts) ListRejectedHashes() []primitive.Hash {
	var hashes []primitive.Hash
	for k, outcome := range v.results {
		if outcome.Verdict == contentcheck.Reject && slices.Contains(v.scannerIDs, k.scannerID) {
			hashes = append(hashes, k.eventHash)
		}
	}
	return hashes
}
