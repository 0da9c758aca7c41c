package result

import (
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/internal/primitive"
)

// A Fact is the state of a fact for one reader, at one time, in one checkout.
type Fact struct {
	URI       string            `json:"uri"`
	FactID    primitive.Hash    `json:"fact_id"`
	Subject   primitive.Subject `json:"subject"`
	Predicate string            `json:"predicate"`
	Value     *Value            `json:"value"`
	fact.Applicability
	Authority primitive.Level `json:"authority"`
	Source    string          `json:"source"`
	Signer    string          `json:"signer"`
	EventHash primitive.Hash  `json:"event_hash"`

	Freshness  belief.Freshness `json:"freshness"`
	RecordedAt primitive.Time   `json:"recorded_at"`
	ValidFrom  *primitive.Time  `json:"valid_from"`
	ExpiresAt  *primitive.Time  `json:"expires_at"`
	// ContestedBy is the number of rival values.
	ContestedBy int `json:"contested_by"`

	// Flags contains any of the flags of package pack. Taint, Marks and Citations give the causes.
	Flags     []string        `json:"flags"`
	Taint     string          `json:"taint,omitempty"`
	Marks     []fact.Evidence `json:"marks,omitempty"`
	Citations []Citation      `json:"citations,omitempty"`
	// Drift is set only by the operations that explain a drifted fact.
	Drift *Drift `json:"drift,omitempty"`
	// OnThisCheckout is the value that this fact superseded, if the citations of that value match here.
	OnThisCheckout *Value `json:"on_this_checkout,omitempty"`
	// QuarantineReason is the reason why agents may not see the fact's text, or "".
	QuarantineReason string `json:"held,omitempty"`
	// Score is the relevance to a query. It is comparable only among results of the same authority.
	Score float64 `json:"score,omitzero"`
}

// Name returns the fact's subject and predicate.
func (f *Fact) Name() primitive.Name {
	return primitive.Name{Subject: f.Subject, Predicate: f.Predicate}
}

// Markers returns the warnings to display with the fact's value.
func (f *Fact) Markers() []string {
	markers := pack.ListMarkers(f.Freshness, f.ContestedBy, f.Flags)
	if f.QuarantineReason != "" {
		markers = append(markers, "held")
	}
	return markers
}

// ExportedMarkers returns the markers for a managed block. The block is committed and merged, so it does not
// distinguish content that is not on this branch from drift.
func (f *Fact) ExportedMarkers() []string {
	markers := pack.ListMarkers(f.Freshness, f.ContestedBy, f.Flags)
	if index := slices.Index(markers, pack.NotOnBranch); index >= 0 {
		markers[index] = pack.Drifted
	}
	return slices.DeleteFunc(markers, func(marker string) bool { return marker == pack.Unchecked })
}

// A Rival is a fact among the other facts of its stream.
type Rival struct {
	*Fact
	// Believed is false for a fact that is outranked, below the floor, or outside its validity period.
	Believed bool `json:"believed"`
}
