// Package upkeep implements the commands that maintain many facts at once: tidy, edit and stats.
//
// Each change is one atomic batch through the firewall's write path.
package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/firewall/state"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// The reasons for which a note is expired.
const (
	ReasonDuplicate = "duplicate"
	ReasonDrifted   = "drifted"
	ReasonUnused    = "unused"
)

// An Expiration is one proposed change of a [TidyResult].
type Expiration struct {
	Reason string       `json:"reason"`
	Fact   *result.Fact `json:"fact"`
	// DuplicateOf is the note that remains in place of a duplicate.
	DuplicateOf primitive.Hash `json:"duplicate_of,omitzero"`
}

// A TidyResult lists the notes to expire.
type TidyResult struct {
	result.Header
	Count   int          `json:"count"`
	Changes []Expiration `json:"changes"`
	Applied bool         `json:"applied"`
}

// PlanTidy proposes to expire the notes of low authority that filter selects and that are duplicates, drifted, or
// unused for unusedMillis. It omits a note that is contested or is the basis of another fact.
func PlanTidy(
	ctx context.Context, fw *firewall.Firewall, filter query.Filter, unusedMillis int64,
) (*TidyResult, error) {
	notes, err := fw.Reader.ListOpenFacts(ctx, filter)
	if err != nil {
		return nil, err
	}
	deliveries, err := state.ForRepo(fw.Workspace.Repo).ListDeliveries(0)
	if err != nil {
		return nil, err
	}

	notes = slices.DeleteFunc(notes, func(note query.OpenFact) bool {
		return !note.IsNote || !note.Believed || note.ContestedBy > 0
	})
	planner := newTidyPlanner(deliveries, fw.Workspace.Now()-primitive.Time(unusedMillis))
	plan := &TidyResult{Header: result.NewHeader("tidy")}
	for _, duplicates := range groupDuplicates(notes) {
		plan.Changes = append(plan.Changes, planner.planGroup(duplicates)...)
	}

	slices.SortStableFunc(plan.Changes, func(a, b Expiration) int { return cmp.Compare(a.Reason, b.Reason) })
	plan.Count = len(plan.Changes)
	plan.Message = fmt.Sprintf("%d note(s) to expire", plan.Count)
	if plan.Count == 0 {
		plan.Message = "nothing to tidy"
	}
	return plan, nil
}

// groupDuplicates partitions notes by stream, path scope, heading and normalized text. It keeps their order, which is
// by authority and then from the oldest.
func groupDuplicates(notes []query.OpenFact) [][]query.OpenFact {
	var groups [][]query.OpenFact
	indexByKey := map[primitive.Hash]int{}
	for _, note := range notes {
		text := note.ValueHash.String()
		if note.Value.Kind == fact.KindText {
			text = search.NormalizeNote(note.Value.Text)
		}

		key := primitive.Sum(string(note.Stream), note.Heading, strings.Join(note.AppliesTo, "\n"), text)
		if _, exists := indexByKey[key]; !exists {
			indexByKey[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexByKey[key]] = append(groups[indexByKey[key]], note)
	}
	return groups
}

// A tidyPlanner decides which notes to expire.
type tidyPlanner struct {
	usageByID map[primitive.Hash]state.FactUsage
	// cutoff is the time after which a note must have been used.
	cutoff primitive.Time
	// hasUsageData is true if the delivery records begin before cutoff and continue after it.
	hasUsageData bool
}

func newTidyPlanner(deliveries []state.Delivery, cutoff primitive.Time) tidyPlanner {
	return tidyPlanner{
		usageByID:    state.SummarizeUsage(deliveries),
		cutoff:       cutoff,
		hasUsageData: len(deliveries) > 0 && deliveries[0].At <= cutoff && deliveries[len(deliveries)-1].At > cutoff,
	}
}

// planGroup returns the expirations for notes that are duplicates of each other.
func (p tidyPlanner) planGroup(duplicates []query.OpenFact) []Expiration {
	isUnused := p.hasUsageData && !slices.ContainsFunc(duplicates, p.isRecentlyUsed)
	originalIndex := slices.IndexFunc(duplicates, func(note query.OpenFact) bool {
		return len(note.Flags) == 0 && note.ExpiresAt == nil
	})

	var changes []Expiration
	for i, note := range duplicates {
		switch {
		case note.Authority > primitive.Low || note.IsBasis || note.IsNotOnBranch():
		case note.IsDrifted():
			if note.OnThisCheckout == nil { // otherwise the note is about another branch
				changes = append(changes, Expiration{Reason: ReasonDrifted, Fact: note.Fact})
			}
		case isUnused:
			changes = append(changes, Expiration{Reason: ReasonUnused, Fact: note.Fact})
		case originalIndex >= 0 && i != originalIndex:
			originalID := duplicates[originalIndex].FactID
			changes = append(changes, Expiration{Reason: ReasonDuplicate, Fact: note.Fact, DuplicateOf: originalID})
		}
	}
	return changes
}

func (p tidyPlanner) isRecentlyUsed(note query.OpenFact) bool {
	return max(note.LastUsedAt, sumUsage(p.usageByID, note.IDs).LastDeliveredAt) > p.cutoff
}

// Apply expires all the notes of the plan, or none. It writes at low authority, so it cannot close a higher fact.
func (r *TidyResult) Apply(ctx context.Context, fw *firewall.Firewall) error {
	batch := firewall.Batch{Atomic: true, SkipInbox: true}
	for _, change := range r.Changes {
		batch.Requests = append(batch.Requests, firewall.Request{
			Op:        string(fact.Expire),
			Subject:   change.Fact.URI,
			Fact:      change.Fact.FactID.String(),
			Authority: primitive.Low.String(),
			Evidence:  []string{"dent8 tidy: " + change.describeReason()},
		})
	}
	if _, err := fw.WriteAll(ctx, batch); err != nil {
		return err
	}

	r.Applied = true
	r.Status = errcode.StatusAccepted
	r.Message = fmt.Sprintf("expired %d note(s)", r.Count)
	return nil
}

func (e Expiration) describeReason() string {
	if e.Reason == ReasonDuplicate {
		return "duplicate of " + e.DuplicateOf.Short()
	}
	return e.Reason
}

// PrintChanges prints one line for each change.
func (r *TidyResult) PrintChanges(p *terminal.Printer) {
	for _, change := range r.Changes {
		note := change.Fact
		p.Line("expire ", note.FactID.Short(), "  ", terminal.Yellow.Apply(change.describeReason()), "  ",
			note.Value.Display, note.FormatSuffix())
	}
}
