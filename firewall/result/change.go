package result

import (
	"fmt"
	"strings"

	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// A Change is a stream whose believed values differ after a sync or a trust change.
type Change struct {
	// URI, Subject and Predicate are omitted if all of the stream's text is quarantined.
	URI       string            `json:"uri,omitempty"`
	Subject   primitive.Subject `json:"subject,omitzero"`
	Predicate string            `json:"predicate,omitempty"`
	// Before lists the beliefs that were removed or altered, and After those that replace them.
	Before []Belief `json:"before"`
	After  []Belief `json:"after"`
}

// A Belief summarizes a believed value.
type Belief struct {
	Value     *Value          `json:"value"`
	Authority primitive.Level `json:"authority"`
	Contested bool            `json:"contested"`
}

// String returns the change as one line that is safe to print.
func (c Change) String() string {
	name := "a quarantined stream"
	if c.URI != "" {
		name = safetext.EscapeLine(primitive.Name{Subject: c.Subject, Predicate: c.Predicate}.String())
	}

	switch {
	case len(c.Before) == 0:
		return fmt.Sprintf("+ %s = %s", name, formatBeliefs(c.After))
	case len(c.After) == 0:
		return fmt.Sprintf("- %s = %s", name, formatBeliefs(c.Before))
	}
	return fmt.Sprintf("~ %s = %s, was %s", name, formatBeliefs(c.After), formatBeliefs(c.Before))
}

func formatBeliefs(beliefs []Belief) string {
	const maxCount = 5

	var parts []string
	for _, b := range beliefs[:min(len(beliefs), maxCount)] {
		annotation := b.Authority.String()
		if b.Contested {
			annotation += ", contested"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", b.Value.Abbreviate(), annotation))
	}
	if len(beliefs) > maxCount {
		parts = append(parts, fmt.Sprintf("and %d more", len(beliefs)-maxCount))
	}
	return strings.Join(parts, ", ")
}
