package index

import (
	"encoding/hex"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// FindFactEvents returns the event of each fact whose ID starts with prefix, a result of [primitive.ParseIDPrefix].
// It reads the whole history, to find closed facts, only if no open fact matches.
func (ix *Index) FindFactEvents(prefix string) map[primitive.Hash]*fact.Event {
	events := map[primitive.Hash]*fact.Event{}
	leadingBytes, _ := hex.DecodeString(prefix[:primitive.ShortDigits]) // prefix is valid hex

	for level := primitive.Low; level <= primitive.Canonical; level++ {
		for r := range ix.tables.scanPrefix(getLevelPrefix(documentTable, level) + string(leadingBytes)) {
			document := decode(r.value, &Document{}, (*codec).codeDocument)
			f := ix.LoadGroup(document.Stream, document.GroupKey).Fact(document.FactID)
			if f != nil && strings.HasPrefix(f.ID.String(), prefix) {
				events[f.ID] = &f.Event
			}
		}
	}
	if len(events) > 0 {
		return events
	}

	for entry := range ix.Entries(0) {
		isMatch := entry.Op.CreatesFact() && strings.HasPrefix(entry.ID.String(), prefix)
		if isMatch && ix.Trust.CheckAuthorization(entry.Authorization(), entry.Position) == nil {
			events[entry.ID] = &entry.Event
		}
	}
	return events
}
