package setup

import (
	"context"
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/firewall/ledger"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A migrationPlan is what one refounding must do.
type migrationPlan struct {
	// content is nil if the clone's log is an unfinished successor that can be kept.
	content *migration
	// predecessor is the remote's log if that is a predecessor of the clone's, and otherwise nil.
	predecessor *store.Tx
	dropped     map[fact.StreamValue]bool
}

// migrateLog creates a successor of the clone's log. If the remote still has a predecessor, an earlier refounding is
// unfinished: migrateLog then adds what was pushed since to the existing successor, whose pin may be in review.
func (i *Initializer) migrateLog(ctx context.Context, options Options, outcome *Result) error {
	remoteTip, err := i.syncer.Fetch(ctx, outcome.Remote)
	if err != nil {
		return fmt.Errorf("refounding needs the remote's latest facts: %w", err)
	}
	plan, err := i.store.Read(ctx, func(tx *store.Tx) (migrationPlan, error) {
		outcome.Log = tx.LogID
		return i.planMigration(ctx, tx, options, outcome.Remote, remoteTip)
	})
	if err != nil {
		return err
	}

	outcome.Action = ActionRefounded
	if remoteTip != "" {
		replaceCommand := i.store.FormatReplaceCommand(outcome.Remote, remoteTip)
		outcome.Next = append(outcome.Next,
			"once the pin is reviewed, replace the remote's log: "+replaceCommand,
			"if git rejects that push, teammates have written since: "+
				"run `dent8 init --refound` again, which keeps the pin",
			"each teammate then pulls and runs `dent8 init --rejoin`")
	}
	if plan.content != nil {
		outcome.MigratedCount = plan.content.countFacts()
		if err := i.createLog(ctx, options, plan.content, outcome); err != nil {
			return err
		}
	}
	if plan.predecessor == nil {
		return nil
	}

	lateCount, err := i.migrateLateWrites(ctx, options, plan)
	outcome.MigratedCount += lateCount
	return err
}

func (i *Initializer) planMigration(
	ctx context.Context, tx *store.Tx, options Options, remoteName string, remoteTip gitstore.ID,
) (plan migrationPlan, err error) {
	if plan.predecessor, err = i.loadRemotePredecessor(ctx, tx, remoteName, remoteTip); err != nil {
		return plan, err
	}
	if plan.dropped, err = resolveDroppedValues(options.Drop, tx, plan.predecessor); err != nil {
		return plan, err
	}
	if plan.predecessor != nil {
		if isNeeded, err := i.needsNewLog(tx, options, plan.dropped, remoteTip); err != nil || !isNeeded {
			return plan, err
		}
	}

	if plan.content, err = i.collectMigration(tx, options.Source, plan.dropped); err != nil {
		return plan, err
	}
	if remoteTip != "" && plan.predecessor == nil {
		plan.content.manifest.AddTip(tx.LogID, remoteTip)
	}
	return plan, nil
}

// loadRemotePredecessor returns the remote's log if it is a predecessor of the log of tx, and otherwise nil. It returns
// an error if the remote has a successor, whose writes a refounding of this log would discard.
func (i *Initializer) loadRemotePredecessor(
	ctx context.Context, tx *store.Tx, remoteName string, remoteTip gitstore.ID,
) (*store.Tx, error) {
	if remoteTip == "" || tx.Index.HasCommit(remoteTip) {
		return nil, nil
	}
	logID, relation := tx.ClassifyTip(ctx, remoteTip)
	switch relation {
	case store.SuccessorLog:
		return nil, tx.NewForeignTipError(ctx, remoteName, remoteTip)
	case store.UnrelatedLog:
		return nil, nil
	}

	predecessor, err := i.store.LoadLog(ctx, logID, remoteTip)
	if err != nil {
		return nil, err
	}
	if trust := predecessor.Trust(); trust.Format > ledger.Format && trust.Founder() == tx.Trust().Founder() {
		return nil, errcode.Errorf(errcode.UpgradeRequired, "the previous log requires format %d", trust.Format).
			WithHint("install a newer dent8")
	}
	return predecessor, nil
}

// needsNewLog reports whether an unfinished refounding must start again, because its log contains text to remove or
// options name another founder key.
func (i *Initializer) needsNewLog(
	tx *store.Tx, options Options, dropped map[fact.StreamValue]bool, remoteTip gitstore.ID,
) (bool, error) {
	manifest, _ := tx.ReadManifest()
	hasLateWrites := !manifest.HasTip(remoteTip)
	omitted := newOmissionFilter(dropped, tx)
	for entry := range tx.Index.Entries(0) {
		if omitted.isDropped(&entry.Event) || !hasLateWrites && omitted.isRedacted(&entry.Event) {
			return true, nil
		}
	}

	keyPath, _, err := i.selector.ResolveIssuerPath(options.IssuerKey)
	if err != nil {
		return false, err
	}
	if public, err := key.ReadPublic(keyPath); err == nil && public.Fingerprint() == tx.Trust().Founder() {
		return false, nil
	}
	if options.IssuerKey != "" {
		return true, nil
	}
	return false, errcode.Errorf(errcode.IdentityRejected,
		"%s is not the founder key of log %s", keyPath, tx.LogID.Short()).
		WithHint("name the founder key with --issuer-key; any other key named there starts another log")
}

// collectMigration returns the trust, the retractions and the open facts of the log, without dropped and redacted
// facts.
func (i *Initializer) collectMigration(
	tx *store.Tx, source string, dropped map[fact.StreamValue]bool,
) (*migration, error) {
	trust := tx.Trust()
	m := &migration{predecessors: tx.ListLineage(), localTip: tx.Tip, statements: trust.Entries()}
	m.manifest, _ = tx.ReadManifest()

	for _, event := range trust.Events {
		_, isIssuer := trust.Appointment(event.Key)
		if event.Op == identity.Revoke || event.Op == identity.Grant && i.selector.Keyring.IsRetired(event.Key) {
			m.addRevocation(event.Key, false)
		}
		if event.Op == identity.Grant || event.Op == identity.Appoint && isIssuer {
			m.statements = append(m.statements, event.Statement)
		}
	}
	m.grantsUserKey = slices.ContainsFunc(i.selector.Keyring.ListCandidates(source), func(keyPath string) bool {
		public, err := key.ReadPublic(keyPath)
		return err == nil && !m.revokesKey(public.Fingerprint()) &&
			signing.FindGrantedKey(trust, []string{keyPath}, source) != ""
	})

	m.events = collectMigratedEvents(tx, newOmissionFilter(dropped, tx), m.manifest)
	return m, m.sanitizeEvents()
}

// collectMigratedEvents returns the retractions and open facts to copy, and adds the dropped facts to manifest.
func collectMigratedEvents(tx *store.Tx, omitted omissionFilter, manifest *store.Manifest) []*fact.Event {
	var events []*fact.Event
	for entry := range tx.Index.Entries(0) {
		if omitted.isDropped(&entry.Event) {
			manifest.AddDropped(&entry.Event)
		}
		if len(entry.Bars) > 0 && tx.CheckAuthorization(entry) == nil {
			events = append(events, copyRetraction(tx, &entry.Event))
		}
	}

	for stream := range tx.Index.OpenStreams(nil) {
		for _, f := range stream.Open {
			if !omitted.isOmitted(&f.Event) {
				events = append(events, copyFactEvents(tx, f)...)
			}
		}
	}
	return events
}

// copyRetraction returns a retraction that closes no fact. The retracted facts are not migrated, so it also bars their
// normalized values, by which the new log detects variants.
func copyRetraction(tx *store.Tx, original *fact.Event) *fact.Event {
	retraction := *original
	retraction.Closes = nil
	retraction.Bars = slices.Clone(original.Bars)

	for _, id := range original.Closes {
		f := tx.Stream(original.Stream()).Fact(id)
		if f == nil || !slices.Contains(original.Bars, f.ValueHash) || len(retraction.Bars) == fact.MaxNamedFacts {
			continue
		}
		if normalized := f.Value.Normalized().Hash(); !slices.Contains(retraction.Bars, normalized) {
			retraction.Bars = append(retraction.Bars, normalized)
		}
	}
	return &retraction
}

// copyFactEvents returns the events that recreate an open fact and the citations that reinforced it.
func copyFactEvents(tx *store.Tx, f *belief.Fact) []*fact.Event {
	event := f.Event
	event.Closes = nil
	event.Facts = slices.Clone(event.Facts)
	if event.Basis != nil {
		for n, id := range event.Facts {
			event.Facts[n] = tx.Stream(event.Basis.Stream()).FindRestatement(id)
		}
	}

	events := []*fact.Event{&event}
	for _, update := range f.CitationUpdates {
		events = append(events, &fact.Event{
			Signer:    event.Signer,
			Op:        fact.Reinforce,
			Nonce:     ledger.NewNonce(0),
			At:        update.At,
			Source:    event.Source,
			Authority: update.Authority,
			Name:      event.Name,
			Cites:     update.Cites,
			Author:    event.Author,
			Facts:     []primitive.Hash{event.ID},
		})
	}
	return events
}
