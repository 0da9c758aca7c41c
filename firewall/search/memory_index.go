package search

import (
	"maps"
	"slices"
)

// MemoryIndex is an in-memory [Index]. Concurrent reads are safe while no goroutine modifies it.
type MemoryIndex struct {
	postings    map[string][]Posting
	documents   map[DocumentID]storedDocument
	totalLength int
}

type storedDocument struct {
	details Details
	terms   []string
}

// NewMemoryIndex returns an index that contains documents.
func NewMemoryIndex(documents ...Document) *MemoryIndex {
	index := &MemoryIndex{postings: map[string][]Posting{}, documents: map[DocumentID]storedDocument{}}
	for _, document := range documents {
		index.Add(document)
	}

	return index
}

// Add indexes document, replacing any document with the same ID.
func (m *MemoryIndex) Add(document Document) {
	m.Remove(document.ID)

	entry := Analyze(document)
	for term, posting := range entry.Postings {
		m.postings[term] = append(m.postings[term], posting)
	}

	m.documents[document.ID] = storedDocument{details: entry.Details, terms: slices.Collect(maps.Keys(entry.Postings))}
	m.totalLength += entry.Details.Length
}

// Remove deletes the document with the given ID, if present.
func (m *MemoryIndex) Remove(id DocumentID) {
	document := m.documents[id]
	for _, term := range document.terms {
		m.postings[term] = slices.DeleteFunc(m.postings[term], func(p Posting) bool { return p.Document == id })
		if len(m.postings[term]) == 0 {
			delete(m.postings, term)
		}
	}

	m.totalLength -= document.details.Length
	delete(m.documents, id)
}

// Statistics implements [Index].
func (m *MemoryIndex) Statistics() (Statistics, error) {
	return Statistics{DocumentCount: len(m.documents), TotalLength: m.totalLength}, nil
}

// AppendPostings implements [Index].
func (m *MemoryIndex) AppendPostings(buffer []Posting, term string) ([]Posting, error) {
	return append(buffer, m.postings[term]...), nil
}

// Details implements [Index].
func (m *MemoryIndex) Details(id DocumentID) (Details, bool, error) {
	document, ok := m.documents[id]

	return document.details, ok, nil
}
