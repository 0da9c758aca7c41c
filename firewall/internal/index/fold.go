package index

import (
	"fmt"
	"slices"

	"dent8/firewall/belief"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A positionedEvent is an encoded [Entry] and its position in the log.
type positionedEvent struct {
	position     eventPosition
	encodedEntry string
}

// updateTrust stores the trust events of commits and recomputes ix.Trust. It reports whether the fact events of the
// first previousCount commits must be evaluated again.
func (ix *Index) updateTrust(commits []*verifiedCommit, previousCount identity.Position) bool {
	for _, commit := range commits {
		for line, event := range commit.trustEvents {
			event.CommitID = string(commit.id)
			event.Position = commit.node.position
			if event.NeedsAncestors() {
				event.Ancestors = ix.getEventAncestors(commit, gitstore.ID(event.Commit))
			}

			position := eventPosition{commit: commit.node.position, line: uint16(line)}
			ix.tables.put(position.formatKey(trustTable), encode(event, (*codec).codeTrustEvent))
		}
	}
	ix.tables.publishStaged()

	previousTrust := ix.Trust
	validEvents := identity.Fold(ix.LoadTrustEvents()).Events
	ix.Trust = identity.Fold(validEvents)
	ix.tables.put(validTrustKey, encode(&validEvents, (*codec).codeTrustEvents))
	ix.tables.publishStaged()

	return previousCount > 0 && ix.Trust.RequiresReplay(previousTrust, previousCount, ix.tables.get(voidTable) != "")
}

// getEventAncestors returns [identity.Event.Ancestors] for an event of commit that references referencedID, which may
// be empty. It returns nil if referencedID is not an ancestor of commit, because any other result would depend on which
// unrelated commits a clone has.
func (ix *Index) getEventAncestors(commit *verifiedCommit, referencedID gitstore.ID) identity.CommitSet {
	if referencedID == "" {
		return ix.GetAncestors(commit.node.parents...)
	}
	if referencedID == commit.id || !ix.IsDescendant(commit.id, referencedID) {
		return nil
	}
	return ix.GetAncestors(referencedID)
}

// loadAllEvents returns all fact events by stream.
func (ix *Index) loadAllEvents() map[primitive.Stream][]positionedEvent {
	events := map[primitive.Stream][]positionedEvent{}
	for r := range ix.tables.scanPrefix(eventTable) {
		stream := decode(r.value, &Entry{}, (*codec).codeEntry).Stream()
		event := positionedEvent{position: parseEventPosition(r.key), encodedEntry: r.value}
		events[stream] = append(events[stream], event)
	}
	return events
}

// foldChanges are the changes that affect tables shared by all streams.
type foldChanges struct {
	// skeletons contains key prefixes of skeletonTable.
	skeletons map[string]bool
	// retractedHashes contains the lookup hashes of new retractions.
	retractedHashes map[primitive.Hash]bool
	documents       []documentChange
}

// foldStreams applies the events of each stream and updates every fold table. It empties pendingEvents.
func (ix *Index) foldStreams(pendingEvents map[primitive.Stream][]positionedEvent, hasTrustChanged bool) {
	changes := &foldChanges{skeletons: map[string]bool{}, retractedHashes: map[primitive.Hash]bool{}}
	for stream, events := range pendingEvents {
		ix.foldStream(stream, events, changes)
		delete(pendingEvents, stream)
	}
	ix.tables.publishStaged()

	// These read the documents before the changes, because stageSearchChanges classifies the new ones.
	if hasTrustChanged {
		ix.stageAllSuspects()
	} else {
		ix.stageRetractedSuspects(changes.retractedHashes)
	}
	ix.tables.publishStaged()

	ix.stageLookalikeGroups(changes.skeletons)
	ix.stageSearchChanges(changes.documents)
	ix.tables.publishStaged()
}

// foldStream applies the authorized events to the stream key, records the others as void, and stages the result.
func (ix *Index) foldStream(key primitive.Stream, events []positionedEvent, changes *foldChanges) {
	var lazy *LazyStream // opened for the first event that changes it
	var oldAuthority primitive.Level
	changedIDs := map[primitive.Hash]bool{}
	redactions := map[primitive.Hash]primitive.Level{}
	voidIDs := map[primitive.Hash]bool{}

	for _, event := range events {
		entry := decode(event.encodedEntry, &Entry{}, (*codec).codeEntry)
		if err := ix.Trust.CheckAuthorization(entry.Authorization(), event.position.commit); err != nil {
			voidIDs[entry.ID] = true
			finding := newEventFinding(entry, "is void: "+err.Error())
			ix.tables.put(event.position.formatKey(voidTable), encode(&finding, (*codec).codeFinding))
			continue
		}
		if entry.Op.IsAudit() {
			continue
		}

		if lazy == nil {
			lazy = ix.OpenStream(key)
			oldAuthority = lazy.HighestAuthority()
		}
		if entry.IsRedaction() {
			for _, valueHash := range entry.Bars {
				redactions[valueHash] = max(redactions[valueHash], entry.Authority)
			}
		}
		changedIDs[entry.ID] = true
		for _, id := range slices.Concat(entry.Closes, entry.Facts) {
			changedIDs[id] = true
		}
		lazy.loadForEvent(&entry.Event)
		lazy.Stream.Apply(&entry.Event)
	}
	if lazy == nil {
		return
	}

	if ix.Audit != nil {
		ix.auditEvents(lazy.LoadAll(), events, voidIDs)
	}
	ix.stageSkeleton(StreamAuthority{Stream: key, Authority: lazy.HighestAuthority()}, oldAuthority, changes.skeletons)
	ix.stageRetractions(lazy.Stream, redactions, changes.retractedHashes)
	ix.stageOpenFacts(lazy, oldAuthority, changedIDs)
	ix.stageClosedFacts(lazy)
	changes.documents = ix.appendDocumentChanges(changes.documents, lazy)
}

// auditEvents calls ix.Audit for each event that references a fact that it may not change. events must be all events of
// stream, because a fact may be ingested after an event that references it.
func (ix *Index) auditEvents(stream *belief.Stream, events []positionedEvent, voidIDs map[primitive.Hash]bool) {
	for _, event := range events {
		entry := decode(event.encodedEntry, &Entry{}, (*codec).codeEntry)
		if entry.Basis != nil {
			entry.Facts = nil // these belong to the basis stream, and taint evaluation checks them
		}

		for i, id := range slices.Concat(entry.Closes, entry.Facts) {
			target := stream.Fact(id)
			if voidIDs[entry.ID] || voidIDs[id] {
				continue
			}

			var reason string
			if target == nil {
				reason = fmt.Sprintf("has no effect on fact %s: the fact is not in its stream", id.Short())
			} else if i < len(entry.Closes) && target.Authority > entry.Authority {
				reason = fmt.Sprintf("has no effect on fact %s: authority %s cannot close a fact of authority %s",
					id.Short(), entry.Authority, target.Authority)
			}
			if reason != "" && !ix.Trust.IsAcknowledged(event.position.commit) {
				ix.Audit(newEventFinding(entry, reason))
				break
			}
		}
	}
}
