package result

import (
	"dent8/firewall/fact"
	"dent8/internal/safetext"
)

// KindRedacted is the kind of a [Value] whose text the reader may not see.
const KindRedacted = "redacted"

// A Value is a fact's value with its representation for a terminal.
type Value struct {
	fact.Value
	Display string `json:"display"`
}

// NewValue returns the result form of value, or nil if value is zero.
func NewValue(value fact.Value) *Value {
	switch value.Kind {
	case "":
		return nil
	case fact.KindJSON:
		return &Value{Value: value, Display: safetext.EscapeLine(value.JSON)}
	}
	return &Value{Value: value, Display: safetext.Quote(value.Text)}
}

// NewHiddenValue returns the placeholder for a value whose text the reader may not see.
func NewHiddenValue() *Value {
	return &Value{Value: fact.Value{Kind: KindRedacted}, Display: "(held)"}
}

// IsHidden reports whether v is the placeholder from [NewHiddenValue].
func (v *Value) IsHidden() bool { return v.Kind == KindRedacted }

// Abbreviate returns v.Display, truncated for use inside a one-line message.
func (v *Value) Abbreviate() string {
	const maxLength = 120
	text, droppedCount := safetext.Truncate(v.Display, maxLength)
	if droppedCount > 0 {
		return text + "…"
	}
	return text
}
