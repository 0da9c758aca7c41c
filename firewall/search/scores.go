package search

import (
	"cmp"
	"slices"
)

// maxRecordedScores is the number of documents per partition whose scores [Options.RecordedScores] receives.
const maxRecordedScores = 64

// Scores maps documents to their relevance to a text. With them, a later query can rank against a text that was not
// kept.
type Scores map[DocumentID]float32

// recordScores adds the best candidates that match a topical word to scores.
func recordScores(scores Scores, candidates []candidate) {
	compareToResult := func(a, b Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }

	var best []Result
	for _, c := range candidates {
		result := Result{ID: c.id, Score: c.score}
		isFull := len(best) == maxRecordedScores
		if !c.hasTopicalMatch || isFull && compareToResult(result, best[len(best)-1]) > 0 {
			continue
		}

		index, _ := slices.BinarySearchFunc(best, result, compareToResult)
		best = slices.Insert(best, index, result)
		best = best[:min(len(best), maxRecordedScores)]
	}

	for _, result := range best {
		scores[result.ID] = float32(result.Score)
	}
}

// addPriorScores adds scores to those of candidates.
func addPriorScores(candidates []candidate, scores Scores) {
	if len(scores) == 0 {
		return
	}
	for index := range candidates {
		candidates[index].score += float64(scores[candidates[index].id])
	}
}
