package mcpserver

import (
	"context"

	"dent8/internal/errcode"
)

// A notificationFilter selects the notifications of a subscriptions/listen call. It omits the lists of tools and
// prompts, which never change.
type notificationFilter struct {
	ResourcesListChanged bool     `json:"resourcesListChanged,omitzero"`
	URIs                 []string `json:"resourceSubscriptions,omitempty"`
}

// subscribeResource serves resources/subscribe.
func (s *server) subscribeResource(ctx context.Context, call *request) (*resultHeader, error) {
	params, err := decodeParams[resourceParams](call)
	if err != nil {
		return nil, err
	}

	s.watcher.mutex.Lock()
	defer s.watcher.mutex.Unlock()

	if err := s.addSubscriber(ctx, params.URI, nil); err != nil {
		return nil, newProtocolError(call.method, err)
	}
	return &resultHeader{}, nil
}

// unsubscribeResource serves resources/unsubscribe.
func (s *server) unsubscribeResource(call *request) (*resultHeader, error) {
	params, err := decodeParams[resourceParams](call)
	if err != nil {
		return nil, err
	}

	s.watcher.removeSubscriber([]string{params.URI}, nil)
	return &resultHeader{}, nil
}

// listenForChanges serves subscriptions/listen. It returns when the call is cancelled or the session ends, or
// immediately if the filter selects no notification.
func (s *server) listenForChanges(ctx context.Context, call *request) (*resultHeader, error) {
	params, err := decodeParams[struct {
		Filter *notificationFilter `json:"notifications"`
	}](call)
	if err != nil {
		return nil, err
	}
	filter := params.Filter
	if filter == nil {
		return nil, protocolErrorf(codeInvalidParams, `%s: field "notifications" is missing`, call.method)
	}

	defer s.watcher.removeSubscriber(filter.URIs, call.id)
	if err := s.addListener(ctx, filter, call.id); err != nil {
		return nil, newProtocolError(call.method, err)
	}

	if filter.ResourcesListChanged || len(filter.URIs) > 0 {
		select {
		case <-ctx.Done():
		case <-s.shutdown:
			s.transport.calls.cancelCall(call.id) // the client has disconnected, and expects no response
		}
	}
	return &resultHeader{Meta: serverMeta{SubscriptionID: call.id}}, nil
}

// addListener subscribes the call with id to filter. It sends the acknowledgement while the watcher is locked, so
// that no notification precedes it.
func (s *server) addListener(ctx context.Context, filter *notificationFilter, id requestID) error {
	s.watcher.mutex.Lock()
	defer s.watcher.mutex.Unlock()

	for _, uri := range filter.URIs {
		if err := s.addSubscriber(ctx, uri, id); err != nil {
			return err
		}
	}
	if filter.ResourcesListChanged {
		s.watcher.listSubscribers[id] = true
	}

	params := notificationParams{Notifications: filter}
	s.transport.sendNotification(id, "notifications/subscriptions/acknowledged", params)
	return nil
}

// addSubscriber subscribes subscriber to uri. It requires s.watcher.mutex to be locked.
func (s *server) addSubscriber(ctx context.Context, uri string, subscriber requestID) error {
	w := &s.watcher
	if w.subscriptions[uri] == nil {
		digest, err := s.hashResource(ctx, uri)
		if err != nil {
			return err
		}
		if len(w.subscriptions) >= maxSubscriptions {
			const format = "the session is at the limit of %d subscriptions"
			return errcode.Errorf(errcode.LimitExceeded, format, maxSubscriptions)
		}
		w.subscriptions[uri] = &subscription{digest: digest, subscribers: map[requestID]bool{}}
	}

	w.subscriptions[uri].subscribers[subscriber] = true
	w.startPolling()
	return nil
}

// removeSubscriber unsubscribes subscriber from uris and from the resource list.
func (w *watcher) removeSubscriber(uris []string, subscriber requestID) {
	w.mutex.Lock()
	defer w.mutex.Unlock()

	delete(w.listSubscribers, subscriber)
	for _, uri := range uris {
		watched := w.subscriptions[uri]
		if watched == nil {
			continue
		}

		delete(watched.subscribers, subscriber)
		if len(watched.subscribers) == 0 {
			delete(w.subscriptions, uri)
		}
	}
}
