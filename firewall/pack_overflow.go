package firewall

import (
	"context"

	"dent8/firewall/query"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/identity"
	"dent8/internal/primitive"
)

// warnOfOmittedRules warns if results include a new unscoped fact of a person, and the start pack cannot contain all of
// people's unscoped notes.
func warnOfOmittedRules(ctx context.Context, ws *workspace.Workspace, reader *query.Reader, results []*write.Result) {
	var wasFactAdded, wasRuleAdded bool
	for _, outcome := range results {
		createsFact := outcome.Recorded && outcome.Freshness != ""
		if createsFact && outcome.Authority >= primitive.High && !outcome.IsScoped() {
			wasFactAdded = true
			wasRuleAdded = wasRuleAdded || identity.IsNotePredicate(outcome.Predicate)
		}
	}
	if !wasFactAdded {
		return
	}

	omittedCount, err := reader.CountOmittedRules(ctx, wasRuleAdded)
	if err == nil && omittedCount > 0 { // the write has succeeded in any case
		ws.Warnf("%d unscoped rule(s) do not fit the start pack's budget of %d characters, so an agent gets them only "+
			"when they match its task; scope rules with --applies-to, or put one first with --always",
			omittedCount, ws.Budget())
	}
}
