package setup

import (
	"context"
	"maps"

	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// migrateLateWrites appends to the clone's log what was pushed to its predecessor after the refounding. It returns the
// number of facts that it migrated.
func (i *Initializer) migrateLateWrites(ctx context.Context, options Options, plan migrationPlan) (int, error) {
	keyPath, _, err := i.selector.ResolveIssuerPath(options.IssuerKey)
	if err != nil {
		return 0, err
	}
	founder, err := i.selector.LoadIssuerKey(keyPath)
	if err != nil {
		return 0, err
	}
	if err := founder.Unlock(); err != nil {
		return 0, err
	}

	return i.store.Update(ctx, func(tx *store.Tx) (int, error) {
		late, err := i.collectLateWrites(ctx, tx, plan)
		if err != nil || late == nil {
			return 0, err
		}
		// The ref moves once, so the manifest never lists a tip whose writes are missing.
		if err := late.appendEvents(tx, founder, late.statements, i.ws.Now()); err != nil {
			return 0, err
		}
		return late.countFacts(), tx.Publish()
	})
}

// A lateWriteCollector compares a log with the remote tip of its predecessor. A write is late if it is in the
// predecessor and not an ancestor of a tip that was migrated.
type lateWriteCollector struct {
	ws          *workspace.Workspace
	successor   *store.Tx
	predecessor *store.Tx
	omitted     omissionFilter
	// migratedCommits are the positions in the predecessor that are not late.
	migratedCommits identity.CommitSet
	// predecessorTrust omits the late trust events of keys that the successor does not trust.
	predecessorTrust *identity.Trust
	collected        *migration
}

// collectLateWrites returns the migration of the late writes, or nil if the predecessor's tip was already migrated.
func (i *Initializer) collectLateWrites(
	ctx context.Context, successor *store.Tx, plan migrationPlan,
) (*migration, error) {
	predecessor := plan.predecessor
	manifest, idsByOrigin := successor.ReadManifest()
	if manifest.HasTip(predecessor.Tip) {
		return nil, nil
	}
	migratedCommits, err := i.loadMigratedCommits(ctx, predecessor, manifest)
	if err != nil {
		return nil, err
	}

	collected := &migration{migratedIDs: map[primitive.Hash]primitive.Hash{}, manifest: &store.Manifest{}}
	collected.manifest.AddTip(predecessor.LogID, predecessor.Tip)
	for entry := range predecessor.Index.Entries(0) {
		if id, ok := idsByOrigin[entry.OriginID()]; ok {
			collected.migratedIDs[entry.ID] = id
		}
	}

	dropped := manifest.FindDroppedValues(predecessor)
	maps.Copy(dropped, plan.dropped)
	collector := &lateWriteCollector{
		ws:              i.ws,
		successor:       successor,
		predecessor:     predecessor,
		omitted:         newOmissionFilter(dropped, successor, predecessor),
		migratedCommits: migratedCommits,
		collected:       collected,
	}
	collector.foldPredecessorTrust()
	collector.collectEvents()
	collector.collectTrust()
	return collected, collected.sanitizeEvents()
}

// loadMigratedCommits returns the commits of a predecessor that the refounding has accounted for. Release 0.1 wrote no
// manifest; the backup that it made is at the tip that it migrated.
func (i *Initializer) loadMigratedCommits(
	ctx context.Context, predecessor *store.Tx, manifest *store.Manifest,
) (identity.CommitSet, error) {
	tips := manifest.ListTips(predecessor.LogID)
	if len(tips) == 0 {
		tips = i.store.ListBackupTips()
	}

	var loadedTips []gitstore.ID
	for _, tip := range tips {
		if predecessor.Ingest(ctx, tip) == nil {
			loadedTips = append(loadedTips, tip)
		}
	}
	if len(loadedTips) == 0 {
		return nil, errcode.Errorf(errcode.Rollback,
			"refound: the migrated tip of log %s is not in this repository", predecessor.LogID.Short()).
			WithHint("load the backup with `git bundle unbundle FILE`; the files are in %s", i.store.BackupDirectory())
	}
	return predecessor.Index.GetAncestors(loadedTips...), nil
}

func (c *lateWriteCollector) isMigrated(id primitive.Hash) bool {
	_, ok := c.collected.migratedIDs[id]
	return ok
}

func (c *lateWriteCollector) isRevoked(fingerprint string) bool {
	return c.successor.Trust().IsRevoked(fingerprint, identity.NextPosition)
}

// isDistrusted reports whether the refounding replaced a key as the founder, or the successor has revoked it. Such a
// key may be stolen, so what it signs in the predecessor must not reach the successor.
func (c *lateWriteCollector) isDistrusted(fingerprint string) bool {
	_, isIssuer := c.successor.Trust().Appointment(fingerprint)
	isReplacedFounder := fingerprint == c.predecessor.Trust().Founder() && !isIssuer
	return isReplacedFounder || c.isRevoked(fingerprint)
}

func (c *lateWriteCollector) foldPredecessorTrust() {
	var trusted []*identity.Event
	for _, event := range c.predecessor.Index.LoadTrustEvents() {
		if c.migratedCommits.Contains(event.Position) || event.Op == identity.Request || !c.isDistrusted(event.Signer) {
			trusted = append(trusted, event)
			continue
		}
		c.ws.Warnf("not migrated: %s %s; its signer %s is not an issuer of the new log",
			event.Op, result.DescribeStatement(&event.Statement), event.Signer)
	}
	c.predecessorTrust = identity.Fold(trusted)
}

// collectEvents adds the late fact events. The fold is commutative, so with their references translated they have the
// same effect as in a merge.
func (c *lateWriteCollector) collectEvents() {
	for entry := range c.predecessor.Index.Entries(0) {
		event := &entry.Event
		if c.omitted.isDropped(event) {
			c.collected.manifest.AddDropped(event)
		}
		if c.isMigrated(event.ID) || c.migratedCommits.Contains(entry.Position) || event.Op.IsAudit() {
			continue
		}

		isValid := c.predecessorTrust.CheckAuthorization(event.Authorization(), entry.Position) == nil
		switch {
		case !isValid || c.isDistrusted(event.Signer) || c.isRevoked(event.Author):
			c.ws.Warnf("not migrated: %s %s; its signer %s is not authorized", event.Op, event.ID.Short(), event.Signer)
		case c.omitted.isOmitted(event):
			c.collected.events = append(c.collected.events, event.ToExpiration())
		default:
			c.redirectBasis(event)
			c.collected.events = append(c.collected.events, event)
		}
	}
}

// redirectBasis makes a derivation depend on the restatement of a basis fact that was closed before the refounding.
func (c *lateWriteCollector) redirectBasis(event *fact.Event) {
	if event.Basis == nil {
		return
	}
	for n, id := range event.Facts {
		if !c.isMigrated(id) {
			event.Facts[n] = c.predecessor.Stream(event.Basis.Stream()).FindRestatement(id)
		}
	}
}
