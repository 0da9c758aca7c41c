package result

import (
	"errors"
	"fmt"

	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

// The classes of [Finding].
const (
	FindingSignature      = "SIGNATURE"
	FindingMalformed      = "MALFORMED"
	FindingEntitlement    = "ENTITLEMENT"
	FindingRollback       = "ROLLBACK"
	FindingMismatch       = "LOG-MISMATCH"
	FindingIndex          = "INDEX"
	FindingAlarm          = "ALARM"
	FindingTainted        = "TAINTED"
	FindingContentFlagged = "CONTENT-FLAGGED"
	FindingHeld           = "HELD"
	FindingDrifted        = "DRIFTED"
)

// A Finding is a problem that needs a person's attention. In JSON it is one string that starts with its class.
type Finding struct {
	Class string
	Text  string
	// Fact is set if the finding concerns one fact.
	Fact *Fact
}

func (f Finding) String() string { return f.Class + ": " + f.Text }

// MarshalText returns [Finding.String].
func (f Finding) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// ConvertToFinding returns err as a finding. ok is true only if err indicates tampering or corruption.
func ConvertToFinding(err error) (finding Finding, ok bool) {
	if err == nil {
		return Finding{}, false
	}

	coded := errcode.From(err)
	finding.Text = coded.Message
	if coded.Hint != "" {
		finding.Text += "; " + coded.Hint
	}

	_, isCorrupt := errors.AsType[*gitstore.DamagedError](err)
	switch {
	case isCorrupt:
		finding.Class = FindingMalformed
	case coded.Code == errcode.Rollback:
		finding.Class = FindingRollback
	case coded.Code == errcode.LogMismatch:
		finding.Class = FindingMismatch
	}
	return finding, finding.Class != ""
}

// NewFinding returns a finding about f whose text ends with description.
func (f *Fact) NewFinding(class, description string) Finding {
	text := fmt.Sprintf("%s (fact %s, %s) %s", f.Name(), f.FactID.Short(), f.Authority, description)
	if f.Value.IsHidden() { // the name is quarantined too
		text = fmt.Sprintf("fact %s (%s) %s", f.FactID.Short(), f.Authority, description)
	}
	return Finding{Class: class, Text: text, Fact: f}
}

// ListFindings returns a finding for each of f's taint, scanner marks, quarantine and drift.
func (f *Fact) ListFindings() []Finding {
	var findings []Finding
	if f.Taint != "" {
		findings = append(findings, f.NewFinding(FindingTainted, "is tainted: "+f.Taint))
	}
	for _, mark := range f.Marks {
		description := fmt.Sprintf("is flagged by %s: %s", mark.Locator, safetext.Quote(mark.Summary))
		findings = append(findings, f.NewFinding(FindingContentFlagged, description))
	}
	if f.QuarantineReason != "" {
		findings = append(findings, f.NewFinding(FindingHeld, "is quarantined: "+f.QuarantineReason))
	}

	if f.IsDrifted() && f.OnThisCheckout == nil {
		description := "cites content that no longer exists"
		if cited, ok := f.FindDriftedCitation(); ok {
			description = fmt.Sprintf("cites %s: %s", cited, cited.DescribeReason())
		}
		findings = append(findings, f.NewFinding(FindingDrifted, description))
	}
	return findings
}
