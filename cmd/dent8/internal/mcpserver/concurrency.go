package mcpserver

import (
	"context"
	"encoding/json/v2"
	"sync"

	"dent8/firewall"
)

// Each running call may load every fact, so these limits bound the server's memory.
const (
	maxReadsPerProcess  = 2
	maxWritesPerSession = 2
)

// getReadSemaphore returns the semaphore that all sessions of the daemon share.
var getReadSemaphore = sync.OnceValue(func() chan struct{} { return make(chan struct{}, maxReadsPerProcess) })

// acquireSemaphore waits for semaphore and returns the function that releases it, or an error once ctx is done.
func acquireSemaphore(ctx context.Context, semaphore chan struct{}) (release func(), err error) {
	select {
	case semaphore <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	// select chooses at random if both cases are ready.
	if err := ctx.Err(); err != nil {
		<-semaphore
		return nil, err
	}
	return func() { <-semaphore }, nil
}

// selectSemaphore returns the semaphore that queues a call of t with arguments.
//
// A call that may write uses the session's own semaphore. In the daemon it waits for the client's scanner and
// signature, and an unresponsive client must not block other sessions.
func (s *server) selectSemaphore(t tool, arguments []byte) chan struct{} {
	var options firewall.ContextOptions
	recordsRetrieval := t.name == "context" && json.Unmarshal(arguments, &options) == nil && options.RecordRetrieval
	if t.effect != effectReadOnly || recordsRetrieval {
		return s.writeSemaphore
	}
	return getReadSemaphore()
}
