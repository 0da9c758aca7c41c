// Package fact defines the fact events of the log: their operations, values, evidence and citations.
//
// It is pure. [Event.Validate] checks that an event is well formed and within the limits. Package identity decides
// whether its signer is authorized, and package belief computes its effect.
package fact

// Limits on the contents of one event.
const (
	MaxValueBytes = 16 << 10 // a value, or any other free text
	MaxEvidence   = 32       // evidence items and citations together
	MaxNamedFacts = 1000     // facts that one event closes, bars or refers to
)
