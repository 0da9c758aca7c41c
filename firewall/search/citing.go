package search

import (
	"fmt"
	"slices"
)

// ListCitingDocuments returns the sorted IDs of the documents of index that cite one of paths, which are relative to
// the repository root.
func ListCitingDocuments(index Index, paths []string) ([]DocumentID, error) {
	var ids []DocumentID
	for _, name := range paths {
		postings, err := index.AppendPostings(nil, citationNamespace+cleanPath(name))
		if err != nil {
			return nil, fmt.Errorf("read postings: %w", err)
		}
		for _, posting := range postings {
			ids = append(ids, posting.Document)
		}
	}
	slices.Sort(ids)

	return slices.Compact(ids), nil
}
