package search

import (
	"container/heap"
	"fmt"
)

// Factors for the score of a scoped document.
const (
	outOfScopeFactor   = 0.2 // the query has paths, and the scope covers none of them
	unnamedScopeFactor = 0.6 // the query has no paths, and its text does not name the scope
)

// candidateQueue yields eligible candidates, best first. It matches globs only for those that reach the front.
type candidateQueue struct {
	candidates   []candidate
	scorer       *scorer
	selectByPath bool
	isDelivery   bool
}

func newCandidateQueue(scorer *scorer, selectByPath, isDelivery bool) *candidateQueue {
	queue := &candidateQueue{
		candidates:   scorer.table.candidates[:0],
		scorer:       scorer,
		selectByPath: selectByPath,
		isDelivery:   isDelivery,
	}

	for _, candidate := range scorer.table.candidates {
		if queue.applyScope(&candidate) {
			queue.candidates = append(queue.candidates, candidate)
		}
	}
	heap.Init(queue)

	return queue
}

// applyScope demotes c if it is out of scope, and reports whether it is eligible as a result.
func (q *candidateQueue) applyScope(c *candidate) bool {
	hasPaths := len(q.scorer.query.paths) > 0
	isOutOfScope := c.isScoped && !c.hasScopeMatch && hasPaths
	if isOutOfScope {
		c.score *= outOfScopeFactor
	} else if c.isScoped && !c.hasScopeMatch {
		c.score *= unnamedScopeFactor
	}

	isRelatedToPath := hasPaths && (c.hasPathMatch || c.hasScopeMatch)
	switch {
	case q.isDelivery && isOutOfScope:
		return false
	case q.selectByPath:
		return isRelatedToPath
	case q.isDelivery:
		return isRelatedToPath || c.hasTopicalMatch
	default:
		return isRelatedToPath || c.hasWordMatch
	}
}

// popBest removes and returns the best candidate, or false if none has at least minimumScore.
func (q *candidateQueue) popBest(minimumScore float64) (candidate, bool, error) {
	for len(q.candidates) > 0 && q.candidates[0].score >= minimumScore {
		best := heap.Pop(q).(candidate)
		needsGlobMatch := best.isScoped && best.hasScopeMatch && len(q.scorer.query.paths) > 0
		if !needsGlobMatch {
			return best, true, nil
		}

		details, _, err := q.scorer.index.Details(best.id)
		if err != nil {
			return candidate{}, false, fmt.Errorf("read details of document %d: %w", best.id, err)
		}
		if q.scorer.query.overlapsScope(details.AppliesTo) {
			return best, true, nil
		}

		best.hasScopeMatch = false
		if q.applyScope(&best) {
			heap.Push(q, best)
		}
	}

	return candidate{}, false, nil
}

func (q *candidateQueue) Len() int {
	return len(q.candidates)
}

func (q *candidateQueue) Less(i, j int) bool {
	if q.candidates[i].score != q.candidates[j].score {
		return q.candidates[i].score > q.candidates[j].score
	}

	return q.candidates[i].id < q.candidates[j].id
}

func (q *candidateQueue) Swap(i, j int) {
	q.candidates[i], q.candidates[j] = q.candidates[j], q.candidates[i]
}

func (q *candidateQueue) Push(value any) {
	q.candidates = append(q.candidates, value.(candidate))
}

func (q *candidateQueue) Pop() any {
	last := q.candidates[len(q.candidates)-1]
	q.candidates = q.candidates[:len(q.candidates)-1]

	return last
}
