// Package identity decides which key may write which facts. Grants and policy are events in the log, and [Fold]
// computes a [Trust] from any set of them.
//
// It is pure and uses no clock: "before" always means "is an ancestor of". It does not verify the signer of an event;
// package key verifies signatures.
package identity

import (
	"slices"
	"strings"

	"dent8/internal/primitive"
)

// An Op is a kind of trust event.
type Op string

// The trust operations. Any key may sign a Request, only the founder an
// Appoint, and only issuers the rest.
const (
	Genesis       Op = "genesis"
	Appoint       Op = "appoint"
	Grant         Op = "grant"
	Revoke        Op = "revoke"
	Request       Op = "request"
	SetSource     Op = "set-source"
	SetPredicate  Op = "set-predicate"
	RequireGrants Op = "require-grants"
	Acknowledge   Op = "acknowledge"
	RequireFormat Op = "require-format"
)

// A Statement is the payload of a trust event. The event ID covers all of it.
type Statement struct {
	Op    Op             `json:"op"`
	Nonce string         `json:"nonce"`
	At    primitive.Time `json:"at"`
	// Appointment is the event that made the signer an issuer. The founder has none.
	Appointment primitive.Hash `json:"appointment,omitzero"`

	// Key is the fingerprint of the key that is appointed, granted or revoked.
	Key    string `json:"key,omitempty"`
	Holder string `json:"holder,omitempty"`
	Source string `json:"source,omitempty"`
	// Ceiling is a grant's or a source's. A SetSource without one unlists the source.
	Ceiling primitive.Level `json:"ceiling,omitzero"`
	// Scope lists the subjects that a grant covers. None means all.
	Scope []string `json:"scope,omitempty"`

	Kind      string `json:"kind,omitempty"`
	Predicate string `json:"predicate,omitempty"`
	// Policy is the predicate's. A SetPredicate without one removes the entry.
	Policy   primitive.Policy `json:"policy,omitzero"`
	Required bool             `json:"required,omitzero"`
	// Replaces are the entries that a change of policy supersedes.
	Replaces []primitive.Hash `json:"replaces,omitempty"`

	// Commit is a revocation's cutoff, or the commit that is acknowledged.
	Commit string `json:"commit,omitempty"`
	Format int    `json:"format,omitzero"`
	// Predecessors are the ids of the logs that a genesis succeeds, latest first.
	Predecessors []string `json:"predecessors,omitempty"`
}

// An Event is a signed statement and its position in the log.
type Event struct {
	ID     primitive.Hash
	Signer string
	Statement
	// CommitID is the commit that contains the event, and Position that commit's number.
	CommitID string
	Position Position
	// Ancestors contains the ancestors of CommitID if the event changes who may write. If the event specifies a
	// Commit among those ancestors, it contains that commit and its ancestors.
	Ancestors CommitSet
}

// NeedsAncestors reports whether evaluating the statement requires [Event.Ancestors].
func (s *Statement) NeedsAncestors() bool {
	return s.Op == SetSource || s.Op == RequireGrants || s.Commit != ""
}

// Texts returns every text in the statement that its signer chose.
func (s *Statement) Texts() []string {
	return append([]string{s.Holder, s.Source, s.Kind, s.Predicate}, s.Scope...)
}

// Covers reports whether a grant's scope includes a subject. A pattern that
// ends in * matches every subject that begins with the rest.
func (s *Statement) Covers(subject primitive.Subject) bool {
	return len(s.Scope) == 0 || slices.ContainsFunc(s.Scope, func(pattern string) bool {
		name := primitive.FoldName(subject.String())
		prefix, hasWildcard := strings.CutSuffix(primitive.FoldName(pattern), "*")
		return name == prefix || (hasWildcard && strings.HasPrefix(name, prefix))
	})
}
