package session

import (
	"time"

	"dent8/internal/primitive"
)

// duplicateWindow is the interval within which a second call for the same start event can arrive.
const duplicateWindow = 5 * time.Second

// A StartEvent identifies one call of the start hook.
type StartEvent struct {
	// ConfiguredHost is the host whose settings contain the hook.
	ConfiguredHost string         `json:"configured_host"`
	PayloadHash    primitive.Hash `json:"payload_hash"`
	At             time.Time      `json:"at"`
	// HasTimestamp is true if the payload states when the event occurred, so that no later event has the same hash.
	HasTimestamp bool `json:"has_timestamp,omitzero"`
}

// IsDuplicateOf reports whether e and previous are the same event, for a hook that is installed twice. Hooks in the
// settings of two hosts receive one event in two formats. Different payloads for the same host are different events.
func (e StartEvent) IsDuplicateOf(previous StartEvent) bool {
	isSameEvent := e.ConfiguredHost != previous.ConfiguredHost || e.PayloadHash == previous.PayloadHash
	return isSameEvent && e.At.Sub(previous.At).Abs() < duplicateWindow
}
