package review

import (
	"context"
	"slices"
	"strconv"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/query"
	"dent8/internal/errcode"
)

// buildRequests returns the writes that implement action on item. None of them specifies an authority.
func (r *Reviewer) buildRequests(ctx context.Context, item *Item, action Action) ([]firewall.Request, error) {
	var request firewall.Request
	var err error

	switch {
	case item.Proposal != nil:
		request, err = r.buildAcceptRequest(ctx, item, action)
	case action.Name == ActionKeep:
		return buildKeepRequests(item, action.argument), nil
	case action.Name == ActionRetract:
		request = newFactRequest(fact.Retract, item.Facts[0])
	case action.Name == ActionEdit:
		request, err = buildEditRequest(item, action.argument)
	default:
		request, err = r.buildEndorseRequest(ctx, item, action)
	}
	return []firewall.Request{request}, err
}

// buildAcceptRequest returns the proposal of item as a write of the reviewer. A reviewer who accepts a value intends it
// to take effect, so an assertion that would conflict with a believed value becomes a supersession.
func (r *Reviewer) buildAcceptRequest(ctx context.Context, item *Item, action Action) (firewall.Request, error) {
	request := item.Proposal.request
	request.Authority = ""
	request.Source = r.identity.Source

	if action.Name == ActionEdit {
		value, err := parseNewValue(request.Value, action.argument)
		if err != nil {
			return firewall.Request{}, err
		}
		request.Value = value
	}

	op, _ := request.ParseOp() // the write reports an invalid operation
	if op == fact.Assert {
		prediction, err := r.predictWrite(ctx, request)
		if prediction.Status == errcode.StatusContested || errcode.Is(err, errcode.UniquenessViolation) {
			request.Op = string(fact.Supersede)
		}
	}

	factNumber, err := strconv.Atoi(action.argument)
	if err == nil && action.Name == ActionAccept {
		request.Fact = item.Facts[factNumber-1].FactID.String()
	}
	return request, nil
}

// buildKeepRequests resolves a conflict for the side with the given number. If that side is believed, the others are
// retracted. Otherwise it supersedes them at the reviewer's authority.
func buildKeepRequests(item *Item, sideNumber string) []firewall.Request {
	var retractions []firewall.Request
	for index, side := range item.Facts {
		isKept := strconv.Itoa(index+1) == sideNumber
		if isKept && !side.Believed {
			return []firewall.Request{newSupersedeRequest(side, item.factSelector)}
		}
		if !isKept {
			retractions = append(retractions, newFactRequest(fact.Retract, side))
		}
	}
	return retractions
}

// buildEditRequest supersedes the facts of item with the value in text.
func buildEditRequest(item *Item, text string) (firewall.Request, error) {
	target := item.Facts[0]
	value, err := parseNewValue(target.Value.Value, text)
	if err != nil {
		return firewall.Request{}, err
	}

	request := newFactRequest(fact.Supersede, target)
	request.Fact = item.factSelector
	request.Value = value

	keepsCitations := !item.hasReason(query.ReasonContested) && target.QuarantineReason == ""
	if keepsCitations {
		request.Cite = target.ReassertRequest.Cite
	}
	return request, nil
}

// buildEndorseRequest returns the write for [ActionConfirm] or [ActionPromote].
func (r *Reviewer) buildEndorseRequest(ctx context.Context, item *Item, action Action) (firewall.Request, error) {
	target := item.Facts[0]

	// A reinforcement at a lower authority would be accepted, but would not resolve the item.
	if target.Authority > r.identity.Authority {
		return firewall.Request{}, errcode.Errorf(errcode.InsufficientAuthority,
			"cannot %s a fact of authority %s: your authority is %s",
			action.Name, target.Authority, r.identity.Authority)
	}

	if action.Name == ActionConfirm && !item.hasReason(pack.Tainted) {
		return newFactRequest(fact.Reinforce, target), nil
	}
	return r.buildReassertRequest(ctx, target), nil
}

// buildReassertRequest replaces target with the same value, signed by the reviewer. A derived fact keeps its basis if
// that stream has a believed fact.
func (r *Reviewer) buildReassertRequest(ctx context.Context, target query.FactDetails) firewall.Request {
	if target.Basis != nil {
		derivation := target.ReassertRequest
		derivation.Source = r.identity.Source
		if target.Taint == "" && len(target.RestsOn) > 0 {
			derivation.Fact = target.RestsOn[0].String()
		}

		prediction, _ := r.predictWrite(ctx, derivation) // a rejected write closes nothing
		if slices.Contains(prediction.Closes, target.FactID) {
			return derivation
		}
	}
	return newSupersedeRequest(target, target.FactID.String())
}

// newFactRequest returns a request that applies op to target.
func newFactRequest(op fact.Op, target query.FactDetails) firewall.Request {
	return firewall.Request{
		Op:        string(op),
		Subject:   target.ReassertRequest.Subject,
		Predicate: target.ReassertRequest.Predicate,
		Fact:      target.FactID.String(),
	}
}

// newSupersedeRequest returns a request that replaces the facts that factSelector selects with the value, evidence and
// citations of replacement.
func newSupersedeRequest(replacement query.FactDetails, factSelector string) firewall.Request {
	request := replacement.ReassertRequest
	request.Op = string(fact.Supersede)
	request.Fact = factSelector
	request.Basis = ""
	request.BasisPredicate = ""
	return request
}

// parseNewValue parses text as a value of the same kind as oldValue.
func parseNewValue(oldValue fact.Value, text string) (fact.Value, error) {
	if oldValue.Kind == fact.KindJSON {
		return fact.ParseValue([]byte(text))
	}
	return fact.Text(text), nil
}
