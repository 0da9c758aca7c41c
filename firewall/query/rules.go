package query

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/internal/ruleindex"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
)

// A ruleQuery specifies one ranking of the rules in the instruction files at HEAD.
type ruleQuery struct {
	rank    rankFunc
	options search.Options
	// host is the caller's host. If it is nil, the environment determines it.
	host *agenthost.Host
	// skippedLoadTime is the least load time of the rules that are skipped because the host loads them.
	skippedLoadTime agenthost.LoadTime
}

// includesRules reports whether the filter can match a rule, which has no name and no signed authority.
func (f Filter) includesRules() bool {
	return f.Kind == "" && f.Key == "" && f.Predicate == "" && f.MinAuthority <= primitive.Low
}

// rankRules returns the best rules for the query of facts. Rules have a partition of their own, so they affect no
// fact's score. A failure to read them is a warning, so that it cannot withhold a fact either.
func (r *Reader) rankRules(ctx context.Context, facts *ranker, q ruleQuery) []*result.Rule {
	if r.ws.Config.SkipsInstructionFiles || !facts.filter.includesRules() {
		return nil
	}

	var ranked []*result.Rule
	ix, err := ruleindex.Open(ctx, r.ws)
	defer func() { ix.Close() }()
	if ix != nil {
		ranked, err = r.rankIndexedRules(ix, facts, q)
	}
	if ix != nil && errors.Is(err, ruleindex.ErrCorrupt) {
		ix, err = ruleindex.Rebuild(ctx, r.ws, ix)
		if err == nil {
			ranked, err = r.rankIndexedRules(ix, facts, q)
		}
	}

	if err != nil {
		r.ws.Warnf("the rules of instruction files are not served: %v", err)
	}
	return ranked
}

func (r *Reader) rankIndexedRules(ix *ruleindex.Index, facts *ranker, q ruleQuery) ([]*result.Rule, error) {
	verdicts := facts.view.Quarantine.Verdicts
	session := r.newHostSession(q.host)

	var err error
	q.options.Excluded, err = ix.FindByScanHashes(verdicts.ListRejectedHashes())
	if err != nil {
		return nil, err
	}
	q.options.Filter = func(id search.DocumentID) (bool, error) {
		rule, err := ix.LoadRule(id)
		if err != nil {
			return false, err
		}
		isLoadedByHost := session != nil && session.GetLoadTime(rule.Origins) >= q.skippedLoadTime
		matchesWords := facts.matcher.words == nil || facts.matcher.words.Match(rule.Text, rule.Heading)
		if isLoadedByHost || !matchesWords {
			return false, nil
		}
		return facts.isSkipped == nil || !facts.isSkipped(rule.ComputeContentID()), nil
	}
	candidates, err := q.rank(ix, facts.query, q.options)
	if err != nil {
		return nil, err
	}

	// These checks apply only to the results, which bounds the number of scans and of lookups in the log.
	var ranked []*result.Rule
	for _, candidate := range candidates {
		rule, err := ix.LoadRule(candidate.ID)
		if err != nil {
			return nil, err
		}
		if facts.isAdopted(rule) {
			continue
		}
		if status := verdicts.CheckRule(rule); !status.IsQuarantined() {
			ranked = append(ranked, describeRule(rule, candidate.Score, !status.IsClean()))
		}
	}
	return ranked, nil
}

// newHostSession returns the session of host, or of the host that the environment shows, in the working directory. It
// returns nil if there is no host or no work tree.
func (r *Reader) newHostSession(host *agenthost.Host) *agenthost.Session {
	if host == nil {
		host = agenthost.FindByEnvironment(r.ws.Env.Get)
	}
	root := r.ws.Repo.WorkTree
	if host == nil || root == "" {
		return nil
	}

	workingDirectory := "."
	resolvedDirectory, _ := filepath.EvalSymlinks(r.ws.Dir) // on failure, the result is not under root
	if relativePath, err := filepath.Rel(root, resolvedDirectory); err == nil && filepath.IsLocal(relativePath) {
		workingDirectory = filepath.ToSlash(relativePath)
	}

	return host.NewSession(workingDirectory, func(name string) int {
		info, err := os.Stat(filepath.Join(root, filepath.FromSlash(name)))
		if err != nil {
			return -1
		}
		return int(info.Size())
	})
}

func describeRule(rule *ruleindex.Rule, score float64, isFlagged bool) *result.Rule {
	described := &result.Rule{
		ID:        rule.ComputeContentID(),
		File:      rule.File,
		Line:      rule.Line,
		Text:      rule.Text,
		Heading:   rule.Heading,
		AppliesTo: rule.AppliesTo,
		Score:     score,
	}
	if isFlagged {
		described.Flags = []string{pack.ContentFlagged}
	}
	return described
}

// addRuleLine is the [addLineFunc] for rules.
func addRuleLine(markdown *pack.Pack, rule *result.Rule, maxChars int) bool {
	return markdown.AddRule(pack.RuleLine{
		File:          rule.File,
		Line:          rule.Line,
		Text:          rule.Text,
		Applicability: fact.Applicability{AppliesTo: rule.AppliesTo, Heading: rule.Heading},
		Flags:         rule.Flags,
		MaxChars:      maxChars,
	})
}

// removeRestatedRules removes the hits that have the content of one of rules, or of a rule that was delivered.
// wasDelivered may be nil.
func removeRestatedRules(hits []hit, rules []*result.Rule, wasDelivered func(primitive.Hash) bool) []hit {
	return slices.DeleteFunc(hits, func(h hit) bool {
		id := computeContentID(h.value)
		hasID := func(rule *result.Rule) bool { return rule.ID == id }
		return slices.ContainsFunc(rules, hasID) || wasDelivered != nil && wasDelivered(id)
	})
}
