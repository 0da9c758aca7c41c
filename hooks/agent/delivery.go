package agent

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"dent8/firewall"
	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/hooks/agent/session"
	"dent8/internal/agenthost"
	"dent8/internal/primitive"
)

// The numbers of characters after which an agent session gets no more facts for tasks, until its next compaction. The
// limits are separate, so that neither rules nor facts of low authority can use up that of another group.
const (
	maxReviewedChars   = 30000
	maxRuleChars       = 30000
	maxUnreviewedChars = 6000
)

// A delivery builds the context that one start, prompt or tool event adds, and records it in the agent session.
type delivery struct {
	hook    Hook
	req     request
	fw      *firewall.Firewall
	session *session.Session
	// sizeLimit is the host's limit for this event, or 0.
	sizeLimit int
	// deliveredIDs are the facts in the context of this event.
	deliveredIDs []primitive.Hash
}

// deliverContext locks the record of the agent session, and returns the text that build creates.
func (h Hook) deliverContext(
	ctx context.Context, req request, build func(*delivery, context.Context) (string, error),
) (string, error) {
	startTime := time.Now()
	d := &delivery{hook: h, req: req, sizeLimit: req.caller.Protocol.GetContextLimit(h.Subcommand)}
	d.session = h.openSession(ctx, req)
	defer func() { h.warnOnError(d.session.Close()) }()

	var err error
	d.fw, err = h.openFirewall(d.selectDirectory())
	if err != nil {
		return "", err
	}

	if h.Subcommand == agenthost.Start {
		d.fw.Syncer.JoinIfPinned(ctx, h.Executable)
	}
	if h.Subcommand != agenthost.Tool {
		defer d.fw.Syncer.RefreshIfStale(h.Executable)
	}

	marker := req.caller.Protocol.CompactionMarker
	if marker != "" && d.session.DetectCompaction(req.payload.TranscriptPath(), marker) {
		d.session.Context = session.Context{NeedsPack: true}
	}

	text, err := build(d, ctx)
	d.session.LastEventAt = startTime
	if err == nil {
		h.warnOnError(d.recordUsage(text))
	}
	return text, err
}

// openSession returns the record of the agent that caused the event. Without a session ID, or on an error, it returns
// an empty record that is not stored, because a repeated fact costs less than a missing one.
func (h Hook) openSession(ctx context.Context, req request) *session.Session {
	key := req.payload.AgentKey()
	if key == "" {
		return &session.Session{IsNew: true}
	}

	opened, err := session.Open(ctx, req.repo, key)
	if err != nil {
		h.warnOnError(err)
		return &session.Session{IsNew: true}
	}
	return opened
}

// selectDirectory returns the directory in which the agent session started, unless the agent has left that work tree.
// The host has loaded the instruction files of that directory, and not those of a tool call's own directory.
func (d *delivery) selectDirectory() string {
	startDirectory := d.session.Directory
	if startDirectory != "" && startDirectory != d.req.directory {
		repo, err := gitstore.Open(startDirectory, d.hook.Env)
		if err == nil && repo.WorkTree == d.req.repo.WorkTree {
			return startDirectory
		}
	}

	d.session.Directory = d.req.directory
	return d.req.directory
}

// buildTurnContext returns the context for a prompt or tool event: the start pack if a compaction has removed it, the
// feedback, and the result of buildTaskPack. changedPaths are the files that the event changed.
func (d *delivery) buildTurnContext(
	ctx context.Context, changedPaths []string, buildTaskPack func() (string, error),
) (string, error) {
	if !d.session.ResetEvent.HasTimestamp {
		d.session.ResetEvent = session.StartEvent{}
	}
	d.hook.warnOnError(d.flushOwnQueue(ctx))

	var startContext string
	if d.session.NeedsPack {
		var err error
		startContext, err = d.buildStartContext(ctx, "")
		if err != nil || d.sizeLimit > 0 { // the start context may use the whole limit
			return startContext, err
		}
	}

	feedback, err := d.buildFeedback(ctx, changedPaths)
	if err != nil {
		return startContext, err
	}

	taskPack, err := buildTaskPack()
	return joinSections(startContext, feedback, taskPack), err
}

// buildTaskPack returns the facts and rules for options that the agent has not received, within its session's limits.
func (d *delivery) buildTaskPack(ctx context.Context, options firewall.ContextOptions) (string, error) {
	if d.session.ReviewedChars >= maxReviewedChars {
		return "", nil
	}
	options.OmitLowFacts = d.session.UnreviewedChars >= maxUnreviewedChars
	options.OmitRules = d.session.RuleChars >= maxRuleChars
	options.Host = d.req.caller

	built, err := d.buildPack(ctx, options, maxFeedbackBytes+len("\n"))
	if err != nil {
		return "", err
	}

	d.recordFacts(built.Facts...)
	for _, rule := range built.Rules {
		d.session.Delivered = append(d.session.Delivered, rule.ID)
	}

	reviewed, rules, unreviewed := pack.SplitGroups(built.Markdown)
	d.session.RuleChars += utf8.RuneCountInString(rules)
	d.session.ReviewedChars += utf8.RuneCountInString(reviewed)
	d.session.UnreviewedChars += utf8.RuneCountInString(unreviewed)
	return built.Markdown, nil
}

// buildPack returns the pack for options without the facts that the agent has received. It leaves reservedSize of
// the host's limit unused.
func (d *delivery) buildPack(
	ctx context.Context, options firewall.ContextOptions, reservedSize int,
) (*query.ContextResult, error) {
	options.Markdown = true
	options.WasDelivered = d.session.WasDelivered
	options.MeasureSize = d.req.caller.Protocol.MeasureContext
	if d.sizeLimit > 0 {
		options.HostLimit = d.sizeLimit - reservedSize
	}
	return d.fw.Context(ctx, options)
}

func (d *delivery) recordFacts(facts ...*result.Fact) {
	for _, described := range facts {
		d.deliveredIDs = append(d.deliveredIDs, described.FactID)
		d.session.AddFact(query.NewTrackedFact(described))
		d.session.SetDrifted(described.FactID, described.IsDrifted())
	}
}

// joinSections joins the non-empty sections with blank lines.
func joinSections(sections ...string) string {
	var joined strings.Builder
	for _, section := range sections {
		if section != "" && joined.Len() > 0 {
			joined.WriteString("\n")
		}
		joined.WriteString(section)
	}
	return joined.String()
}
