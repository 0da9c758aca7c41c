package write

import (
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/gitstore"
)

// commitDecisions signs the decided events and moves the ref, under the same lock as their arbitration.
func (w *Writer) commitDecisions(
	tx *store.Tx, decisions []decidedWrite, prepared func([]*Result, gitstore.ID) error,
) ([]*Result, error) {
	originKey, err := quarantine.EnsureOriginKey(w.ws.State)
	if err != nil {
		return nil, err
	}

	var entries []ledger.Entry
	lastEntryIndexes := make([]int, len(decisions))
	for i, decided := range decisions {
		for _, encoded := range decided.events {
			encoded.event.Seal = originKey.ComputeTag(encoded.event)
			entry, err := ledger.NewFactEntry(decided.signer, encoded.event, encoded.claim)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
		lastEntryIndexes[i] = len(entries) - 1
	}

	entryCommits, err := tx.Append(entries)
	if err == nil {
		err = tx.Index.Err()
	}
	if err != nil {
		return nil, err
	}

	results := listResults(decisions)
	for i, outcome := range results {
		if outcome.Recorded {
			outcome.Commit = entryCommits[lastEntryIndexes[i]]
		} else if outcome.Accepted {
			outcome.Commit = tx.Tip
		}
	}
	if prepared != nil {
		if err := prepared(results, tx.Tip); err != nil {
			return nil, err
		}
	}
	return results, tx.Publish()
}
