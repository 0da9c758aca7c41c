package write

import (
	"path/filepath"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
)

// relativizeGlobs converts each glob that is an absolute path inside the work tree, as agents often give, to one from
// the root. In any other glob, a leading slash denotes the root.
func relativizeGlobs(checkout *citation.Checkout, globs []string) []string {
	converted := slices.Clone(globs)
	for i, glob := range globs {
		if !filepath.IsAbs(glob) {
			continue
		}
		if relative, err := checkout.ResolvePath("", glob); err == nil {
			converted[i] = relative
		}
	}
	return converted
}

// inheritApplicability gives a supersession that specifies no applicability that of the fact it replaces. Only a
// visible fact of the same authority is copied, so that a lower writer cannot choose part of a higher fact.
func (p *pendingWrite) inheritApplicability(tx *store.Tx, loadChecker func() (quarantine.Checker, error)) error {
	event := p.parsed.Event
	if event.Op != fact.Supersede || p.request.HasApplicability() {
		return nil
	}

	stream, policy := tx.LoadForProposal(p.parsed)
	decision, err := stream.Arbitrate(p.parsed, policy)
	if err != nil {
		return nil // arbitration reports the error later
	}
	replaced := findReplacedFact(stream, decision, event)
	if replaced == nil || !slices.ContainsFunc(replaced.Evidence, fact.Evidence.IsApplicability) {
		return nil
	}

	checker, err := loadChecker()
	if err != nil || !checker.IsVisible(&replaced.Event) {
		return err
	}
	event.Evidence = append(event.Evidence, replaced.GetApplicability().ToEvidence()...)
	return event.ValidateContent()
}

// findReplacedFact returns the first fact of the event's authority that decision closes, or nil.
func findReplacedFact(stream *belief.Stream, decision belief.Decision, event *fact.Event) *belief.Fact {
	for _, id := range decision.Closes {
		if closed := stream.Fact(id); closed.Authority == event.Authority {
			return closed
		}
	}
	return nil
}
