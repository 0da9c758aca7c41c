package proposal

import (
	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// FromEvent returns the request that repeats the claim of event. It names no target fact; see [BuildResubmissions].
func FromEvent(event *fact.Event) Request {
	r := Request{
		Op:        string(event.Op),
		Value:     event.Value,
		Decision:  event.Note,
		Authority: event.Authority.String(),
		Source:    event.Source,
		Redact:    event.IsRedaction(),
	}
	r.Subject, r.Predicate = formatName(event.Name)
	if event.Basis != nil {
		r.Basis, r.BasisPredicate = formatName(*event.Basis)
	}
	if event.ValidFrom != 0 {
		r.ValidFrom = FormatTimeSpec(event.ValidFrom)
	}
	if end := event.ExpiresAt(); end != 0 {
		r.ValidTo = FormatTimeSpec(min(end, primitive.MaxTime))
	}

	applicability := event.GetApplicability()
	r.AppliesTo = applicability.AppliesTo
	r.Heading = applicability.Heading
	r.Always = applicability.Always

	for _, item := range event.ListReferences() {
		switch {
		case item.Kind == fact.RedactionKind: // Request.Redact adds it again
		case item.Kind == fact.AnchorsKind: // only an item that could not be interpreted remains in Evidence
		case item.Kind == fact.UserStatement && item.Summary == "":
			r.Evidence = append(r.Evidence, item.Locator)
		default:
			r.EvidenceItems = append(r.EvidenceItems, item)
		}
	}
	for _, cited := range fact.OmitMentions(event.Cites) {
		r.Cite = append(r.Cite, cited.String())
	}
	return r
}

// formatName returns the request fields that denote name. A subject that would be parsed as a URI is escaped in one.
func formatName(name primitive.Name) (subject, predicate string) {
	if primitive.IsURI(name.Subject.String()) {
		return name.URI(), ""
	}
	return name.Subject.String(), name.Predicate
}

// ToAssertion returns a request for the same value that depends on no other fact.
func (r Request) ToAssertion() Request {
	r.Op = string(fact.Assert)
	r.Fact = ""
	r.Basis = ""
	r.BasisPredicate = ""
	return r
}
