package view

import (
	"context"
	"slices"
	"time"

	"dent8/contentcheck"
	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/result"
)

// newCitationContext returns a context that ends before the deadline of ctx, if it has one. A read that runs out of
// time then still returns its facts, marked as unchecked.
func newCitationContext(ctx context.Context) (context.Context, context.CancelFunc) {
	const minReserve = 250 * time.Millisecond

	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-max(minReserve, time.Until(deadline)/4)))
}

// CheckCitations returns the statuses of the best-matching citation set of f in the view's checkout.
func (v *View) CheckCitations(f *belief.Fact) ([]citation.Status, citation.Verdict) {
	return v.Checkout.CheckSets(v.citationCtx, f.CitationSets())
}

// UpdateCitation returns a citation of the current version of the content of cited.
func (v *View) UpdateCitation(cited fact.Citation) (fact.Citation, error) {
	return v.Checkout.UpdateCitation(v.citationCtx, cited)
}

func (v *View) describeCitations(described *result.Fact, value StreamValue) {
	statuses, verdict := v.CheckCitations(value.Fact)
	for _, status := range statuses {
		if v.canShowCitation(value.Fact, status) {
			described.Citations = append(described.Citations, newCitationResult(status))
		}
	}

	switch verdict {
	case citation.VerdictMatches:
		return
	case citation.VerdictUnchecked:
		described.Flags = append(described.Flags, pack.Unchecked)
		return
	case citation.VerdictDrifted:
		described.Flags = append(described.Flags, pack.Drifted)
	case citation.VerdictNotOnBranch:
		described.Flags = append(described.Flags, pack.NotOnBranch)
	}
	if earlier := v.FindMatchingPredecessor(v.Checkout, value.Stream, value.Fact); earlier != nil {
		described.OnThisCheckout = result.NewValue(earlier.Value)
	}
}

// canShowCitation reports whether the text of a citation of f may be shown. Reinforcements are not scanned, so a path
// or anchor that only a reinforcement names is shown only if it matches.
func (v *View) canShowCitation(f *belief.Fact, status citation.Status) bool {
	hasSameText := func(scanned fact.Citation) bool {
		return scanned.Path == status.Citation.Path && scanned.Anchor.Target == status.Citation.Anchor.Target
	}
	return status.Matches || !v.Quarantine.Verdicts.HasScanner() || slices.ContainsFunc(f.Cites, hasSameText)
}

func newCitationResult(status citation.Status) result.Citation {
	described := result.Citation{
		Path:      status.Path,
		From:      status.From,
		To:        status.To,
		Kind:      status.Citation.Anchor.Kind,
		Matches:   status.Matches,
		Reason:    status.Reason,
		RenamedTo: status.RenamedTo,
	}
	if described.Kind == fact.AnchorFragment {
		described.Anchor = status.Citation.Anchor.Target
	}
	return described
}

// ExplainDrift returns the change that made a fact drift. It returns nil if the fact has not drifted, or if the reader
// may not see its text. The commit is that of the first drifted citation that has one, and the diff covers them all.
func (v *View) ExplainDrift(described *result.Fact) *result.Drift {
	if !described.IsDrifted() || described.Value.IsHidden() {
		return nil
	}

	f := v.Stream(described.Name().Stream()).Fact(described.FactID)
	statuses, _ := v.CheckCitations(f)
	drift := &result.Drift{}
	var diffs []string
	for _, status := range statuses {
		if !status.IsDrifted() || !v.canShowCitation(f, status) {
			continue
		}

		cause := v.Checkout.FindCause(v.citationCtx, status)
		if drift.Commit == nil && cause.Commit != "" {
			drift.Commit = &cause.Commit
			drift.CommitSubject = hideCredentials(cause.Subject)
		}
		drift.IsUncommitted = drift.IsUncommitted || cause.IsUncommitted
		if !slices.Contains(diffs, cause.Diff) {
			diffs = append(diffs, cause.Diff)
		}
	}

	for _, diff := range diffs {
		drift.Diff += hideCredentials(diff)
	}
	return drift
}

// hideCredentials returns text from the repository, or a notice if it contains a credential. A diff is printed in CI
// logs, and may show a secret that has since been removed from the files.
func hideCredentials(text string) string {
	if kind := contentcheck.FindCredential(text); kind != "" {
		return "(not shown: contains " + kind + ")\n"
	}
	return text
}

// FindMatchingPredecessor returns the most recent fact that f superseded, directly or not, whose citations match in
// checkout. That is the value that is true on an older branch. It returns nil if there is none.
func (v *View) FindMatchingPredecessor(
	checkout *citation.Checkout, stream *belief.Stream, f *belief.Fact,
) *belief.Fact {
	const maxVisited = 32

	queue := slices.Clone(f.Closes[:min(len(f.Closes), maxVisited)])
	for i := 0; i < min(len(queue), maxVisited); i++ {
		earlier := stream.Fact(queue[i])
		if earlier == nil || earlier.Authority != f.Authority || !wasOnlySuperseded(stream, earlier) {
			continue
		}

		statuses, verdict := checkout.CheckSets(v.citationCtx, earlier.CitationSets())
		isExplicit := func(status citation.Status) bool { return !status.Citation.IsMention() }
		isCited := slices.ContainsFunc(statuses, isExplicit)
		isFresh := belief.FreshnessAt(&earlier.Claim, v.Now) == belief.Fresh
		isCurrent := verdict == citation.VerdictMatches && isCited && isFresh
		if isCurrent && v.Quarantine.Check(&earlier.Event).IsClean() && len(earlier.Marks) == 0 {
			return earlier
		}
		queue = append(queue, earlier.Closes[:min(len(earlier.Closes), maxVisited)]...)
	}
	return nil
}

// wasOnlySuperseded reports whether f is not a rival, and was neither retracted, expired nor barred.
func wasOnlySuperseded(stream *belief.Stream, f *belief.Fact) bool {
	isWithdrawal := func(closure belief.Closure) bool { return closure.Lifecycle() != belief.Superseded }
	return !f.IsRival() && !stream.IsBarred(f.ValueHash, f.Authority) && !slices.ContainsFunc(f.Closures, isWithdrawal)
}
