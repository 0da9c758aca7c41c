package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dent8/firewall/fact"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A LogEntry is a fact event or a trust event.
type LogEntry struct {
	EventID primitive.Hash `json:"event_id"`
	Commit  gitstore.ID    `json:"commit"`
	Op      string         `json:"op"`
	// Name and Value belong to a fact event, and About to a trust event. They are omitted if the event is void or
	// the reader may not see its text.
	Name  *primitive.Name `json:"name,omitempty"`
	Value *result.Value   `json:"value,omitempty"`
	fact.Applicability
	About         string          `json:"about,omitempty"`
	Authority     primitive.Level `json:"authority,omitzero"`
	Source        string          `json:"source,omitempty"`
	Signer        string          `json:"signer"`
	Holder        string          `json:"holder,omitempty"`
	RecordedAt    primitive.Time  `json:"recorded_at"`
	Void          bool            `json:"void"`
	IsQuarantined bool            `json:"held"`

	position identity.Position
}

// A LogResult lists the latest events.
type LogResult struct {
	result.Header
	Log    gitstore.ID `json:"log"`
	Count  int         `json:"count"`
	Events []LogEntry  `json:"events"`
}

// ListEvents returns the latest events, children before parents. It returns at most limit of them, or all for 0.
func (r *Reader) ListEvents(ctx context.Context, limit int) (*LogResult, error) {
	if limit < 0 {
		return nil, errcode.Errorf(errcode.InvalidArgument, "log: limit %d is negative", limit)
	}
	if limit == 0 {
		limit = math.MaxInt
	}

	return r.views.Read(ctx, view.Options{SkipIntegrityChecks: true}, func(v *view.View) (*LogResult, error) {
		var events []LogEntry
		for _, entry := range loadLatestEntries(v.Tx.Index, limit) {
			events = append(events, describeFactEvent(v, entry))
		}
		for _, event := range v.Tx.Index.LoadTrustEvents() {
			events = append(events, describeTrustEvent(v.Tx.Trust(), event))
		}

		slices.SortStableFunc(events, func(a, b LogEntry) int { return cmp.Compare(a.position, b.position) })
		slices.Reverse(events)
		events = events[:min(len(events), limit)]
		return &LogResult{Header: result.NewHeader("log"), Log: v.Tx.LogID, Count: len(events), Events: events}, nil
	})
}

// loadLatestEntries returns at most limit fact events. It widens the range of commits until that has enough, because
// merge and trust commits contain none.
func loadLatestEntries(ix *index.Index, limit int) []*index.Entry {
	for commitCount := min(limit, ix.CommitCount()); ; commitCount *= 4 {
		start := identity.Position(max(0, ix.CommitCount()-commitCount))
		entries := slices.Collect(ix.Entries(start))
		if start == 0 || len(entries) >= limit {
			return entries[max(0, len(entries)-limit):]
		}
	}
}

func describeFactEvent(v *view.View, entry *index.Entry) LogEntry {
	described := LogEntry{
		EventID:    entry.ID,
		Commit:     entry.Commit,
		Op:         string(entry.Op),
		Authority:  entry.Authority,
		Signer:     entry.Signer,
		Holder:     v.Tx.Trust().Holder(entry.Signer),
		RecordedAt: entry.At,
		Void:       v.Tx.CheckAuthorization(entry) != nil,
		position:   entry.Position,
	}
	if described.Void {
		return described
	}

	text := v.DescribeEvent(&entry.Event)
	described.Source = entry.Source
	described.IsQuarantined = text.QuarantineReason != ""
	if !text.IsHidden {
		described.Name = &entry.Name
		described.Value = text.Value
		described.Applicability = entry.GetApplicability()
	}
	return described
}

func describeTrustEvent(trust *identity.Trust, event *identity.Event) LogEntry {
	described := LogEntry{
		EventID:    event.ID,
		Commit:     gitstore.ID(event.CommitID),
		Op:         string(event.Op),
		Signer:     event.Signer,
		Holder:     trust.Holder(event.Signer),
		RecordedAt: event.At,
		Void:       trust.CheckIssuer(event) != nil,
		position:   event.Position,
	}
	if !described.Void && event.Op != identity.Request { // anyone can sign a request, and no scanner reads it
		described.About = result.DescribeStatement(&event.Statement)
	}
	return described
}
