package query

import (
	"context"
	"slices"
	"sync"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/proposal"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// The reasons for review, besides the flags of a fact.
const (
	ReasonAlarm     = "alarm"
	ReasonContested = "contested"
	ReasonHeld      = "held"
	// ReasonNew applies to a believed fact of an agent that no person has marked as seen in the log.
	ReasonNew = "new"
)

// A ReviewEntry is a fact that needs review, or the sides of a dispute.
type ReviewEntry struct {
	Reasons []string
	Facts   []FactDetails
	// Selector is the value of [proposal.Request.Fact] with which a supersession replaces all of Facts.
	Selector string
}

// ReviewOptions configure [Reader.LoadReviewQueue].
type ReviewOptions struct {
	// IncludesStream, if set, selects the streams.
	IncludesStream func(primitive.Stream) bool
	// Filter, if it is restrictive, selects the entries that contain a matching fact.
	Filter Filter
	// Proposals are requests whose competing facts are returned.
	Proposals []proposal.Request
	// HideQuarantined hides quarantined text even if the caller is a person.
	HideQuarantined bool
}

// A ReviewQueue contains what needs review in one state of the log.
type ReviewQueue struct {
	// Tip is the commit that the ref pointed to.
	Tip     gitstore.ID
	Entries []ReviewEntry
	// CompetingFacts lists, for each proposal, the open facts that it would be decided against.
	CompetingFacts [][]FactDetails
	// Redacted is true, for each proposal, if its value has been redacted.
	Redacted []bool
}

// LoadReviewQueue returns the disputes, the contradictions of canonical facts, the believed facts that are quarantined
// or flagged, and the believed facts of agents.
func (r *Reader) LoadReviewQueue(ctx context.Context, options ReviewOptions) (*ReviewQueue, error) {
	viewOptions := view.Options{HideQuarantined: options.HideQuarantined}
	return r.views.Read(ctx, viewOptions, func(v *view.View) (*ReviewQueue, error) {
		matcher, err := r.newValueMatcher(v, options.Filter)
		if err != nil {
			return nil, err
		}

		queue := &ReviewQueue{Tip: v.Tx.Tip}
		for stream := range v.Tx.Index.OpenStreams(options.IncludesStream) {
			queue.Entries = append(queue.Entries, listStreamEntries(v, stream, options.Filter, matcher)...)
		}
		for _, request := range options.Proposals {
			queue.CompetingFacts = append(queue.CompetingFacts, listCompetingFacts(v, request))
			queue.Redacted = append(queue.Redacted, v.Quarantine.Imitations.IsRedactedValue(request.Value))
		}
		return queue, nil
	})
}

// listStreamEntries returns the entries of stream that filter selects. matcher is that of filter.
func listStreamEntries(v *view.View, stream *belief.Stream, filter Filter, matcher valueMatcher) []ReviewEntry {
	isIncluded := filter.includesStream(stream.Key)
	if filter.IsRestrictive() && !isIncluded {
		return nil
	}

	getSeenContent := sync.OnceValue(func() map[primitive.Hash]bool { return loadSeenContent(v, stream) })
	isUnseen := func(f *belief.Fact) bool { return isIncluded && !getSeenContent()[f.ContentHash()] }
	isMatch := func(f *belief.Fact) bool {
		_, isQuarantined := v.SelectVisible([]*belief.Fact{f})
		return matcher.matchesValue(view.StreamValue{Stream: stream, Fact: f, IsQuarantined: isQuarantined})
	}

	var entries []ReviewEntry
	for _, evaluation := range v.Evaluate(stream) {
		if !filter.IsRestrictive() || slices.ContainsFunc(evaluation.Open, isMatch) {
			entries = append(entries, listReviewEntries(v, stream, evaluation, isUnseen)...)
		}
	}
	return entries
}

func listReviewEntries(
	v *view.View, stream *belief.Stream, evaluation belief.Evaluation, isUnseen func(*belief.Fact) bool,
) []ReviewEntry {
	var entries []ReviewEntry
	addEntry := func(reasons []string, target *belief.Fact, facts ...FactDetails) {
		for _, details := range facts {
			details.Drift = v.ExplainDrift(details.Fact)
		}

		entry := ReviewEntry{Reasons: reasons, Facts: facts}
		if v.Policy(stream.Key).Values == primitive.Many {
			entry.Selector = target.ID.String()
		}
		entries = append(entries, entry)
	}

	for _, f := range evaluation.Open {
		if evaluation.ContradictsCanonical(f) {
			addEntry([]string{ReasonAlarm}, f, describeEachValue(v, stream, evaluation, []*belief.Fact{f})...)
		}
	}

	if evaluation.IsContested() {
		sides := slices.Concat(evaluation.Believed, evaluation.Disputing)
		originalIndex := slices.IndexFunc(sides, func(f *belief.Fact) bool { return !f.IsRival() })
		original := sides[max(originalIndex, 0)]
		addEntry([]string{ReasonContested}, original, describeEachValue(v, stream, evaluation, sides)...)
		return entries
	}

	isVouchedFor := func(f *belief.Fact) bool { return f.Authority > primitive.Low && f.Source != primitive.SourceAgent }
	isUnreviewed := !slices.ContainsFunc(evaluation.Believed, isVouchedFor)
	for i, f := range evaluation.Believed {
		details := describeDetails(v, f, v.DescribeRival(stream, evaluation, f, 0))
		reasons := details.ListReviewReasons()
		if isUnreviewed && i == 0 && isUnseen(f) { // the other believed facts have the same value
			reasons = append(reasons, ReasonNew)
		}
		if len(reasons) > 0 {
			addEntry(reasons, f, details)
		}
	}
	return entries
}

func listCompetingFacts(v *view.View, request proposal.Request) []FactDetails {
	parsed, err := request.Parse(v.Now)
	if err != nil {
		return nil
	}

	stream := v.Stream(parsed.Event.Stream())
	hasNoTarget := parsed.Fact == "" && (request.Value.IsZero() || parsed.Event.Op == fact.Contradict)
	targetsWholeStream := v.Policy(stream.Key).Values != primitive.Many || hasNoTarget
	isTarget := func(f *belief.Fact) bool {
		return targetsWholeStream || f.Value == request.Value || parsed.Fact != "" && f.MatchesSelector(parsed.Fact)
	}

	var competing []FactDetails
	for _, evaluation := range v.Evaluate(stream) {
		if slices.ContainsFunc(evaluation.Open, isTarget) {
			competing = append(competing, describeEachValue(v, stream, evaluation, evaluation.Open)...)
		}
	}
	return competing
}
