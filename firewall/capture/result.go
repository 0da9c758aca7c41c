package capture

import (
	"fmt"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/result"
	"dent8/firewall/write"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A LineResult is the outcome of one proposal.
type LineResult struct {
	Line    int            `json:"line"`
	Status  errcode.Status `json:"status"`
	Code    errcode.Code   `json:"code,omitempty"`
	Message string         `json:"message"`
	Hint    string         `json:"hint,omitempty"`
	FactID  primitive.Hash `json:"fact_id,omitzero"`
	// Freshness is as in [write.Result].
	Freshness belief.Freshness `json:"freshness,omitzero"`

	// Op and Name are those of the proposal. Name is zero if it is invalid, or if its text must not be repeated.
	Op   fact.Op        `json:"-"`
	Name primitive.Name `json:"-"`
	// IsFromOtherWorkTree is true if [Capturer.FlushQueues] read the proposal from the queue of another work tree.
	IsFromOtherWorkTree bool `json:"-"`
}

// A Result is the outcome of all proposals of one capture.
type Result struct {
	result.Header
	Total     int          `json:"total"`
	Accepted  int          `json:"accepted"`
	Contested int          `json:"contested"`
	Rejected  int          `json:"rejected"`
	Invalid   int          `json:"invalid"`
	Results   []LineResult `json:"results"`
	// Inboxed is the number of failed lines that were moved to the inbox.
	Inboxed int `json:"inboxed"`
}

// NewResult returns the result of zero proposals.
func NewResult() *Result {
	r := &Result{Header: result.NewHeader("capture")}
	r.updateHeader()
	return r
}

// Add appends the outcome of the proposal on lineNumber.
func (r *Result) Add(lineNumber int, outcome *write.Result) {
	r.Results = append(r.Results, LineResult{
		Line:      lineNumber,
		Status:    outcome.Status,
		Code:      outcome.Code,
		Message:   outcome.Message,
		Hint:      outcome.Hint,
		FactID:    outcome.FactID,
		Freshness: outcome.Freshness,
		Op:        fact.Op(outcome.Tool),
		Name:      primitive.Name{Subject: outcome.Subject, Predicate: outcome.Predicate},
	})

	r.Total++
	if outcome.Inboxed {
		r.Inboxed++
	}
	switch outcome.Status {
	case errcode.StatusAccepted:
		r.Accepted++
	case errcode.StatusContested:
		r.Contested++
	case errcode.StatusInvalid:
		r.Invalid++
	default:
		r.Rejected++
	}
	r.updateHeader()
}

func (r *Result) updateHeader() {
	r.Message = fmt.Sprintf("captured %d proposal(s): %d accepted, %d contested, %d rejected, %d invalid",
		r.Total, r.Accepted, r.Contested, r.Rejected, r.Invalid)

	switch {
	case r.Invalid > 0:
		r.Status = errcode.StatusInvalid
	case r.Rejected > 0:
		r.Status = errcode.StatusRejected
	case r.Contested > 0:
		r.Status = errcode.StatusContested
	}
}
