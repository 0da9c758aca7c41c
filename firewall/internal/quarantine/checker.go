package quarantine

import (
	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
)

// A Checker combines all quarantine rules for the events of one index.
type Checker struct {
	Imitations *ImitationChecker
	Verdicts   *Verdicts
}

// NewChecker returns a checker for the commits that ix currently contains.
func NewChecker(ix *index.Index, verdicts *Verdicts) Checker {
	return Checker{Imitations: NewImitationChecker(ix), Verdicts: verdicts}
}

// Check returns the status of event. It schedules a fact that is not scanned yet for [Filter.ScanPending].
func (c Checker) Check(event *fact.Event) Status {
	if reason := c.Imitations.getQuarantineReason(event); reason != "" {
		return Status{Reason: reason}
	}
	return c.Verdicts.Check(event)
}

// IsVisible reports whether agents may see the text of event. Unlike [Checker.Check], it schedules no scan.
func (c Checker) IsVisible(event *fact.Event) bool {
	status, _ := c.Verdicts.lookUp(event)
	return !status.IsQuarantined() && c.Imitations.getQuarantineReason(event) == ""
}
