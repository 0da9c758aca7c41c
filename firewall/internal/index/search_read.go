package index

import (
	"encoding/binary"

	"dent8/firewall/belief"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

// A Partition is the search index of the open facts of one authority level. It implements [search.Index].
type Partition struct {
	index *Index
	level primitive.Level
}

// PartitionTotals are sums over the documents of a partition.
type PartitionTotals struct {
	search.Statistics
	// UnscopedCount is the number of facts without a path scope, and UnscopedBytes the size of their texts.
	UnscopedCount int
	UnscopedBytes int
}

// A Document locates an indexed fact.
type Document struct {
	search.Details
	Stream   primitive.Stream
	FactID   primitive.Hash
	GroupKey primitive.Hash
	// valueHash and normalizedHash are the keys under which a retraction of the value would be stored.
	valueHash      primitive.Hash
	normalizedHash primitive.Hash
}

// GetDocumentID returns the ID of a fact in its partition. It is the same in every clone.
func GetDocumentID(factID primitive.Hash) search.DocumentID {
	return search.DocumentID(binary.BigEndian.Uint64(factID[:]))
}

// OpenPartition returns the partition of level. It reads nothing.
func (ix *Index) OpenPartition(level primitive.Level) Partition {
	return Partition{index: ix, level: level}
}

// LoadTotals returns the partition's totals.
func (p Partition) LoadTotals() PartitionTotals {
	data := p.index.tables.get(getLevelPrefix(totalsTable, p.level))
	return *decode(data, &PartitionTotals{}, (*codec).codePartitionTotals)
}

// Statistics implements [search.Index].
func (p Partition) Statistics() (search.Statistics, error) {
	return p.LoadTotals().Statistics, p.index.Err()
}

// AppendPostings implements [search.Index].
func (p Partition) AppendPostings(buffer []search.Posting, term string) ([]search.Posting, error) {
	for r := range p.index.tables.scanPrefix(getTermPrefix(p.level, term)) {
		var err error
		if buffer, err = search.AppendDecodedPostings(buffer, []byte(r.value)); err != nil {
			return buffer, err
		}
	}
	return buffer, p.index.Err()
}

// Details implements [search.Index].
func (p Partition) Details(id search.DocumentID) (search.Details, bool, error) {
	document, found := p.LoadDocument(id)
	return document.Details, found, p.index.Err()
}

// LoadDocument returns the document with the given ID.
func (p Partition) LoadDocument(id search.DocumentID) (document Document, found bool) {
	data := p.index.tables.get(getDocumentKey(documentTable, p.level, id))
	return *decode(data, &Document{}, (*codec).codeDocument), data != ""
}

// ListSuspects returns the documents whose value was retracted somewhere or whose name resembles a policy entry. Only
// those, and the facts of [Index.ListOutrankedLookalikes], can be imitations.
func (p Partition) ListSuspects() []Document {
	var suspects []Document
	for r := range p.index.tables.scanPrefix(getLevelPrefix(suspectTable, p.level)) {
		if document, found := p.LoadDocument(parseDocumentID(r.key)); found {
			suspects = append(suspects, document)
		}
	}
	return suspects
}

// LoadGroup returns a stream that contains at least the open facts with the given [belief.Fact.GroupKey]. Its cost does
// not depend on the size of the stream. The result can be evaluated only under a policy of many values.
func (ix *Index) LoadGroup(key primitive.Stream, groupKey primitive.Hash) *belief.Stream {
	lazy := ix.OpenStream(key)
	lazy.loadGroup(groupKey)
	return lazy.Stream
}
