package mcpserver

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"strconv"
)

const jsonRPCVersion = "2.0"

// The error codes of JSON-RPC and MCP.
const (
	codeParseError         = -32700
	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternalError      = -32603
	codeUnsupportedVersion = -32022
)

// A requestID is a string or an int64, or nil if the message has no valid ID.
type requestID any

// A request is a call from the client, or a notification if id is nil.
type request struct {
	id     requestID
	method string
	params jsontext.Value

	// isStateless and clientName are set by admitCall. isStateless is true for a call of revision statelessVersion.
	isStateless bool
	clientName  string
}

// A response has either Result or Error. It omits an unknown ID, because MCP does not allow a null ID.
type response struct {
	Version string         `json:"jsonrpc"`
	ID      requestID      `json:"id,omitzero"`
	Result  any            `json:"result,omitzero"`
	Error   *protocolError `json:"error,omitzero"`
}

// A notification is a message from the server that has no response.
type notification struct {
	Version string             `json:"jsonrpc"`
	Method  string             `json:"method"`
	Params  notificationParams `json:"params"`
}

type notificationParams struct {
	Meta          serverMeta          `json:"_meta,omitzero"`
	URI           string              `json:"uri,omitempty"`
	Notifications *notificationFilter `json:"notifications,omitzero"`
}

// serverMeta is the field _meta of a result or a notification.
type serverMeta struct {
	ServerInfo     *implementation `json:"io.modelcontextprotocol/serverInfo,omitzero"`
	SubscriptionID requestID       `json:"io.modelcontextprotocol/subscriptionId,omitzero"`
}

// A protocolError is a JSON-RPC error object.
type protocolError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitzero"`
}

func (e *protocolError) Error() string {
	return e.Message
}

func protocolErrorf(code int, format string, arguments ...any) *protocolError {
	return &protocolError{Code: code, Message: fmt.Sprintf(format, arguments...)}
}

// newErrorResponse returns the response for err. Any error other than a *protocolError is an internal error.
func newErrorResponse(id requestID, err error) *response {
	failure, ok := errors.AsType[*protocolError](err)
	if !ok {
		failure = protocolErrorf(codeInternalError, "%v", err)
	}
	return &response{Version: jsonRPCVersion, ID: id, Error: failure}
}

// unmarshalLenient accepts duplicate names and invalid UTF-8, so that a tool can report them in its arguments as a
// tool error.
func unmarshalLenient(data []byte, target any) error {
	return json.Unmarshal(data, target, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// decodeRequest returns either the request in line or the error response to send for it. Both are nil if line is a
// response, because the server sends no requests.
func decodeRequest(line []byte) (*request, *response) {
	var envelope struct {
		Version any            `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Method  jsontext.Value `json:"method"`
		Params  jsontext.Value `json:"params"`
		Result  jsontext.Value `json:"result"`
		Error   jsontext.Value `json:"error"`
	}
	if err := unmarshalLenient(line, &envelope); err != nil {
		if unmarshalLenient(line, new(jsontext.Value)) != nil {
			return nil, newErrorResponse(nil, protocolErrorf(codeParseError, "the line is not valid JSON"))
		}
		return nil, newInvalidRequestResponse(nil, "the message must be a JSON object; batches are not supported")
	}

	id := parseID(envelope.ID)
	if envelope.ID != nil && id == nil {
		return nil, newInvalidRequestResponse(nil, `field "id" must be a string or an integer`)
	}

	if envelope.Method == nil {
		isResponse := id != nil && (envelope.Result != nil || envelope.Error != nil)
		if isResponse {
			return nil, nil
		}
		return nil, newInvalidRequestResponse(id, `field "method" is missing`)
	}
	if envelope.Version != jsonRPCVersion {
		return nil, newInvalidRequestResponse(id, `field "jsonrpc" must be "2.0"`)
	}

	decoded := &request{id: id, params: envelope.Params}
	if envelope.Method.Kind() != '"' || unmarshalLenient(envelope.Method, &decoded.method) != nil {
		return nil, newInvalidRequestResponse(id, `field "method" must be a string`)
	}
	return decoded, nil
}

func newInvalidRequestResponse(id requestID, message string) *response {
	return newErrorResponse(id, &protocolError{Code: codeInvalidRequest, Message: message})
}

// parseID returns the request ID in value, or nil if value is neither a string nor an integer that fits in an int64.
func parseID(value jsontext.Value) requestID {
	if integer, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return integer
	}

	var decoded any
	if unmarshalLenient(value, &decoded) != nil {
		return nil
	}

	switch decoded := decoded.(type) {
	case string:
		return decoded
	case float64: // such as 1.0 or 1e3
		const maxExactInteger = 1 << 53
		if decoded == math.Trunc(decoded) && math.Abs(decoded) < maxExactInteger {
			return int64(decoded)
		}
	}
	return nil
}

// parseCancelledID returns the ID of the call that the params of notifications/cancelled name, or nil.
func parseCancelledID(params jsontext.Value) requestID {
	var cancellation struct {
		RequestID jsontext.Value `json:"requestId"`
	}
	if unmarshalLenient(params, &cancellation) != nil {
		return nil
	}
	return parseID(cancellation.RequestID)
}

// encodeMessage returns a response or a notification as one line. It replaces invalid UTF-8 with U+FFFD.
func encodeMessage(message any) ([]byte, error) {
	data, err := json.Marshal(message, json.Deterministic(true),
		jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))
	return append(data, '\n'), err
}
