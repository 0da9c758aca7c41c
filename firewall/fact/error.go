package fact

import (
	"dent8/internal/errcode"
)

// AsError returns the code, message and hint of any error that package firewall returned, or nil if err is nil.
// It is the public entry point to the error type, which is defined in an internal package.
func AsError(err error) *errcode.Error { return errcode.From(err) }
