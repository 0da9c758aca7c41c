package agent

import (
	"context"
	"fmt"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/capture"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const (
	feedbackTitle = "## Fact updates (dent8)\n\n"
	// maxFeedbackBytes limits the feedback of one event. The rest follows with the next event.
	maxFeedbackBytes = 4000

	maxExcerptChars     = 80
	maxReplacementChars = 300
	maxReasonChars      = 300

	driftAdvice = `If such a fact is still true, "op": "reinforce" with a new "cite" confirms it. ` +
		`If not, "supersede" corrects an agent's fact, and "contradict" disputes a person's.` + "\n"
)

// A feedback is a list of changes, within maxFeedbackBytes. Its sentences are declarative, because hosts classify
// imperatives in a hook's output as prompt injection.
type feedback struct {
	items  strings.Builder
	isFull bool
}

// addItem adds item if it and all earlier items fit, and reports whether it did.
func (f *feedback) addItem(item string) bool {
	const capacity = maxFeedbackBytes - len(feedbackTitle) - len(driftAdvice) - len("\n")

	line := "- " + item + "\n"
	f.isFull = f.isFull || f.items.Len() > 0 && f.items.Len()+len(line) > capacity
	if !f.isFull {
		f.items.WriteString(line)
	}
	return !f.isFull
}

// buildFeedback returns what has changed since the agent received its facts, or "". changedPaths are the files that the
// event changed.
func (d *delivery) buildFeedback(ctx context.Context, changedPaths []string) (string, error) {
	updates, err := d.fw.Reader.ListUpdates(ctx, query.UpdateOptions{
		Facts:        d.session.Facts,
		LogVersion:   d.session.LogVersion,
		ChangedPaths: changedPaths,
		DriftedIDs:   d.session.DriftedIDs,
	})
	if err != nil {
		return "", err
	}

	var list feedback
	d.addClosedFacts(&list, updates)
	advice := d.addDriftedFacts(&list, updates)
	for len(d.session.Notices) > 0 && list.addItem(d.session.Notices[0]) {
		d.session.Notices = d.session.Notices[1:]
	}

	if list.items.Len() == 0 {
		return "", nil
	}
	return joinSections(feedbackTitle+list.items.String(), advice), nil
}

func (d *delivery) addClosedFacts(list *feedback, updates *query.Updates) {
	for _, closed := range updates.Closed {
		if !closed.IsRestated && !list.addItem(formatClosedFact(closed)) {
			return // LogVersion is unchanged, so the next event finds the remaining facts
		}

		d.session.RemoveFact(closed.ID)
		if closed.Replacement != nil {
			d.recordFacts(closed.Replacement)
		}
	}

	if d.session.LogVersion != updates.LogVersion {
		d.session.LogVersion = updates.LogVersion
		d.session.QueriedFiles = nil
	}
}

// addDriftedFacts returns the advice for the facts that it added, or "".
func (d *delivery) addDriftedFacts(list *feedback, updates *query.Updates) (advice string) {
	for _, id := range updates.RestoredIDs {
		d.session.SetDrifted(id, false)
	}

	for _, described := range updates.Drifted {
		cited, _ := described.FindDriftedCitation()
		item := fmt.Sprintf("%s %s cites %s, which just changed.", formatName(described.Name()),
			formatFact(described), formatExcerpt(cited.String(), maxExcerptChars*2))
		if !list.addItem(item) {
			break
		}

		d.recordFacts(described)
		advice = driftAdvice
	}
	return advice
}

func formatClosedFact(closed query.ClosedFact) string {
	subject := formatName(closed.Stream.Name())
	if !closed.Value.IsZero() {
		subject += " " + pack.FormatInlineValue(closed.Value, maxExcerptChars)
	}
	subject += " [" + closed.ID.Short() + "]"

	switch {
	case closed.Lifecycle == belief.Retracted:
		return subject + " was retracted."
	case closed.Replacement != nil:
		return subject + " was superseded by " + formatFact(closed.Replacement) + "."
	case closed.Lifecycle == belief.Superseded:
		return subject + " was superseded."
	}
	return subject + " is no longer in effect."
}

func formatName(name primitive.Name) string {
	return formatExcerpt(name.Subject.String(), maxExcerptChars) + " `" + name.Predicate + "`"
}

// formatFact returns the value of described, with its ID, provenance and markers.
func formatFact(described *result.Fact) string {
	text := fmt.Sprintf("%s [%s]  (authority: %s, source: %s)",
		pack.FormatInlineValue(described.Value.Value, maxReplacementChars), described.FactID.Short(),
		described.Authority, described.Source)
	if described.IsScoped() {
		text += " [applies to: " + formatExcerpt(strings.Join(described.AppliesTo, ", "), maxExcerptChars) + "]"
	}

	markers := described.Markers()
	if described.Authority == primitive.Low {
		markers = append(markers, "unreviewed")
	}
	for _, marker := range markers {
		text += " [" + marker + "]"
	}
	return text
}

func formatExcerpt(text string, maxChars int) string {
	excerpt, omittedCount := safetext.Truncate(text, maxChars)
	if omittedCount > 0 {
		excerpt += "…"
	}
	return pack.EscapeInline(excerpt)
}

// formatProposalNotice returns what the agent must know about the outcome of a queued proposal, or "".
func formatProposalNotice(line capture.LineResult) string {
	subject := fmt.Sprintf("The queued proposal on line %d", line.Line)
	if line.Name.Predicate != "" && line.Name.Validate() == nil {
		subject = "The queued proposal for " + formatName(line.Name)
	}

	switch {
	case line.Status == errcode.StatusContested && line.Op == fact.Assert:
		return subject + ` conflicts with an earlier value, so both are contested. "op": "supersede" replaces a value.`
	case line.Status == errcode.StatusAccepted || line.Status == errcode.StatusContested:
		return ""
	}

	// A colon after "authority" would be escaped, as an imitation of a fact's provenance.
	reason := strings.TrimSuffix(strings.TrimPrefix(line.Message, write.RejectionPrefix), ".")
	reason = strings.ReplaceAll(reason, "authority: ", "authority; ")
	return fmt.Sprintf("%s was refused (%s): %s. It is in the inbox, for a person to review.",
		subject, line.Code, formatExcerpt(reason, maxReasonChars))
}
