package query

import (
	"context"
	"slices"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// DriftOptions select the facts of [Reader.ListDrift].
type DriftOptions struct {
	// Fact is a prefix of the ID of one believed fact, or "" for all.
	Fact string `json:"fact,omitempty"`
}

// A DriftedFact is a fact and the change that made it drift.
type DriftedFact struct {
	*result.Fact
	*result.Drift
}

// A DriftResult is the result of [Reader.ListDrift].
type DriftResult struct {
	result.Header
	Count int           `json:"count"`
	Facts []DriftedFact `json:"facts"`
	// NotOnBranch are the facts whose cited content this branch never had.
	NotOnBranch []*result.Fact `json:"not_on_this_branch"`
}

// ListDrift returns the believed facts that have drifted, highest authority first. It omits those whose text the reader
// may not see.
func (r *Reader) ListDrift(ctx context.Context, options DriftOptions) (*DriftResult, error) {
	prefix := ""
	if options.Fact != "" {
		var err error
		if prefix, err = primitive.ParseIDPrefix(options.Fact); err != nil {
			return nil, err
		}
	}

	return r.views.Read(ctx, view.Options{}, func(v *view.View) (*DriftResult, error) {
		values := listBelievedByPrefix(v, prefix)
		switch {
		case prefix != "" && len(values) == 0:
			return nil, errcode.Errorf(errcode.NotFound, "no believed fact has the id %s", prefix).
				WithHint("`dent8 drift` lists the drifted facts with their ids")
		case prefix != "" && len(values) > 1:
			return nil, errcode.Errorf(errcode.AmbiguousFact, "%d facts have the id prefix %s", len(values), prefix).
				WithHint("give more digits of the id")
		}

		listed := &DriftResult{Header: result.NewHeader("drift")}
		for _, value := range values {
			if len(value.Fact.CitationSets()) == 0 {
				continue
			}
			described := v.Describe(value)
			switch {
			case described.Value.IsHidden():
			case described.IsDrifted():
				listed.Facts = append(listed.Facts, DriftedFact{Fact: described, Drift: v.ExplainDrift(described)})
			case described.IsNotOnBranch():
				listed.NotOnBranch = append(listed.NotOnBranch, described)
			}
		}
		listed.Count = len(listed.Facts)
		return listed, nil
	})
}

// listBelievedByPrefix returns the believed facts whose IDs start with prefix, in the order of [belief.Compare].
func listBelievedByPrefix(v *view.View, prefix string) []view.StreamValue {
	var values []view.StreamValue
	for stream := range v.Tx.Index.OpenStreams(nil) {
		for _, evaluation := range v.Evaluate(stream) {
			rivalCount := evaluation.CountRivalValues()
			for _, f := range evaluation.Believed {
				if prefix == "" || strings.HasPrefix(f.ID.String(), prefix) {
					value := view.StreamValue{Stream: stream, Fact: f, Freshness: belief.Fresh, RivalCount: rivalCount}
					values = append(values, value)
				}
			}
		}
	}
	slices.SortFunc(values, func(a, b view.StreamValue) int { return belief.Compare(a.Fact, b.Fact) })
	return values
}
