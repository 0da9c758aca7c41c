package write

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// redactionNotice follows the result of every redaction.
const redactionNotice = "dent8 no longer shows the text, but git still contains it until `dent8 init --refound`"

// arbitrateRedaction decides a retraction with the redact field. Unlike other retractions it needs an authority above
// low, and it also applies to a fact that is already closed.
func arbitrateRedaction(tx *store.Tx, stream *belief.Stream, parsed belief.Proposal) (belief.Decision, error) {
	event := parsed.Event
	if !event.IsRedaction() {
		return belief.Decision{}, errcode.Errorf(errcode.InsufficientAuthority,
			"redaction needs an authority above low, and the write is %s", event.Authority)
	}

	decision, err := stream.Arbitrate(parsed, tx.Trust().Policy(stream.Key))
	if !errcode.Is(err, errcode.NotFound) {
		return decision, err
	}

	target := findClosedFact(tx, stream, parsed.Fact)
	if target == nil {
		return decision, err
	}
	if target.Authority > event.Authority {
		return decision, errcode.Errorf(errcode.InsufficientAuthority,
			"insufficient authority: %s may not redact a fact of %s", event.Authority, target.Authority)
	}
	return belief.Decision{
		Op:     fact.Retract,
		Target: target,
		Closes: []primitive.Hash{target.ID},
		Bars:   []primitive.Hash{target.ValueHash},
	}, nil
}

// findClosedFact returns the latest fact of stream that selector names, or nil. For an empty selector it returns the
// fact that was closed last.
func findClosedFact(tx *store.Tx, stream *belief.Stream, selector string) *belief.Fact {
	if selector == "" {
		return stream.Fact(stream.LastClosedID)
	}
	for _, entry := range slices.Backward(tx.Index.LoadHistory(stream.Key, false)) {
		if f := stream.Fact(entry.ID); f != nil && f.MatchesSelector(selector) {
			return f
		}
	}
	return nil
}
