// Package ledger implements the wire format: the encoding of events in a signed commit, and the computation of event
// IDs. docs/format.md specifies it.
//
// A [Reader] accepts or rejects a commit as a whole. Every event that it returns was signed, for this log, by the key
// in its Signer field. Package identity decides whether that key was authorized.
package ledger

import (
	"encoding/json/jsontext"

	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// Format is the version of the format that this package reads and writes.
const Format = 1

// Limits on one commit.
const (
	MaxEvents = 1000
	MaxBytes  = 4 << 20
)

const mergeMessage = "merge\n"

// A commitHeader is the first JSON line of a commit message. Its layout is the same in every format.
type commitHeader struct {
	Format int `json:"format"`
	// Log is the ID of the genesis commit, which omits this field.
	Log gitstore.ID `json:"log,omitempty"`
	Key string      `json:"key"`
}

// An eventLine is the JSON of one event. Claim and Trust remain raw because ID is the hash of their exact bytes, so no
// reader has to canonicalize JSON.
type eventLine struct {
	ID    primitive.Hash `json:"id"`
	Claim jsontext.Value `json:"claim,omitzero"`
	Trust jsontext.Value `json:"trust,omitzero"`
	fact.Effect
	Ext jsontext.Value `json:"ext,omitzero"`
}

// extensionFields are the members of an event's ext object that dent8 writes.
type extensionFields struct {
	Seal string `json:"seal"`
}

// computeEventID returns the ID of the event whose encoded claim or trust statement is payload.
func computeEventID(logID gitstore.ID, signer string, payload []byte) primitive.Hash {
	return primitive.Sum("dent8 event", string(logID), signer, string(payload))
}

// Content contains the events of one commit.
type Content struct {
	Facts []*fact.Event
	Trust []*identity.Event
}
