package review

import (
	"context"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// A Listing contains the items, for a caller that is not interactive.
type Listing struct {
	result.Header
	Count int     `json:"count"`
	Items []*Item `json:"items"`

	now primitive.Time
}

// List returns the items, the most urgent first. If identityName is not "", the commands that write specify it in --as.
func (r *Reviewer) List(ctx context.Context, identityName string) (*Listing, error) {
	items, err := r.listItems(ctx)
	if err != nil {
		return nil, err
	}

	for _, item := range items {
		for index, action := range item.Actions {
			sharesMark := action.Name == ActionSeen && item.hasReason(query.ReasonNew)
			if identityName != "" && (action.writesFacts() || sharesMark) {
				item.Actions[index].Command += " --as " + safetext.QuoteShell(identityName)
			}
		}
	}

	listing := &Listing{Header: result.NewHeader("review"), Count: len(items), Items: items, now: r.fw.Workspace.Now()}
	listing.Message = formatSummary(items)
	return listing, nil
}

// Print prints the items with their commands. adaptAdvice is as for [Reviewer.RunInteractive].
func (l *Listing) Print(p *terminal.Printer, adaptAdvice func(string) string) {
	const maxNewItems = 50
	omittedCount := max(len(filterNewItems(l.Items))-maxNewItems, 0) // new items are sorted last

	printer := itemPrinter{out: p, now: l.now}
	for _, item := range l.Items[:len(l.Items)-omittedCount] {
		printer.printItem(item, item.ID)
		if item.Group != "" && item.Group != item.ID {
			printer.printField("similar to", item.Group)
		}
		for _, action := range item.Actions {
			p.Line(terminal.Cyan.Apply("  $ "), action.Command)
		}
		p.Line()
	}

	if omittedCount > 0 {
		advice := adaptAdvice("-o json lists them, and `dent8 review seen all` clears them")
		p.Linef("and %d more new fact(s): %s", omittedCount, advice)
	}
	p.Line(l.Message)
}
