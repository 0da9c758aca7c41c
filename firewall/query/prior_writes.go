package query

import (
	"context"

	"dent8/firewall/internal/store"
	"dent8/internal/primitive"
)

// A HistoryKey identifies earlier writes to a stream by either a value hash or an evidence locator.
type HistoryKey struct {
	Stream   primitive.Stream
	Value    primitive.Hash
	Evidence string
	// ScopeAndHeading, unless zero, restricts Value to facts with that [fact.Claim.HashScopeAndHeading].
	ScopeAndHeading primitive.Hash
}

// FindPriorWrites returns, for each of keys that occurs in the log, the highest authority of the events that match it.
// It includes closed facts, so that an import can distinguish a new value from one that was superseded.
func (r *Reader) FindPriorWrites(ctx context.Context, keys []HistoryKey) (map[HistoryKey]primitive.Level, error) {
	isRequested := map[HistoryKey]bool{}
	streams := map[primitive.Stream]bool{}
	for _, k := range keys {
		isRequested[k] = true
		streams[k.Stream] = true
	}

	return r.store.Read(ctx, func(tx *store.Tx) (map[HistoryKey]primitive.Level, error) {
		authorities := map[HistoryKey]primitive.Level{}
		recordWrite := func(k HistoryKey, authority primitive.Level) {
			if isRequested[k] {
				authorities[k] = max(authorities[k], authority)
			}
		}

		for stream := range streams {
			for _, entry := range tx.Index.LoadHistory(stream, true) {
				valueKey := HistoryKey{Stream: stream, Value: entry.Value.Hash()}
				recordWrite(valueKey, entry.Authority)
				valueKey.ScopeAndHeading = entry.HashScopeAndHeading()
				recordWrite(valueKey, entry.Authority)
				for _, item := range entry.Evidence {
					recordWrite(HistoryKey{Stream: stream, Evidence: item.Locator}, entry.Authority)
				}
			}
		}
		return authorities, nil
	})
}
