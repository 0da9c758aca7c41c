package query

import (
	"context"
	"slices"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/firewall/search"
)

// collectDrift sets updates.Drifted and updates.RestoredIDs.
func (r *Reader) collectDrift(ctx context.Context, v *view.View, options UpdateOptions, updates *Updates) error {
	values, err := listCitingValues(v, options.ChangedPaths)
	if err != nil {
		return err
	}

	var baseline *driftBaseline
	for _, value := range values {
		described := v.Describe(value)
		isKnown := slices.Contains(options.DriftedIDs, described.FactID)
		_, hasMismatch := described.FindDriftedCitation() // includes a citation that is unchecked
		if isKnown && !described.IsDrifted() && !hasMismatch {
			updates.RestoredIDs = append(updates.RestoredIDs, described.FactID)
		}

		isAffected := slices.ContainsFunc(described.Citations, func(cited result.Citation) bool {
			return !cited.Matches && slices.Contains(options.ChangedPaths, cited.Path)
		})
		if isKnown || !isAffected || !described.IsDrifted() {
			continue
		}

		// A delivered fact that is not known to be drifted matched when it was delivered.
		wasDelivered := slices.ContainsFunc(options.Facts, func(f TrackedFact) bool { return f.ID == described.FactID })
		if !wasDelivered && baseline == nil {
			baseline = r.newDriftBaseline(ctx, v)
		}
		if wasDelivered || baseline.matchesFact(ctx, value.Fact) {
			updates.Drifted = append(updates.Drifted, described)
		}
	}
	return nil
}

// listCitingValues returns the values in effect that cite one of paths, in descending order of authority.
func listCitingValues(v *view.View, paths []string) ([]view.StreamValue, error) {
	const maxValuesPerLevel = 200

	var values []view.StreamValue
	for _, level := range (Filter{}).listLevels() {
		partition := v.Tx.Index.OpenPartition(level)
		ids, err := search.ListCitingDocuments(partition, paths)
		if err != nil {
			return nil, err
		}

		for _, id := range ids[:min(len(ids), maxValuesPerLevel)] {
			document, found := partition.LoadDocument(id)
			if !found || !(Filter{}).includesStream(document.Stream) {
				continue
			}
			if value, found := v.FindValue(document); found && isInEffect(value) {
				values = append(values, value)
			}
		}
	}
	return values, nil
}

// A driftBaseline approximates the work tree before an edit by the commit that is checked out.
type driftBaseline struct {
	// headID is "" before the first commit.
	headID   string
	checkout *citation.Checkout
}

func (r *Reader) newDriftBaseline(ctx context.Context, v *view.View) *driftBaseline {
	output, err := r.ws.Repo.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return &driftBaseline{}
	}

	headID := strings.TrimSpace(output)
	return &driftBaseline{headID: headID, checkout: v.Checkout.At(headID)}
}

// matchesFact reports whether the citations of f match at HEAD, or were made on top of it and so may be uncommitted.
func (b *driftBaseline) matchesFact(ctx context.Context, f *belief.Fact) bool {
	sets := f.CitationSets()
	wasCitedAtHead := func(cited fact.Citation) bool { return cited.Rev == b.headID }
	if b.headID == "" || slices.ContainsFunc(slices.Concat(sets...), wasCitedAtHead) {
		return true
	}

	_, verdict := b.checkout.CheckSets(ctx, sets)
	return verdict == citation.VerdictMatches
}
