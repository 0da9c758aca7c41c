package query

import (
	"context"
	"slices"

	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
)

// unreviewedShare is the inverse of the share of a task's budget that only facts of low authority may use. It is
// reserved even if there are none, so that they cannot change which higher facts fit.
const unreviewedShare = 5

// maxPathDeliveries is the maximum number of facts of one authority in a pack that selects by path.
const maxPathDeliveries = 20

// valueCharLimits are the lengths to which all values of one authority but the best are truncated, in turn, until they
// fit.
var valueCharLimits = []int{pack.MaxValueChars, 600, 450, 300, 200}

// buildTaskPack returns the few facts and rules that are relevant to options.For, best first within each authority.
// Rules can use only the space that the facts above low leave.
func (r *Reader) buildTaskPack(
	ctx context.Context, v *view.View, options ContextOptions, budget int,
) (*ContextResult, error) {
	ranker, err := r.newRanker(v, *options.For, options.Filter)
	if err != nil {
		return nil, err
	}

	rankOptions := options.newRankOptions()
	if options.SelectByPath {
		ranker.isSkipped = options.WasDelivered
	}

	built := &ContextResult{Header: result.NewHeader("context"), Rules: []*result.Rule{}}
	markdown := pack.NewTaskPack(options.newLimit(budget))
	reservedSize := budget / unreviewedShare
	markdown.Reserve(reservedSize)

	for _, level := range options.listLevels() {
		var rules []*result.Rule
		if level == primitive.Low && !options.OmitRules {
			rules = r.rankRules(ctx, ranker, ruleQuery{
				rank:            search.Deliver,
				options:         rankOptions,
				host:            options.Host,
				skippedLoadTime: agenthost.LoadedOnDemand,
			})
			markdown = built.addRules(markdown, rules, options.WasDelivered, budget > 0)
		}
		if level == primitive.Low {
			if options.OmitLowFacts {
				break
			}
			markdown.Reserve(-reservedSize)
		}

		hits, err := ranker.rankLevel(level, search.Deliver, rankOptions)
		if err != nil {
			return nil, err
		}
		if options.WasDelivered != nil {
			hits = slices.DeleteFunc(hits, func(h hit) bool { return options.WasDelivered(h.described.FactID) })
		}
		if level == primitive.Low {
			hits = removeRestatedRules(hits, rules, options.WasDelivered)
		}

		var added []hit
		markdown, added = addItems(markdown, hits, addHitLine, budget > 0)
		built.Omitted.Budget += len(hits) - len(added)
		for _, h := range added {
			built.addFact(h.described)
		}
	}

	built.Omitted.Drifted = ranker.omitted.Drifted
	built.Omitted.NotOnBranch = ranker.omitted.NotOnBranch
	if options.Markdown && built.Count+len(built.Rules) > 0 {
		built.Markdown = markdown.Render(pack.Omitted{})
	}
	return built, nil
}

func (o ContextOptions) newRankOptions() search.Options {
	rankOptions := search.Options{
		SelectByPath:   o.SelectByPath,
		RecordedScores: o.RecordedScores,
		PriorScores:    o.PriorScores,
	}
	if o.SelectByPath {
		rankOptions.Limit = maxPathDeliveries
	}
	return rankOptions
}

// addRules adds those of rules that fit and were not delivered to c, and returns a copy of markdown with them.
// wasDelivered may be nil.
func (c *ContextResult) addRules(
	markdown *pack.Pack, rules []*result.Rule, wasDelivered func(primitive.Hash) bool, isLimited bool,
) *pack.Pack {
	newRules := slices.DeleteFunc(slices.Clone(rules), func(rule *result.Rule) bool {
		return wasDelivered != nil && wasDelivered(rule.ID)
	})

	extended, added := addItems(markdown, newRules, addRuleLine, isLimited)
	c.Omitted.Budget += len(newRules) - len(added)
	c.Rules = append(c.Rules, added...)
	return extended
}

// An addLineFunc adds item to markdown if it fits, and reports whether it did. maxChars is as in [pack.Line].
type addLineFunc[T any] func(markdown *pack.Pack, item T, maxChars int) bool

func addHitLine(markdown *pack.Pack, h hit, maxChars int) bool {
	line := newPackLine(h.value, h.described)
	line.MaxChars = maxChars
	return markdown.Add(line)
}

// addItems returns a copy of markdown with as many of items as fit, and those items. It shortens them only to make the
// best [search.MaxDeliveries] fit.
func addItems[T any](
	markdown *pack.Pack, items []T, addLine addLineFunc[T], isLimited bool,
) (extended *pack.Pack, added []T) {
	bestCount := min(len(items), search.MaxDeliveries)
	for _, maxChars := range valueCharLimits {
		if !isLimited {
			maxChars = 0
		}

		extended = markdown.Clone()
		added = nil
		for _, item := range items[:bestCount] {
			// The best item is shortened only if it does not fit otherwise.
			isAdded := len(added) == 0 && addLine(extended, item, 0)
			if isAdded || addLine(extended, item, maxChars) {
				added = append(added, item)
			}
		}
		if len(added) == bestCount {
			break
		}
	}

	for _, item := range items[bestCount:] {
		if addLine(extended, item, 0) {
			added = append(added, item)
		}
	}
	return extended, added
}
