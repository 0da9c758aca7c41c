package setup

import (
	"maps"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// An omissionFilter selects the facts whose text must not be copied to another log.
type omissionFilter struct {
	dropped map[fact.StreamValue]bool
	// checkers belong to the logs whose redactions apply.
	checkers []*quarantine.ImitationChecker
}

func newOmissionFilter(dropped map[fact.StreamValue]bool, logs ...*store.Tx) omissionFilter {
	omitted := omissionFilter{dropped: dropped}
	for _, tx := range logs {
		omitted.checkers = append(omitted.checkers, quarantine.NewImitationChecker(tx.Index))
	}
	return omitted
}

func (o omissionFilter) isDropped(event *fact.Event) bool {
	return event.Op.CreatesFact() && o.dropped[event.StreamValue()]
}

func (o omissionFilter) isRedacted(event *fact.Event) bool {
	return slices.ContainsFunc(o.checkers, func(c *quarantine.ImitationChecker) bool { return c.IsRedacted(event) })
}

func (o omissionFilter) isOmitted(event *fact.Event) bool {
	return o.isDropped(event) || o.isRedacted(event)
}

// resolveDroppedValues returns the values of the facts, open or closed, that idPrefixes name in any of logs. A value is
// dropped as a whole, because a restatement would keep its text. Nil logs are skipped.
func resolveDroppedValues(idPrefixes []string, logs ...*store.Tx) (map[fact.StreamValue]bool, error) {
	dropped := map[fact.StreamValue]bool{}
	for _, userPrefix := range idPrefixes {
		prefix, err := primitive.ParseIDPrefix(userPrefix)
		if err != nil {
			return nil, err
		}

		matches := findValuesByIDPrefix(prefix, logs)
		if len(matches) == 0 {
			return nil, errcode.Errorf(errcode.NotFound, "--drop: no fact has the ID %s", prefix).
				WithHint("`dent8 explain` and `dent8 replay` show the IDs")
		}
		if len(matches) > 1 {
			return nil, errcode.Errorf(errcode.AmbiguousFact, "--drop: several fact IDs start with %s", prefix).
				WithHint("give the full ID")
		}
		maps.Copy(dropped, matches)
	}
	return dropped, nil
}

func findValuesByIDPrefix(prefix string, logs []*store.Tx) map[fact.StreamValue]bool {
	matches := map[fact.StreamValue]bool{}
	for _, tx := range logs {
		if tx == nil {
			continue
		}
		for entry := range tx.Index.Entries(0) {
			if entry.Op.CreatesFact() && strings.HasPrefix(entry.ID.String(), prefix) {
				matches[entry.StreamValue()] = true
			}
		}
	}
	return matches
}
