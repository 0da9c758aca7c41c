package proposal

import (
	"fmt"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Parse validates the request and converts it for arbitration at time now. The event has no citations, signer or ID
// yet. It is non-nil even if there is an error, and then contains the fields that were parsed.
func (r Request) Parse(now primitive.Time) (belief.Proposal, error) {
	event := &fact.Event{At: now, Value: r.Value, Note: strings.TrimSpace(r.Decision)}
	parsed := belief.Proposal{Event: event}

	if err := r.parseHeader(event); err != nil {
		return parsed, err
	}
	if err := r.parseValidity(event); err != nil {
		return parsed, err
	}
	if err := r.parseTarget(&parsed); err != nil {
		return parsed, err
	}
	if err := r.parseEvidence(event); err != nil {
		return parsed, err
	}

	if event.Op == fact.Reinforce { // the value only selects the fact to reinforce
		parsed.Value = event.Value
		event.Value = fact.Value{}
	}
	return parsed, r.checkCombination(parsed)
}

// parseHeader sets the operation, name, authority and source of event.
func (r Request) parseHeader(event *fact.Event) error {
	if r.Subject == "" {
		return errcode.Errorf(errcode.InvalidArgument, `field "subject" is missing`)
	}

	var err error
	if event.Op, err = r.ParseOp(); err != nil {
		return err
	}
	if event.Name, err = primitive.ParseName(strings.TrimSpace(r.Subject), r.Predicate); err != nil {
		return err
	}
	if r.Authority != "" {
		if event.Authority, err = primitive.ParseLevel(r.Authority); err != nil {
			return err
		}
	}
	if r.Source != "" {
		event.Source, err = primitive.ParseSource(r.Source)
	}
	return err
}

func (r Request) parseValidity(event *fact.Event) error {
	var err error
	if event.ValidFrom, err = r.ValidFrom.ParseStart("valid_from", event.At); err != nil {
		return err
	}
	if event.ValidTo, err = r.ValidTo.ParseEnd("valid_to", event.At); err != nil {
		return err
	}
	if r.TTL != "" {
		event.TTL, err = primitive.ParseDuration(r.TTL)
	}
	return err
}

// parseTarget sets the fact selector and the basis.
func (r Request) parseTarget(parsed *belief.Proposal) error {
	if r.Fact != "" {
		selector, err := belief.ParseSelector(r.Fact)
		if err != nil {
			return err
		}
		parsed.Fact = selector
	}

	if r.Basis != "" || r.BasisPredicate != "" {
		basis, err := primitive.ParseName(r.Basis, r.BasisPredicate)
		if err != nil {
			return fmt.Errorf("basis: %w", err)
		}
		parsed.Event.Basis = &basis
	}
	return nil
}

func (r Request) parseEvidence(event *fact.Event) error {
	for _, text := range r.Evidence {
		event.Evidence = append(event.Evidence, fact.Evidence{
			Kind:    fact.UserStatement,
			Locator: strings.TrimSpace(text),
		})
	}
	for _, item := range r.EvidenceItems {
		if item.Kind == fact.RedactionKind {
			return errcode.Errorf(errcode.InvalidArgument,
				`evidence_items: kind %q is reserved; use "redact"`, item.Kind)
		}
		if item.IsApplicability() {
			return errcode.Errorf(errcode.InvalidArgument,
				`evidence_items: kind %q is reserved; use "applies_to", "heading" or "always"`, item.Kind)
		}
		if item.Kind == fact.AnchorsKind {
			return errcode.Errorf(errcode.InvalidArgument, `evidence_items: kind %q is reserved; use "cite"`, item.Kind)
		}
		event.Evidence = append(event.Evidence, item)
	}
	if r.Redact {
		event.Evidence = append(event.Evidence, fact.Evidence{Kind: fact.RedactionKind, Locator: "redact"})
	}

	applicability, err := r.parseApplicability(event.Op)
	event.Evidence = append(event.Evidence, applicability.ToEvidence()...)
	return err
}

// checkCombination returns an error for fields that are valid individually but not together.
func (r Request) checkCombination(parsed belief.Proposal) error {
	event := parsed.Event
	switch {
	case r.Redact && event.Op != fact.Retract:
		return errcode.Errorf(errcode.InvalidArgument, `%s: field "redact" is valid only for retract`, event.Op)

	case len(r.Cite) > fact.MaxEvidence:
		return errcode.Errorf(errcode.LimitExceeded,
			`field "cite" has %d items, over the limit of %d`, len(r.Cite), fact.MaxEvidence)

	case event.Op == fact.Assert && parsed.Fact != "":
		return errcode.Errorf(errcode.InvalidArgument, `assert: field "fact" is not allowed`).
			WithHint("to replace one fact, use supersede")

	case event.Op == fact.Supersede && event.ValidFrom > event.At:
		return errcode.Errorf(errcode.InvalidArgument,
			"supersede: valid_from %s is in the future, but the current facts would be closed now", event.ValidFrom).
			WithHint("assert the later value with its valid_from instead")

	case event.Basis != nil && event.Basis.Stream() == event.Stream():
		return errcode.Errorf(errcode.InvalidArgument, "derive: the basis must not be the fact's own stream")
	}
	return nil
}
