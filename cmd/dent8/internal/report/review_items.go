package report

import (
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/review"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// reviewData is the part of the listing of `dent8 review` that the page shows.
type reviewData struct {
	Items []reviewRow `json:"items"`
	// OmittedCounts is the number of the other items, by their first reason.
	OmittedCounts map[string]int `json:"omitted"`
	// Error is the reason why there is no listing, or "".
	Error string `json:"error"`
}

type reviewRow struct {
	ID      string   `json:"id"`
	Reasons []string `json:"reasons"`
	// FactIndexes are indexes in pageData.Facts, in the order in which `dent8 review keep` numbers the sides.
	FactIndexes []int    `json:"facts"`
	Commands    []string `json:"commands"`
}

// addReviewItems adds the items that are about facts of the page, and counts the others.
func (data *pageData) addReviewItems(items []*review.Item) {
	indexesByID := mapFactIndexes(data.Facts)
	isUnlisted := func(details query.FactDetails) bool { // it was written after the snapshot
		_, isListed := indexesByID[details.FactID]
		return !isListed
	}

	data.Review.OmittedCounts = map[string]int{}
	for _, item := range items {
		if item.Proposal != nil || item.Request != nil || slices.ContainsFunc(item.Facts, isUnlisted) {
			data.Review.OmittedCounts[item.Reasons[0]]++
			continue
		}
		data.addReviewItem(item, indexesByID)
	}
}

func (data *pageData) addReviewItem(item *review.Item, indexesByID map[primitive.Hash]int) {
	row := reviewRow{ID: item.ID, Reasons: item.Reasons}
	for _, action := range item.Actions {
		row.Commands = append(row.Commands, action.Command)
	}

	for _, details := range item.Facts {
		factIndex := indexesByID[details.FactID]
		row.FactIndexes = append(row.FactIndexes, factIndex)

		target := &data.Facts[factIndex]
		if slices.Contains(item.Reasons, query.ReasonNew) {
			target.ReviewReasons = append(target.ReviewReasons, query.ReasonNew)
		}
		if details.Drift != nil {
			target.addDrift(details.Drift)
		}
	}
	data.Review.Items = append(data.Review.Items, row)
}

func (row *factRow) addDrift(drift *result.Drift) {
	row.Notes = append(row.Notes, [2]string{"changed by", formatText(drift.DescribeCommit(), maxShortTextChars)})

	whitespaceReplacer := strings.NewReplacer("\t", "    ", "\r\n", "\n")
	row.Diff = formatText(whitespaceReplacer.Replace(drift.Diff), maxLongTextChars)
}
