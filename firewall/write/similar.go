package write

import (
	"context"
	"slices"
	"sync"

	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/firewall/search"
	"dent8/internal/primitive"
)

const (
	// maxSearchedBatchSize is the number of requests above which a batch is not compared with the stored notes.
	maxSearchedBatchSize = 64
	// maxCandidateCount is the number of search results of each authority that a new note is compared with.
	maxCandidateCount = 12
	maxSimilarCount   = 3
)

// A SimilarFact is an open note that a new note resembles.
type SimilarFact struct {
	FactID    primitive.Hash  `json:"fact_id"`
	URI       string          `json:"uri"`
	Value     *result.Value   `json:"value"`
	Authority primitive.Level `json:"authority"`
}

// A noteKey is equal for the notes of one stream that are duplicates of each other.
type noteKey struct {
	stream         primitive.Stream
	normalizedText string
	qualifier      primitive.Hash
}

func getNoteKey(event *fact.Event) noteKey {
	return noteKey{
		stream:         event.Stream(),
		normalizedText: search.NormalizeNote(event.Value.Text),
		qualifier:      event.HashScopeAndHeading(),
	}
}

// A noteMatcher compares the new notes of one batch with the stored notes and with each other.
type noteMatcher struct {
	tx       *store.Tx
	loadView func() (*view.View, error)
	// searchesIndex is false for a large batch.
	searchesIndex bool
	// earlierNotes are the batch's new notes so far.
	earlierNotes map[noteKey]*fact.Event
	// hasClosure is true for a stream in which an earlier request of the batch may close a stored note.
	hasClosure map[primitive.Stream]bool
}

// matchNotes converts each assertion that duplicates an open note to a reinforcement, and finds the similar facts of
// the other new notes.
func (w *Writer) matchNotes(ctx context.Context, tx *store.Tx, checkout *citation.Checkout, prepared *preparedBatch) {
	matcher := &noteMatcher{
		tx:            tx,
		searchesIndex: len(prepared.writes) <= maxSearchedBatchSize,
		earlierNotes:  map[noteKey]*fact.Event{},
		hasClosure:    map[primitive.Stream]bool{},
	}
	matcher.loadView = sync.OnceValues(func() (*view.View, error) {
		verdicts, err := w.filter.LoadVerdicts()
		if err != nil {
			return nil, err
		}
		return view.New(ctx, w.ws, tx, verdicts, view.Options{Checkout: checkout, HideQuarantined: true}), nil
	})
	prepared.applyStep(matcher.matchWrite)
}

func (m *noteMatcher) matchWrite(pending *pendingWrite) error {
	event := pending.parsed.Event
	if event.Op == fact.Supersede || event.Op == fact.Retract || event.Op == fact.Expire {
		m.hasClosure[event.Stream()] = true
	}
	hasManyValues := m.tx.Trust().Policy(event.Stream()).Values == primitive.Many
	if event.Op != fact.Assert || event.Value.Kind != fact.KindText || !hasManyValues {
		return nil
	}

	candidates, err := m.findCandidates(event)
	if err != nil {
		return err
	}
	isRestatement := slices.ContainsFunc(candidates, func(candidate view.StreamValue) bool {
		return candidate.Stream.Key == event.Stream() && candidate.Fact.Value == event.Value &&
			candidate.Fact.HashScopeAndHeading() == event.HashScopeAndHeading()
	})
	if isRestatement { // arbitration decides it
		return nil
	}

	isMergeable := hasNoValidityPeriod(event) && !event.GetApplicability().Always && !m.hasClosure[event.Stream()]
	if isMergeable {
		if original := m.findOriginal(event, candidates); original != nil {
			pending.convertToReinforcement(original)
			return nil
		}
		m.reuseEarlierSpelling(event)
	}

	pending.similar = listSimilarFacts(event, candidates)
	return nil
}

func hasNoValidityPeriod(event *fact.Event) bool {
	return event.ValidFrom == 0 && event.ExpiresAt() == 0
}

// findCandidates returns the visible, believed notes on the subject of event that match its text best, highest
// authority first.
func (m *noteMatcher) findCandidates(event *fact.Event) ([]view.StreamValue, error) {
	if !m.searchesIndex {
		return nil, nil
	}

	var candidates []view.StreamValue
	query := search.NewQuery(event.Value.Text, nil)
	subject := event.Stream().Name().Subject
	for level := primitive.Canonical; level >= primitive.Low; level-- {
		partition := m.tx.Index.OpenPartition(level)
		if partition.LoadTotals().DocumentCount == 0 {
			continue
		}
		ranked, err := search.Rank(partition, query, search.Options{Limit: maxCandidateCount})
		if err != nil {
			return nil, err
		}

		for _, match := range ranked {
			document, _ := partition.LoadDocument(match.ID)
			isNote := document.Stream != "" && m.tx.Trust().Policy(document.Stream).Values == primitive.Many
			if !isNote || document.Stream.Name().Subject != subject {
				continue
			}

			v, err := m.loadView()
			if err != nil {
				return nil, err
			}
			value, isBelieved := v.FindValue(document)
			if isBelieved && value.Freshness == belief.Fresh && !value.IsQuarantined && len(value.Fact.Marks) == 0 {
				candidates = append(candidates, value)
			}
		}
	}
	return candidates, nil
}

// findOriginal returns the candidate that event duplicates, or nil. A fact of lower authority is never the original,
// nor is one that expires or has a warning, because agents could then lose the statement.
func (m *noteMatcher) findOriginal(event *fact.Event, candidates []view.StreamValue) *belief.Fact {
	key := getNoteKey(event)
	for _, candidate := range candidates {
		f := candidate.Fact
		if f.Authority < event.Authority || !hasNoValidityPeriod(&f.Event) || getNoteKey(&f.Event) != key {
			continue
		}

		v, _ := m.loadView() // findCandidates has loaded it
		if candidate.RivalCount == 0 && len(v.Describe(candidate).Flags) == 0 {
			return f
		}
	}
	return nil
}

// reuseEarlierSpelling gives event the text of an earlier duplicate in the batch, so that arbitration treats it as a
// restatement.
func (m *noteMatcher) reuseEarlierSpelling(event *fact.Event) {
	key := getNoteKey(event)
	earlier := m.earlierNotes[key]
	if earlier == nil {
		m.earlierNotes[key] = event
	} else if earlier.Signer == event.Signer && earlier.Authority == event.Authority {
		event.Value = earlier.Value
	}
}

func (p *pendingWrite) convertToReinforcement(original *belief.Fact) {
	event := p.parsed.Event
	event.Op = fact.Reinforce
	event.Value = fact.Value{}
	if len(fact.OmitMentions(event.Cites)) == 0 { // mentions alone must not replace the citations of original
		event.Cites = nil
	}
	p.parsed.Fact = original.ID.String()
}

func listSimilarFacts(event *fact.Event, candidates []view.StreamValue) []SimilarFact {
	var similar []SimilarFact
	words := search.NewWordSet(event.Value.Text)
	for _, candidate := range candidates {
		f := candidate.Fact
		if len(similar) < maxSimilarCount && words.Resembles(search.NewWordSet(f.Value.Text)) {
			similar = append(similar,
				SimilarFact{FactID: f.ID, URI: f.URI(), Value: result.NewValue(f.Value), Authority: f.Authority})
		}
	}
	return similar
}

// addSimilarFacts names similar in the result of an accepted write.
func (r *Result) addSimilarFacts(similar []SimilarFact) {
	r.Similar = similar
	if len(similar) > 0 {
		r.Message += "; similar to fact " + similar[0].FactID.Short() + ": supersede it if this note replaces it"
	}
}
