package fact

import (
	"slices"

	"dent8/internal/primitive"
)

// The kinds of evidence that dent8 writes.
const (
	UserStatement = "UserStatement"
	ToolOutput    = "ToolOutput"
	// RedactionKind marks a retraction as a redaction. See [Claim.IsRedaction].
	RedactionKind = "Redaction"
)

// Evidence is a reference that supports a fact, or a scanner flag on it.
type Evidence struct {
	Kind    string `json:"kind"`
	Locator string `json:"locator"`
	Summary string `json:"summary,omitempty"`
}

// Validate checks the item's texts.
func (e Evidence) Validate() error {
	if err := primitive.CheckWord("evidence kind", e.Kind); err != nil {
		return err
	}
	if e.Summary != "" {
		if err := primitive.CheckText("an evidence summary", e.Summary, MaxValueBytes); err != nil {
			return err
		}
	}
	return primitive.CheckText("an evidence item", e.Locator, MaxValueBytes)
}

// IsRedaction reports whether the claim is a retraction that also hides the text of the values it bars.
// The evidence item has no effect at [Low].
func (c *Claim) IsRedaction() bool {
	isMarker := func(item Evidence) bool { return item.Kind == RedactionKind }
	return c.Op == Retract && c.Authority > primitive.Low && slices.ContainsFunc(c.Evidence, isMarker)
}
