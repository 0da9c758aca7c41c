package query

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/internal/view"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

// BuildStartPack builds the start pack from v, which must hide quarantined text. It ignores options.Budget.
func (r *Reader) BuildStartPack(v *view.View, options ContextOptions, budget int) (*ContextResult, error) {
	return r.fillStartPack(v, options, budget, options.newLimit(budget).Capacity())
}

// fillStartPack builds the start pack from the first candidates, at least capacity of them, or from all if that is 0.
func (r *Reader) fillStartPack(v *view.View, options ContextOptions, budget, capacity int) (*ContextResult, error) {
	selection, err := r.selectCandidates(v, options, capacity)
	if err != nil {
		return nil, err
	}

	built := &ContextResult{Header: result.NewHeader("context"), Omitted: selection.omitted}
	built.OmittedRuleCount = selection.ruleCount
	markdown := pack.NewStartPack(options.newLimit(budget))
	isPackFull := false
	descriptions := map[*belief.Fact]*result.Fact{}
	for i, value := range selection.candidates {
		described := v.Describe(value)
		if !described.IsDeliverable() {
			described.CountOmission(&built.Omitted)
			continue
		}
		if !markdown.Add(newPackLine(value, described)) {
			isPackFull = true
			built.Omitted.Budget += len(selection.candidates) - i
			break
		}

		descriptions[value.Fact] = described
		if isRule(value) {
			built.OmittedRuleCount--
		}
	}

	// Undeliverable facts may have displaced candidates that fit.
	if selection.isFull && !isPackFull {
		return r.fillStartPack(v, options, budget, 0)
	}

	// The configured budget must not empty a pack whose first fact is long.
	isEmptiedByConfig := len(descriptions) == 0 && built.Omitted.Budget > 0 && budget == r.ws.Budget()
	if isEmptiedByConfig && budget < pack.DefaultBudget {
		return r.BuildStartPack(v, options, pack.DefaultBudget)
	}

	isEmpty := len(descriptions) == 0
	if options.WasDelivered != nil {
		markdown.RemoveFacts(options.WasDelivered)
	}
	for _, f := range markdown.ListFacts() {
		built.addFact(descriptions[f])
	}
	if options.Markdown {
		built.Markdown = markdown.Render(built.Omitted)
	}
	if options.Markdown && isEmpty {
		built.Markdown += explainEmptyPack(built, options.Filter)
	}
	return built, nil
}

// explainEmptyPack returns the sentence for a pack without facts and without a trailer, or "".
func explainEmptyPack(built *ContextResult, filter Filter) string {
	switch {
	case built.Count > 0 || built.Omitted.HasCounts():
		return ""
	case filter.IsRestrictive():
		return "\n" + NoMatchMessage + "\n"
	}
	return "\nNo facts are believed yet.\n"
}

// isRule reports whether value is a person's note.
func isRule(value view.StreamValue) bool {
	return value.HasManyValues && value.Fact.Authority >= primitive.High
}

// A candidateSelection contains the values that a start pack may include.
type candidateSelection struct {
	// capacity, unless it is 0, limits candidates to fewer than 2*capacity, so that a large log needs little memory.
	capacity   int
	candidates []view.StreamValue
	isFull     bool
	omitted    pack.Omitted
	// ruleCount includes the rules that were dropped from candidates.
	ruleCount int
}

func (s *candidateSelection) addCandidate(value view.StreamValue) {
	if isRule(value) {
		s.ruleCount++
	}
	if s.isFull && compareByPriority(value, s.candidates[s.capacity-1]) > 0 {
		s.omitted.Budget++
		return
	}

	s.candidates = append(s.candidates, value)
	if len(s.candidates) == 2*s.capacity {
		slices.SortFunc(s.candidates, compareByPriority)
		s.candidates = s.candidates[:s.capacity]
		s.omitted.Budget += s.capacity
		s.isFull = true
	}
}

// selectCandidates returns the values that the pack may contain, by priority, and counts the others.
func (r *Reader) selectCandidates(v *view.View, options ContextOptions, capacity int) (*candidateSelection, error) {
	matcher, err := r.newValueMatcher(v, options.Filter)
	if err != nil {
		return nil, err
	}
	isInScope := r.newScopeTest(v, options)

	selection := &candidateSelection{capacity: capacity}
	scopes := pack.ScopeCounter{}
	var values []view.StreamValue
	for stream := range v.Tx.Index.OpenStreams(options.includesStream) {
		values = v.AppendValues(values[:0], stream)
		for _, value := range slices.Backward(values) { // newest first, so that few candidates are displaced
			globs := value.Fact.GetApplicability().AppliesTo
			switch {
			case !matcher.matchesValue(value):
			case value.Freshness == belief.Stale && !options.IncludeStale:
				selection.omitted.Stale++
			case value.Freshness == belief.NotYetValid && !options.IncludeStale:
				selection.omitted.NotYetValid++
			case value.IsQuarantined:
				selection.omitted.Quarantined++
			case !isInScope(globs):
				selection.omitted.OutOfScope++
				scopes.Add(globs, value.Fact.Authority)
			default:
				selection.addCandidate(value)
			}
		}
	}

	selection.omitted.Scopes = scopes.ListScopes()
	slices.SortFunc(selection.candidates, compareByPriority)
	return selection, nil
}

// newScopeTest returns the function that reports whether a fact with the given path scope belongs in the pack. A filter
// by path or by words selects from all scopes.
func (r *Reader) newScopeTest(v *view.View, options ContextOptions) func(globs []string) bool {
	includesAll := options.IncludeAllScopes || len(options.Path) > 0 || options.Match != ""
	directory, err := v.Checkout.ResolvePath("", r.ws.Dir)
	isSubdirectory := err == nil && directory != "."

	return func(globs []string) bool {
		return len(globs) == 0 || includesAll || isSubdirectory && search.MatchDirectory(globs, directory)
	}
}

// compareByPriority orders values by authority. Within one, it orders always facts, then keyed facts from the newest,
// then notes: those of agents by reinforcements and from the newest, and others in the order written.
func compareByPriority(a, b view.StreamValue) int {
	order := cmp.Or(cmp.Compare(b.Fact.Authority, a.Fact.Authority), cmp.Compare(getTier(a), getTier(b)))
	switch {
	case order != 0:
		return order
	case !a.HasManyValues && !a.IsAlways:
		return belief.Compare(b.Fact, a.Fact)
	case a.Fact.Authority > primitive.Low:
		return belief.Compare(a.Fact, b.Fact)
	case a.SupportCount != b.SupportCount:
		return cmp.Compare(b.SupportCount, a.SupportCount)
	}
	return belief.Compare(b.Fact, a.Fact)
}

func getTier(value view.StreamValue) int {
	switch {
	case value.IsAlways:
		return 0
	case !value.HasManyValues:
		return 1
	}
	return 2
}

// CountOmittedRules returns the number of people's unscoped notes that do not fit the start pack. It reads the facts
// only if the totals of the index leave that in doubt. If there are thousands of keyed facts it returns 0 unless
// wasRuleAdded is true, so that writing to a large log stays fast.
func (r *Reader) CountOmittedRules(ctx context.Context, wasRuleAdded bool) (int, error) {
	const (
		maxOverheadPerFact = 250
		maxInspectedFacts  = 1000
	)

	budget := r.ws.Budget()
	viewOptions := view.Options{HideQuarantined: true, SkipIntegrityChecks: true}
	return r.views.Read(ctx, viewOptions, func(v *view.View) (int, error) {
		factCount := 0
		estimatedChars := pack.MinBudget
		for _, level := range []primitive.Level{primitive.High, primitive.Canonical} {
			totals := v.Tx.Index.OpenPartition(level).LoadTotals()
			factCount += totals.UnscopedCount
			estimatedChars += 2*totals.UnscopedBytes + maxOverheadPerFact*totals.UnscopedCount
		}
		if budget == 0 || estimatedChars <= budget || factCount > maxInspectedFacts && !wasRuleAdded {
			return 0, nil
		}

		built, err := r.BuildStartPack(v, ContextOptions{MinAuthority: primitive.High}, budget)
		if err != nil {
			return 0, err
		}
		return built.OmittedRuleCount, nil
	})
}
