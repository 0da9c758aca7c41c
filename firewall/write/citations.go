package write

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/firewall/search"
)

// A CiteSuggestion lists anchors that would drift less often than a citation of lines or of a whole file.
type CiteSuggestion struct {
	Cite    string   `json:"cite"`
	Anchors []string `json:"anchors"`
}

// addCitations hashes the content that the request cites, and cites the tracked paths that a new fact's text names.
func (p *pendingWrite) addCitations(ctx context.Context, checkout *citation.Checkout) error {
	event := p.parsed.Event
	for _, spec := range p.request.Cite {
		cited, err := checkout.Cite(ctx, p.request.CiteFrom, spec)
		if err != nil {
			return err
		}
		event.Cites = append(event.Cites, cited)

		if anchors := checkout.SuggestAnchors(ctx, cited); len(anchors) > 0 {
			p.suggestions = append(p.suggestions, CiteSuggestion{Cite: cited.String(), Anchors: anchors})
		}
	}

	if event.Op.CreatesFact() && event.Value.Validate() == nil {
		p.addMentions(checkout.CiteMentions(ctx, p.request.CiteFrom, extractPathNames(event.Value.String())))
	}
	return event.FitAnchors()
}

// addMentions adds the mentions whose paths the event does not already require to exist.
func (p *pendingWrite) addMentions(mentions []fact.Citation) {
	event := p.parsed.Event
	for _, mention := range mentions {
		isSamePath := func(cited fact.Citation) bool { return cited.IsPathOnly() && cited.Path == mention.Path }
		if !slices.ContainsFunc(event.Cites, isSamePath) {
			event.Cites = append(event.Cites, mention)
		}
	}
}

// extractPathNames returns the words of text that may be paths, including conventional file names without an extension
// such as Makefile. An ordinary word such as "test" is not a path, even if a directory has that name.
func extractPathNames(text string) []string {
	names := search.ExtractPaths(text)
	for _, field := range strings.Fields(text) {
		word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) })
		isFileName := strings.HasSuffix(word, "file") && word != strings.ToLower(word) || word == "justfile"
		if isFileName || word == "LICENSE" || word == "CODEOWNERS" {
			names = append(names, word)
		}
	}
	return names
}

// completeReinforcement completes the citations of a reinforcement that has at least the authority of its fact. If it
// cites nothing and the fact has drifted, it cites the current version of the same content.
func (p *pendingWrite) completeReinforcement(ctx context.Context, tx *store.Tx, checkout *citation.Checkout) error {
	event := p.parsed.Event
	if event.Op != fact.Reinforce {
		return nil
	}
	stream, policy := tx.LoadForProposal(p.parsed)
	decision, err := stream.Arbitrate(p.parsed, policy)
	if err != nil || decision.Target.Authority > event.Authority {
		return nil // arbitration reports the error later
	}

	if len(event.Cites) > 0 {
		p.addMentions(listMatchingMentions(ctx, checkout, decision.Target))
	} else if err := p.updateDriftedCitations(ctx, checkout, decision.Target); err != nil {
		return err
	}

	if err := event.FitAnchors(); err != nil {
		return err
	}
	return event.ValidateContent()
}

// listMatchingMentions returns the paths in the text of target that still exist. New citations do not end their check.
func listMatchingMentions(ctx context.Context, checkout *citation.Checkout, target *belief.Fact) []fact.Citation {
	return slices.DeleteFunc(slices.Clone(target.Cites), func(cited fact.Citation) bool {
		return !cited.IsMention() || !checkout.Check(ctx, cited).Matches
	})
}

func (p *pendingWrite) updateDriftedCitations(
	ctx context.Context, checkout *citation.Checkout, target *belief.Fact,
) error {
	statuses, verdict := checkout.CheckSets(ctx, target.CitationSets())
	if verdict != citation.VerdictDrifted {
		return nil
	}

	for _, status := range statuses {
		updated, err := checkout.UpdateCitation(ctx, status.Citation)
		if err != nil {
			return err
		}
		p.parsed.Event.Cites = append(p.parsed.Event.Cites, updated)
	}
	return nil
}
