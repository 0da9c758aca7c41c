package mcpserver

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"dent8/firewall"
)

func TestReadLimitIsSharedBetweenSessions(t *testing.T) {
	const callCount = 100

	synctest.Test(t, func(t *testing.T) {
		// synctest.Wait requires a channel that was created in its bubble.
		original := getReadSemaphore
		semaphore := make(chan struct{}, cap(original()))
		getReadSemaphore = func() chan struct{} { return semaphore }
		defer func() { getReadSemaphore = original }()

		var startedCount, cancelledCount atomic.Int64
		release := make(chan struct{})
		defer close(release)

		ctx, cancel := context.WithCancel(t.Context())
		for range callCount {
			session := &server{writeSemaphore: make(chan struct{}, maxWritesPerSession)}
			session.tools = session.listTools()
			session.options.Open = func() (*firewall.Firewall, error) {
				startedCount.Add(1)
				<-release
				return nil, errors.ErrUnsupported
			}
			go func() {
				call := &request{method: "tools/call", params: []byte(`{"name":"list_facts"}`)}
				if _, err := session.invokeMethod(ctx, call); errors.Is(err, context.Canceled) {
					cancelledCount.Add(1)
				}
			}()
		}
		synctest.Wait()
		cancel()
		synctest.Wait()

		if startedCount.Load() != maxReadsPerProcess || cancelledCount.Load() != callCount-maxReadsPerProcess {
			t.Errorf("%d calls started and %d were cancelled, expected %d to start and the others to be cancelled",
				startedCount.Load(), cancelledCount.Load(), maxReadsPerProcess)
		}
	})
}

func TestPendingLimitsRejectCallsExceptPing(t *testing.T) {
	expectedCounts := map[int]int{2: maxPendingCalls, MaxMessageBytes: maxPendingBytes / MaxMessageBytes}
	for paramsBytes, expectedCount := range expectedCounts {
		calls := pendingCalls{byID: map[requestID]*pendingCall{}}
		params := make([]byte, paramsBytes)
		newRequest := func(index int, method string) *request {
			return &request{id: int64(index), method: method, params: params}
		}
		for index := range expectedCount {
			if failure := calls.addCall(newRequest(index, "tools/call"), func() {}); failure != nil {
				t.Fatalf("call %d was rejected: %+v", index, failure)
			}
		}

		extra := newRequest(expectedCount, "tools/call")
		failure := calls.addCall(extra, func() {})
		if failure == nil || failure.ID != extra.id || failure.Error.Code != codeInternalError {
			t.Fatalf("call %d: got %+v, expected an internal error with its ID", expectedCount, failure)
		}

		calls.removeCall(newRequest(0, "tools/call").id)
		for _, call := range []*request{extra, newRequest(-1, "ping")} {
			if failure := calls.addCall(call, func() {}); failure != nil {
				t.Errorf("%s was rejected: %+v", call.method, failure)
			}
		}
	}
}
