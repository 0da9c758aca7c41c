// Package result defines the JSON types that several commands and MCP tools return. Field names and their meanings are
// a public interface, which docs/commands.md describes.
package result

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"dent8/contentcheck"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

// SchemaVersion is the version of the JSON encoding of all results.
const SchemaVersion = 1

// A Header is the first part of every result.
type Header struct {
	SchemaVersion int            `json:"schema_version"`
	Status        errcode.Status `json:"status"`
	Tool          string         `json:"tool"`
	// Code and Hint are set only for a failure. Message describes the failure or the completed operation.
	Code    errcode.Code `json:"code,omitempty"`
	Message string       `json:"message,omitempty"`
	Hint    string       `json:"hint,omitempty"`
}

// A Result is the return value of a command or a tool.
type Result interface{ GetHeader() *Header }

// NewHeader returns the header of a successful result.
func NewHeader(tool string) Header {
	return Header{SchemaVersion: SchemaVersion, Status: errcode.StatusOK, Tool: tool}
}

// NewFailure returns a result that reports err.
func NewFailure(tool string, err error) *Header {
	header := NewHeader(tool)
	header.SetError(err)
	return &header
}

// GetHeader returns h. It makes every type that embeds a Header a [Result].
func (h *Header) GetHeader() *Header { return h }

// SetError makes the header report err. A message that contains a credential is replaced.
func (h *Header) SetError(err error) {
	coded := errcode.From(err)
	h.Status = coded.Code.Status()
	h.Code = coded.Code
	h.Message = coded.Message
	h.Hint = coded.Hint

	if kind := contentcheck.FindCredential(h.Message, h.Hint); kind != "" {
		h.Message = "the input is invalid, and is not quoted because it contains " + kind
		h.Hint = ""
	}
}

// Err returns the error that the header reports, or nil.
func (h *Header) Err() error {
	if h.Code == "" {
		return nil
	}
	return &errcode.Error{Code: h.Code, Message: h.Message, Hint: h.Hint}
}

// Encode returns r as one line of JSON that is safe to print.
func Encode(r Result) ([]byte, error) {
	data, err := json.Marshal(r, jsontext.AllowInvalidUTF8(true))
	return []byte(safetext.EscapeLine(string(data))), err
}
