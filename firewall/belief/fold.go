package belief

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// Apply adds event to the stream. Every update is a union or a maximum, so order and repetition have no effect. Apply
// invalidates the slices of every earlier [Evaluation] of the stream.
func (s *Stream) Apply(event *fact.Event) {
	var valueHash primitive.Hash
	if event.Op.CreatesFact() {
		valueHash = event.Value.Hash()
		s.updateFact(event.ID, func(f *Fact) {
			// One claim may be signed twice with different effects. The event with the lower hash is used.
			if !f.IsKnown() || event.Hash.Compare(f.Hash) < 0 {
				f.Event = *event
				f.ValueHash = valueHash
			}
		})
	}

	for _, id := range event.Closes {
		closure := Closure{Event: event.ID, Op: event.Op, Authority: event.Authority, At: event.At, Value: valueHash}
		s.updateFact(id, func(f *Fact) {
			f.Closures = insertSorted(f.Closures, closure, compareClosures)
		})
	}
	if len(event.Bars) > 0 {
		s.barValues(event.Bars, event.Authority)
	}
	if event.Op == fact.Reinforce {
		for _, id := range event.Facts {
			s.updateFact(id, func(f *Fact) { f.addReinforcement(event) })
		}
	}
}

// updateFact calls update on the fact with the given ID, and then stores the fact as open or closed.
func (s *Stream) updateFact(id primitive.Hash, update func(*Fact)) {
	f, wasOpen := s.loadFact(id)
	if wasOpen {
		s.removeOpenFact(f)
	}
	update(f)

	// An event of lower authority can neither close the fact nor change its citations.
	f.Closures = slices.DeleteFunc(f.Closures, func(c Closure) bool { return c.Authority < f.Authority })
	f.CitationUpdates = slices.DeleteFunc(f.CitationUpdates, func(u CitationUpdate) bool {
		return u.Authority < f.Authority
	})

	if f.IsKnown() && len(f.Closures) == 0 && !s.IsBarred(f.ValueHash, f.Authority) {
		delete(s.ClosedFacts, id)
		s.addOpenFact(f)
		return
	}

	s.storeClosedFact(f)
	isClosed := f.IsKnown() && len(f.Closures) > 0
	if isClosed && (s.LastClosedID.IsZero() || wasClosedLater(f, s.Fact(s.LastClosedID))) {
		s.LastClosedID = id
	}
}

// barValues blocks valueHashes for all facts of strictly lower authority.
func (s *Stream) barValues(valueHashes []primitive.Hash, authority primitive.Level) {
	if s.Bars == nil {
		s.Bars = map[primitive.Hash]primitive.Level{}
	}
	for _, valueHash := range valueHashes {
		s.Bars[valueHash] = max(s.getBarLevel(valueHash), authority)
	}

	// filterFacts may return s.Open itself, which the loop modifies.
	barred := filterFacts(s.Open, func(f *Fact) bool { return s.Bars[f.ValueHash] > f.Authority })
	for _, f := range slices.Clone(barred) {
		s.removeOpenFact(f)
		s.storeClosedFact(f)
	}
}

// addReinforcement records event if it is its writer's latest reinforcement of f, and adds its citations.
func (f *Fact) addReinforcement(event *fact.Event) {
	reinforcement := Reinforcement{
		Signer:        event.Signer,
		Source:        event.Source,
		Event:         event.ID,
		At:            event.At,
		EvidenceCount: len(event.Evidence),
		Digest:        hashEvidence(event.Evidence, event.Cites),
	}

	index, found := f.findReinforcement(event)
	if found {
		previous := f.Reinforcements[index]
		isNewer := cmp.Or(cmp.Compare(event.At, previous.At), event.ID.Compare(previous.Event)) > 0
		if isNewer {
			f.Reinforcements[index] = reinforcement
		}
	} else {
		f.Reinforcements = slices.Insert(f.Reinforcements, index, reinforcement)
	}

	if len(event.Cites) > 0 {
		update := CitationUpdate{At: event.At, Authority: event.Authority, Cites: event.Cites}
		f.CitationUpdates = insertSorted(f.CitationUpdates, update, compareCitationUpdates)
	}
}

// findReinforcement returns the index of the reinforcement by the writer of event, or the index to insert it at.
func (f *Fact) findReinforcement(event *fact.Event) (index int, found bool) {
	return slices.BinarySearchFunc(f.Reinforcements, event, func(r Reinforcement, e *fact.Event) int {
		return cmp.Or(strings.Compare(r.Signer, e.Signer), strings.Compare(r.Source, e.Source))
	})
}

// hashEvidence returns the value of [Reinforcement.Digest].
func hashEvidence(evidence []fact.Evidence, citations []fact.Citation) primitive.Hash {
	var parts []string
	for _, item := range evidence {
		parts = append(parts, strconv.Quote(item.Locator), strconv.Quote(item.Summary))
	}
	for _, citation := range citations {
		parts = append(parts, citation.String(), citation.Hash.String())
	}
	return primitive.Sum(parts...)
}

func compareCitationUpdates(a, b CitationUpdate) int {
	return cmp.Or(
		cmp.Compare(a.At, b.At),
		cmp.Compare(a.Authority, b.Authority),
		slices.CompareFunc(a.Cites, b.Cites, compareCitations),
	)
}

func compareCitations(a, b fact.Citation) int {
	return cmp.Or(
		strings.Compare(a.Path, b.Path),
		a.From-b.From,
		a.To-b.To,
		a.Size-b.Size,
		a.Hash.Compare(b.Hash),
		strings.Compare(a.Rev, b.Rev),
		cmp.Compare(a.Anchor.Kind, b.Anchor.Kind),
		strings.Compare(a.Anchor.Target, b.Anchor.Target),
		strings.Compare(a.Anchor.Fingerprint, b.Anchor.Fingerprint),
	)
}

// opRank ranks a retraction above an expiry, and an expiry above a supersession.
func (c Closure) opRank() int { return slices.Index([]fact.Op{fact.Expire, fact.Retract}, c.Op) }

// compareClosures orders closures by precedence: highest authority, highest rank, and then earliest first.
func compareClosures(a, b Closure) int {
	return cmp.Or(
		cmp.Compare(b.Authority, a.Authority),
		b.opRank()-a.opRank(),
		cmp.Compare(a.At, b.At),
		a.Event.Compare(b.Event),
	)
}

// wasClosedLater reports whether the latest closure of a is later than that of b. [Compare] breaks a tie.
func wasClosedLater(a, b *Fact) bool {
	compareTimes := func(a, b Closure) int { return cmp.Or(cmp.Compare(a.At, b.At), a.opRank()-b.opRank()) }
	latestOfA := slices.MaxFunc(a.Closures, compareTimes)
	latestOfB := slices.MaxFunc(b.Closures, compareTimes)
	return cmp.Or(compareTimes(latestOfA, latestOfB), Compare(b, a)) > 0
}
