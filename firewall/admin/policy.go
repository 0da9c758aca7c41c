package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dent8/firewall/config"
	"dent8/firewall/internal/store"
	"dent8/firewall/result"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A SourceEntry is one entry of the authority registry.
type SourceEntry struct {
	Source  string          `json:"source"`
	Ceiling primitive.Level `json:"max_authority"`
}

// A PredicateEntry is the policy for a predicate of one kind of subject, or of any kind.
type PredicateEntry struct {
	Kind      string `json:"kind"`
	Predicate string `json:"predicate"`
	primitive.Policy
}

// A PolicyResult is the policy in effect.
type PolicyResult struct {
	result.Header
	RequireGrants bool             `json:"require_grants"`
	Sources       []SourceEntry    `json:"sources"`
	Predicates    []PredicateEntry `json:"predicates"`
	// TOML is the same policy as a file for [Service.ApplyPolicy].
	TOML string `json:"-"`
}

// GetPolicy returns the authority registry and the predicate policy.
func (s *Service) GetPolicy(ctx context.Context) (*PolicyResult, error) {
	trust, err := s.store.ReadTrust(ctx)
	if err != nil {
		return nil, err
	}

	entries := trust.Entries()
	policy := &PolicyResult{
		Header:        result.NewHeader("policy show"),
		RequireGrants: trust.GrantsRequired(identity.NextPosition),
		TOML:          config.FormatPolicy(entries),
	}
	for _, entry := range entries {
		switch entry.Op {
		case identity.SetSource:
			policy.Sources = append(policy.Sources, SourceEntry{Source: entry.Source, Ceiling: entry.Ceiling})
		case identity.SetPredicate:
			predicate := PredicateEntry{Kind: entry.Kind, Predicate: entry.Predicate, Policy: entry.Policy}
			policy.Predicates = append(policy.Predicates, predicate)
		}
	}
	slices.SortStableFunc(policy.Sources, func(a, b SourceEntry) int { return cmp.Compare(b.Ceiling, a.Ceiling) })
	return policy, nil
}

// ApplyPolicy sets the entries that a policy file names, and leaves the others unchanged.
func (s *Service) ApplyPolicy(ctx context.Context, policyPath string, issuer Issuer) (*TrustResult, error) {
	file, err := config.LoadPolicy(s.ws.ResolvePath(policyPath))
	if err != nil {
		return nil, err
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		requested, err := file.ToStatements(tx.Trust())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", policyPath, err)
		}
		return s.planPolicyChanges(tx.Trust(), requested...), nil
	}
	return s.applyTrustChange(ctx, trustChange{tool: "policy apply", issuer: issuer, plan: plan})
}

// SetSource registers a source with a ceiling, or removes it if ceiling is 0. Its existing events remain valid.
func (s *Service) SetSource(
	ctx context.Context, sourceName string, ceiling primitive.Level, issuer Issuer,
) (*TrustResult, error) {
	source, err := primitive.ParseSource(sourceName)
	if err != nil {
		return nil, err
	}
	tool := "authority add"
	if ceiling == 0 {
		tool = "authority remove"
	}

	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		return s.planPolicyChanges(tx.Trust(), identity.Statement{
			Op:      identity.SetSource,
			Source:  source,
			Ceiling: ceiling,
		}), nil
	}
	return s.applyTrustChange(ctx, trustChange{tool: tool, issuer: issuer, plan: plan})
}

// planPolicyChanges omits the statements that are already in effect, and warns if the rest exclude agent keys.
func (s *Service) planPolicyChanges(trust *identity.Trust, requested ...identity.Statement) []identity.Statement {
	changes := trust.PlanChanges(requested...)
	for _, change := range changes {
		changesAgentCeiling := change.Source == primitive.SourceAgent && change.Ceiling != primitive.Low
		if changesAgentCeiling || change.Required {
			s.ws.Warnf("agent keys without a grant can no longer write; " +
				"each requests one with `dent8 identity request agent`")
		}
	}
	return changes
}

// AddDefaultSources registers whichever of source:human, source:ci and source:agent is missing.
func (s *Service) AddDefaultSources(ctx context.Context, issuer Issuer) (*TrustResult, error) {
	var descriptions []string
	plan := func(tx *store.Tx) ([]identity.Statement, error) {
		descriptions = nil
		var missing []identity.Statement
		for _, entry := range identity.DefaultSources() {
			ceiling := tx.Trust().Ceiling(entry.Source, identity.NextPosition)
			if ceiling == 0 {
				missing = append(missing, entry)
				descriptions = append(descriptions, "added "+result.DescribeStatement(&entry))
				continue
			}
			entry.Ceiling = ceiling
			descriptions = append(descriptions, "kept "+result.DescribeStatement(&entry))
		}
		return tx.Trust().PlanChanges(missing...), nil
	}

	outcome, err := s.applyTrustChange(ctx, trustChange{tool: "authority defaults", issuer: issuer, plan: plan})
	if err != nil {
		return outcome, err
	}
	outcome.Events = descriptions
	outcome.Message = "the registry contains the default profile (human > CI > agent), and rejects unlisted sources"
	return outcome, nil
}
