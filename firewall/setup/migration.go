package setup

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"

	"dent8/contentcheck"
	"dent8/firewall/admin"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A migration is the content that the founder signs into a log.
type migration struct {
	predecessors []string
	// localTip is the commit that the ref pointed to when the migration was collected.
	localTip gitstore.ID
	// statements are signed before the events, and revocations after them.
	statements  []identity.Statement
	revocations []keyRevocation
	// grantsUserKey is true if statements contain a grant for the founder's own key.
	grantsUserKey bool
	// events refer to each other by their IDs in the previous log.
	events []*fact.Event
	// migratedIDs maps the IDs of events that were migrated earlier to their IDs in the successor.
	migratedIDs map[primitive.Hash]primitive.Hash
	manifest    *store.Manifest
}

// A keyRevocation revokes a key in a successor. Its migrated events remain valid unless voidsAll is set.
type keyRevocation struct {
	fingerprint string
	voidsAll    bool
}

func (m *migration) addRevocation(fingerprint string, voidsAll bool) {
	revocation := keyRevocation{fingerprint: fingerprint, voidsAll: voidsAll}
	if !slices.Contains(m.revocations, revocation) {
		m.revocations = append(m.revocations, revocation)
	}
}

func (m *migration) revokesKey(fingerprint string) bool {
	return slices.ContainsFunc(m.revocations, func(r keyRevocation) bool { return r.fingerprint == fingerprint })
}

func (m *migration) countFacts() int {
	count := 0
	for _, event := range m.events {
		if event.Op.CreatesFact() {
			count++
		}
	}
	return count
}

// sanitizeEvents removes free-text evidence from events that are not facts, since it may quote a dropped value and
// --drop cannot name such an event. It returns an error if a fact contains a credential.
func (m *migration) sanitizeEvents() error {
	isUnsafe := func(item fact.Evidence) bool {
		isFreeText := item.Kind == fact.UserStatement || item.Kind == fact.ToolOutput || item.IsApplicability()
		return isFreeText || contentcheck.FindCredential(item.Kind, item.Locator, item.Summary) != ""
	}

	var kept []*fact.Event
	for _, event := range m.events {
		if !event.Op.CreatesFact() {
			event.Evidence = slices.DeleteFunc(slices.Clone(event.Evidence), isUnsafe)
		}

		err := quarantine.CheckEventCredentials(event)
		if err == nil {
			kept = append(kept, event)
		} else if event.Op.CreatesFact() {
			return errcode.From(fmt.Errorf("fact %s: %w", event.ID.Short(), err)).
				WithHint("omit it with --drop %s", event.ID.Short())
		}
	}
	m.events = kept
	return nil
}

// appendEvents appends statements, then the migration's events and manifest, then its revocations to tx. It does not
// move the ref.
func (m *migration) appendEvents(
	tx *store.Tx, founder signing.Signer, statements []identity.Statement, now primitive.Time,
) error {
	entries, err := m.encodeEvents(tx.LogID, founder, now)
	if err != nil {
		return err
	}
	if err := admin.AppendEvents(tx, founder, statements, entries, now); err != nil {
		return err
	}

	var revocations []identity.Statement
	for _, revocation := range m.revocations {
		statement := identity.Statement{Op: identity.Revoke, Key: revocation.fingerprint}
		if !revocation.voidsAll {
			statement.Commit = string(tx.Tip)
		}
		revocations = append(revocations, statement)
	}
	return admin.AppendEvents(tx, founder, revocations, nil, now)
}

// encodeEvents assigns each event its ID in the log logID, with its original signer as the author, and rewrites the
// references between the events.
func (m *migration) encodeEvents(
	logID gitstore.ID, founder signing.Signer, now primitive.Time,
) ([]ledger.Entry, error) {
	fingerprint := founder.Public().Fingerprint()
	events := slices.Concat(m.events, m.manifest.BuildEvents(fingerprint, now))
	newIDs := map[primitive.Hash]primitive.Hash{}
	maps.Copy(newIDs, m.migratedIDs)

	claims := make([]jsontext.Value, len(events))
	for n, event := range events {
		oldID := event.ID
		event.Author = event.OriginalSigner()
		event.Signer = fingerprint
		event.Grant = primitive.Hash{}
		event.Seal = ""

		claim, err := ledger.AssignEventID(logID, event)
		if err != nil {
			return nil, err
		}
		claims[n] = claim
		newIDs[oldID] = event.ID
	}

	var entries []ledger.Entry
	for n, event := range events {
		event.Closes = translateIDs(event.Closes, newIDs, false)
		event.Facts = translateIDs(event.Facts, newIDs, event.Basis != nil) // a missing basis must still taint
		hasTargets := len(event.Closes)+len(event.Bars)+len(event.Facts) > 0
		hasEffect := event.Op.CreatesFact() || event.Op.IsAudit() || hasTargets
		if !hasEffect {
			continue
		}

		entry, err := ledger.NewFactEntry(founder, event, claims[n])
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// translateIDs maps ids through newIDs. An ID without an entry is omitted unless keepMissing is set.
func translateIDs(ids []primitive.Hash, newIDs map[primitive.Hash]primitive.Hash, keepMissing bool) []primitive.Hash {
	var translated []primitive.Hash
	for _, id := range ids {
		if newID, ok := newIDs[id]; ok {
			translated = append(translated, newID)
		} else if keepMissing {
			translated = append(translated, id)
		}
	}
	return translated
}
