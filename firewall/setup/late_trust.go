package setup

import (
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/result"
	"dent8/identity"
	"dent8/internal/primitive"
)

// collectTrust adds the late grants, appointments, revocations and policy changes.
func (c *lateWriteCollector) collectTrust() {
	for _, event := range c.predecessorTrust.Events {
		if c.migratedCommits.Contains(event.Position) {
			continue
		}

		switch event.Op {
		case identity.Grant:
			c.collected.statements = append(c.collected.statements, event.Statement)
		case identity.Appoint:
			if _, isIssuer := c.predecessorTrust.Appointment(event.Key); isIssuer {
				c.collected.statements = append(c.collected.statements, event.Statement)
			}
		case identity.Revoke:
			c.collectRevocation(event)
		case identity.SetSource, identity.SetPredicate, identity.RequireGrants:
			c.collectPolicy(event)
		default:
			continue
		}
		c.ws.Warnf("migrated from the previous log: %s %s", event.Op, result.DescribeStatement(&event.Statement))
	}
}

func (c *lateWriteCollector) collectPolicy(event *identity.Event) {
	current := c.predecessorTrust.GetEntry(&event.Statement)
	isSameEntry := func(s identity.Statement) bool {
		return s.Op == current.Op && s.Source == current.Source && s.Kind == current.Kind &&
			s.Predicate == current.Predicate
	}
	if !slices.ContainsFunc(c.collected.statements, isSameEntry) {
		c.collected.statements = append(c.collected.statements, c.successor.Trust().PlanChanges(current)...)
	}
}

// collectRevocation repeats a late revocation. The successor has no commit that corresponds to its cutoff, so the
// migrated facts that it voids are expired, and the facts that the void events had closed are migrated.
func (c *lateWriteCollector) collectRevocation(revocation *identity.Event) {
	if revocation.Key == c.successor.Trust().Founder() {
		return
	}
	voidsAll := revocation.Commit == ""
	c.collected.addRevocation(revocation.Key, voidsAll)

	for entry := range c.predecessor.Index.Entries(0) {
		isVoided := entry.OriginalSigner() == revocation.Key && !revocation.Ancestors.Contains(entry.Position)
		if !isVoided || !c.migratedCommits.Contains(entry.Position) {
			continue
		}

		if c.isMigrated(entry.ID) && !voidsAll {
			c.undoMigratedEvent(&entry.Event)
		}
		c.collectReopenedFacts(&entry.Event)
	}
}

// collectReopenedFacts adds the facts that are open again because the event that closed them is void.
func (c *lateWriteCollector) collectReopenedFacts(voidEvent *fact.Event) {
	for _, f := range c.predecessor.Stream(voidEvent.Stream()).Open {
		if !slices.Contains(voidEvent.Closes, f.ID) || c.isMigrated(f.ID) {
			continue
		}
		isCollected := slices.ContainsFunc(c.collected.events, func(other *fact.Event) bool { return other.ID == f.ID })
		if !isCollected && !c.isRevoked(f.OriginalSigner()) && !c.omitted.isOmitted(&f.Event) {
			c.collected.events = append(c.collected.events, copyFactEvents(c.predecessor, f)...)
		}
	}
}

func (c *lateWriteCollector) undoMigratedEvent(event *fact.Event) {
	if !event.Op.CreatesFact() {
		c.ws.Warnf("the %s %s of the revoked key %s stays in effect in the new log",
			event.Op, event.ID.Short(), event.Signer)
		return
	}

	expiration := event.ToExpiration()
	expiration.Author = c.successor.Trust().Founder()
	expiration.Closes = []primitive.Hash{event.ID}
	c.collected.events = append(c.collected.events, expiration)
}
