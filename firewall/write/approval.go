package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
)

// needsApproval reports whether pending was rejected because an agent requested an identity that it may not use.
func (w *Writer) needsApproval(pending *pendingWrite, origin workspace.Origin) bool {
	event := pending.parsed.Event
	if pending.rejection == nil || event == nil || event.Op == fact.Retrieved {
		return false
	}
	if errors.Is(pending.rejection, signing.ErrAgentEnvironment) {
		return true
	}

	// With --source alone, the agent key is selected and has no matching grant.
	isShellCommand := w.ws.IsAgentEnvironment() && w.ws.ResolveCaller(origin) != workspace.Agent
	return isShellCommand && signing.IsAgentKey(pending.signer) && signing.IsReservedSource(event.Source)
}

// saveForApproval stores the writes that need a person's approval in the inbox, and updates their errors to report
// that. A write that contains a credential is not stored.
func (w *Writer) saveForApproval(ctx context.Context, prepared *preparedBatch) error {
	var saved []*pendingWrite
	var items []inbox.Item
	for _, pending := range prepared.writes {
		if !w.needsApproval(pending, prepared.options.Origin) {
			continue
		}
		texts := slices.Concat(pending.request.Texts(), pending.parsed.Event.Texts())
		if err := quarantine.CheckCredentials("the request", texts...); err != nil {
			pending.rejection = err
			continue
		}

		saved = append(saved, pending)
		items = append(items, w.newInboxItem(pending))
	}

	err := inbox.Add(ctx, w.ws.State, items)
	if fsutil.IsReadOnly(err) {
		for _, pending := range saved {
			pending.rejection = errcode.From(pending.rejection).WithHint("%s", w.formatQueueHint(pending.request))
		}
		return nil
	}
	if err != nil {
		return fmt.Errorf("save the rejected write in the inbox: %w", err)
	}

	hint := "the write is in the inbox: ask a person to approve it in `dent8 review`"
	if w.selector.RequestedIdentity() == "" && w.ws.Caller != workspace.Agent {
		hint += "; to write at low instead, pass `--source agent` and no --authority"
	}
	for _, pending := range saved {
		pending.isInboxed = true
		pending.rejection = errcode.From(pending.rejection).WithHint("%s", hint)
	}
	return nil
}

func (w *Writer) newInboxItem(pending *pendingWrite) inbox.Item {
	// The inbox is read from any directory, so cited paths must be relative to the root of the work tree.
	request := pending.request
	request.Cite = nil
	for _, cited := range fact.OmitMentions(pending.parsed.Event.Cites) {
		request.Cite = append(request.Cite, cited.String())
	}

	rejection := errcode.From(pending.rejection)
	return inbox.Item{Proposal: request.Encode(), Code: rejection.Code, Message: rejection.Message, At: w.ws.Now()}
}
