// Package errcode defines the stable error codes and statuses that every interface reports, and the error type that
// carries a code and a hint.
package errcode

import (
	"errors"
	"fmt"
)

// A Code identifies the reason why a request failed. Scripts may rely on it.
type Code string

// The codes. docs/commands.md documents when each is returned.
const (
	InvalidArgument        Code = "invalid-argument"
	LimitExceeded          Code = "limit-exceeded"
	NotFound               Code = "not-found"
	AmbiguousFact          Code = "ambiguous-fact"
	InsufficientAuthority  Code = "insufficient-authority"
	BelowAuthorityFloor    Code = "below-authority-floor"
	UniquenessViolation    Code = "uniqueness-violation"
	CanonicalContradiction Code = "canonical-contradiction"
	RetractedValue         Code = "retracted-value"
	LookalikeName          Code = "lookalike-name"
	ReinforcementMismatch  Code = "reinforcement-value-mismatch"
	AuthorityCeiling       Code = "authority-ceiling"
	ScopeViolation         Code = "scope-violation"
	IdentityRejected       Code = "identity-rejected"
	ContentRejected        Code = "content-rejected"
	CredentialDetected     Code = "credential-detected"
	LogMismatch            Code = "log-mismatch"
	Rollback               Code = "rollback"
	NotInitialized         Code = "not-initialized"
	UpgradeRequired        Code = "upgrade-required"
	StoreUnavailable       Code = "store-unavailable"
)

// A Status is the outcome of a request in one word.
type Status string

// The statuses.
const (
	StatusOK              Status = "ok"
	StatusAccepted        Status = "accepted"
	StatusContested       Status = "contested"
	StatusRejected        Status = "rejected"
	StatusIntegrityIssues Status = "integrity_issues"
	StatusInvalid         Status = "invalid"
	StatusFailed          Status = "failed"
)

// Status returns the status of a request that failed with code c.
func (c Code) Status() Status {
	switch c {
	case InvalidArgument, LimitExceeded:
		return StatusInvalid
	case NotInitialized, UpgradeRequired, StoreUnavailable:
		return StatusFailed
	default:
		return StatusRejected
	}
}

// An Error describes a failure and, in Hint, how to resolve it. Message and Hint may contain user input, so the caller
// must escape them for output.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	cause   error
}

// Errorf returns an Error with a formatted message. It wraps the operand of every %w in format.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// From converts err to an [Error] with the same message, or returns nil if err is nil. The code and the hint are those
// of the first [Error] that err wraps. If there is none, err is a system failure and the code is [StoreUnavailable].
func From(err error) *Error {
	if err == nil {
		return nil
	}

	converted := &Error{Code: StoreUnavailable, Message: err.Error(), cause: err}
	if wrapped, ok := errors.AsType[*Error](err); ok {
		converted.Code = wrapped.Code
		converted.Hint = wrapped.Hint
	}
	return converted
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
