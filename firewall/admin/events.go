package admin

import (
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/firewall/signing"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// AppendEvents appends statements, followed by factEntries, to tx. It does not move the ref.
func AppendEvents(
	tx *store.Tx,
	signer signing.Signer,
	statements []identity.Statement,
	factEntries []ledger.Entry,
	now primitive.Time,
) error {
	_, entries, err := BuildTrustEvents(tx, signer, statements, now)
	if err != nil {
		return err
	}
	_, err = tx.Append(append(entries, factEntries...))
	return err
}

// BuildTrustEvents converts statements to events of the log of tx, and validates them as every reader will.
func BuildTrustEvents(
	tx *store.Tx, signer signing.Signer, statements []identity.Statement, now primitive.Time,
) ([]*identity.Event, []ledger.Entry, error) {
	fingerprint := signer.Public().Fingerprint()
	appointment, _ := tx.Trust().Appointment(fingerprint)

	var events []*identity.Event
	var entries []ledger.Entry
	for i, statement := range statements {
		event := &identity.Event{Signer: fingerprint, Statement: statement, Position: identity.NextPosition}
		event.Nonce = ledger.NewNonce(i)
		event.At = now
		if event.Op != identity.Request {
			event.Appointment = appointment
		}
		if err := validateTrustEvent(tx.Trust(), event); err != nil {
			return nil, nil, err
		}

		entry, err := ledger.NewTrustEntry(tx.LogID, signer, event)
		if err != nil {
			return nil, nil, err
		}
		events = append(events, event)
		entries = append(entries, entry)
	}
	return events, entries, nil
}

func validateTrustEvent(trust *identity.Trust, event *identity.Event) error {
	if err := event.Validate(); err != nil {
		return err
	}
	if err := quarantine.CheckCredentials("the "+string(event.Op)+" event", event.Texts()...); err != nil {
		return err
	}

	_, targetsIssuer := trust.Appointment(event.Key)
	switch {
	case event.Op == identity.Genesis:
		return nil
	case event.Op == identity.Revoke && event.Key == trust.Founder():
		return errcode.Errorf(errcode.InvalidArgument, "the founder key cannot be revoked").
			WithHint("if it is lost or stolen, run `dent8 init --refound`")
	case event.Op == identity.Revoke && targetsIssuer && event.Signer != trust.Founder():
		return errcode.Errorf(errcode.IdentityRejected, "only the founder can revoke an issuer")
	}
	return trust.CheckIssuer(event)
}
