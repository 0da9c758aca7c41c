package query

import (
	"cmp"
	"maps"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/ruleindex"
	"dent8/firewall/internal/view"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

func computeContentID(value view.StreamValue) primitive.Hash {
	return ruleindex.ComputeContentID(value.Fact.Value.String(), value.Fact.GetApplicability())
}

// isAdopted reports whether a believed, fresh and visible fact above low authority has the content of rule. A fact of
// low authority does not count, because an agent could then withhold a rule.
func (r *ranker) isAdopted(rule *ruleindex.Rule) bool {
	var terms []string
	for _, level := range (Filter{MinAuthority: primitive.Low + 1}).listLevels() {
		partition := r.view.Tx.Index.OpenPartition(level)
		if partition.LoadTotals().DocumentCount == 0 {
			continue
		}

		if terms == nil {
			terms = listTermsByLength(rule.Text)
		}
		for id := range findCandidates(partition, terms) {
			document, found := partition.LoadDocument(id)
			if !found {
				continue
			}
			value, isBelieved := r.view.FindValue(document)
			isInEffect := isBelieved && value.Freshness == belief.Fresh && !value.IsQuarantined
			hasSameContent := isInEffect && computeContentID(value) == rule.ComputeContentID()
			if hasSameContent && r.view.Describe(value).IsDeliverable() {
				return true
			}
		}
	}
	return false
}

// listTermsByLength returns the terms of text, longest first, because long terms tend to be rare.
func listTermsByLength(text string) []string {
	postings := search.Analyze(search.Document{Text: text}).Postings
	return slices.SortedFunc(maps.Keys(postings), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// findCandidates returns a small superset of the documents that contain all of terms.
func findCandidates(partition index.Partition, terms []string) map[search.DocumentID]bool {
	var candidates map[search.DocumentID]bool
	var postings []search.Posting
	for _, term := range terms {
		postings, _ = partition.AppendPostings(postings[:0], term) // the transaction reports an error of the index

		remaining := map[search.DocumentID]bool{}
		for _, posting := range postings {
			if candidates == nil || candidates[posting.Document] {
				remaining[posting.Document] = true
			}
		}
		candidates = remaining
		if len(candidates) <= 1 {
			break
		}
	}
	return candidates
}
