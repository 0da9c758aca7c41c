package importer

import (
	"cmp"
	"context"
	"slices"

	"dent8/firewall"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/internal/primitive"
)

// signers are the identities that an import can write as.
type signers struct {
	options Options
	// caller is the key selected by the command line and the environment.
	caller *signing.StatusResult
	agent  *signing.StatusResult
	// maxAuthority is options.Authority, or the authority of the caller's key if that is empty.
	maxAuthority primitive.Level
}

func resolveSigners(ctx context.Context, fw *firewall.Firewall, options Options) (*signers, error) {
	caller, err := fw.Keys.ResolveSigner(ctx, options.Source, workspace.OriginFile)
	if err != nil {
		return nil, err
	}
	agent, err := fw.Keys.ResolveSigner(ctx, primitive.SourceAgent, workspace.OriginFile)
	if err != nil {
		return nil, err
	}

	maxAuthority := caller.Authority
	if options.Authority != "" {
		maxAuthority, err = primitive.ParseLevel(options.Authority)
		if err != nil {
			return nil, err
		}
	}
	return &signers{options: options, caller: caller, agent: agent, maxAuthority: maxAuthority}, nil
}

// assignOrigin sets the source and authority of the item's request, and returns their effective values.
func (s *signers) assignOrigin(it *item) Origin {
	if it.claimed == nil {
		return s.applyProposalDefaults(&it.request)
	}

	origin := Origin{Source: s.caller.Source, Authority: min(it.claimed.Authority, s.maxAuthority)}
	// Migrating a store must not attribute its agents' facts to the person who runs the import.
	isAgentFact := it.claimed.Authority == primitive.Low && it.claimed.Source != origin.Source
	if isAgentFact && s.options.Source == "" && s.agent.Problem == "" {
		origin.Source = s.agent.Source
	}

	it.request.Source = origin.Source
	it.request.Authority = origin.Authority.String()
	return origin
}

// applyProposalDefaults completes a proposal as capture does, and returns its effective origin. The firewall reports
// an invalid source or authority.
func (s *signers) applyProposalDefaults(request *firewall.Request) Origin {
	request.Source = cmp.Or(request.Source, s.options.Source)
	request.Authority = cmp.Or(request.Authority, s.options.Authority)

	origin := Origin{Source: s.caller.Source, Authority: s.caller.Authority}
	if source, _ := primitive.ParseSource(request.Source); source == primitive.SourceAgent {
		origin = Origin{Source: source, Authority: s.agent.Authority}
	}
	if requested, err := primitive.ParseLevel(request.Authority); err == nil {
		origin.Authority = requested
	}
	return origin
}

// formatHint explains how to import at the claimed authority if the key lowered it. Otherwise it returns "".
func (s *signers) formatHint(attributions []Attribution) string {
	switch {
	case s.options.Authority != "" || !slices.ContainsFunc(attributions, Attribution.IsLowered):
		return ""
	case s.caller.AgentKey:
		return "the agent key writes only at low; if you trust the file, import it with `--as human`"
	default:
		return "this key writes up to " + s.caller.Authority.String() +
			"; a key with a higher ceiling can import the file again to raise the lowered facts"
	}
}

// sortBySigningKey groups items by signing key, because each change of key starts a new commit. Even commit indexes
// use the caller's key, and odd ones the agent key. Items that share a stream or a basis keep their order.
func sortBySigningKey(items []item) {
	lastCommitIndexes := map[primitive.Stream]int{}
	for index := range items {
		it := &items[index]
		basis, _ := primitive.ParseName(it.request.Basis, it.request.BasisPredicate) // zero if there is no basis
		it.commitIndex = max(lastCommitIndexes[it.historyKey.Stream], lastCommitIndexes[basis.Stream()])

		isAgentCommit := it.commitIndex%2 == 1
		isAgentItem := it.request.Source == primitive.SourceAgent
		if isAgentCommit != isAgentItem {
			it.commitIndex++
		}

		lastCommitIndexes[it.historyKey.Stream] = it.commitIndex
		if it.request.Basis != "" {
			lastCommitIndexes[basis.Stream()] = it.commitIndex
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.commitIndex, b.commitIndex) })
}
