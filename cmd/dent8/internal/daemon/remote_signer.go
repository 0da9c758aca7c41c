package daemon

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"dent8/firewall/fact"
	"dent8/identity/key"
	"dent8/internal/errcode"
)

// signTimeout limits the wait for a signature, which blocks other writers.
const signTimeout = 5 * time.Second

// A remoteSigner is a [signing.Signer] that delegates signatures and scans to the client of a connection.
type remoteSigner struct {
	conn *connection
	// publicKey is nil if the client cannot sign.
	publicKey *key.Public
	// disconnected is closed once no more responses can arrive.
	disconnected chan struct{}

	lastRequestID atomic.Int64
	// pendingResponses maps the ID of each pending request to a chan *controlMessage.
	pendingResponses sync.Map
}

func newRemoteSigner(conn *connection) *remoteSigner {
	return &remoteSigner{conn: conn, disconnected: make(chan struct{})}
}

func (s *remoteSigner) Public() *key.Public {
	return s.publicKey
}

// Unlock does nothing, because a client unlocks its key before it connects.
func (s *remoteSigner) Unlock() error {
	return nil
}

func (s *remoteSigner) Sign(payload []byte) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), signTimeout)
	defer cancel()

	response, err := s.callClient(ctx, controlMessage{PayloadToSign: payload})
	if err != nil {
		return "", err
	}
	return response.Signature, nil
}

// scanEvent has the client scan event, and appends the resulting marks to it.
func (s *remoteSigner) scanEvent(ctx context.Context, event *fact.Event) error {
	response, err := s.callClient(ctx, controlMessage{ClaimToScan: &event.Claim})
	if err != nil {
		return err
	}

	for _, mark := range response.Marks {
		// A scanner from a config file runs in both processes.
		if !slices.Contains(event.Marks, mark) {
			event.Marks = append(event.Marks, mark)
		}
	}
	return nil
}

// callClient sends request and waits for the response, until ctx is done or the client disconnects.
func (s *remoteSigner) callClient(ctx context.Context, request controlMessage) (*controlMessage, error) {
	request.ID = s.lastRequestID.Add(1)
	responses := make(chan *controlMessage, 1)
	s.pendingResponses.Store(request.ID, responses)
	defer s.pendingResponses.Delete(request.ID)

	// The write blocks if the client does not read, and must not delay the return when ctx is done.
	go func() { _ = s.conn.send(request) }()

	select {
	case response := <-responses:
		if response.Error != nil {
			return nil, response.Error
		}
		return response, nil
	case <-s.disconnected:
	case <-ctx.Done():
	}
	return nil, errcode.Errorf(errcode.StoreUnavailable,
		"the client did not respond to the daemon in time, so nothing was written")
}

// deliverResponse passes response to the pending call with the same ID, if there is one.
func (s *remoteSigner) deliverResponse(response *controlMessage) {
	if responses, ok := s.pendingResponses.LoadAndDelete(response.ID); ok {
		responses.(chan *controlMessage) <- response
	}
}
