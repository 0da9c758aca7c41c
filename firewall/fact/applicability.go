package fact

import (
	"strings"

	"dent8/internal/primitive"
)

// The kinds of evidence that store an [Applicability]. A reader that does not know them treats them as references.
const (
	AppliesToKind = "AppliesTo"
	HeadingKind   = "Heading"
	AlwaysKind    = "Always"
)

// MaxHeadingBytes is the size limit of a heading.
const MaxHeadingBytes = 1024

// Applicability specifies where a fact applies and how it is presented.
type Applicability struct {
	// AppliesTo is the path scope: globs from the repository root. A fact without one applies everywhere.
	AppliesTo []string `json:"applies_to,omitempty"`
	// Heading is shown with the value wherever that is shown, because it can change the meaning.
	Heading string `json:"heading,omitempty"`
	// Always puts the fact first in the start pack. It has no effect at low authority.
	Always bool `json:"always,omitzero"`
}

// IsScoped reports whether the fact applies only to some paths.
func (a Applicability) IsScoped() bool { return len(a.AppliesTo) > 0 }

// FormatSuffix returns the heading and the path scope as they follow a value, or "" if there is neither. The caller
// must escape the result.
func (a Applicability) FormatSuffix() string {
	var suffix string
	if a.Heading != "" {
		suffix += " [heading: " + a.Heading + "]"
	}
	if a.IsScoped() {
		suffix += " [applies to: " + strings.Join(a.AppliesTo, ", ") + "]"
	}
	return suffix
}

// ToEvidence returns the evidence items that store a.
func (a Applicability) ToEvidence() []Evidence {
	var items []Evidence
	for _, glob := range a.AppliesTo {
		items = append(items, Evidence{Kind: AppliesToKind, Locator: glob})
	}
	if a.Heading != "" {
		items = append(items, Evidence{Kind: HeadingKind, Locator: a.Heading})
	}
	if a.Always {
		items = append(items, Evidence{Kind: AlwaysKind, Locator: "always"})
	}
	return items
}

// IsApplicability reports whether the item stores part of an [Applicability].
func (e Evidence) IsApplicability() bool {
	return e.Kind == AppliesToKind || e.Kind == HeadingKind || e.Kind == AlwaysKind
}

// GetApplicability decodes the claim's applicability from its evidence.
func (c *Claim) GetApplicability() Applicability {
	var a Applicability
	for _, item := range c.Evidence {
		switch item.Kind {
		case AppliesToKind:
			a.AppliesTo = append(a.AppliesTo, item.Locator)
		case HeadingKind:
			a.Heading = item.Locator
		case AlwaysKind:
			a.Always = true
		}
	}
	return a
}

// HashScopeAndHeading returns a digest of the claim's path scope and heading, or zero if it has neither.
func (c *Claim) HashScopeAndHeading() primitive.Hash {
	a := c.GetApplicability()
	if !a.IsScoped() && a.Heading == "" {
		return primitive.Hash{}
	}
	return primitive.Sum(append([]string{a.Heading}, a.AppliesTo...)...)
}

// ListReferences returns the evidence items that do not store the claim's applicability.
func (c *Claim) ListReferences() []Evidence {
	var references []Evidence
	for _, item := range c.Evidence {
		if !item.IsApplicability() {
			references = append(references, item)
		}
	}
	return references
}
