package export

import (
	"context"
	"slices"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

// IDDigits is the length to which a receipt abbreviates hashes, because agents read the whole file.
const IDDigits = 12

// GetRuleName returns the stream that stores the repository's rules.
func GetRuleName(fw *firewall.Firewall) (primitive.Name, error) {
	return primitive.ParseName(fw.Workspace.Subject(), instructions.RulePredicate)
}

// ListUnscopedEntries returns the entries that [Write] exports with Options.Unscoped and the default floor.
func ListUnscopedEntries(ctx context.Context, fw *firewall.Firewall) ([]instructions.Entry, error) {
	believed, err := fw.Reader.ListBelieved(ctx, query.Filter{})
	if err != nil {
		return nil, err
	}
	ruleName, err := GetRuleName(fw)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(buildEntries(believed.Facts, DefaultFloor, ruleName), isScoped), nil
}

func isScoped(entry instructions.Entry) bool {
	return len(entry.AppliesTo) > 0
}

func buildEntries(facts []*result.Fact, floor primitive.Level, ruleName primitive.Name) []instructions.Entry {
	ruleStream := ruleName.Stream()
	var entries []instructions.Entry
	for _, f := range facts {
		if f.Authority < floor {
			continue
		}

		entries = append(entries, instructions.Entry{
			Name:      f.Name(),
			Value:     f.Value.Value,
			FactID:    f.FactID.String()[:IDDigits],
			EventHash: f.EventHash.String()[:IDDigits],
			Authority: f.Authority,
			Source:    f.Source,
			Markers:   f.ExportedMarkers(),
			Heading:   f.Heading,
			AppliesTo: f.AppliesTo,
			IsRule:    f.Name().Stream() == ruleStream && f.Value.Value.Kind == fact.KindText,
		})
	}
	return entries
}
