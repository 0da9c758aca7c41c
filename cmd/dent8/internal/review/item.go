package review

import (
	"fmt"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/admin"
	"dent8/firewall/fact"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// The reasons of the items that are not facts.
const (
	reasonInbox   = "inbox"
	reasonRequest = "request"
)

const itemIDDigits = 12

// An Item is one proposal, grant request, conflict or fact that needs review.
type Item struct {
	ID      string   `json:"id"`
	Reasons []string `json:"reasons"`
	// Facts are the facts under review or, for a proposal, those that it competes with.
	Facts    []query.FactDetails `json:"facts"`
	Proposal *Proposal           `json:"proposal,omitempty"`
	// Request is a request for a grant. Its ceiling is the one that an approval grants.
	Request *admin.Identity `json:"request,omitempty"`
	Actions []Action        `json:"actions"`
	// DeliveryCount is the number of times that agents in this clone have received the facts.
	DeliveryCount int `json:"deliveries,omitzero"`
	// Group is the ID of the first of several similar new notes, or "".
	Group string `json:"group,omitempty"`

	// factSelector is [query.ReviewEntry.Selector].
	factSelector string
}

// A Proposal is an entry of the inbox.
type Proposal struct {
	// Line and Message are empty if Withheld is true.
	Line     string         `json:"line,omitempty"`
	Code     errcode.Code   `json:"code"`
	Message  string         `json:"message,omitempty"`
	At       primitive.Time `json:"at"`
	Withheld bool           `json:"withheld"`

	entry inbox.Item
	// request has no subject if the line is malformed.
	request firewall.Request
}

// assignIDAndActions sets the ID of item to a hash of hashInputs and of all else that its actions depend on, and then
// sets the actions.
func (item *Item) assignIDAndActions(hashInputs ...string) {
	hashInputs = append(hashInputs, item.Reasons...)
	for _, details := range item.Facts {
		hashInputs = append(hashInputs, fmt.Sprint(details.FactID, details.Believed))

		// The citations of a quarantined fact are hidden from some callers, but the ID must be the same for all.
		if details.QuarantineReason != "" {
			continue
		}
		for _, updated := range details.UpdatedCitations {
			hashInputs = append(hashInputs, updated.Hash.String())
		}
	}

	item.ID = primitive.Sum(hashInputs...).String()[:itemIDDigits]
	item.assignActions()
}

func (item *Item) hasReason(reason string) bool {
	return slices.Contains(item.Reasons, reason)
}

// isOnlyNew reports whether the only reason for item is that an agent wrote it. That reason is always the last.
func (item *Item) isOnlyNew() bool {
	return item.Reasons[0] == query.ReasonNew
}

// isAmbiguousProposal reports whether item is a proposal that does not specify which of several facts it means.
func (item *Item) isAmbiguousProposal() bool {
	return item.Proposal != nil && item.Proposal.Code == errcode.AmbiguousFact && len(item.Facts) > 0
}

// getValue returns the value that an edit of item replaces.
func (item *Item) getValue() fact.Value {
	if item.Proposal != nil {
		return item.Proposal.request.Value
	}
	return item.Facts[0].Value.Value
}

// filterNewItems returns the items for which isOnlyNew is true.
func filterNewItems(items []*Item) []*Item {
	return slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return !item.isOnlyNew() })
}

// formatSummary counts items by their first reason.
func formatSummary(items []*Item) string {
	if len(items) == 0 {
		return "nothing needs review"
	}

	var reasons []string
	countsByReason := map[string]int{}
	for _, item := range items {
		reason := item.Reasons[0]
		if countsByReason[reason] == 0 {
			reasons = append(reasons, reason)
		}
		countsByReason[reason]++
	}

	var counts []string
	for _, reason := range reasons {
		counts = append(counts, fmt.Sprintf("%d %s", countsByReason[reason], reason))
	}
	return fmt.Sprintf("%d item(s) to review: %s", len(items), strings.Join(counts, ", "))
}
