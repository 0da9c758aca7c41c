package fact

import (
	"slices"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Validate checks that the event is well formed and within the limits.
func (e *Event) Validate() error {
	if e.Authority == 0 {
		return invalidArgumentf("the authority is missing")
	}
	if e.Author != "" {
		if err := primitive.CheckName("author", e.Author); err != nil {
			return err
		}
	}
	if err := primitive.CheckNonceAndTime(e.Nonce, e.At); err != nil {
		return err
	}
	if err := primitive.CheckSource(e.Source); err != nil {
		return err
	}
	if err := e.ValidateContent(); err != nil {
		return err
	}
	return e.validateEffect()
}

// ValidateContent checks every field of the claim except those that identify its writer and recording time.
func (c *Claim) ValidateContent() error {
	if !slices.Contains(validOps, c.Op) {
		return invalidArgumentf("unknown op %q", c.Op)
	}
	if err := c.validateFields(); err != nil {
		return err
	}
	if err := c.Name.Validate(); err != nil {
		return err
	}
	if err := c.validateTexts(); err != nil {
		return err
	}
	return c.validateLifetime()
}

// validateFields checks that the claim has the fields that its operation requires, and none that it disallows.
func (c *Claim) validateFields() error {
	createsFact := c.Op.CreatesFact()
	fields := []struct {
		name                     string
		isSet, allowed, required bool
	}{
		{name: "value", isSet: !c.Value.IsZero(), allowed: createsFact, required: createsFact},
		{name: "validity window or TTL", isSet: c.ValidFrom != 0 || c.ValidTo != 0 || c.TTL != 0, allowed: createsFact},
		{name: "basis", isSet: c.Basis != nil, allowed: c.Op == Derive, required: c.Op == Derive},
		{name: "citation", isSet: len(c.Cites) > 0, allowed: createsFact || c.Op == Reinforce},
		{name: "decision", isSet: c.Note != "", allowed: c.Op.IsAudit(), required: c.Op.IsAudit()},
	}

	for _, field := range fields {
		if field.isSet && !field.allowed {
			return invalidArgumentf("%s takes no %s", c.Op, field.name)
		}
		if field.required && !field.isSet {
			return invalidArgumentf("%s needs a %s", c.Op, field.name)
		}
	}
	return nil
}

func (c *Claim) validateTexts() error {
	if count := c.countStoredItems(); count > MaxEvidence {
		return errcode.Errorf(errcode.LimitExceeded,
			"%d evidence items and citations, over the limit of %d", count, MaxEvidence)
	}
	if !c.Value.IsZero() {
		if err := c.Value.Validate(); err != nil {
			return err
		}
	}
	if c.Note != "" {
		if err := primitive.CheckText("the decision or purpose", c.Note, MaxValueBytes); err != nil {
			return err
		}
	}
	if c.Basis != nil {
		if err := c.Basis.Validate(); err != nil {
			return err
		}
	}
	if err := validateAll(c.Evidence); err != nil {
		return err
	}
	return validateAll(c.Cites)
}

func (c *Claim) validateLifetime() error {
	ttl := primitive.Time(c.TTL)
	if min(c.ValidFrom, c.ValidTo, ttl) < 0 || max(c.ValidFrom, c.ValidTo, ttl) > primitive.MaxTime {
		return invalidArgumentf("a validity time or the TTL is out of range")
	}
	if c.ValidTo != 0 && c.ValidTo <= c.ValidFrom {
		return invalidArgumentf("valid_to (%s) is not after valid_from (%s)", c.ValidTo, c.ValidFrom)
	}
	return nil
}

func (e *Event) validateEffect() error {
	isRival := !e.Against.IsZero()
	mayReferToFacts := isRival || e.Op == Derive || e.Op == Reinforce || e.Op.IsAudit()
	mayCloseFacts := e.Op != Contradict && e.Op != Reinforce && !e.Op.IsAudit()

	switch {
	case max(len(e.Closes), len(e.Bars), len(e.Facts)) > MaxNamedFacts || len(e.Marks) > MaxEvidence:
		return errcode.Errorf(errcode.LimitExceeded,
			"the event names more than %d facts or has more than %d marks", MaxNamedFacts, MaxEvidence)
	case isRival != (e.Op == Contradict) && e.Op != Supersede:
		return invalidArgumentf(`field "against" is required for contradict, optional for supersede, ` +
			"and invalid for other operations")
	case len(e.Facts) > 0 && !mayReferToFacts:
		return invalidArgumentf("%s refers to no facts", e.Op)
	case len(e.Closes) > 0 && !mayCloseFacts:
		return invalidArgumentf("%s closes no facts", e.Op)
	case len(e.Bars) > 0 && e.Op != Retract:
		return invalidArgumentf("%s bars no values", e.Op)
	case len(e.Marks) > 0 && !e.Op.CreatesFact():
		return invalidArgumentf("%s takes no marks", e.Op)
	}
	return validateAll(e.Marks)
}

// validateAll returns the error of the first invalid item.
func validateAll[T interface{ Validate() error }](items []T) error {
	for _, item := range items {
		if err := item.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func invalidArgumentf(format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.InvalidArgument, format, args...)
}
