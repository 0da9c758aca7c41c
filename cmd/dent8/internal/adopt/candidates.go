package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dent8/cmd/dent8/internal/export"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/instructions"
	"dent8/firewall/instructions/rules"
	"dent8/firewall/query"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A candidate is one rule of a file, and the decision on it.
type candidate struct {
	rule    rules.Rule
	request firewall.Request
	// verdict is the firewall's latest result. It is nil if the rule is not submitted.
	verdict *write.Result
	// original is an earlier candidate with the same content, whose decision this one shares.
	original *candidate
	// isKnown is true if the log contained the rule before this adoption.
	isKnown bool
	// keepReason is why the rule stays in its file, or "". keepCode is set if the firewall refused the rule.
	keepReason string
	keepCode   errcode.Code
}

// getDecision returns the candidate that records the decision on c.
func (c *candidate) getDecision() *candidate {
	if c.original != nil {
		return c.original
	}
	return c
}

func (c *candidate) isMoved() bool {
	return c.getDecision().keepReason == ""
}

// A contentKey identifies a rule in the log.
type contentKey struct {
	text    string
	heading string
	scope   string
}

func newContentKey(text, heading string, appliesTo []string) contentKey {
	return contentKey{text: text, heading: heading, scope: strings.Join(appliesTo, "\x00")}
}

// getContentKey uses the heading and scope as the firewall normalized them.
func (c *candidate) getContentKey() contentKey {
	return newContentKey(c.request.Value.Text, c.verdict.Heading, c.verdict.AppliesTo)
}

// evaluateRules creates the candidates, and decides on them in a dry run.
func (p *Plan) evaluateRules(ctx context.Context) error {
	originals := map[contentKey]*candidate{}
	for _, file := range p.files {
		generatedRanges := listGeneratedRanges(file)
		for _, rule := range file.document.Rules {
			c := &candidate{rule: rule, request: p.newRequest(file.path, rule)}
			file.rules = append(file.rules, c)

			key := newContentKey(rule.Text, trimFileTitle(rule.Heading), rule.AppliesTo)
			containsRule := func(lines rules.Range) bool { return lines.Contains(rule.Line) }
			switch {
			case slices.ContainsFunc(generatedRanges, containsRule):
				c.keepReason = "in a block that another tool generates"
			case p.hasLiveImport(file, rule):
				c.keepReason = "contains an @ import, which works only in a file"
			case originals[key] != nil:
				c.original = originals[key]
			default:
				originals[key] = c
			}
		}
	}

	if err := p.submitRules(ctx, true); err != nil {
		return err
	}
	authorities, err := p.listBelievedRules(ctx)
	if err != nil {
		return err
	}
	for _, c := range p.listNewRules() {
		c.isKnown = authorities[c.getContentKey()] >= max(p.signer.Authority, export.DefaultFloor)
	}
	return nil
}

func (p *Plan) newRequest(path string, rule rules.Rule) firewall.Request {
	return firewall.Request{
		Subject:   p.firewall.Workspace.Subject(),
		Predicate: instructions.RulePredicate,
		Value:     fact.Text(rule.Text),
		Heading:   rule.Heading,
		AppliesTo: rule.AppliesTo,
		Evidence:  []string{fmt.Sprintf("adopted from %s:%d", path, rule.Line)},
	}
}

// trimFileTitle removes a first title such as "CLAUDE.md", in which two copies of one file often differ.
func trimFileTitle(heading string) string {
	title, rest, _ := strings.Cut(heading, rules.HeadingSeparator)
	if rules.IsFile(title) {
		return rest
	}
	return heading
}

// listNewRules returns, in order, the candidates that the adoption adds to the log.
func (p *Plan) listNewRules() []*candidate {
	var candidates []*candidate
	for _, file := range p.files {
		for _, c := range file.rules {
			if c.original == nil && c.keepReason == "" && !c.isKnown {
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

// submitRules submits the new rules as one batch, and keeps those that the firewall refuses.
func (p *Plan) submitRules(ctx context.Context, isDryRun bool) error {
	candidates := p.listNewRules()
	if len(candidates) == 0 {
		return nil
	}

	// The warning that rules exceed the start pack does not apply, because the root block has all unscoped rules.
	batch := firewall.Batch{DryRun: isDryRun, SkipInbox: true, SkipAfterCommit: true}
	for _, c := range candidates {
		batch.Requests = append(batch.Requests, c.request)
	}
	verdicts, err := p.firewall.WriteAll(ctx, batch)
	if err != nil {
		return err
	}

	for index, c := range candidates {
		c.verdict = verdicts[index]
		switch {
		case !c.verdict.Accepted:
			c.keepReason = c.verdict.Message
			c.keepCode = c.verdict.Code
		case c.verdict.ExpiresAt != 0:
			c.keepReason = "the policy for " + instructions.RulePredicate + " would make the fact expire"
		}
	}
	return nil
}

// writeRules signs the new rules, and keeps every rule that an agent would not receive from the log afterwards.
func (p *Plan) writeRules(ctx context.Context) error {
	if err := p.submitRules(ctx, false); err != nil {
		return err
	}
	authorities, err := p.listBelievedRules(ctx)
	if err != nil {
		return err
	}

	for _, file := range p.files {
		for _, c := range file.rules {
			if c.original == nil && c.keepReason == "" && authorities[c.getContentKey()] < export.DefaultFloor {
				c.keepReason = "the fact is in the log, but is not believed or is quarantined"
			}
		}
	}
	return nil
}

// listBelievedRules returns the authority of each rule that an agent can receive.
func (p *Plan) listBelievedRules(ctx context.Context) (map[contentKey]primitive.Level, error) {
	name, err := export.GetRuleName(p.firewall)
	if err != nil {
		return nil, err
	}
	filter := query.Filter{Kind: name.Subject.Kind, Key: name.Subject.Key, Predicate: name.Predicate}
	believed, err := p.firewall.Reader.ListBelieved(ctx, filter)
	if err != nil {
		return nil, err
	}

	authorities := map[contentKey]primitive.Level{}
	for _, f := range believed.Facts {
		authorities[newContentKey(f.Value.Text, f.Heading, f.AppliesTo)] = f.Authority
	}
	return authorities, nil
}

// predictEntries returns the entries that the new unscoped rules will add to the root block.
func (p *Plan) predictEntries() []instructions.Entry {
	placeholderID := strings.Repeat("0", export.IDDigits)
	var entries []instructions.Entry
	for _, c := range p.listNewRules() {
		if c.verdict.IsScoped() {
			continue
		}
		entries = append(entries, instructions.Entry{
			Name:      primitive.Name{Subject: c.verdict.Subject, Predicate: c.verdict.Predicate},
			Value:     c.request.Value,
			FactID:    placeholderID,
			EventHash: placeholderID,
			Authority: max(c.verdict.Authority, export.DefaultFloor),
			Source:    c.verdict.Source,
			Heading:   c.verdict.Heading,
			IsRule:    true,
		})
	}
	return entries
}
