package fact

import (
	"slices"
	"strings"

	"dent8/internal/primitive"
)

// An Op is an operation on a stream.
type Op string

// The operations.
const (
	Assert         Op = "assert"
	Derive         Op = "derive"
	Supersede      Op = "supersede"
	Contradict     Op = "contradict"
	Reinforce      Op = "reinforce"
	Retract        Op = "retract"
	Expire         Op = "expire"
	UsedInDecision Op = "used_in_decision"
	Retrieved      Op = "retrieved"
)

var validOps = []Op{Assert, Derive, Supersede, Contradict, Reinforce, Retract, Expire, UsedInDecision, Retrieved}

// ParseOp parses an operation's name in any letter case.
func ParseOp(s string) (Op, error) {
	op := Op(strings.ToLower(strings.TrimSpace(s)))
	if !slices.Contains(validOps, op) {
		return "", invalidArgumentf("unknown op %q", s).
			WithHint("use assert, supersede, reinforce, contradict, retract, expire or used_in_decision")
	}
	return op, nil
}

// CreatesFact reports whether the operation has a value, and therefore creates a fact.
func (op Op) CreatesFact() bool {
	return op == Assert || op == Derive || op == Supersede || op == Contradict
}

// IsAudit reports whether the operation only records a use of facts.
func (op Op) IsAudit() bool { return op == UsedInDecision || op == Retrieved }

// A Claim is the payload of an event, as its writer specified it. The event ID covers all of it.
type Claim struct {
	Op    Op             `json:"op"`
	Nonce string         `json:"nonce"`
	At    primitive.Time `json:"at"`
	// Grant is the ID of the grant that the signer writes under, if it has one.
	Grant     primitive.Hash  `json:"grant,omitzero"`
	Source    string          `json:"source"`
	Authority primitive.Level `json:"authority"`
	primitive.Name
	Value     Value              `json:"value,omitzero"`
	ValidFrom primitive.Time     `json:"valid_from,omitzero"`
	ValidTo   primitive.Time     `json:"valid_to,omitzero"`
	TTL       primitive.Duration `json:"ttl,omitzero"`
	Evidence  []Evidence         `json:"evidence,omitempty"`
	Cites     []Citation         `json:"cites,omitempty"`
	// Basis is the stream that a derived fact depends on.
	Basis *primitive.Name `json:"basis,omitzero"`
	// Note is the decision or the purpose of an audit event.
	Note string `json:"note,omitempty"`
	// Author is set if the founder migrated the event from an earlier log. It is the fingerprint of the key that
	// signed the event in that log.
	Author string `json:"author,omitempty"`
}

// An Effect contains the fields that arbitration and the scanner add to a claim. The signature
// covers it; the event ID does not.
type Effect struct {
	// Closes are the facts that the event supersedes, retracts or expires.
	Closes []primitive.Hash `json:"closes,omitempty"`
	// Bars are the hashes of the values that a retraction blocks.
	Bars []primitive.Hash `json:"bars,omitempty"`
	// Facts are the facts that the event contradicts, reinforces or used, or
	// for a derivation the facts of the basis that it depends on.
	Facts []primitive.Hash `json:"facts,omitempty"`
	// Against makes the fact a rival: it is the hash of the value in dispute.
	Against primitive.Hash `json:"against,omitzero"`
	// Marks are the scanner's flags.
	Marks []Evidence `json:"marks,omitempty"`
}

// An Event is one operation in the log. If it creates a fact, its ID is also the fact's ID.
type Event struct {
	ID primitive.Hash
	// Hash is the hash of the event's whole line in its commit.
	Hash primitive.Hash
	// Signer is the fingerprint of the key that signed its commit.
	Signer string
	// Seal is the origin tag by which a clone identifies its own events. No belief depends on it.
	Seal string
	// Credential names the kind of secret that a reader found in its text, if any.
	Credential string
	Claim
	Effect
}

// ExpiresAt returns the end of the claim's validity period, or 0 if it never expires.
func (c *Claim) ExpiresAt() primitive.Time {
	if c.TTL == 0 {
		return c.ValidTo
	}

	start := c.ValidFrom
	if start == 0 {
		start = c.At
	}
	end := start + primitive.Time(c.TTL)
	if c.ValidTo != 0 {
		return min(end, c.ValidTo)
	}
	return end
}

// Texts returns every text in the event that a writer or a scanner chose.
func (e *Event) Texts() []string {
	texts := make([]string, 0, 8)
	texts = append(texts, e.Subject.String(), e.Predicate, e.Source, e.Value.String(), e.Note)
	if e.Basis != nil {
		texts = append(texts, e.Basis.Subject.String(), e.Basis.Predicate)
	}
	for _, item := range slices.Concat(e.Evidence, e.Marks) {
		texts = append(texts, item.Kind, item.Locator, item.Summary)
	}
	for _, citation := range e.Cites {
		texts = append(texts, citation.Path, citation.Anchor.Target, citation.Anchor.Fingerprint)
	}
	return texts
}
