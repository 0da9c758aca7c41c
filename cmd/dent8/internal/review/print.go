package review

import (
	"cmp"
	"fmt"
	"strings"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/admin"
	"dent8/firewall/query"
	"dent8/firewall/write"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// Print prints the writes of the action, or its message if there are none.
func (r *Result) Print(p *terminal.Printer) {
	if len(r.Writes) == 0 {
		p.Line(terminal.Green.Apply("done: "), r.Message)
	}
	for _, written := range r.Writes {
		label := write.FormatLabel(written.Status)
		p.Line(terminal.Green.Apply(label), strings.TrimPrefix(written.Message, label))
	}
}

// An itemPrinter prints items as a heading and labeled fields.
type itemPrinter struct {
	out *terminal.Printer
	now primitive.Time
}

func (p itemPrinter) printField(name string, parts ...any) {
	label := terminal.Dim.Apply(fmt.Sprintf("  %-10s ", name))
	p.out.Line(append([]any{label}, parts...)...)
}

// printItem prints item. label, which is its ID or its position, starts the heading.
func (p itemPrinter) printItem(item *Item, label string) {
	heading := []any{terminal.Dim.Apply(label), "  ", terminal.Yellow.Apply(strings.Join(item.Reasons, ", ")), "  "}
	p.out.Line(append(heading, formatTitle(item)...)...)

	switch {
	case item.Request != nil:
		p.printGrantRequest(item.Request)
	case item.Proposal != nil:
		p.printProposal(item.Proposal)
		p.printCompetingFacts(item)
	case item.hasReason(query.ReasonContested):
		for index, side := range item.Facts {
			p.printFactValue(fmt.Sprintf("side %d", index+1), side)
			p.printFactDetails(side, "  ")
		}
	default:
		p.printFactValue("value", item.Facts[0])
		p.printFactDetails(item.Facts[0], "")
	}
}

// formatTitle returns the parts of the heading of item that follow its reasons.
func formatTitle(item *Item) []any {
	if item.Request != nil {
		return []any{"a key requests a grant for ", terminal.Bold.Apply(item.Request.Source)}
	}
	if item.Proposal != nil {
		return formatProposalTitle(item.Proposal)
	}

	for _, details := range item.Facts {
		if !isNameHidden(details) {
			return []any{terminal.Bold.Apply(details.Name().String())}
		}
	}
	return []any{terminal.Bold.Apply("fact " + item.Facts[0].FactID.Short())}
}

func (p itemPrinter) printGrantRequest(request *admin.Identity) {
	p.printField("key", terminal.Bold.Apply(request.Fingerprint))
	p.printField("holder", safetext.Quote(request.Holder), terminal.Dim.Apply("  (unverified)"))
	p.printField("requested", p.out.FormatTime(request.Since, p.now))
	p.printField("grant", "up to ", request.Ceiling, ", on every subject")
}

func (p itemPrinter) printCompetingFacts(item *Item) {
	for index, details := range item.Facts {
		label := "now"
		if item.isAmbiguousProposal() {
			label = fmt.Sprintf("fact %d", index+1)
		}
		p.printFactValue(label, details)
	}
}

func (p itemPrinter) printFactValue(label string, details query.FactDetails) {
	author := cmp.Or(details.Holder, details.Source)
	attribution := fmt.Sprintf("%s, %s, %s", details.Authority, author, p.out.FormatTime(details.RecordedAt, p.now))
	if !details.Believed {
		attribution += ", not believed"
	}
	p.printField(label, terminal.Bold.Apply(details.Value.Display), terminal.Dim.Apply("  ("+attribution+")"))
}

// printFactDetails prints the other fields that a promotion would sign, and the problems of the fact.
func (p itemPrinter) printFactDetails(details query.FactDetails, indent string) {
	for _, evidence := range details.Evidence {
		p.printField(indent+"evidence", evidence.Locator)
	}
	for _, cited := range details.Citations {
		if cited.Matches {
			p.printField(indent+"cites", cited)
		} else {
			p.printField(indent+"cites", cited, terminal.Red.Apply("  "+cited.DescribeReason()))
		}
	}
	if details.Drift != nil {
		p.printField(indent+"caused by", details.Drift.DescribeCommit())
		p.out.PrintDiff(indent+"    ", details.Drift.Diff)
	}
	if details.Basis != nil {
		p.printField(indent+"basis", details.Basis)
	}
	if details.ExpiresAt != nil {
		p.printField(indent+"expires", p.out.FormatTime(*details.ExpiresAt, p.now))
	}

	if details.Taint != "" {
		p.printField(indent+"tainted", terminal.Red.Apply(details.Taint))
	}
	for _, mark := range details.Marks {
		p.printField(indent+"flagged", terminal.Red.Apply(mark.Summary))
	}
	if details.QuarantineReason != "" {
		p.printField(indent+"quarantined", terminal.Red.Apply(details.QuarantineReason))
	}
}
