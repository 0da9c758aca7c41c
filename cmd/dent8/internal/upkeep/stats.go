package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/proposal"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/internal/primitive"
)

// A DeliveredFact is a believed fact that agents have received.
type DeliveredFact struct {
	*result.Fact
	state.FactUsage
}

// SessionBytes is the distribution of the bytes of context that hooks added to one agent session.
type SessionBytes struct {
	Median int `json:"median"`
	Mean   int `json:"mean"`
	Max    int `json:"max"`
}

// A StatsResult summarizes the delivery records of one clone.
type StatsResult struct {
	result.Header
	// Since is the time of the first record, or 0 if there is none.
	Since        primitive.Time `json:"since,omitzero"`
	SessionCount int            `json:"sessions"`
	SessionBytes SessionBytes   `json:"bytes_per_session"`
	// Delivered is sorted from the most often delivered.
	Delivered      []DeliveredFact `json:"delivered"`
	NeverDelivered []*result.Fact  `json:"never_delivered"`
}

// LoadStats summarizes the deliveries at or after since, for the believed facts that filter selects.
func LoadStats(
	ctx context.Context, fw *firewall.Firewall, filter query.Filter, since proposal.TimeSpec,
) (*StatsResult, error) {
	startTime, err := since.ParseStart("since", fw.Workspace.Now())
	if err != nil {
		return nil, err
	}
	openFacts, err := fw.Reader.ListOpenFacts(ctx, filter)
	if err != nil {
		return nil, err
	}
	deliveries, err := state.ForRepo(fw.Workspace.Repo).ListDeliveries(startTime)
	if err != nil {
		return nil, err
	}

	stats := &StatsResult{Header: result.NewHeader("stats")}
	stats.summarizeSessions(deliveries)

	usageByID := state.SummarizeUsage(deliveries)
	for _, openFact := range openFacts {
		if !openFact.Believed {
			continue
		}
		if usage := sumUsage(usageByID, openFact.IDs); usage.DeliveryCount > 0 {
			stats.Delivered = append(stats.Delivered, DeliveredFact{Fact: openFact.Fact, FactUsage: usage})
		} else {
			stats.NeverDelivered = append(stats.NeverDelivered, openFact.Fact)
		}
	}
	slices.SortStableFunc(stats.Delivered, func(a, b DeliveredFact) int {
		return cmp.Compare(b.DeliveryCount, a.DeliveryCount)
	})
	return stats, nil
}

// sumUsage returns the combined usage of the facts with the given IDs.
func sumUsage(usageByID map[primitive.Hash]state.FactUsage, ids []primitive.Hash) state.FactUsage {
	var total state.FactUsage
	for _, id := range ids {
		total.DeliveryCount += usageByID[id].DeliveryCount
		total.LastDeliveredAt = max(total.LastDeliveredAt, usageByID[id].LastDeliveredAt)
	}
	return total
}

func (r *StatsResult) summarizeSessions(deliveries []state.Delivery) {
	if len(deliveries) == 0 {
		return
	}

	totalBytes := 0
	bytesBySession := map[string]int{}
	for _, delivery := range deliveries {
		bytesBySession[delivery.Session] += delivery.ByteCount
		totalBytes += delivery.ByteCount
	}

	sizes := slices.Sorted(maps.Values(bytesBySession))
	r.Since = deliveries[0].At
	r.SessionCount = len(sizes)
	r.SessionBytes = SessionBytes{Median: sizes[len(sizes)/2], Mean: totalBytes / len(sizes), Max: slices.Max(sizes)}
}

// Print prints the summary and at most maxRows facts of each list, or all for 0.
func (r *StatsResult) Print(p *terminal.Printer, maxRows int) {
	if r.SessionCount == 0 {
		p.Line("no deliveries are recorded: agent hooks record them")
		return
	}
	p.Linef("%d agent session(s) since %s", r.SessionCount, r.Since)
	p.Linef("bytes per session: median %d, mean %d, max %d",
		r.SessionBytes.Median, r.SessionBytes.Mean, r.SessionBytes.Max)

	printList := func(title string, rows [][]any) {
		p.Line()
		p.Linef("%d fact(s) %s", len(rows), title)
		shownRows := rows
		if maxRows > 0 {
			shownRows = rows[:min(len(rows), maxRows)]
		}
		if len(shownRows) > 0 {
			p.Table([]string{"DELIVERIES", "FACT", "AUTHORITY", "STREAM", "VALUE"}, shownRows)
		}
		if len(rows) > len(shownRows) {
			p.Linef("and %d more: --limit 0 lists all", len(rows)-len(shownRows))
		}
	}

	var deliveredRows, neverDeliveredRows [][]any
	for _, delivered := range r.Delivered {
		deliveredRows = append(deliveredRows, formatStatsRow(delivered.Fact, delivered.DeliveryCount))
	}
	for _, f := range r.NeverDelivered {
		neverDeliveredRows = append(neverDeliveredRows, formatStatsRow(f, 0))
	}
	printList("delivered", deliveredRows)
	printList("never delivered", neverDeliveredRows)
}

func formatStatsRow(f *result.Fact, deliveryCount int) []any {
	return []any{deliveryCount, f.FactID.Short(), f.Authority, f.Name().String(), f.Value.Display}
}
