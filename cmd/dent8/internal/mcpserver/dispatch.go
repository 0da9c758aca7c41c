package mcpserver

import (
	"context"
	"encoding/json/v2"
	"errors"
	"strings"
	"sync"
)

// A methodResult is a pointer to a struct that embeds resultHeader.
type methodResult interface {
	getHeader() *resultHeader
}

// resultHeader contains the fields that every result has in revision statelessVersion. Alone, it is the empty result.
type resultHeader struct {
	ResultType string     `json:"resultType,omitempty"`
	Meta       serverMeta `json:"_meta,omitzero"`
}

func (h *resultHeader) getHeader() *resultHeader {
	return h
}

// cachePolicy contains the fields of a result that a client may cache.
type cachePolicy struct {
	TTLMilliseconds int    `json:"ttlMs"`
	Scope           string `json:"cacheScope"`
}

// newCachePolicy returns the policy of every result: it is stale immediately, and is not shared between clients.
func newCachePolicy() cachePolicy {
	return cachePolicy{Scope: "private"}
}

// dispatchRequests runs the calls from requests until it is closed or ctx is done, then waits for their responses.
func (s *server) dispatchRequests(ctx context.Context, requests <-chan *request) {
	// A subscriptions/listen call ends only after the other calls, whose changes it may report.
	var calls, listeners sync.WaitGroup
	defer func() {
		calls.Wait()
		close(s.shutdown)
		listeners.Wait()
	}()

	for {
		select {
		case <-ctx.Done():
			return
		case received, isOpen := <-requests:
			switch {
			case !isOpen:
				return
			case received.id == nil:
				s.handleNotification(received)
			case received.method == "subscriptions/listen":
				s.startCall(ctx, received, &listeners)
			default:
				s.startCall(ctx, received, &calls)
			}
		}
	}
}

// handleNotification applies a cancellation. No other notification affects the server.
func (s *server) handleNotification(received *request) {
	if received.method == "notifications/cancelled" {
		s.transport.calls.cancelCall(parseCancelledID(received.params))
	}
}

// startCall rejects call or runs it in group. initialize runs synchronously, because later calls depend on it.
func (s *server) startCall(ctx context.Context, call *request, group *sync.WaitGroup) {
	ctx, cancel := context.WithCancel(ctx)
	if rejection := s.transport.calls.addCall(call, cancel); rejection != nil {
		cancel()
		s.transport.sendRejection(rejection)
		return
	}
	if err := s.admitCall(call); err != nil {
		s.transport.sendResponse(newErrorResponse(call.id, err))
		return
	}

	if call.method == "initialize" {
		s.runCall(ctx, call)
		return
	}
	group.Go(func() { s.runCall(ctx, call) })
}

// runCall executes call and sends its response.
func (s *server) runCall(ctx context.Context, call *request) {
	callResult, err := s.invokeMethod(ctx, call)
	if err != nil {
		s.transport.sendResponse(newErrorResponse(call.id, err))
		return
	}

	if call.isStateless {
		header := callResult.getHeader()
		header.ResultType = "complete"
		header.Meta.ServerInfo = s.getServerInfo()
	}
	s.transport.sendResponse(&response{Version: jsonRPCVersion, ID: call.id, Result: callResult})
}

func (s *server) invokeMethod(ctx context.Context, call *request) (methodResult, error) {
	switch call.method {
	case "initialize":
		return s.initializeSession(call)
	case "server/discover":
		return s.describeServer(), nil
	case "ping", "logging/setLevel": // the server sends no log messages
		return &resultHeader{}, nil
	case "tools/list":
		return s.listToolDefinitions(call)
	case "tools/call":
		return s.handleToolCall(ctx, call)
	case "resources/list":
		return s.listResources(ctx, call)
	case "resources/templates/list":
		return listResourceTemplates(call)
	case "resources/read":
		return s.readResource(ctx, call)
	case "resources/subscribe":
		return s.subscribeResource(ctx, call)
	case "resources/unsubscribe":
		return s.unsubscribeResource(call)
	case "subscriptions/listen":
		return s.listenForChanges(ctx, call)
	case "completion/complete":
		return s.completeArgument(ctx, call)
	case "prompts/list":
		return listPrompts(call)
	case "prompts/get":
		return nil, protocolErrorf(codeInvalidParams, "prompts/get: the server has no prompts")
	}

	if strings.HasPrefix(call.method, "notifications/") {
		return nil, protocolErrorf(codeInvalidRequest, `notification %.100q must not have the field "id"`, call.method)
	}
	return nil, protocolErrorf(codeMethodNotFound, "method not found: %.100q", call.method)
}

func (r *request) hasParams() bool {
	return len(r.params) > 0 && r.params.Kind() != 'n'
}

// decodeParams unmarshals the params of call, which are required.
func decodeParams[T any](call *request) (T, error) {
	var params T
	if !call.hasParams() {
		return params, protocolErrorf(codeInvalidRequest, `%s: field "params" is missing`, call.method)
	}

	err := unmarshalLenient(call.params, &params)
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok {
		path := "params" + string(typeErr.JSONPointer)
		return params, protocolErrorf(codeInvalidParams, "%s: field %.100q has the wrong type", call.method, path)
	}
	return params, err
}

// decodeCursor returns the cursor of a list call, or "" for the first page.
func decodeCursor(call *request) (string, error) {
	if !call.hasParams() {
		return "", nil
	}

	params, err := decodeParams[struct {
		Cursor string `json:"cursor"`
	}](call)
	return params.Cursor, err
}

// rejectCursor returns an error if call, whose list has a single page, has a cursor.
func rejectCursor(call *request) error {
	cursor, err := decodeCursor(call)
	if err == nil && cursor != "" {
		return protocolErrorf(codeInvalidParams, "%s: cursor %.100q is not valid", call.method, cursor)
	}
	return err
}

type promptList struct {
	resultHeader
	cachePolicy
	Prompts []struct{} `json:"prompts"`
}

// listPrompts returns an empty list, for clients that request prompts although the server does not advertise them.
func listPrompts(call *request) (*promptList, error) {
	return &promptList{cachePolicy: newCachePolicy()}, rejectCursor(call)
}
