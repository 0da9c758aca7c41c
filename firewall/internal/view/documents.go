package view

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

// FindValue returns the value that the fact of document represents. It returns false if the fact is outranked, or if
// another fact represents the same value.
func (v *View) FindValue(document index.Document) (StreamValue, bool) {
	for _, value := range v.AppendValues(nil, v.loadCompetitors(document)) {
		if value.Fact.ID == document.FactID {
			return value, true
		}
	}
	return StreamValue{}, false
}

// loadCompetitors returns a stream that contains every open fact with which the fact of document is evaluated.
func (v *View) loadCompetitors(document index.Document) *belief.Stream {
	if v.Policy(document.Stream).Values == primitive.Many {
		return v.Tx.Index.LoadGroup(document.Stream, document.GroupKey)
	}
	return v.Stream(document.Stream)
}

// ListQuarantinedDocuments returns the IDs of the open facts that are quarantined. Without a scanner it reads only the
// facts that can be imitations.
func (v *View) ListQuarantinedDocuments() []search.DocumentID {
	var ids []search.DocumentID
	checkStream := func(stream *belief.Stream) {
		for _, f := range stream.Open {
			if v.Quarantine.Check(&f.Event).IsQuarantined() {
				ids = append(ids, index.GetDocumentID(f.ID))
			}
		}
	}

	ix := v.Tx.Index
	if v.Quarantine.Verdicts.HasScanner() {
		for stream := range ix.OpenStreams(nil) {
			checkStream(stream)
		}
		return ids
	}

	for _, key := range v.Quarantine.Imitations.ListOutrankedStreams() {
		checkStream(v.Stream(key))
	}
	for level := primitive.Low; level <= primitive.Canonical; level++ {
		for _, document := range ix.OpenPartition(level).ListSuspects() {
			checkStream(ix.LoadGroup(document.Stream, document.GroupKey))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
