package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// causesDrift reports whether the checked change is the reason why a fact is drifted.
func (c *checkRun) causesDrift(ctx context.Context, v *view.View, drifted *result.Fact) bool {
	before := c.change.Before
	if before == nil {
		return true
	}

	stream := v.Stream(drifted.Name().Stream())
	f := stream.Fact(drifted.FactID)
	if _, verdict := before.CheckSets(ctx, f.CitationSets()); verdict == citation.VerdictMatches {
		return true
	}

	statuses, _ := v.CheckCitations(f)
	isIntroduced := func(status citation.Status) bool {
		return !status.Matches && c.change.IntroducesCitation(status.Citation)
	}
	return slices.ContainsFunc(statuses, isIntroduced) || v.FindMatchingPredecessor(before, stream, f) != nil
}

// locateDrift sets the location, text and fixes of the finding about a drifted fact, unless its citations are hidden.
func (c *checkRun) locateDrift(v *view.View, drifted *result.Fact, finding *CheckFinding) {
	mismatched, ok := drifted.FindDriftedCitation()
	if !ok {
		return
	}
	finding.File = mismatched.Path
	finding.Line = mismatched.From
	finding.EndLine = mismatched.To
	finding.Drift = v.ExplainDrift(drifted)

	f := v.Stream(drifted.Name().Stream()).Fact(drifted.FactID)
	statuses, _ := v.CheckCitations(f)
	var citeFlags []string
	hasLostCitation := false
	for _, status := range statuses {
		updated, err := v.UpdateCitation(status.Citation)
		if err != nil {
			hasLostCitation = true
			continue
		}
		if updated.IsMention() {
			continue
		}

		citeFlags = append(citeFlags, "--cite "+c.ws.FormatCiteArgument(updated))
		if status.Path == mismatched.Path && status.From == mismatched.From {
			finding.File = updated.Path
			finding.Line = updated.From
			finding.EndLine = updated.To
		}
	}
	if hasLostCitation {
		citeFlags = append(citeFlags, "--cite PATH:LINES")
	}

	finding.Text = fmt.Sprintf("%s = %s (fact %s, %s) %s",
		f.Name, drifted.Value.Abbreviate(), f.ID.Short(), f.Authority, describeMismatch(mismatched))
	finding.Fixes = c.listDriftFixes(f, strings.Join(citeFlags, " "), hasLostCitation)
}

func describeMismatch(mismatched result.Citation) string {
	subject := "cites content"
	switch mismatched.Kind {
	case fact.AnchorMention:
		subject = "names a path"
	case fact.AnchorExists:
		subject = "cites a path"
	}

	if slices.Contains([]string{citation.Changed, citation.Deleted, citation.Renamed}, mismatched.Reason) {
		return subject + " that was " + mismatched.DescribeReason()
	}
	return subject + " that is " + mismatched.Reason
}

// listDriftFixes returns the commands that resolve a drift. citeFlags cite the current content. hasLostCitation is true
// if the user must complete one of them.
func (c *checkRun) listDriftFixes(f *belief.Fact, citeFlags string, hasLostCitation bool) []Fix {
	name := safetext.QuoteShell(f.Subject.String()) + " " + safetext.QuoteShell(f.Predicate)
	if strings.HasPrefix(f.Subject.String(), "-") || strings.HasPrefix(f.Predicate, "-") {
		name = f.URI()
	}

	flags := " --fact " + f.ID.Short()
	switch {
	case f.Authority == primitive.Low:
	case c.ws.IsAgent():
		command := "dent8 contradict " + name + " NEW_VALUE" + flags + " " + citeFlags
		return []Fix{{Purpose: "if it is wrong now, dispute it", Command: command}}
	case f.Authority == primitive.Medium: // the source may be CI, whose key no person has
		flags += " --as " + primitive.SourceName(primitive.SourceHuman)
	default:
		flags += " --as " + safetext.QuoteShell(primitive.SourceName(f.Source))
	}

	confirm := Fix{Purpose: "confirm", Command: "dent8 reinforce " + name + flags}
	replace := Fix{Purpose: "replace", Command: "dent8 supersede " + name + " NEW_VALUE" + flags + " " + citeFlags}
	if !hasLostCitation { // a reinforcement updates the citations by itself
		return []Fix{confirm, replace}
	}
	confirm.Command += " " + citeFlags
	return []Fix{confirm, replace, {Purpose: "withdraw", Command: "dent8 expire " + name + flags}}
}
