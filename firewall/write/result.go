package write

import (
	"fmt"
	"strings"

	"dent8/contentcheck"
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

// A Result is the outcome of one request.
type Result struct {
	result.Header
	Accepted bool `json:"accepted"`
	// Recorded is false for an accepted request that the log already contained.
	Recorded  bool              `json:"recorded"`
	Subject   primitive.Subject `json:"subject,omitzero"`
	Predicate string            `json:"predicate,omitempty"`
	Value     *result.Value     `json:"value"`
	fact.Applicability
	Authority primitive.Level `json:"authority,omitzero"`
	Source    string          `json:"source,omitempty"`
	// Signer is the fingerprint of the key. AgentKey is true if that is the clone's agent key.
	Signer   string `json:"signer,omitempty"`
	AgentKey bool   `json:"agent_key"`
	// FactID is the ID of the new fact, or of the fact that the request refers to.
	FactID primitive.Hash `json:"fact_id,omitzero"`
	Commit gitstore.ID    `json:"commit,omitempty"`
	// Closes lists the facts that the request superseded, retracted or expired, and Closed is their number.
	Closes []primitive.Hash `json:"-"`
	Closed int              `json:"closed"`
	Flags  []string         `json:"flags"`
	// Freshness is that of a new fact at the time of the write. It is unset for other operations.
	Freshness belief.Freshness `json:"freshness,omitzero"`
	// ExpiresAt is the time at which a new fact becomes stale, if it has one.
	ExpiresAt primitive.Time `json:"expires_at,omitzero"`
	// Inboxed is true if the rejected request was stored in the inbox for a person's approval.
	Inboxed bool `json:"inboxed,omitzero"`
	// Similar lists the open notes that a new note resembles.
	Similar []SimilarFact `json:"similar,omitempty"`
	// CiteSuggestions are better anchors for the citations of an accepted request.
	CiteSuggestions []CiteSuggestion `json:"cite_suggestions,omitempty"`
}

// FormatLabel returns the word with which the message of an accepted write with the given status starts.
func FormatLabel(status errcode.Status) string { return strings.ToUpper(string(status)) }

// newResult returns a result with the fields of the request. Without echoesRequest it omits those that a user wrote.
func newResult(pending *pendingWrite, echoesRequest bool) *Result {
	r := &Result{Header: result.NewHeader(string(fact.Assert)), AgentKey: signing.IsAgentKey(pending.signer)}
	if op, err := pending.request.ParseOp(); err == nil {
		r.Tool = string(op)
	}

	if event := pending.parsed.Event; event != nil && echoesRequest {
		r.Subject = event.Subject
		r.Predicate = event.Predicate
		r.Value = result.NewValue(pending.request.Value)
		r.Applicability = event.GetApplicability()
		r.Authority = event.Authority
		r.Source = event.Source
		r.Signer = event.Signer
	}
	return r
}

func newAcceptance(pending *pendingWrite, decision belief.Decision, factID primitive.Hash, isContested bool) *Result {
	event := pending.parsed.Event
	r := newResult(pending, true)
	r.Status = errcode.StatusAccepted
	r.Accepted = true
	r.Recorded = !decision.Redundant
	r.FactID = factID
	r.Closes = decision.Closes
	r.Closed = len(decision.Closes)
	r.CiteSuggestions = pending.suggestions

	if isContested {
		r.Status = errcode.StatusContested
	}
	if decision.Op.CreatesFact() {
		r.Freshness = belief.FreshnessAt(&event.Claim, event.At)
		r.ExpiresAt = event.ExpiresAt()
	}
	if len(decision.Marks) > 0 {
		r.Flags = []string{pack.ContentFlagged}
	}

	statement := safetext.EscapeLine(event.Name.String())
	if r.Value != nil {
		statement += " = " + r.Value.Display
	}
	statement += safetext.EscapeLine(r.FormatSuffix())
	annotations := strings.Join(listAnnotations(r, decision, event), ", ")
	r.Message = fmt.Sprintf("%s  %s  (%s)", FormatLabel(r.Status), statement, annotations)
	if pending.request.Redact {
		r.Message += "; " + redactionNotice
	}
	r.addSimilarFacts(pending.similar)
	return r
}

// listAnnotations returns the parenthesized details of the message of an accepted write.
func listAnnotations(r *Result, decision belief.Decision, event *fact.Event) []string {
	annotations := []string{"authority=" + r.Authority.String()}
	switch {
	case decision.Redundant:
		annotations = append(annotations, "already recorded")
	case decision.Op == fact.Reinforce:
		annotations = append(annotations, "reinforced "+r.FactID.Short())
	case decision.Op == fact.UsedInDecision:
		annotations = append(annotations, "use recorded")
	case decision.Op == fact.Retract || decision.Op == fact.Expire || r.Closed > 0:
		verb := belief.GetClosedLifecycle(decision.Op).Verb()
		annotations = append(annotations, fmt.Sprintf("%s %d fact(s)", verb, r.Closed))
	}

	switch r.Freshness {
	case belief.Stale:
		annotations = append(annotations, "already stale: expired at "+r.ExpiresAt.String())
	case belief.NotYetValid:
		annotations = append(annotations, "not valid until "+event.ValidFrom.String())
	}
	return append(annotations, r.Flags...)
}

func (w *Writer) newRejection(pending *pendingWrite, origin workspace.Origin, err error) *Result {
	containsCredential := contentcheck.FindCredential(pending.request.Texts()...) != ""
	r := newResult(pending, !errcode.Is(err, errcode.LimitExceeded) && !containsCredential)
	r.SetError(err)
	r.Inboxed = pending.isInboxed

	if !w.needsApproval(pending, origin) {
		w.addIdentityHint(r, origin)
		addHintArguments(r, pending.request)
	}
	return r
}
