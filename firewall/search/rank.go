package search

import (
	"fmt"
	"math"
)

// MaxDeliveries is the maximum number of results of [Deliver].
const MaxDeliveries = 5

// Parameters of abstention.
const (
	deliveryCoverage   = 1.2
	largePartitionSize = 300

	// deliveryScoreRatio is the minimum ratio of a delivered document's score to the best one.
	deliveryScoreRatio = 0.3
)

// Options restricts the results of [Rank] and [Deliver].
type Options struct {
	// Limit is the maximum number of results. Zero means no limit for Rank, and MaxDeliveries for Deliver,
	// which accepts a higher limit only with SelectByPath.
	Limit int

	// Excluded lists documents to treat as absent: they affect no score. IDs outside the partition are ignored.
	Excluded []DocumentID

	// Filter, if not nil, is called on candidates, best first, until Limit documents are accepted.
	// A rejected document is not returned, but still counts in the statistics.
	Filter func(DocumentID) (bool, error)

	// SelectByPath returns only documents that apply to, cite or name a path of the query. The text then only orders
	// them, and Deliver does not abstain because of it. A query without text implies SelectByPath.
	SelectByPath bool

	// RecordedScores, if not nil, receives the scores of the documents that match the text best.
	RecordedScores Scores

	// PriorScores are the RecordedScores of an earlier query. They order the results, but select none.
	PriorScores Scores
}

// Result is a ranked document. Scores are positive, and comparable only within one call.
type Result struct {
	ID    DocumentID
	Score float64
}

// Rank returns the documents of index that match query, best first. If the query has paths, a document whose scope
// covers none of them is demoted. Errors of index and of options.Filter are wrapped and returned.
func Rank(index Index, query *Query, options Options) ([]Result, error) {
	return selectResults(index, query, options, false)
}

// Deliver is like [Rank], but returns at most [MaxDeliveries] documents, and none if the query is conversational or
// unrelated to the partition. If the query has paths, it omits every document whose scope covers none of them, and
// for a text that is unrelated but not conversational it returns the documents that the paths select.
func Deliver(index Index, query *Query, options Options) ([]Result, error) {
	if options.Limit <= 0 || options.Limit > MaxDeliveries && !options.SelectByPath {
		options.Limit = MaxDeliveries
	}

	if options.SelectByPath || !query.hasText {
		return selectResults(index, query, options, true)
	}

	if query.IsConversational() {
		return nil, nil
	}

	results, err := selectResults(index, query, options, true)
	if err != nil || len(results) > 0 || len(query.paths) == 0 {
		return results, err
	}

	options.SelectByPath = true

	return selectResults(index, query, options, true)
}

func selectResults(index Index, query *Query, options Options, isDelivery bool) ([]Result, error) {
	scorer, err := newScorer(index, query, options.Excluded)
	if err != nil {
		return nil, err
	}

	if err := scorer.scoreCandidates(); err != nil {
		return nil, err
	}

	if options.RecordedScores != nil {
		recordScores(options.RecordedScores, scorer.table.candidates)
	}
	addPriorScores(scorer.table.candidates, options.PriorScores)

	selectByPath := options.SelectByPath || !query.hasText
	mayAbstain := isDelivery && !selectByPath
	queue := newCandidateQueue(scorer, selectByPath, isDelivery)
	minimumScore := 0.0
	if mayAbstain {
		minimumScore = computeDeliveryThreshold(scorer.queryNorm, scorer.documentCount)
	}

	var results []Result
	for options.Limit <= 0 || len(results) < options.Limit {
		best, ok, err := queue.popBest(minimumScore)
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}

		if options.Filter != nil {
			accepted, err := options.Filter(best.id)
			if err != nil {
				return nil, fmt.Errorf("filter document %d: %w", best.id, err)
			}
			if !accepted {
				continue
			}
		}

		if mayAbstain && len(results) == 0 {
			minimumScore = deliveryScoreRatio * best.score
		}
		results = append(results, Result{ID: best.id, Score: best.score})
	}

	return results, nil
}

// computeDeliveryThreshold returns the score that the best document must reach. Dividing a score by the query norm
// measures how much of the query a document covers. The required coverage falls with the size of the partition,
// because in a small one most words of a relevant prompt are unknown, and matches by chance are rare.
func computeDeliveryThreshold(queryNorm, documentCount float64) float64 {
	return deliveryCoverage * math.Cbrt(min(1, documentCount/largePartitionSize)) * queryNorm
}
