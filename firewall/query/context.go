package query

import (
	"context"

	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/agenthost"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// ContextOptions specify the content of a pack.
type ContextOptions struct {
	Filter
	// For, if not nil, describes a task. The pack then contains only the facts that are relevant to it and to the paths
	// of the filter, and may be empty.
	For *string `json:"for,omitempty"`
	// IncludeStale has no effect with For.
	IncludeStale bool `json:"include_stale,omitzero"`
	// Budget is the size limit of the Markdown in characters, or 0 for no limit. If it is nil, a pack for a task has
	// [pack.DefaultTaskBudget], and a start pack has the configured budget with Markdown and no limit without.
	Budget *int `json:"budget,omitempty"`
	// RecordRetrieval adds an audit event for each fact before the pack is returned. [Reader.Context] ignores it.
	RecordRetrieval bool   `json:"record_retrieval,omitzero"`
	Purpose         string `json:"purpose,omitempty"`

	// Markdown requests the pack as text too.
	Markdown bool `json:"-"`
	// HostLimit, unless it is 0, is a second size limit, in the unit of MeasureSize.
	HostLimit   int              `json:"-"`
	MeasureSize func(string) int `json:"-"`
	// IncludeAllScopes adds the facts of every path scope to a start pack.
	IncludeAllScopes bool `json:"-"`
	// SelectByPath restricts a pack for a task to facts that apply to, cite or name one of the paths.
	SelectByPath bool `json:"-"`
	// WasDelivered, if set, removes facts and rules from the pack. Only with SelectByPath do others replace them.
	WasDelivered func(id primitive.Hash) bool `json:"-"`
	// RecordedScores and PriorScores are as in [search.Options].
	RecordedScores search.Scores `json:"-"`
	PriorScores    search.Scores `json:"-"`
	// Host is the caller's host. A pack for a task omits the rules that it loads by itself. If Host is nil, the
	// environment determines it.
	Host *agenthost.Host `json:"-"`
	// OmitRules and OmitLowFacts remove these groups from a pack for a task, independently of each other.
	OmitRules    bool `json:"-"`
	OmitLowFacts bool `json:"-"`
}

// A ContextResult is the pack: the facts that an agent should know.
type ContextResult struct {
	result.Header
	Count int            `json:"count"`
	Facts []*result.Fact `json:"facts"`
	// Rules come from instruction files. They are nil in a start pack.
	Rules              []*result.Rule `json:"rules,omitzero"`
	Omitted            pack.Omitted   `json:"omitted"`
	RecordedRetrievals int            `json:"recorded_retrievals"`
	Markdown           string         `json:"-"`
	// OmittedRuleCount is the number of people's notes that are in scope but over the budget of a start pack.
	OmittedRuleCount int `json:"-"`
}

// Context returns the start pack, or the pack for a task. Quarantined text is omitted for every caller.
func (r *Reader) Context(ctx context.Context, options ContextOptions) (*ContextResult, error) {
	budget := 0
	switch {
	case options.Budget != nil:
		budget = *options.Budget
	case options.For != nil:
		budget = pack.DefaultTaskBudget
	case options.Markdown:
		budget = r.ws.Budget()
	}
	if budget != 0 && budget < pack.MinBudget {
		return nil, errcode.Errorf(errcode.InvalidArgument, "budget %d is below the minimum of %d", budget, pack.MinBudget).
			WithHint("use 0 for no limit")
	}

	return r.views.Read(ctx, view.Options{HideQuarantined: true}, func(v *view.View) (*ContextResult, error) {
		if options.For != nil {
			return r.buildTaskPack(ctx, v, options, budget)
		}
		return r.BuildStartPack(v, options, budget)
	})
}

func (o ContextOptions) newLimit(budget int) pack.Limit {
	return pack.Limit{Chars: budget, HostUnits: o.HostLimit, Measure: o.MeasureSize}
}

func (c *ContextResult) addFact(described *result.Fact) {
	c.Facts = append(c.Facts, described)
	c.Count++
	if described.ContestedBy > 0 {
		c.Status = errcode.StatusContested
	}
}

func newPackLine(value view.StreamValue, described *result.Fact) pack.Line {
	line := pack.Line{
		Fact:          value.Fact,
		HasManyValues: value.HasManyValues,
		IsAlways:      value.IsAlways,
		Freshness:     described.Freshness,
		RivalCount:    described.ContestedBy,
		Flags:         described.Flags,
	}
	if described.OnThisCheckout != nil {
		line.CheckoutValue = described.OnThisCheckout.Value
	}
	return line
}
