package search

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Parameters of BM25.
const (
	frequencySaturation = 3.0  // k1
	lengthNormalization = 0.75 // b

	// The inverse document frequency adds priorDocumentCount to the document count and assumes at least
	// minDocumentCount, so that a word keeps some weight when it occurs in most documents of a small partition.
	priorDocumentCount = 10
	minDocumentCount   = 150
)

// scorer computes the scores of one query in one partition.
type scorer struct {
	index         Index
	query         *Query
	excluded      map[DocumentID]bool
	documentCount float64
	averageLength float64

	table  *candidateTable
	buffer []Posting

	// queryNorm is the Euclidean norm of the weighted inverse document frequencies of the query's text.
	queryNorm float64
}

// newScorer reads the statistics of index and subtracts the excluded documents from them.
func newScorer(index Index, query *Query, excludedIDs []DocumentID) (*scorer, error) {
	statistics, err := index.Statistics()
	if err != nil {
		return nil, fmt.Errorf("read search statistics: %w", err)
	}

	excluded := map[DocumentID]bool{}
	for _, id := range excludedIDs {
		details, found, err := index.Details(id)
		if err != nil {
			return nil, fmt.Errorf("read details of excluded document %d: %w", id, err)
		}

		if found && !excluded[id] {
			excluded[id] = true
			statistics.DocumentCount--
			statistics.TotalLength -= details.Length
		}
	}

	return &scorer{
		index:         index,
		query:         query,
		excluded:      excluded,
		documentCount: float64(statistics.DocumentCount),
		averageLength: max(1, float64(statistics.TotalLength)/float64(max(1, statistics.DocumentCount))),
		table:         newCandidateTable(),
	}, nil
}

// scoreCandidates fills s.table.candidates. Scores do not yet include the penalty for a scope that does not match.
func (s *scorer) scoreCandidates() error {
	// Without a text only paths select, so the words of those paths need not add candidates.
	if !s.query.hasText {
		if err := s.scorePaths(); err != nil || len(s.table.candidates) == 0 {
			return err
		}

		return s.scoreWords()
	}

	if err := s.scoreWords(); err != nil {
		return err
	}

	if len(s.query.paths) == 0 {
		return s.markNamedScopes()
	}

	return s.scorePaths()
}

// scoreWords adds the BM25 score of each word of the query.
func (s *scorer) scoreWords() error {
	for _, term := range s.query.terms {
		postings, err := s.loadPostings(term.term)
		if err != nil {
			return err
		}

		idf := s.computeIDF(len(postings))
		weight := max(term.textWeight, term.pathWeight) * idf
		s.queryNorm = math.Hypot(s.queryNorm, term.textWeight*idf)

		if s.query.hasText {
			s.table.reserveCapacity(len(postings))
		}

		for _, posting := range postings {
			if !s.query.hasText && !s.table.hasCandidate(posting.Document) {
				continue
			}

			frequency := float64(posting.Frequency) / textFrequency
			lengthFactor := 1 - lengthNormalization + lengthNormalization*float64(posting.Length)/s.averageLength
			saturated := frequency * (frequencySaturation + 1) / (frequency + frequencySaturation*lengthFactor)

			candidate := s.table.getCandidate(posting)
			candidate.score += weight * saturated
			candidate.hasWordMatch = candidate.hasWordMatch || term.selects
			candidate.hasTopicalMatch = candidate.hasTopicalMatch || term.isTopical
		}
	}

	return nil
}

// markNamedScopes marks the documents whose scope the text names, as "fix the billing tests" does "apps/billing".
func (s *scorer) markNamedScopes() error {
	for _, term := range s.query.terms {
		postings, err := s.loadPostings(scopeNameNamespace + term.term)
		if err != nil {
			return err
		}

		for _, posting := range postings {
			s.table.getCandidate(posting).hasScopeMatch = true
		}
	}

	return nil
}

// scorePaths adds the score of each document's most specific relation to a path.
func (s *scorer) scorePaths() error {
	for _, term := range s.query.pathTerms {
		postings, err := s.loadPostings(term.term)
		if err != nil {
			return err
		}

		weight := term.weight * s.computeIDF(len(postings))
		isScopeTerm := strings.HasPrefix(term.term, scopeNamespace)
		isAncestorTerm := strings.HasPrefix(term.term, ancestorNamespace)

		for _, posting := range postings {
			candidate := s.table.getCandidate(posting)
			candidate.pathScore = max(candidate.pathScore, weight)
			candidate.hasScopeMatch = candidate.hasScopeMatch || isScopeTerm || isAncestorTerm
			candidate.hasPathMatch = candidate.hasPathMatch || term.selects && !isScopeTerm
		}
	}

	for index := range s.table.candidates {
		s.table.candidates[index].score += s.table.candidates[index].pathScore
	}

	return nil
}

// loadPostings returns the postings of term without excluded documents. The next call overwrites the result.
func (s *scorer) loadPostings(term string) ([]Posting, error) {
	postings, err := s.index.AppendPostings(s.buffer[:0], term)
	if err != nil {
		return nil, fmt.Errorf("read postings: %w", err)
	}
	s.buffer = postings

	if len(s.excluded) == 0 {
		return postings, nil
	}

	return slices.DeleteFunc(postings, func(posting Posting) bool { return s.excluded[posting.Document] }), nil
}

// computeIDF returns the inverse document frequency of a term. An unknown term counts as the rarest known one.
func (s *scorer) computeIDF(documentFrequency int) float64 {
	documentCount := max(s.documentCount+priorDocumentCount, minDocumentCount)
	return math.Log(documentCount / (float64(max(1, documentFrequency)) + 0.5))
}
