package identity

import (
	"cmp"
	"slices"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// Trust contains the issuers, grants and policy that result from a set of trust events.
type Trust struct {
	// Genesis is the first event of the log. Its signer is the founder.
	Genesis *Event
	// Events are the authorized events, other than requests. Folding them alone
	// gives the same Trust.
	Events []*Event
	// Void are the unauthorized events.
	Void []VoidEvent
	// Format is the latest format that an issuer has required, or 0.
	Format int

	byID         map[primitive.Hash]*Event
	grants       map[string][]*Event // by key, as are the next two
	appointments map[string][]*Event
	revocations  map[string][]*Event
	entries      map[entryKey][]*Event
	policies     map[entryKey]primitive.Policy
	acknowledged []*Event
}

// A VoidEvent is an unauthorized trust event and the reason why it has no effect.
type VoidEvent struct {
	*Event
	Reason error
}

// Fold computes the Trust of events, in any order. It applies the founder's events first, so that no revocation can
// invalidate its own issuer.
func Fold(events []*Event) *Trust {
	t := &Trust{
		Genesis:      &Event{},
		byID:         map[primitive.Hash]*Event{},
		entries:      map[entryKey][]*Event{},
		grants:       map[string][]*Event{},
		appointments: map[string][]*Event{},
		revocations:  map[string][]*Event{},
	}
	if i := slices.IndexFunc(events, func(e *Event) bool { return e.Op == Genesis }); i >= 0 {
		t.Genesis = events[i]
	}

	for _, e := range events {
		if e.Signer == t.Founder() && e.Op != Request {
			t.addEvent(e)
		}
	}

	for _, e := range events {
		if e.Signer == t.Founder() || e.Op == Request {
			continue
		}
		if err := t.CheckIssuer(e); err != nil {
			t.Void = append(t.Void, VoidEvent{Event: e, Reason: err})
		} else {
			t.addEvent(e)
		}
	}
	t.resolvePolicies()
	return t
}

func (t *Trust) addEvent(e *Event) {
	t.Events = append(t.Events, e)
	t.byID[e.ID] = e
	switch e.Op {
	case Appoint:
		t.appointments[e.Key] = append(t.appointments[e.Key], e)
	case Grant:
		t.grants[e.Key] = append(t.grants[e.Key], e)
	case Revoke:
		t.revocations[e.Key] = append(t.revocations[e.Key], e)
	case SetSource, SetPredicate, RequireGrants:
		t.entries[e.entryKey()] = append(t.entries[e.entryKey()], e)
	case Acknowledge:
		t.acknowledged = append(t.acknowledged, e)
	case RequireFormat:
		t.Format = max(t.Format, e.Format)
	}
}

// Founder returns the fingerprint of the key that signed the genesis.
func (t *Trust) Founder() string { return t.Genesis.Signer }

// CheckIssuer returns an error if the signer of e is not authorized to issue it.
func (t *Trust) CheckIssuer(e *Event) error {
	if e.Signer == t.Founder() || e.Op == Request {
		return nil
	}

	appointment := t.byID[e.Appointment]
	switch {
	case appointment == nil || appointment.Op != Appoint || appointment.Key != e.Signer:
		return errcode.Errorf(errcode.IdentityRejected, "key %s is not an issuer of this log", e.Signer).
			WithHint("`dent8 identity list` shows who is")
	case t.isIssuerRevoked(e.Signer, e.Position):
		return errcode.Errorf(errcode.IdentityRejected, "issuer key %s is revoked", e.Signer)
	case e.Op == Appoint:
		return errcode.Errorf(errcode.IdentityRejected, "only the founder appoints issuers")
	}
	return nil
}

// isIssuerRevoked reports whether the founder has revoked key for the commit at position at. Only the founder can
// revoke an issuer.
func (t *Trust) isIssuerRevoked(key string, at Position) bool {
	return slices.ContainsFunc(t.revocations[key], func(revocation *Event) bool {
		return revocation.Signer == t.Founder() && !revocation.Ancestors.Contains(at)
	})
}

// IsRevoked reports whether any revocation of key applies to the commit at position at.
func (t *Trust) IsRevoked(key string, at Position) bool {
	return slices.ContainsFunc(t.revocations[key], func(r *Event) bool { return !r.Ancestors.Contains(at) })
}

// Appointment returns the ID of the event that makes key an issuer now. The ID is zero for the founder.
func (t *Trust) Appointment(key string) (id primitive.Hash, isIssuer bool) {
	if key == t.Founder() {
		return primitive.Hash{}, true
	}
	if len(t.appointments[key]) == 0 || t.isIssuerRevoked(key, NextPosition) {
		return primitive.Hash{}, false
	}
	return t.appointments[key][0].ID, true
}

// Holder returns the name that an issuer gave to a key's holder, or "".
func (t *Trust) Holder(key string) string {
	if key == t.Founder() {
		return t.Genesis.Holder
	}
	for _, events := range [][]*Event{t.grants[key], t.appointments[key]} {
		if len(events) > 0 {
			return slices.MinFunc(events, compareNewestFirst).Holder
		}
	}
	return ""
}

// IsAcknowledged reports whether an issuer has cleared the findings of the commit at a position.
func (t *Trust) IsAcknowledged(at Position) bool {
	return slices.ContainsFunc(t.acknowledged, func(e *Event) bool { return e.Ancestors.Contains(at) })
}

// RequiresReplay reports whether t and old may differ on the authorization of an event in the first commitCount
// commits. anyVoid is true if old found any of those events unauthorized.
func (t *Trust) RequiresReplay(old *Trust, commitCount Position, anyVoid bool) bool {
	type eventKey struct {
		id       primitive.Hash
		position Position
	}
	unmatched := map[eventKey]bool{}
	for _, e := range old.Events {
		unmatched[eventKey{id: e.ID, position: e.Position}] = true
	}

	for _, e := range t.Events {
		key := eventKey{id: e.ID, position: e.Position}
		changesWriteAccess := e.Op == Revoke || e.Op == SetSource || e.Op == RequireGrants
		switch {
		case unmatched[key]:
			delete(unmatched, key)
		case e.Op == Grant && anyVoid:
			return true
		case changesWriteAccess && !e.Ancestors.containsFirst(commitCount):
			return true
		}
	}
	return len(unmatched) > 0
}

func compareNewestFirst(a, b *Event) int {
	return cmp.Or(cmp.Compare(b.At, a.At), a.ID.Compare(b.ID))
}
