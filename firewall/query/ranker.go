package query

import (
	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

// A hit is a value that a ranked query returns.
type hit struct {
	value     view.StreamValue
	described *result.Fact
}

// A rankFunc is [search.Rank] or [search.Deliver].
type rankFunc func(search.Index, *search.Query, search.Options) ([]search.Result, error)

// A ranker runs one query against the partition of each authority. Partitions share no statistics, so a fact cannot
// affect the results of another authority.
type ranker struct {
	view    *view.View
	query   *search.Query
	filter  Filter
	matcher valueMatcher
	// excludedIDs are the quarantined facts, which affect no score.
	excludedIDs []search.DocumentID
	// omitted counts the matching facts that were ranked, but are not deliverable.
	omitted pack.Omitted
	// isSkipped, if set, rejects facts before they are evaluated, so that others take their rank.
	isSkipped func(factID primitive.Hash) bool
}

func (r *Reader) newRanker(v *view.View, text string, filter Filter) (*ranker, error) {
	matcher, err := r.newValueMatcher(v, filter)
	if err != nil {
		return nil, err
	}

	query := search.NewQuery(text, matcher.paths)
	matcher.paths = nil
	excludedIDs := v.ListQuarantinedDocuments()
	return &ranker{view: v, query: query, filter: filter, matcher: matcher, excludedIDs: excludedIDs}, nil
}

// listLevels returns the authority levels that the filter includes, highest first.
func (f Filter) listLevels() []primitive.Level {
	var levels []primitive.Level
	for level := primitive.Canonical; level >= max(f.MinAuthority, primitive.Low); level-- {
		levels = append(levels, level)
	}
	return levels
}

// rankLevel returns the best believed, fresh, visible and deliverable values of one authority.
func (r *ranker) rankLevel(level primitive.Level, rank rankFunc, options search.Options) ([]hit, error) {
	partition := r.view.Tx.Index.OpenPartition(level)
	if partition.LoadTotals().DocumentCount == 0 {
		return nil, nil
	}

	acceptedHits := map[search.DocumentID]hit{}
	isUndeliverable := map[search.DocumentID]bool{}
	options.Excluded = r.excludedIDs
	options.Filter = func(id search.DocumentID) (bool, error) {
		if _, isAccepted := acceptedHits[id]; isAccepted {
			return true, nil
		}
		if isUndeliverable[id] {
			return false, nil
		}

		h, isAccepted := r.loadHit(partition, id)
		if isAccepted && !h.described.IsDeliverable() {
			h.described.CountOmission(&r.omitted)
			isUndeliverable[id] = true
			isAccepted = false
		}
		if isAccepted {
			acceptedHits[id] = h
		}
		return isAccepted, r.view.Tx.Index.Err()
	}

	results, err := rank(partition, r.query, options)
	hits := make([]hit, len(results))
	for i, ranked := range results {
		hits[i] = acceptedHits[ranked.ID]
		hits[i].described.Score = ranked.Score
	}
	return hits, err
}

func (r *ranker) loadHit(partition index.Partition, id search.DocumentID) (h hit, isAccepted bool) {
	document, found := partition.LoadDocument(id)
	if !found || !r.filter.includesStream(document.Stream) || r.isSkipped != nil && r.isSkipped(document.FactID) {
		return hit{}, false
	}

	value, isBelieved := r.view.FindValue(document)
	if !isBelieved || value.Freshness != belief.Fresh || value.IsQuarantined || !r.matcher.matchesValue(value) {
		return hit{}, false
	}
	return hit{value: value, described: r.view.Describe(value)}, true
}
