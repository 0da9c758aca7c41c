package mcpserver

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

const (
	// pollInterval is the time between reads of the log's tip. File watching would miss packed refs and reftables.
	pollInterval = 500 * time.Millisecond
	// pollsPerRecheck is the number of polls after which resources are compared although the tip is unchanged,
	// because facts expire and drift without a commit.
	pollsPerRecheck  = 20
	maxSubscriptions = 1000
)

// A watcher stores the state of the resources as it was last reported to the client.
type watcher struct {
	// startPolling starts the polling once. A client that only calls tools never needs it.
	startPolling func()

	mutex sync.Mutex
	// isListWatched is true once the client has called resources/list, which returned listedNames.
	isListWatched bool
	listedNames   []primitive.Name
	subscriptions map[string]*subscription // by URI
	// listSubscribers contains the ID of each subscriptions/listen call that requested changes of the resource list.
	listSubscribers map[requestID]bool
}

// A subscription is the state of one watched URI. It exists as long as it has a subscriber.
type subscription struct {
	digest [sha256.Size]byte
	// subscribers contains the ID of each subscriptions/listen call for the URI, and nil for resources/subscribe.
	subscribers map[requestID]bool
}

// hashResource returns the digest of the content of the resource at uri. Audit events do not change it, so a client
// that reads the resource at each notification does not cause another one.
func (s *server) hashResource(ctx context.Context, uri string) ([sha256.Size]byte, error) {
	_, explained, err := s.explainURI(ctx, uri)
	if errcode.Is(err, errcode.NotFound) || errcode.Is(err, errcode.NotInitialized) {
		return sha256.Sum256(nil), nil // the stream may be written later
	}
	if err != nil {
		return [sha256.Size]byte{}, err
	}

	data, err := result.Encode(explained)
	return sha256.Sum256(data), err
}

// watchResourceList records the names that were returned to the client, so that it is notified when they change.
func (w *watcher) watchResourceList(names []primitive.Name) {
	w.mutex.Lock()
	defer w.mutex.Unlock()

	w.isListWatched = true
	w.listedNames = names
	w.startPolling()
}

// pollForChanges notifies the client of changes until ctx is done. It ignores errors, because the client's next call
// reports them.
func (s *server) pollForChanges(ctx context.Context) {
	var previousTip gitstore.ID
	for pollCount := 1; ; pollCount++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}

		fw, err := s.options.Open()
		if err != nil {
			continue
		}
		status, err := fw.Reader.GetStatus(ctx)
		if err != nil {
			continue
		}

		if status.Tip != previousTip || pollCount%pollsPerRecheck == 0 {
			previousTip = status.Tip
			s.notifyChanges(ctx)
		}
	}
}

// notifyChanges sends a notification for each subscribed resource that changed, and one if the resource list changed.
func (s *server) notifyChanges(ctx context.Context) {
	w := &s.watcher
	w.mutex.Lock()
	defer w.mutex.Unlock()

	for uri, watched := range w.subscriptions {
		digest, err := s.hashResource(ctx, uri)
		if err == nil && digest != watched.digest {
			watched.digest = digest
			params := notificationParams{URI: uri}
			for subscriber := range watched.subscribers {
				s.transport.sendNotification(subscriber, "notifications/resources/updated", params)
			}
		}
	}

	if !w.isListWatched {
		return
	}
	names, err := s.listStreamNames(ctx)
	if err == nil && !slices.Equal(names, w.listedNames) {
		w.listedNames = names
		s.notifyListChanged()
	}
}

// notifyListChanged requires s.watcher.mutex to be locked.
func (s *server) notifyListChanged() {
	const method = "notifications/resources/list_changed"

	if s.session.hasHandshake.Load() {
		s.transport.sendNotification(nil, method, notificationParams{})
	}
	for subscriber := range s.watcher.listSubscribers {
		s.transport.sendNotification(subscriber, method, notificationParams{})
	}
}
