package mcpserver

import (
	"context"
	"fmt"
	"sync"
)

// Limits on the pending calls of one session. Above them a call is rejected: if the server stopped reading instead,
// it would also block cancellations and, in the daemon, the client's signatures.
const (
	maxPendingCalls = 4096
	maxPendingBytes = 32 << 20
)

// pendingCalls tracks the calls of one session from their arrival until their response.
type pendingCalls struct {
	mutex       sync.Mutex
	byID        map[requestID]*pendingCall
	paramsBytes int
}

type pendingCall struct {
	paramsBytes int
	cancel      context.CancelFunc
	isCancelled bool
}

// addCall records call with the function that cancels its context. It returns an error response if the call must
// not run.
func (p *pendingCalls) addCall(call *request, cancel context.CancelFunc) *response {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if p.byID[call.id] != nil {
		// With the ID, the client would take this error for the response to the first call.
		return newInvalidRequestResponse(nil, fmt.Sprintf("id %#v is in use by a pending request", call.id))
	}

	isFull := len(p.byID) >= maxPendingCalls || p.paramsBytes+len(call.params) > maxPendingBytes
	if isFull && call.method != "ping" {
		const format = "the session is at the limit of %d pending requests or %d bytes; retry after a response"
		return newErrorResponse(call.id, protocolErrorf(codeInternalError, format, maxPendingCalls, maxPendingBytes))
	}

	p.byID[call.id] = &pendingCall{paramsBytes: len(call.params), cancel: cancel}
	p.paramsBytes += len(call.params)
	return nil
}

// cancelCall cancels the call with id, if it is pending.
func (p *pendingCalls) cancelCall(id requestID) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if call := p.byID[id]; call != nil {
		call.isCancelled = true
		call.cancel()
	}
}

// removeCall releases the ID and the context of a pending call, and reports whether the client cancelled it.
func (p *pendingCalls) removeCall(id requestID) (isCancelled bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	call := p.byID[id]
	call.cancel()
	delete(p.byID, id)
	p.paramsBytes -= call.paramsBytes
	return call.isCancelled
}

// isActive reports whether the call with id is pending and not cancelled.
func (p *pendingCalls) isActive(id requestID) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	call := p.byID[id]
	return call != nil && !call.isCancelled
}
