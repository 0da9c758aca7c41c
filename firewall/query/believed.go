package query

import (
	"context"
	"slices"

	"dent8/firewall/internal/view"
	"dent8/firewall/result"
)

// ListBelieved returns the facts that a start pack without a budget would have for every path scope. They are ordered
// by stream, then by authority, then as written.
func (r *Reader) ListBelieved(ctx context.Context, filter Filter) (*ContextResult, error) {
	return r.views.Read(ctx, view.Options{HideQuarantined: true}, func(v *view.View) (*ContextResult, error) {
		selection, err := r.selectCandidates(v, ContextOptions{Filter: filter, IncludeAllScopes: true}, 0)
		if err != nil {
			return nil, err
		}

		slices.SortFunc(selection.candidates, view.CompareByStream)
		listing := &ContextResult{Header: result.NewHeader("context"), Omitted: selection.omitted}
		for _, value := range selection.candidates {
			listing.addFact(v.Describe(value))
		}
		return listing, nil
	})
}
