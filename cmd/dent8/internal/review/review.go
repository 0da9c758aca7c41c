// Package review lists the items that need a person's decision, and applies that decision. The items are inbox
// proposals, grant requests, conflicts, facts that are quarantined or flagged, and agents' new facts.
//
// Every change to the log uses the firewall's write path and is signed with the reviewer's key. An item's ID is a hash
// of the facts that it concerns, so an action on an item that has changed since it was listed is rejected. Only a
// person at a terminal receives text that is quarantined or that a scanner rejected.
//
// A new fact that a person above low marks as seen is recorded in the log. Other seen items are local to one clone.
package review

import (
	"context"
	"slices"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/proposal"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/firewall/signing"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Reviewer lists and resolves the review items of one clone.
type Reviewer struct {
	// Filter, if it is restrictive, selects facts, and omits the inbox and the grant requests.
	Filter query.Filter

	fw       *firewall.Firewall
	stateDir state.Dir
	// isPerson is true if the caller may see text that no scanner has passed.
	isPerson bool
	// identity is resolved on first use, and then signs every write.
	identity *signing.StatusResult
}

// NewReviewer returns a reviewer for fw. isPerson specifies whether the output goes only to a person at a terminal.
func NewReviewer(fw *firewall.Firewall, isPerson bool) *Reviewer {
	return &Reviewer{fw: fw, stateDir: state.ForRepo(fw.Workspace.Repo), isPerson: isPerson}
}

// listItems returns all items, sorted by the priority of their first reason.
func (r *Reviewer) listItems(ctx context.Context) ([]*Item, error) {
	if r.Filter.IsRestrictive() {
		items, _, err := r.loadItems(ctx, nil, nil)
		if err != nil {
			return nil, err
		}
		return items, r.sortItems(items)
	}

	inboxEntries, err := inbox.List(r.stateDir)
	if err != nil {
		return nil, err
	}
	items, _, err := r.loadItems(ctx, inboxEntries, nil)
	if err != nil {
		return nil, err
	}
	requestItems, err := r.listGrantRequests(ctx)
	if err != nil {
		return nil, err
	}
	items = append(items, requestItems...)

	return items, r.sortItems(items)
}

// loadItems returns the items for inboxEntries and for the streams that includesStream selects, or for all streams if
// it is nil. It also returns the tip at which they were read.
func (r *Reviewer) loadItems(
	ctx context.Context, inboxEntries []inbox.Item, includesStream func(primitive.Stream) bool,
) ([]*Item, gitstore.ID, error) {
	options := query.ReviewOptions{IncludesStream: includesStream, Filter: r.Filter, HideQuarantined: !r.isPerson}
	var proposals []*Proposal
	for _, entry := range inboxEntries {
		parsed := r.newProposal(entry)
		proposals = append(proposals, parsed)
		options.Proposals = append(options.Proposals, parsed.request)
	}

	queue, err := r.fw.Reader.LoadReviewQueue(ctx, options)
	if err != nil {
		return nil, "", err
	}
	seenKeys, err := r.loadSeenKeys()
	if err != nil {
		return nil, "", err
	}

	var items []*Item
	for index, parsed := range proposals {
		if queue.Redacted[index] {
			parsed = &Proposal{Code: errcode.RetractedValue, At: parsed.At, entry: parsed.entry}
		}
		item := &Item{Reasons: []string{reasonInbox}, Facts: queue.CompetingFacts[index], Proposal: parsed}
		item.assignIDAndActions(parsed.entry.ID)
		items = append(items, item)
	}

	for _, entry := range queue.Entries {
		item := &Item{Facts: entry.Facts, factSelector: entry.Selector}
		isSeen := func(reason string) bool { return seenKeys[item.computeSeenKey(reason)] }
		item.Reasons = slices.DeleteFunc(entry.Reasons, isSeen)
		if len(item.Reasons) > 0 {
			item.assignIDAndActions()
			items = append(items, item)
		}
	}
	return items, queue.Tip, nil
}

// newProposal parses entry. It omits the text if the caller may not see it.
func (r *Reviewer) newProposal(entry inbox.Item) *Proposal {
	request, _ := proposal.Decode([]byte(entry.Proposal)) // entry.Message describes any error

	isUnscanned := r.fw.Writer.HasScanner() && !hasPassedScanner(request, entry.Code)
	isUnsafe := entry.Code == errcode.ContentRejected || isUnscanned

	parsed := &Proposal{Code: entry.Code, At: entry.At, entry: entry, request: request}
	parsed.Withheld = isUnsafe && !r.isPerson
	if !parsed.Withheld {
		parsed.Line = entry.Proposal
		parsed.Message = entry.Message
	}
	return parsed
}

// hasPassedScanner reports whether request, which was rejected with code, was scanned first. That is true only of a
// new fact that arbitration rejected.
func hasPassedScanner(request firewall.Request, code errcode.Code) bool {
	arbitrationCodes := []errcode.Code{
		errcode.InsufficientAuthority,
		errcode.BelowAuthorityFloor,
		errcode.UniquenessViolation,
		errcode.CanonicalContradiction,
		errcode.RetractedValue,
	}

	op, err := request.ParseOp()
	return err == nil && op.CreatesFact() && slices.Contains(arbitrationCodes, code)
}

// listGrantRequests returns an item for each pending request that is not marked as seen.
func (r *Reviewer) listGrantRequests(ctx context.Context) ([]*Item, error) {
	listing, err := r.fw.Admin.ListIdentities(ctx)
	if err != nil {
		return nil, err
	}
	policy, err := r.fw.Admin.GetPolicy(ctx)
	if err != nil {
		return nil, err
	}
	seenKeys, err := r.loadSeenKeys()
	if err != nil {
		return nil, err
	}

	var items []*Item
	for _, request := range listing.Identities {
		item := &Item{Reasons: []string{reasonRequest}, Request: &request}
		if request.Role != admin.RoleRequest || seenKeys[item.computeSeenKey(reasonRequest)] {
			continue
		}

		request.Ceiling = getSourceCeiling(policy, request.Source)
		item.assignIDAndActions(request.Fingerprint, request.Source, request.Holder, request.Ceiling.String())
		items = append(items, item)
	}
	return items, nil
}

// getSourceCeiling returns the ceiling of source in policy, or low if it has no entry.
func getSourceCeiling(policy *admin.PolicyResult, source string) primitive.Level {
	for _, entry := range policy.Sources {
		if entry.Source == source {
			return entry.Ceiling
		}
	}
	return primitive.Low
}

// reloadItem returns the current state of item, or nil if it no longer needs review. For an item other than a grant
// request, it also returns the tip at which it was read.
func (r *Reviewer) reloadItem(ctx context.Context, item *Item) (*Item, gitstore.ID, error) {
	switch {
	case item.Request != nil:
		current, err := r.reloadGrantRequest(ctx, item)
		return current, "", err
	case item.Proposal != nil:
		return r.reloadProposal(ctx, item.Proposal.entry)
	default:
		return r.reloadFactItem(ctx, item.Facts[0])
	}
}

func (r *Reviewer) reloadGrantRequest(ctx context.Context, item *Item) (*Item, error) {
	items, err := r.listGrantRequests(ctx)
	if err != nil {
		return nil, err
	}

	for _, current := range items {
		if current.computeSeenKey(reasonRequest) == item.computeSeenKey(reasonRequest) {
			return current, nil
		}
	}
	return nil, nil
}

func (r *Reviewer) reloadProposal(ctx context.Context, entry inbox.Item) (*Item, gitstore.ID, error) {
	inboxEntries, err := inbox.List(r.stateDir)
	if err != nil || !slices.Contains(inboxEntries, entry) {
		return nil, "", err
	}

	excludeAllStreams := func(primitive.Stream) bool { return false }
	items, tip, err := r.loadItems(ctx, []inbox.Item{entry}, excludeAllStreams)
	if err != nil {
		return nil, "", err
	}
	return items[0], tip, nil
}

// reloadFactItem returns the current item that contains target, or nil.
func (r *Reviewer) reloadFactItem(ctx context.Context, target query.FactDetails) (*Item, gitstore.ID, error) {
	isTargetStream := func(stream primitive.Stream) bool { return stream == target.Stream }
	items, tip, err := r.loadItems(ctx, nil, isTargetStream)
	if err != nil {
		return nil, "", err
	}

	isTarget := func(details query.FactDetails) bool { return details.FactID == target.FactID }
	for _, item := range items {
		if slices.ContainsFunc(item.Facts, isTarget) {
			return item, tip, nil
		}
	}
	return nil, tip, nil
}
