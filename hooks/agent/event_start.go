package agent

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"
	"time"

	"dent8/firewall"
	"dent8/firewall/config"
	"dent8/firewall/proposal/inbox"
	"dent8/hooks/agent/session"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const (
	startHeading = "## Project facts (dent8)"
	// statusReserveChars is reserved for the status lines, so that what agents queue cannot change which facts fit.
	statusReserveChars = 250
	// maxLoadErrorLength limits the error text in the response.
	maxLoadErrorLength = 500
)

// handleStart returns the text that gives the agent the pack, or the reason why the pack could not be loaded.
func (h Hook) handleStart(ctx context.Context, req request) string {
	if req.payload.IsPreCompaction() {
		h.handlePreCompaction(ctx, req)
		return ""
	}

	text, err := h.deliverContext(ctx, req, (*delivery).buildSessionStart)
	if err != nil {
		h.warnOnError(err)
		return formatLoadError(err)
	}
	return text
}

// handlePreCompaction clears the record. The event cannot carry context, so the next one delivers the pack.
func (h Hook) handlePreCompaction(ctx context.Context, req request) {
	if req.caller.Protocol.CompactionMarker != "" {
		return // the event does not imply a compaction
	}

	record := h.openSession(ctx, req)
	record.Context = session.Context{NeedsPack: true}
	h.warnOnError(record.Close())
}

// buildSessionStart submits the queued proposals. It returns the start context, or only the changes if the agent has
// received that already.
func (d *delivery) buildSessionStart(ctx context.Context) (string, error) {
	event := newStartEvent(d.req)
	if d.req.caller.Protocol.HasEmptyContext(d.req.payload) && !event.IsDuplicateOf(d.session.ResetEvent) {
		d.session.Context = session.Context{ResetEvent: event}
	}

	var queueStatus string
	notices, err := d.hook.flushQueues(ctx, d.fw, flushTimeout)
	if err != nil {
		d.hook.warnOnError(err)
		queueStatus = "Some proposals are still queued; `dent8 hook flush` reports why.\n"
	}
	if !d.session.IsNew { // otherwise another agent session queued the proposals
		d.session.AddNotices(notices)
	}
	if !d.session.HasPack {
		return d.buildStartContext(ctx, queueStatus)
	}

	feedback, err := d.buildFeedback(ctx, nil)
	if err != nil {
		return "", err
	}

	built, err := d.buildPack(ctx, firewall.ContextOptions{}, d.measureStartReserve())
	if err != nil || built.Count == 0 {
		return feedback, err
	}

	text := joinSections(feedback, built.Markdown)
	if d.sizeLimit > 0 && d.req.caller.Protocol.MeasureContext(text) > d.sizeLimit {
		d.session.NeedsPack = true
		return feedback, nil
	}
	d.recordFacts(built.Facts...)
	return text, nil
}

func newStartEvent(req request) session.StartEvent {
	encoded, _ := json.Marshal(req.payload, agenthost.PayloadOptions(), json.Deterministic(true)) // it was decoded JSON
	return session.StartEvent{
		ConfiguredHost: req.configuredHost,
		PayloadHash:    primitive.Sum(string(encoded)),
		At:             time.Now(),
		HasTimestamp:   req.payload["timestamp"] != nil,
	}
}

// measureStartReserve returns the size that the start context needs beside the pack.
func (d *delivery) measureStartReserve() int {
	return len(formatUsageGuide(d.fw.Workspace.Subject())) + statusReserveChars
}

// buildStartContext returns the pack, the usage guide and the status lines, which start with queueStatus.
func (d *delivery) buildStartContext(ctx context.Context, queueStatus string) (string, error) {
	built, err := d.buildPack(ctx, firewall.ContextOptions{}, d.measureStartReserve())
	if err != nil {
		return "", err
	}
	d.recordFacts(built.Facts...)
	d.session.HasPack = true
	d.session.NeedsPack = false

	text := built.Markdown + formatUsageGuide(d.fw.Workspace.Subject()) + queueStatus
	status, err := d.fw.Reader.GetStatus(ctx)
	if err == nil && status.Unpushed > 0 {
		text += fmt.Sprintf("%d event(s) of this clone are unpushed; `dent8 sync` shares them.\n", status.Unpushed)
	}

	inboxItems, err := inbox.List(d.fw.Workspace.State)
	d.hook.warnOnError(err)
	if len(inboxItems) > 0 {
		text += fmt.Sprintf("%d refused proposal(s) wait in the inbox for a person to run `dent8 review`.\n",
			len(inboxItems))
	}

	d.session.StartContextBytes = len(strings.TrimSpace(text))
	return text, nil
}

// formatUsageGuide describes how an agent proposes a fact about subject. The sentences are declarative, because hosts
// classify imperatives in a hook's output as prompt injection.
func formatUsageGuide(subject string) string {
	return "\nA lasting fact is proposed by appending one JSON line to `" + config.QueuePath +
		"` at the root of the work tree: " +
		`{"subject": ` + safetext.QuoteMarkdown(subject) + `, "predicate": "gotcha", "value": "…"}. ` +
		"The predicates note, convention, gotcha and decision hold many values; others hold one.\n" +
		`"applies_to": ["dir/**"] limits it to those files. ` +
		`"cite": ["path#Name"] (or "path#text=…", "path:10-20") ` +
		`names the code that makes it true, to detect drift.` + "\n" +
		`With the right value, "op": "supersede" replaces an agent's fact, and "op": "contradict" disputes ` +
		`a person's, which no agent can replace. Among many values, "fact": "<id>" selects one; ` +
		"`dent8 search WORDS` finds facts and their ids.\n"
}

func formatLoadError(err error) string {
	reason, _ := safetext.Truncate(formatError(err), maxLoadErrorLength)
	return startHeading + "\n\nThis repository keeps its facts in dent8, but they could not be loaded: " +
		safetext.EscapeMarkdown(reason) + "\n"
}
