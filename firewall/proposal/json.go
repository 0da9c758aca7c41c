package proposal

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// MaxLineBytes is the size limit of one proposal line.
const MaxLineBytes = 256 << 10

// encodedRequest is a Request with its value as raw JSON.
type encodedRequest struct {
	Request
	RawValue jsontext.Value `json:"value,omitzero"`
}

// NewLineTooLongError returns the error for a line that exceeds [MaxLineBytes].
func NewLineTooLongError() error {
	return errcode.Errorf(errcode.LimitExceeded, "the line is over the limit of %d bytes", MaxLineBytes)
}

// Decode parses one proposal. An unknown field is an error.
func Decode(line []byte) (Request, error) {
	if len(line) > MaxLineBytes {
		return Request{}, NewLineTooLongError()
	}
	if err := primitive.CheckJSONDepth(line); err != nil {
		return Request{}, err
	}

	var decoded encodedRequest
	if err := json.Unmarshal(line, &decoded, json.RejectUnknownMembers(true)); err != nil {
		return Request{}, describeDecodeError(bytes.TrimSpace(line), err)
	}
	if op, _ := decoded.ParseOp(); op == fact.Retrieved {
		return Request{}, errcode.Errorf(errcode.InvalidArgument, "op %q is not allowed in a proposal", op).
			WithHint("use `dent8 context --record-retrieval`")
	}

	var err error
	if decoded.RawValue != nil && decoded.RawValue.Kind() != 'n' {
		decoded.Value, err = fact.ParseValue(decoded.RawValue)
	}
	return decoded.Request, err
}

func newSyntaxError(format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.InvalidArgument, format, args...).
		WithHint(`each line is one object, such as {"subject": "repo:app", "predicate": "note", "value": "…"}`)
}

// describeDecodeError converts a JSON error into one that names the probable cause.
func describeDecodeError(line []byte, err error) error {
	switch {
	case bytes.IndexByte(line, 0) >= 0 || !utf8.Valid(line):
		return newSyntaxError("the line is not UTF-8 text").
			WithHint("save the file as UTF-8, or as UTF-16 with a byte order mark")
	case bytes.HasPrefix(line, []byte("[")):
		return newSyntaxError("the line is a JSON array; expected one object per line").
			WithHint("convert it with: jq -c '.[]'")
	case string(line) == "{":
		return newSyntaxError("the object spans several lines; expected one object per line").
			WithHint("convert it with: jq -c .")
	case !bytes.HasPrefix(line, []byte("{")):
		return newSyntaxError("the line is not a JSON object")
	}

	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok {
		return describeFieldError(semanticErr)
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return newSyntaxError("the line is not valid JSON: %v, at byte %d", syntaxErr.Err, syntaxErr.ByteOffset+1)
	}
	return newSyntaxError("the line is not valid JSON: %v", err)
}

func describeFieldError(err *json.SemanticError) error {
	field, _, _ := strings.Cut(strings.TrimPrefix(string(err.JSONPointer), "/"), "/")
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return newSyntaxError("unknown field %q", err.JSONPointer.LastToken()).
			WithHint("the fields are op, subject, predicate, value, decision, authority, source, valid_from, " +
				"valid_to, ttl, fact, cite, evidence, evidence_items, basis, basis_predicate, applies_to, heading, " +
				"always and redact")
	case errors.Is(err, errNotStringList):
		return newSyntaxError("%s %v", field, errNotStringList)
	case field == "evidence_items":
		return newSyntaxError("evidence_items must be a list of objects with the strings kind, locator and summary")
	case err.GoType != nil && err.GoType.Kind() == reflect.Bool:
		return newSyntaxError("%s must be true or false", field)
	}
	return newSyntaxError("%s must be a string", field)
}

// Encode returns the request as a proposal line, without a line ending.
func (r Request) Encode() string {
	encoded := encodedRequest{Request: r}
	if r.Value.Kind == fact.KindJSON {
		encoded.RawValue = jsontext.Value(r.Value.JSON)
	} else if !r.Value.IsZero() {
		encoded.RawValue, _ = jsontext.AppendQuote(nil, r.Value.Text) // invalid UTF-8, the only error, is replaced
	}

	line, _ := json.Marshal(&encoded, jsontext.AllowInvalidUTF8(true)) // strings and validated JSON always encode
	return string(line)
}
