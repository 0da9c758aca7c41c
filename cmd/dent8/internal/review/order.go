package review

import (
	"cmp"
	"slices"

	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/firewall/search"
	"dent8/firewall/state"
)

// sortItems sorts items by their first reason, and then from the most often delivered. Similar new facts are adjacent.
func (r *Reviewer) sortItems(items []*Item) error {
	deliveries, err := r.stateDir.ListDeliveries(0)
	if err != nil {
		return err
	}
	usageByID := state.SummarizeUsage(deliveries)
	for _, item := range items {
		if item.Proposal != nil {
			continue
		}
		for _, details := range item.Facts {
			item.DeliveryCount += usageByID[details.FactID].DeliveryCount
		}
	}

	reasonOrder := []string{
		reasonInbox, reasonRequest, query.ReasonAlarm, query.ReasonContested,
		query.ReasonHeld, pack.ContentFlagged, pack.Tainted, pack.Drifted, query.ReasonNew,
	}
	slices.SortStableFunc(items, func(a, b *Item) int {
		return cmp.Or(
			cmp.Compare(slices.Index(reasonOrder, a.Reasons[0]), slices.Index(reasonOrder, b.Reasons[0])),
			cmp.Compare(b.DeliveryCount, a.DeliveryCount),
		)
	})

	if firstNewIndex := slices.IndexFunc(items, (*Item).isOnlyNew); firstNewIndex >= 0 {
		groupSimilarItems(items[firstNewIndex:])
	}
	return nil
}

// groupSimilarItems sets the group of the notes that resemble another, and moves each behind the first of its group.
func groupSimilarItems(newItems []*Item) {
	texts := make([]string, len(newItems))
	for i, item := range newItems {
		if item.factSelector != "" { // the value of a keyed fact has no meaning without its name
			texts[i] = item.getValue().Text
		}
	}

	leaderIndexes := map[*Item]int{}
	for i, leaderIndex := range search.GroupSimilar(texts) {
		leaderIndexes[newItems[i]] = leaderIndex
		if leaderIndex != i {
			leader := newItems[leaderIndex]
			leader.Group = leader.ID
			newItems[i].Group = leader.ID
		}
	}
	slices.SortStableFunc(newItems, func(a, b *Item) int { return cmp.Compare(leaderIndexes[a], leaderIndexes[b]) })
}

// selectGroup returns the first of items, and the items that follow it in its group.
func selectGroup(items []*Item) []*Item {
	count := 1
	for count < len(items) && items[0].Group != "" && items[count].Group == items[0].Group {
		count++
	}
	return items[:count]
}
