package review

import (
	"fmt"
	"slices"
	"strconv"

	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/internal/safetext"
)

// The names of the actions. The exported ones are also subcommands of `dent8 review`.
const (
	ActionAccept  = "accept"
	ActionDrop    = "drop"
	ActionKeep    = "keep"
	ActionPromote = "promote"
	ActionConfirm = "confirm"
	ActionEdit    = "edit"
	ActionRetract = "retract"
	ActionSeen    = "seen"
	actionApprove = "approve"
)

// valuePlaceholder is the argument in the command of [ActionEdit].
const valuePlaceholder = "VALUE"

// An Action is one way to resolve an item.
type Action struct {
	Name string `json:"name"`
	// Command applies the action without a terminal. It contains no text of any fact.
	Command string `json:"command"`

	// argument is the 1-based number of the side to keep or of the fact that a proposal means, or the new value.
	argument string
}

// writesFacts reports whether the action appends fact events, which the reviewer's key signs.
func (action Action) writesFacts() bool {
	return action.Name != ActionSeen && action.Name != ActionDrop && action.Name != actionApprove
}

// assignActions sets the actions that apply to item, the most likely first.
func (item *Item) assignActions() {
	switch {
	case item.isAmbiguousProposal():
		item.addAmbiguousProposalActions()
	case item.Proposal != nil:
		item.addProposalActions()
	case item.Request != nil:
		item.addApproveAction()
	case item.hasReason(query.ReasonContested):
		item.addConflictActions()
	default:
		item.addFactActions()
	}

	needsResolution := slices.ContainsFunc(item.Reasons, func(reason string) bool { return !isDismissible(reason) })
	if !needsResolution {
		item.addAction(ActionSeen, "")
	}
}

func (item *Item) addAction(name, argument string) {
	command := fmt.Sprintf("dent8 review %s %s", name, item.ID)
	if argument != "" {
		command += " " + argument
	}
	item.Actions = append(item.Actions, Action{Name: name, Command: command, argument: argument})
}

func (item *Item) addAmbiguousProposalActions() {
	request := item.Proposal.request
	for index, details := range item.Facts {
		isCandidate := details.Believed || request.Value.IsZero()
		if isCandidate && request.Basis == "" {
			item.addAction(ActionAccept, strconv.Itoa(index+1))
		}
	}
	item.addAction(ActionDrop, "")
}

func (item *Item) addProposalActions() {
	request := item.Proposal.request
	isWellFormed := request.Subject != ""
	if isWellFormed {
		item.addAction(ActionAccept, "")
	}
	if !request.Value.IsZero() {
		item.addAction(ActionEdit, valuePlaceholder)
	}
	item.addAction(ActionDrop, "")
}

func (item *Item) addApproveAction() {
	request := item.Request
	command := fmt.Sprintf("dent8 identity approve %s --source %s --max %s",
		safetext.QuoteShell(request.Fingerprint), safetext.QuoteShell(request.Source), request.Ceiling)
	item.Actions = append(item.Actions, Action{Name: actionApprove, Command: command})
}

func (item *Item) addConflictActions() {
	for index, side := range item.Facts {
		if side.Believed || side.QuarantineReason == "" {
			item.addAction(ActionKeep, strconv.Itoa(index+1))
		}
	}
	item.addAction(ActionEdit, valuePlaceholder)
}

func (item *Item) addFactActions() {
	isQuarantined := item.Facts[0].QuarantineReason != ""
	needsConfirmation := item.hasReason(pack.Tainted) || item.hasReason(pack.Drifted)

	switch {
	case isQuarantined: // it can only be retracted or replaced
	case needsConfirmation:
		item.addAction(ActionConfirm, "")
	case item.hasReason(query.ReasonNew):
		item.addAction(ActionPromote, "")
	}

	item.addAction(ActionRetract, "")
	if !item.hasReason(query.ReasonAlarm) {
		item.addAction(ActionEdit, valuePlaceholder)
	}
}
