package setup

import (
	"context"
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/proposal"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A rejoinPlan specifies what happens to the writes that only the previous log of a clone contains.
type rejoinPlan struct {
	// submitted go through the write path, in order. Those that it rejects stay in the inbox.
	submitted []proposal.Request
	// deferred go to the inbox only, since a person must decide on them.
	deferred []proposal.Request
	// nextSteps describe the trust changes that an issuer must repeat.
	nextSteps []string
}

// A rejoinPlanner compares the log that a clone leaves with the team's.
type rejoinPlanner struct {
	ws        *workspace.Workspace
	previous  *store.Tx
	team      *store.Tx
	verdicts  *quarantine.Verdicts
	originKey quarantine.OriginKey
	omitted   omissionFilter
	// plannedValues are the values of the planned facts, which later requests may have as their target.
	plannedValues map[fact.StreamValue]bool
	plan          rejoinPlan
}

// planRejoin plans the resubmission of the previous log's writes to team.
func (i *Initializer) planRejoin(ctx context.Context, previous previousLog, team *store.Tx) (rejoinPlan, error) {
	var err error
	if previous.id == "" {
		if previous.id, err = i.store.FindGenesis(ctx, previous.tip); err != nil {
			return rejoinPlan{}, err
		}
	}

	p := &rejoinPlanner{ws: i.ws, team: team, plannedValues: map[fact.StreamValue]bool{}}
	if p.verdicts, err = i.filter.LoadVerdicts(); err != nil {
		return rejoinPlan{}, err
	}
	if p.previous, err = i.store.LoadLog(ctx, previous.id, previous.tip); err != nil {
		return rejoinPlan{}, err
	}
	if p.originKey, err = quarantine.ReadOriginKey(i.ws.State); err != nil {
		return rejoinPlan{}, err
	}

	manifest, idsByOrigin := team.ReadManifest()
	p.omitted = newOmissionFilter(manifest.FindDroppedValues(p.previous), p.previous, team)
	if !team.HasPredecessorIn(string(previous.id)) {
		p.planOpenFacts()
		return p.plan, nil
	}

	migratedCommits := p.findMigratedCommits(manifest, previous.pushedTip)
	p.planUnmigratedWrites(migratedCommits, idsByOrigin, !manifest.IsEmpty())
	p.planUnmigratedTrust(migratedCommits)
	return p.plan, nil
}

// findMigratedCommits returns the commits of the previous log that the founder has seen. A migrated tip that this clone
// does not have was pushed after the clone's last sync, so it descends from pushedTip.
func (p *rejoinPlanner) findMigratedCommits(manifest *store.Manifest, pushedTip gitstore.ID) identity.CommitSet {
	tips := manifest.ListTips(p.previous.LogID)
	isUnknown := func(tip gitstore.ID) bool { return !p.previous.Index.HasCommit(tip) }
	if len(tips) == 0 || slices.ContainsFunc(tips, isUnknown) {
		tips = append(tips, pushedTip)
	}
	return p.previous.Index.GetAncestors(tips...)
}

// isResubmittable reports whether an event of the previous log is valid and its text is not quarantined.
func (p *rejoinPlanner) isResubmittable(entry *index.Entry) bool {
	return !p.verdicts.Check(&entry.Event).IsQuarantined() && !entry.Op.IsAudit() &&
		p.previous.CheckAuthorization(entry) == nil
}

func (p *rejoinPlanner) isOpen(event *fact.Event) bool {
	_, err := p.previous.Stream(event.Stream()).FindOpenFact(event.ID.String())
	return err == nil
}

// planOpenFacts resubmits the open facts to a log that is not a successor. There they have replaced nothing.
func (p *rejoinPlanner) planOpenFacts() {
	sharesHistory := p.previous.HasPredecessorIn(p.team.ListLineage()...)

	for entry := range p.previous.Index.Entries(0) {
		event := &entry.Event
		isFromSharedHistory := sharesHistory && event.Author != ""
		if isFromSharedHistory || !p.isOpen(event) || p.omitted.isOmitted(event) || !p.isResubmittable(entry) {
			continue
		}

		requests := []proposal.Resubmission{{Request: proposal.FromEvent(event).ToAssertion()}}
		if event.Op == fact.Derive {
			requests = proposal.BuildResubmissions(event, nil, p.previous.Stream)
		}
		p.addRequests(event, requests, true)
	}
}

// planUnmigratedWrites plans the writes that the successor's founder has not seen. Only the clone's own writes are
// submitted. A fact that is already closed is skipped, and the event that closed it closes its targets instead.
func (p *rejoinPlanner) planUnmigratedWrites(
	migratedCommits identity.CommitSet, idsByOrigin map[primitive.Hash]primitive.Hash, hasManifest bool,
) {
	migratedValues := map[fact.StreamValue]bool{}
	skippedFactTargets := map[primitive.Hash][]primitive.Hash{}

	for entry := range p.previous.Index.Entries(0) {
		event := &entry.Event
		if _, isMigrated := idsByOrigin[event.OriginID()]; isMigrated || migratedCommits.Contains(entry.Position) {
			migratedValues[event.StreamValue()] = true
			continue
		}
		if !p.isResubmittable(entry) {
			continue
		}

		var closedIDs []primitive.Hash
		for _, id := range event.Closes {
			if targets, isSkipped := skippedFactTargets[id]; isSkipped {
				closedIDs = append(closedIDs, targets...)
			} else {
				closedIDs = append(closedIDs, id)
			}
		}
		if event.Op.CreatesFact() && !p.isOpen(event) {
			skippedFactTargets[event.ID] = closedIDs
			continue
		}

		closedValues := p.previous.Stream(event.Stream()).ListValueHashes(closedIDs)
		isLocal := p.originKey.IsLocal(event)
		if p.omitted.isOmitted(event) {
			p.addRequests(event, proposal.BuildExpirations(event, closedValues), isLocal)
			continue
		}

		// Release 0.1 did not record what it dropped, so a migrated value that is missing may have been dropped.
		value := event.StreamValue()
		mayBeDropped := !hasManifest && event.Op.CreatesFact() && migratedValues[value] && !p.isAvailable(value)
		resubmissions := proposal.BuildResubmissions(event, closedValues, p.previous.Stream)
		p.addRequests(event, resubmissions, isLocal && !mayBeDropped)
	}
}

// isAvailable reports whether a value is open in the team's log, or will be once the planned requests are accepted.
func (p *rejoinPlanner) isAvailable(value fact.StreamValue) bool {
	hasValue := func(f *belief.Fact) bool { return f.ValueHash == value.Hash }
	return p.plannedValues[value] || slices.ContainsFunc(p.team.Stream(value.Stream).Open, hasValue)
}

// addRequests plans the requests that repeat event. If the target of one no longer exists, its value, if it has one, is
// deferred as an assertion, because that could displace another fact.
func (p *rejoinPlanner) addRequests(event *fact.Event, resubmissions []proposal.Resubmission, shouldSubmit bool) {
	for _, resubmission := range resubmissions {
		request := resubmission.Request
		hasValue := !request.Value.IsZero()
		isTargetMissing := resubmission.Target != fact.StreamValue{} && !p.isAvailable(resubmission.Target)

		switch {
		case isTargetMissing && !hasValue:
			p.ws.Warnf("your %s %s was skipped: the new log has no open fact with that value",
				request.Op, event.ID.Short())
		case isTargetMissing:
			p.plan.deferred = append(p.plan.deferred, request.ToAssertion())
		case shouldSubmit:
			p.plan.submitted = append(p.plan.submitted, request)
		default:
			p.plan.deferred = append(p.plan.deferred, request)
		}
		if hasValue {
			p.plannedValues[event.StreamValue()] = true
		}
	}
}

// planUnmigratedTrust lists the trust changes that the founder has not seen. Only an issuer key can repeat them.
func (p *rejoinPlanner) planUnmigratedTrust(migratedCommits identity.CommitSet) {
	for _, event := range p.previous.Trust().Events {
		isRepeated := event.Op == identity.Revoke && p.team.Trust().IsRevoked(event.Key, identity.NextPosition)
		isLogSpecific := event.Op == identity.Acknowledge || event.Op == identity.Genesis
		if migratedCommits.Contains(event.Position) || isRepeated || isLogSpecific {
			continue
		}

		step := fmt.Sprintf("the new log is missing this change; an issuer must repeat it: %s %s",
			event.Op, result.DescribeStatement(&event.Statement))
		p.plan.nextSteps = append(p.plan.nextSteps, step)
	}
}
