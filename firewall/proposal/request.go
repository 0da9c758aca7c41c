// Package proposal defines a write request, its JSON encoding as a proposal line, and its conversion to and from an
// event. Every interface builds the same [Request], so all of them validate input in the same way.
package proposal

import (
	"dent8/firewall/fact"
)

// A Request is one write, with its fields as a user spells them. Its JSON encoding is a proposal.
type Request struct {
	// Op defaults to assert.
	Op string `json:"op,omitempty"`
	// Subject is kind:key, or the stream's URI if Predicate is empty.
	Subject   string     `json:"subject"`
	Predicate string     `json:"predicate,omitempty"`
	Value     fact.Value `json:"-"`
	// Decision is the decision that the facts were used for, or the purpose of a retrieval.
	Decision string `json:"decision,omitempty"`
	// Authority and Source default to those of the identity that signs.
	Authority string   `json:"authority,omitempty"`
	Source    string   `json:"source,omitempty"`
	ValidFrom TimeSpec `json:"valid_from,omitempty"`
	ValidTo   TimeSpec `json:"valid_to,omitempty"`
	TTL       string   `json:"ttl,omitempty"`
	// Fact restricts the operation, or a derivation's basis, to one fact's value. See [belief.ParseSelector].
	Fact     string     `json:"fact,omitempty"`
	Cite     StringList `json:"cite,omitempty"`
	Evidence StringList `json:"evidence,omitempty"`
	// EvidenceItems is evidence of any kind. Evidence is the short form for kind [fact.UserStatement].
	EvidenceItems []fact.Evidence `json:"evidence_items,omitempty"`
	// Basis and BasisPredicate name the stream that a derivation depends on.
	Basis          string `json:"basis,omitempty"`
	BasisPredicate string `json:"basis_predicate,omitempty"`
	// AppliesTo, Heading and Always are as in [fact.Applicability]. A supersession that sets none of them keeps those
	// of the fact that it replaces.
	AppliesTo StringList `json:"applies_to,omitempty"`
	Heading   string     `json:"heading,omitempty"`
	Always    bool       `json:"always,omitzero"`
	// Redact makes a retraction also hide the retracted text from every reader. It needs an authority above low.
	Redact bool `json:"redact,omitzero"`

	// CiteFrom is the directory against which cited paths are resolved. It defaults to the root of the work tree.
	CiteFrom string `json:"-"`
}

// ParseOp returns the request's operation, which is [fact.Assert] if r.Op is empty.
func (r Request) ParseOp() (fact.Op, error) {
	if r.Op == "" {
		return fact.Assert, nil
	}
	return fact.ParseOp(r.Op)
}

// Texts returns every field that can contain free text.
func (r Request) Texts() []string {
	texts := []string{r.Subject, r.Predicate, r.Value.String(), r.Decision, r.Source, r.Basis, r.BasisPredicate}
	texts = append(texts, r.Heading)
	texts = append(texts, r.AppliesTo...)
	texts = append(texts, r.Cite...)
	texts = append(texts, r.Evidence...)
	for _, item := range r.EvidenceItems {
		texts = append(texts, item.Kind, item.Locator, item.Summary)
	}
	return texts
}
