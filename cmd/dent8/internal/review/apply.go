package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// allNewItemsID is the ID with which [ActionSeen] selects every new fact.
const allNewItemsID = "all"

var (
	errItemChanged = errors.New("the item has changed since it was listed")
	errTipMoved    = errors.New("another write moved the log's tip")
)

// A Result describes the effect of an action.
type Result struct {
	result.Header
	// Item is the state of the item before the action.
	Item *Item `json:"item,omitempty"`
	// Writes is empty if the writes contain text that the caller may not see.
	Writes []*write.Result `json:"writes"`
	// IsShared is true if facts were marked as seen in the log.
	IsShared bool `json:"shared,omitzero"`
}

func newResult(item *Item, message string) *Result {
	applied := &Result{Header: result.NewHeader("review"), Item: item}
	applied.Message = message
	return applied
}

// Apply applies the action with the given name to each of itemIDs, in order. It applies none if an ID is invalid, and
// stops at the first rejection. argument is the number of a side or a fact, the new value, or "".
func (r *Reviewer) Apply(ctx context.Context, actionName string, itemIDs []string, argument string) (*Result, error) {
	items, err := r.listItems(ctx)
	if err != nil {
		return nil, err
	}
	if actionName == ActionSeen && slices.Equal(itemIDs, []string{allNewItemsID}) {
		return r.markSeen(ctx, filterNewItems(items))
	}

	var selected []*Item
	actions := map[*Item]Action{}
	for _, itemID := range itemIDs {
		item, err := findItem(items, itemID)
		if err != nil {
			return nil, err
		}
		if _, isRepeated := actions[item]; !isRepeated {
			selected = append(selected, item)
		}
		actions[item], err = item.findAction(actionName, argument)
		if err != nil {
			return nil, err
		}
	}

	switch {
	case len(selected) == 1:
		return r.applyAction(ctx, selected[0], actions[selected[0]])
	case actionName == ActionSeen:
		return r.markSeen(ctx, selected)
	}

	combined := newResult(nil, fmt.Sprintf("applied %s to %d items", actionName, len(selected)))
	for appliedCount, item := range selected {
		applied, err := r.applyAction(ctx, item, actions[item])
		if err != nil {
			coded := errcode.From(err)
			return nil, errcode.Errorf(coded.Code, "item %s, after %d of %d were applied: %s",
				item.ID, appliedCount, len(selected), coded.Message).WithHint("%s", coded.Hint)
		}
		combined.Status = applied.Status
		combined.Writes = append(combined.Writes, applied.Writes...)
	}
	return combined, nil
}

// findItem returns the item with the given ID, or else the only item about the fact with that ID.
func findItem(items []*Item, id string) (*Item, error) {
	var factItems []*Item
	isRequestedFact := func(details query.FactDetails) bool {
		return query.IsFactID(id) && strings.HasPrefix(details.FactID.String(), strings.ToLower(id))
	}
	for _, item := range items {
		if item.ID == id {
			return item, nil
		}
		if item.Proposal == nil && len(item.Facts) == 1 && isRequestedFact(item.Facts[0]) {
			factItems = append(factItems, item)
		}
	}
	if len(factItems) == 1 {
		return factItems[0], nil
	}

	const format = "no item has the ID %q: it was resolved, or has changed since it was listed"
	return nil, errcode.Errorf(errcode.NotFound, format, id).WithHint("`dent8 review --list` shows the current items")
}

// findAction returns the action of item with the given name and argument, or an error that lists its actions.
func (item *Item) findAction(name, argument string) (Action, error) {
	var commands []string
	for _, action := range item.Actions {
		acceptsArgument := name == ActionEdit || action.argument == argument
		if action.Name == name && acceptsArgument {
			action.argument = argument
			return action, nil
		}
		commands = append(commands, "`"+action.Command+"`")
	}

	requested := strings.TrimSpace(name + " " + argument)
	return Action{}, errcode.Errorf(errcode.InvalidArgument, "%s does not apply to item %s", requested, item.ID).
		WithHint("use %s", strings.Join(commands, " or "))
}

func (r *Reviewer) applyAction(ctx context.Context, item *Item, action Action) (*Result, error) {
	switch action.Name {
	case ActionSeen:
		return r.markSeen(ctx, []*Item{item})
	case ActionDrop:
		return newResult(item, "dropped from the inbox"), inbox.Remove(ctx, r.stateDir, item.Proposal.entry.ID)
	case actionApprove:
		return r.approveRequest(ctx, item)
	default:
		return r.applyWriteAction(ctx, item, action)
	}
}

func (r *Reviewer) approveRequest(ctx context.Context, item *Item) (*Result, error) {
	request := item.Request
	grant := admin.Grant{Source: request.Source, Holder: request.Holder, Ceiling: request.Ceiling}
	if _, err := r.fw.Admin.Approve(ctx, request.Fingerprint, grant, admin.Issuer{}); err != nil {
		return nil, err
	}
	return newResult(item, fmt.Sprintf("granted %s up to %s", request.Source, request.Ceiling)), nil
}

// applyWriteAction commits the writes of action, and removes an accepted proposal from the inbox.
func (r *Reviewer) applyWriteAction(ctx context.Context, item *Item, action Action) (*Result, error) {
	if err := r.resolveIdentity(ctx); err != nil {
		return nil, err
	}

	isWithheld := item.Proposal != nil && item.Proposal.Withheld
	writes, err := r.commitAction(ctx, item, action)
	if err != nil {
		mayQuoteWithheldText := isWithheld && !errors.Is(err, errItemChanged)
		if mayQuoteWithheldText {
			return nil, errcode.Errorf(errcode.From(err).Code, "the proposal was rejected again").
				WithHint("run `dent8 review` at a terminal to see why")
		}
		return nil, err
	}

	applied := newResult(item, "signed as "+r.identity.Source)
	applied.Status = errcode.StatusAccepted
	if !isWithheld && !slices.ContainsFunc(item.Facts, isNameHidden) {
		applied.Writes = writes
	}

	if item.Proposal == nil {
		return applied, nil
	}
	// The proposal is removed only after the commit, so that a crash cannot lose it.
	return applied, inbox.Remove(ctx, r.stateDir, item.Proposal.entry.ID)
}

// isNameHidden reports whether the name of a fact is quarantined and hidden from the caller.
func isNameHidden(details query.FactDetails) bool {
	return details.URI == ""
}

// commitAction commits the writes of action, provided that item is unchanged. It retries if the ref moves between that
// check and the commit.
func (r *Reviewer) commitAction(ctx context.Context, item *Item, action Action) ([]*write.Result, error) {
	const maxAttempts = 10

	if err := r.identity.Signer.Unlock(); err != nil {
		return nil, err
	}

	for range maxAttempts {
		writes, err := r.tryCommitAction(ctx, item, action)
		if !errors.Is(err, errTipMoved) {
			return writes, err
		}
	}

	const format = "cannot commit after %d attempts: %w"
	return nil, errcode.Errorf(errcode.StoreUnavailable, format, maxAttempts, errTipMoved).WithHint("try again")
}

// tryCommitAction makes one attempt of commitAction. It returns errTipMoved if the ref has moved.
func (r *Reviewer) tryCommitAction(ctx context.Context, item *Item, action Action) ([]*write.Result, error) {
	current, expectedTip, err := r.reloadItem(ctx, item)
	if err != nil {
		return nil, err
	}
	if current == nil || current.ID != item.ID {
		return nil, errcode.Errorf(errcode.NotFound, "%s was not applied: %w", action.Name, errItemChanged)
	}

	requests, err := r.buildRequests(ctx, current, action)
	if err != nil {
		return nil, err
	}
	for index := range requests {
		requests[index].Source = r.identity.Source
	}

	checkTip := func([]*write.Result, gitstore.ID) error {
		tip, err := r.fw.Workspace.Repo.ReadRef(firewall.Ref)
		if err != nil {
			return err
		}
		if tip != expectedTip {
			return errTipMoved
		}
		return nil
	}
	batch := firewall.Batch{Requests: requests, Signer: r.identity.Signer, Atomic: true, Prepared: checkTip}
	return r.fw.WriteAll(ctx, batch)
}

// resolveIdentity selects the reviewer's key once, without unlocking it. It rejects the agent key.
func (r *Reviewer) resolveIdentity(ctx context.Context) error {
	if r.identity != nil {
		return nil
	}

	selected, err := r.fw.Keys.ResolveSigner(ctx, "", workspace.OriginCaller)
	switch {
	case err != nil:
		return err
	case selected.AgentKey && r.isPerson:
		return errcode.Errorf(errcode.IdentityRejected, "you have no identity of your own in this log").
			WithHint("run `dent8 identity request human`")
	case selected.AgentKey:
		return errcode.Errorf(errcode.IdentityRejected, "a review is never signed with the agent key").
			WithHint("to sign as yourself, add `--as human`")
	}

	r.identity = selected
	return nil
}

// predictWrite returns the decision on request with the reviewer's key, which must have been resolved.
func (r *Reviewer) predictWrite(ctx context.Context, request firewall.Request) (*write.Result, error) {
	return r.fw.Writer.DryRunWithoutScan(ctx, request, r.identity.Signer)
}
