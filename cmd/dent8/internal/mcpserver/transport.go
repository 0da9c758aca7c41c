package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// MaxMessageBytes is the size limit of one message.
const MaxMessageBytes = 4 << 20

// ErrMessageTooLong reports a line that [ReadLine] skipped.
var ErrMessageTooLong = fmt.Errorf("the message exceeds the limit of %d bytes", MaxMessageBytes)

// ReadLine returns the next line that is not blank, without surrounding whitespace or a byte order mark.
func ReadLine(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= MaxMessageBytes {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(line) > MaxMessageBytes {
			return nil, ErrMessageTooLong
		}

		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// A transport is one session's connection: newline-delimited JSON-RPC messages, and the calls that are pending.
type transport struct {
	calls pendingCalls
	// abort ends the session with an error.
	abort context.CancelCauseFunc

	writeMutex sync.Mutex
	out        io.Writer
}

// readRequests sends the requests in the input to requests, and responds to invalid messages. It closes requests at
// the end of the input. It runs in its own goroutine, because a read of stdin cannot be interrupted.
func (t *transport) readRequests(ctx context.Context, in io.Reader, requests chan<- *request) {
	defer close(requests)

	reader := bufio.NewReader(in)
	for {
		line, err := ReadLine(reader)
		if errors.Is(err, ErrMessageTooLong) {
			t.sendRejection(newInvalidRequestResponse(nil, err.Error()))
			continue
		}
		if err != nil {
			return
		}

		decoded, rejection := decodeRequest(line)
		if rejection != nil {
			t.sendRejection(rejection)
		}
		if decoded == nil {
			continue
		}

		select {
		case requests <- decoded:
		case <-ctx.Done():
			return
		}
	}
}

// sendRejection sends the error response to a message that did not become a pending call.
func (t *transport) sendRejection(rejection *response) {
	t.writeMutex.Lock()
	defer t.writeMutex.Unlock()

	t.writeMessage(rejection)
}

// sendResponse completes a pending call. It sends nothing if the client has cancelled the call.
func (t *transport) sendResponse(message *response) {
	t.writeMutex.Lock()
	defer t.writeMutex.Unlock()

	// The ID is released first, because the client may reuse it as soon as it reads the response.
	isCancelled := t.calls.removeCall(message.ID)
	if !isCancelled {
		t.writeMessage(message)
	}
}

// sendNotification sends a notification for the subscriptions/listen call with subscriptionID, unless that call has
// ended. If subscriptionID is nil, the notification belongs to the session.
func (t *transport) sendNotification(subscriptionID requestID, method string, params notificationParams) {
	t.writeMutex.Lock()
	defer t.writeMutex.Unlock()

	if subscriptionID == nil || t.calls.isActive(subscriptionID) {
		params.Meta.SubscriptionID = subscriptionID
		t.writeMessage(&notification{Version: jsonRPCVersion, Method: method, Params: params})
	}
}

// writeMessage writes message in one call of Write, because the daemon shares the socket with its control messages.
// A failure ends the session. It requires t.writeMutex to be locked.
func (t *transport) writeMessage(message any) {
	line, err := encodeMessage(message)
	if err == nil {
		_, err = t.out.Write(line)
	}
	if err != nil {
		t.abort(fmt.Errorf("cannot send an MCP message: %w", err))
	}
}
