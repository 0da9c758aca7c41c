package store

import (
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/gitstore"
	"dent8/internal/primitive"
)

// The kinds of evidence in which a manifest is stored.
const (
	// migratedTipKind has a commit ID as its locator and the ID of that commit's log as its summary.
	migratedTipKind = "MigratedTip"
	// droppedFactKind has the origin ID of a dropped fact as its locator.
	droppedFactKind = "DroppedFact"
)

// A Manifest records how much of its predecessors a log accounts for. The founder stores it in audit events, so that
// every clone can distinguish a write that was omitted on purpose from one that the founder never saw.
type Manifest struct {
	items []fact.Evidence
}

// ReadManifest returns the log's manifest, and the IDs of its migrated events by origin ID.
func (tx *Tx) ReadManifest() (*Manifest, map[primitive.Hash]primitive.Hash) {
	manifest := &Manifest{}
	idsByOrigin := map[primitive.Hash]primitive.Hash{}
	if len(tx.Trust().Genesis.Predecessors) == 0 {
		return manifest, idsByOrigin
	}

	for entry := range tx.Index.Entries(0) {
		switch {
		case entry.Author == "" || entry.Signer != tx.Trust().Founder():
		case entry.Op.IsAudit():
			manifest.items = append(manifest.items, entry.Evidence...)
		default:
			idsByOrigin[entry.OriginID()] = entry.ID
		}
	}
	return manifest, idsByOrigin
}

// IsEmpty reports whether the manifest has no items, as in a log that release 0.1 refounded.
func (m *Manifest) IsEmpty() bool { return len(m.items) == 0 }

// AddTip records that the predecessor logID was migrated up to tip.
func (m *Manifest) AddTip(logID, tip gitstore.ID) {
	m.addItem(fact.Evidence{Kind: migratedTipKind, Locator: string(tip), Summary: string(logID)})
}

// AddDropped records that event was omitted on purpose.
func (m *Manifest) AddDropped(event *fact.Event) {
	m.addItem(fact.Evidence{Kind: droppedFactKind, Locator: event.OriginID().String()})
}

func (m *Manifest) addItem(item fact.Evidence) {
	if !slices.Contains(m.items, item) {
		m.items = append(m.items, item)
	}
}

// ListTips returns the remote tips of the predecessor logID that the founder has migrated.
func (m *Manifest) ListTips(logID gitstore.ID) []gitstore.ID {
	var tips []gitstore.ID
	for _, item := range m.items {
		if item.Kind == migratedTipKind && item.Summary == string(logID) && primitive.IsCommitID(item.Locator) {
			tips = append(tips, gitstore.ID(item.Locator))
		}
	}
	return tips
}

// HasTip reports whether the founder has migrated a predecessor up to tip.
func (m *Manifest) HasTip(tip gitstore.ID) bool {
	return slices.ContainsFunc(m.items, func(item fact.Evidence) bool {
		return item.Kind == migratedTipKind && item.Locator == string(tip)
	})
}

// FindDroppedValues returns the values of the facts of predecessor that the manifest lists as dropped.
func (m *Manifest) FindDroppedValues(predecessor *Tx) map[fact.StreamValue]bool {
	origins := map[string]bool{}
	for _, item := range m.items {
		if item.Kind == droppedFactKind {
			origins[item.Locator] = true
		}
	}

	values := map[fact.StreamValue]bool{}
	for entry := range predecessor.Index.Entries(0) {
		if entry.Op.CreatesFact() && origins[entry.OriginID().String()] {
			values[entry.StreamValue()] = true
		}
	}
	return values
}

// BuildEvents returns the audit events that store the manifest. founder is the fingerprint of their signer.
func (m *Manifest) BuildEvents(founder string, now primitive.Time) []*fact.Event {
	var events []*fact.Event
	for items := range slices.Chunk(m.items, fact.MaxEvidence) {
		events = append(events, &fact.Event{
			Signer:    founder,
			Op:        fact.UsedInDecision,
			Nonce:     ledger.NewNonce(len(events)),
			At:        now,
			Source:    primitive.SourceHuman,
			Authority: primitive.Low,
			Subject:   primitive.Subject{Kind: "log", Key: "dent8"},
			Predicate: "refounding",
			Note:      "migrated from the previous log",
			Evidence:  items,
		})
	}
	return events
}
