// Package primitive defines the scalar types that facts and trust events share: subjects, predicates, sources,
// authority levels, policies, times and hashes, with their parsers and limits.
//
// It is pure. Its validation and name folding rules are part of format 1, so every reader must apply the same ones.
package primitive

import (
	"bytes"
	"encoding/json/jsontext"
	"unicode/utf8"

	"dent8/internal/errcode"
)

// The limits on names and on JSON.
const (
	MaxNameBytes = 256 // a kind, key, predicate or source
	MaxJSONDepth = 64
)

// NonceDigits is the length of a nonce in hex.
const NonceDigits = 32

// CheckNonceAndTime checks the nonce and the recording time of an event.
func CheckNonceAndTime(nonce string, at Time) error {
	if len(nonce) != NonceDigits || !IsHex(nonce) {
		return invalidArgumentf("the nonce is not %d lower-case hex digits", NonceDigits)
	}
	if at <= 0 || at > MaxTime {
		return invalidArgumentf("the recording time %d is out of range", int64(at))
	}
	return nil
}

// CheckJSONDepth returns an error if raw nests deeper than [MaxJSONDepth]. It ignores syntax errors, which the
// caller's parser reports.
func CheckJSONDepth(raw []byte) error {
	if bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) <= MaxJSONDepth {
		return nil
	}

	decoder := jsontext.NewDecoder(bytes.NewReader(raw))
	for decoder.StackDepth() <= MaxJSONDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return nil
		}
	}
	return errcode.Errorf(errcode.LimitExceeded, "JSON nests deeper than the limit of %d levels", MaxJSONDepth)
}

// CheckText returns an error unless s is non-empty UTF-8 of at most limit bytes. The error starts with field.
func CheckText(field, s string, limit int) error {
	switch {
	case s == "":
		return invalidArgumentf("%s is empty", field)
	case len(s) > limit:
		return errcode.Errorf(errcode.LimitExceeded, "%s is %d bytes long, over the limit of %d", field, len(s), limit)
	case !utf8.ValidString(s):
		return invalidArgumentf("%s is not valid UTF-8", field)
	}
	return nil
}

func invalidArgumentf(format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.InvalidArgument, format, args...)
}
