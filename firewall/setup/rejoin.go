package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"dent8/firewall/internal/store"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// switchToRemoteLog switches the clone to the team's log, and resubmits the writes that only its previous log has.
func (i *Initializer) switchToRemoteLog(ctx context.Context, outcome *Result) error {
	remoteTip, err := i.syncer.Fetch(ctx, outcome.Remote)
	if err != nil {
		return err
	}
	localTip, err := i.ws.Repo.ReadRef(store.Ref)
	if err != nil {
		return err
	}
	previous := previousLog{
		id:        i.ws.State.ReadID(state.Log),
		tip:       localTip,
		pushedTip: i.ws.State.ReadRemoteTip(outcome.Remote),
	}

	team, err := i.loadTeamLog(ctx, previous, outcome.Remote, remoteTip)
	if err != nil {
		return err
	}
	outcome.Action = ActionRejoined
	outcome.Log = team.LogID

	var plan rejoinPlan
	if localTip != "" && team.Tip != localTip {
		if plan, err = i.planRejoin(ctx, previous, team); err != nil {
			i.ws.Warnf("the facts of the previous log cannot be read, and stay in its backup: %v", err)
		}
	}

	// Every request is in the inbox before the switch, so that no crash can lose it.
	var items []inbox.Item
	for _, request := range slices.Concat(plan.submitted, plan.deferred) {
		items = append(items, inbox.Item{
			Proposal: request.Encode(),
			Code:     errcode.LogMismatch,
			Message:  "from the log that this clone left",
			At:       i.ws.Now(),
		})
	}
	if err := inbox.Add(ctx, i.ws.State, items); err != nil {
		return err
	}
	if err := i.store.SwitchLog(ctx, localTip, team.LogID, team.Tip); err != nil {
		return err
	}

	outcome.Next = append(outcome.Next, plan.nextSteps...)
	if len(items) == 0 {
		return nil
	}
	return i.submitRejoinPlan(ctx, plan, outcome)
}

// A previousLog identifies the log that a clone leaves. Any field may be empty.
type previousLog struct {
	id  gitstore.ID
	tip gitstore.ID
	// pushedTip is the last tip of that log that was seen on the remote.
	pushedTip gitstore.ID
}

// loadTeamLog returns the log to switch to, at the local tip if that belongs to it and otherwise at remoteTip.
func (i *Initializer) loadTeamLog(
	ctx context.Context, previous previousLog, remoteName string, remoteTip gitstore.ID,
) (*store.Tx, error) {
	// The pin decides, because otherwise anyone who can push could choose the root of trust. The remote takes
	// precedence only over a pin of a log that never reached it.
	logID := cmp.Or(i.ws.Config.Log, previous.id)
	wasNeverPushed := logID == previous.id && previous.pushedTip == ""
	if remoteTip != "" && (logID == "" || wasNeverPushed) {
		var err error
		if logID, err = i.store.FindGenesis(ctx, remoteTip); err != nil {
			return nil, err
		}
	}

	team := i.store.NewMemoryTx(logID)
	for _, tip := range []gitstore.ID{previous.tip, remoteTip} {
		if tip != "" && logID != "" && team.Ingest(ctx, tip) == nil {
			team.Tip = tip
			break
		}
	}
	if team.Tip == "" {
		if _, err := i.store.GetLogID(); err != nil {
			return nil, err
		}
		return nil, i.syncer.NewMissingLogError(remoteName, remoteTip)
	}

	if logID == previous.id && remoteTip != "" && team.Ingest(ctx, remoteTip) != nil {
		return nil, i.syncer.NewMissingLogError(remoteName, remoteTip)
	}
	return team, nil
}

// submitRejoinPlan writes the plan's requests, and removes the accepted ones from the inbox.
func (i *Initializer) submitRejoinPlan(ctx context.Context, plan rejoinPlan, outcome *Result) error {
	results, err := i.writer.WriteAll(ctx, write.Batch{Requests: plan.submitted, Origin: workspace.OriginFile})
	if err != nil {
		return err
	}
	var acceptedIDs []string
	for n, written := range results {
		if written.Accepted {
			acceptedIDs = append(acceptedIDs, inbox.ComputeID(plan.submitted[n].Encode()))
		}
	}

	outcome.MigratedCount = len(acceptedIDs)
	outcome.InboxCount = len(plan.submitted) + len(plan.deferred) - len(acceptedIDs)
	if outcome.InboxCount > 0 {
		step := fmt.Sprintf("%d fact(s) of your previous log are in the inbox: see `dent8 review`", outcome.InboxCount)
		outcome.Next = append(outcome.Next, step)
	}
	return inbox.Remove(ctx, i.ws.State, acceptedIDs...)
}
