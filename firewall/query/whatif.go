package query

import (
	"context"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// WhatIfOptions specify which events to omit from the fold.
type WhatIfOptions struct {
	// Distrust lists the sources whose events are omitted.
	Distrust []string
	// Floor, if set, omits the events of lower authority.
	Floor primitive.Level
}

// A WhatIfResult compares a stream with what it would be without some events.
type WhatIfResult struct {
	result.Header
	primitive.Name
	// Changed is true if the believed values, their authority or their contested state would differ.
	Changed bool            `json:"changed"`
	Changes []result.Change `json:"changes"`
	// Now and Hypothetical are null for a stream without facts.
	Now          *Explanation `json:"now"`
	Hypothetical *Explanation `json:"hypothetical"`
}

// WhatIf folds a stream again without the events that options omit.
func (r *Reader) WhatIf(ctx context.Context, q Query, options WhatIfOptions) (*WhatIfResult, error) {
	var distrusted []string
	for _, name := range options.Distrust {
		source, err := primitive.ParseSource(name)
		if err != nil {
			return nil, err
		}
		distrusted = append(distrusted, source)
	}
	if len(distrusted) == 0 && options.Floor == 0 {
		return nil, errcode.Errorf(errcode.InvalidArgument, "whatif: no source or authority to omit was given").
			WithHint("give --distrust SOURCE or --authority-floor LEVEL")
	}

	return r.withQueryView(ctx, q, func(actual *view.View, target Target) (*WhatIfResult, error) {
		name := target.Name
		streamKey := name.Stream()
		hypothetical := actual.Restrict(func(event *fact.Event) bool {
			return event.Authority >= options.Floor && !slices.Contains(distrusted, event.Source)
		})
		compared := &WhatIfResult{
			Header:       result.NewHeader("whatif"),
			Name:         name,
			Now:          explainTarget(actual, target),
			Hypothetical: explainTarget(hypothetical, target),
		}
		if compared.Now == nil {
			return nil, newNotFoundError(actual, name)
		}

		before := view.Snapshot{streamKey: actual.ListBelievedValues(actual.Stream(streamKey))}
		after := view.Snapshot{streamKey: hypothetical.ListBelievedValues(hypothetical.Stream(streamKey))}
		compared.Changes = view.CompareSnapshots(before, after, actual.Quarantine.Verdicts)
		compared.Changed = len(compared.Changes) > 0
		return compared, nil
	})
}
