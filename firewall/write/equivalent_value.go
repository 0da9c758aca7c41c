package write

import (
	"encoding/json/jsontext"

	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/internal/primitive"
)

// A valueKey identifies the values of a stream that differ at most in kind, such as the text "8080" and the JSON 8080.
type valueKey struct {
	stream    primitive.Stream
	authority primitive.Level
	text      string
}

// A kindUnifier keeps text and JSON that read the same from conflicting. Their hashes differ, so it gives a write the
// kind in which the stream, or an earlier write of the batch, already has that value.
type kindUnifier map[valueKey]fact.Value

// unifyKind replaces the value of pending. A supersession keeps its value, so that it can change the kind.
func (u kindUnifier) unifyKind(tx *store.Tx, pending *pendingWrite) error {
	event := pending.parsed.Event
	value := pending.request.Value
	hasOtherKind := value.Kind == fact.KindJSON || mayBeJSON(value.Text)
	if !hasOtherKind {
		return nil
	}

	key := valueKey{stream: event.Stream(), authority: event.Authority, text: value.String()}
	unified, isInBatch := u[key]
	if event.Op == fact.Supersede {
		unified = value
	} else if !isInBatch {
		unified = findOpenValue(tx, key, value)
	}
	if event.Op.CreatesFact() {
		u[key] = unified
		event.Value = unified
	}

	pending.request.Value = unified
	if !pending.parsed.Value.IsZero() {
		pending.parsed.Value = unified
	}
	return nil
}

// mayBeJSON avoids parsing for most text.
func mayBeJSON(text string) bool {
	raw := jsontext.Value(text)
	return raw.Kind() != jsontext.KindInvalid && raw.IsValid()
}

// findOpenValue returns the value of the highest open fact that matches key, or else value. It ignores facts below
// key.authority, which must not affect a write.
func findOpenValue(tx *store.Tx, key valueKey, value fact.Value) fact.Value {
	for _, f := range tx.Stream(key.stream).Open {
		if f.Authority >= key.authority && f.Value.String() == key.text {
			return f.Value
		}
	}
	return value
}
