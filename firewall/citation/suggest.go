package citation

import (
	"context"
	"slices"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
)

// SuggestAnchors returns anchors that drift less than cited. For lines that are exactly one symbol or key, that is its
// anchor. For any other whole file, these are its first symbols and the anchor of its existence.
func (c *Checkout) SuggestAnchors(ctx context.Context, cited fact.Citation) []string {
	const maxSymbols = 3

	if cited.Anchor.Kind != fact.AnchorLines {
		return nil
	}
	text, err := c.loadText(ctx, cited.Path)
	if err != nil {
		return nil
	}
	if equivalent, ok := text.parse().Suggest(getCitedSpan(cited)); ok {
		return []string{equivalent.String()}
	}
	if cited.From != 0 {
		return nil
	}

	var suggestions []string
	definitions, _ := text.parse().Definitions()
	for _, definition := range definitions[:min(len(definitions), maxSymbols)] {
		symbol := anchor.Anchor{Kind: anchor.Symbol, Path: cited.Path, Target: definition.Name}
		suggestions = append(suggestions, symbol.String())
	}
	suggestions = slices.Compact(suggestions) // overloads have the same name
	return append(suggestions, anchor.Anchor{Kind: anchor.Exists, Path: cited.Path}.String())
}
