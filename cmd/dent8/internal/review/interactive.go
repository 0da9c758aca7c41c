package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"dent8/cmd/dent8/internal/terminal"
	"dent8/internal/errcode"
)

// An interactiveSession is a review at a terminal.
type interactiveSession struct {
	reviewer    *Reviewer
	out         *terminal.Printer
	printer     itemPrinter
	prompter    terminal.Prompter
	adaptAdvice func(string) string

	skippedIDs    map[string]bool
	appliedCount  int
	hasChangedLog bool
}

// RunInteractive displays each item and applies the action that one keystroke selects. Each action is durable before
// the next item is displayed, so quitting loses nothing. It returns [terminal.ErrInterrupted] for Ctrl-C.
// adaptAdvice rewrites the commands in a hint for the working directory.
func (r *Reviewer) RunInteractive(
	ctx context.Context, out *terminal.Printer, prompter terminal.Prompter, adaptAdvice func(string) string,
) error {
	session := &interactiveSession{
		reviewer:    r,
		out:         out,
		printer:     itemPrinter{out: out},
		prompter:    prompter,
		adaptAdvice: adaptAdvice,
		skippedIDs:  map[string]bool{},
	}

	reviewErr := session.reviewAllItems(ctx)
	session.printTotals(ctx)
	flushErr := out.Flush()

	hasQuit := errors.Is(reviewErr, io.EOF)
	if reviewErr != nil && !hasQuit {
		return reviewErr
	}
	return flushErr
}

// reviewAllItems reviews the items in rounds until none is left, because an action can create new items: a retraction
// taints derived facts. It returns [io.EOF] if the person quits.
func (s *interactiveSession) reviewAllItems(ctx context.Context) error {
	items, err := s.listUnskippedItems(ctx)
	if err != nil {
		return err
	}
	s.out.Line(formatSummary(items))
	if len(items) == 0 {
		return nil
	}
	s.printIdentity(ctx)

	for {
		if err := s.reviewItems(ctx, items); err != nil {
			return err
		}

		items, err = s.listUnskippedItems(ctx)
		if err != nil || len(items) == 0 {
			return err
		}
		s.out.Line()
		s.out.Line(formatSummary(items))
	}
}

func (s *interactiveSession) listUnskippedItems(ctx context.Context) ([]*Item, error) {
	items, err := s.reviewer.listItems(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item *Item) bool { return s.skippedIDs[item.ID] }), nil
}

// reviewItems runs one round.
func (s *interactiveSession) reviewItems(ctx context.Context, items []*Item) error {
	for index := range items {
		label := fmt.Sprintf("%d/%d", index+1, len(items))
		isRoundComplete, err := s.reviewNextItem(ctx, items[index:], label)
		if err != nil || isRoundComplete {
			return err
		}
	}
	return nil
}

// reviewNextItem prompts until the first of remaining is resolved or skipped. It displays the item again if it changes.
// isRoundComplete is true if the person marked all of remaining as seen.
func (s *interactiveSession) reviewNextItem(
	ctx context.Context, remaining []*Item, label string,
) (isRoundComplete bool, err error) {
	var displayedID string
	for {
		item, _, err := s.reviewer.reloadItem(ctx, remaining[0])
		if err != nil || item == nil {
			return false, err
		}
		if item.ID != displayedID {
			s.displayItem(ctx, item, label)
			for _, similar := range selectGroup(remaining)[1:] {
				s.printer.printFactValue("similar", similar.Facts[0])
			}
			displayedID = item.ID
		}

		action, isSelected, err := s.promptForAction(item, remaining)
		if err != nil {
			return false, err
		}
		if !isSelected {
			continue
		}
		if action.Name == actionSkip {
			s.skippedIDs[item.ID] = true
			return false, nil
		}

		err = s.applyAction(ctx, item, action, remaining)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if err == nil {
			return action.Name == actionSeenAll, nil
		}
		s.printError(err)
	}
}

func (s *interactiveSession) displayItem(ctx context.Context, item *Item, label string) {
	s.printer.now = s.reviewer.fw.Workspace.Now()
	s.out.Line()
	s.printer.printItem(item, label)
	s.printItemContext(ctx, item)
}

// applyAction applies action to item, or to several of remaining, and prints the result.
func (s *interactiveSession) applyAction(ctx context.Context, item *Item, action Action, remaining []*Item) error {
	var applied *Result
	var err error
	switch action.Name {
	case actionSeenGroup:
		applied, err = s.reviewer.markSeen(ctx, selectGroup(remaining))
	case actionSeenAll:
		applied, err = s.reviewer.markSeen(ctx, filterNewItems(remaining))
	default:
		applied, err = s.reviewer.applyAction(ctx, item, action)
	}
	if err != nil {
		return err
	}

	s.appliedCount++
	if len(applied.Writes) > 0 || applied.IsShared || action.Name == actionApprove {
		s.hasChangedLog = true
	}
	applied.Print(s.out)
	return nil
}

// printIdentity prints the identity that signs the actions, or the reason why there is none.
func (s *interactiveSession) printIdentity(ctx context.Context) {
	if err := s.reviewer.resolveIdentity(ctx); err != nil {
		s.printError(err)
		return
	}

	signer := s.reviewer.identity
	s.out.Line(terminal.Dim.Apply(fmt.Sprintf("you sign as %s (%s, %s)", signer.Holder, signer.Source, signer.Authority)))
}

func (s *interactiveSession) printError(err error) {
	coded := errcode.From(err)
	s.out.Line(terminal.Red.Apply("error: "), coded.Message)
	if coded.Hint != "" {
		s.out.Line(terminal.Cyan.Apply("hint: "), s.adaptAdvice(coded.Hint))
	}
}

// printTotals prints the numbers of resolved and skipped items, and suggests a sync if the log has changed.
func (s *interactiveSession) printTotals(ctx context.Context) {
	if s.appliedCount+len(s.skippedIDs) > 0 {
		s.out.Line()
		s.out.Linef("%d done, %d skipped", s.appliedCount, len(s.skippedIDs))
	}

	remotes, _ := s.reviewer.fw.Workspace.Repo.ListRemotes(ctx) // an error only omits the suggestion
	if s.hasChangedLog && len(remotes) > 0 {
		s.out.Line(terminal.Cyan.Apply("next: "), s.adaptAdvice("run `dent8 sync` to share it"))
	}
}
