package index

import (
	"dent8/internal/primitive"
)

// suspectMarker is the value of every record of suspectTable.
const suspectMarker = "1"

// A suspectClassifier decides which documents belong in suspectTable. The table lets a search exclude imitations
// without reading every fact.
type suspectClassifier struct {
	index          *Index
	hasRetractions bool
	policies       *PolicyLookalikes
}

func newSuspectClassifier(ix *Index) *suspectClassifier {
	return &suspectClassifier{index: ix, hasRetractions: ix.HasRetractions(), policies: NewPolicyLookalikes(ix.Trust)}
}

func (c *suspectClassifier) isSuspect(document Document) bool {
	if c.hasRetractions && (c.isRetracted(document.valueHash) || c.isRetracted(document.normalizedHash)) {
		return true
	}
	_, resemblesPolicy := c.policies.Find(document.Stream)
	return resemblesPolicy
}

func (c *suspectClassifier) isRetracted(valueHash primitive.Hash) bool {
	return c.index.tables.get(retractionTable+string(valueHash[:])) != ""
}

// stageAllSuspects classifies every document again, as is necessary after a change of policy.
func (ix *Index) stageAllSuspects() {
	classifier := newSuspectClassifier(ix)
	for r := range ix.tables.scanPrefix(documentTable) {
		key := suspectTable + r.key[len(documentTable):]
		if classifier.isSuspect(*decode(r.value, &Document{}, (*codec).codeDocument)) {
			ix.tables.put(key, suspectMarker)
		} else if ix.tables.get(key) != "" {
			ix.tables.put(key, "")
		}
	}
}

// stageRetractedSuspects marks the documents that have one of the newly retracted value hashes.
func (ix *Index) stageRetractedSuspects(retractedHashes map[primitive.Hash]bool) {
	if len(retractedHashes) == 0 {
		return
	}
	for r := range ix.tables.scanPrefix(documentTable) {
		document := decode(r.value, &Document{}, (*codec).codeDocument)
		if retractedHashes[document.valueHash] || retractedHashes[document.normalizedHash] {
			ix.tables.put(suspectTable+r.key[len(documentTable):], suspectMarker)
		}
	}
}
