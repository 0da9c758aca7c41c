package report

import (
	"cmp"
	"fmt"
	"strings"

	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/primitive"
)

const stateBelieved = "believed"

const (
	// maxLongTextChars limits values, findings and diffs, and maxShortTextChars the notes and the evidence.
	maxLongTextChars  = 2000
	maxShortTextChars = 200
	maxFindings       = 100
)

// pageData is the JSON that is embedded in the page. page/dom.js declares the same types.
type pageData struct {
	Subject     string         `json:"subject"`
	Log         string         `json:"log"`
	Tip         string         `json:"tip"`
	CommitCount int            `json:"commits"`
	At          primitive.Time `json:"at"`
	Streams     []streamRow    `json:"streams"`
	Facts       []factRow      `json:"facts"`
	Keys        []keyRow       `json:"keys"`
	Findings    []string       `json:"findings"`
	Review      reviewData     `json:"review"`
	Directories []directoryRow `json:"directories"`
	// OmittedFactCount is the number of closed facts that are older than the histories.
	OmittedFactCount int `json:"omittedFacts"`
}

type streamRow struct {
	Subject       string    `json:"subject"`
	Predicate     string    `json:"predicate"`
	Policy        string    `json:"policy"`
	URI           string    `json:"uri"`
	HasManyValues bool      `json:"many"`
	Steps         []stepRow `json:"steps"`
	// EarlierCount is the number of events before Steps, which the report omits.
	EarlierCount   int `json:"earlier"`
	RetrievedCount int `json:"retrieved"`
	UsedCount      int `json:"used"`
}

type factRow struct {
	ID primitive.Hash `json:"id"`
	// StreamIndex is an index in pageData.Streams.
	StreamIndex   int            `json:"stream"`
	Value         string         `json:"value"`
	Authority     string         `json:"authority"`
	Source        string         `json:"source"`
	Holder        string         `json:"holder"`
	Signer        string         `json:"signer"`
	Heading       string         `json:"heading"`
	AppliesTo     []string       `json:"appliesTo"`
	Diff          string         `json:"diff"`
	At            primitive.Time `json:"at"`
	State         string         `json:"state"`
	ReviewReasons []string       `json:"attention"`
	// BasisIndexes are indexes in pageData.Facts.
	BasisIndexes []int `json:"restsOn"`
	// Notes are pairs of a label and a text.
	Notes [][2]string `json:"notes"`
}

type stepRow struct {
	Kind string `json:"kind"`
	// FactID is the fact that the step affects, and ByID the fact that superseded or contradicted it.
	FactID    primitive.Hash  `json:"fact"`
	ByID      primitive.Hash  `json:"by,omitzero"`
	Authority primitive.Level `json:"authority"`
	Source    string          `json:"source"`
	Holder    string          `json:"holder"`
	At        primitive.Time  `json:"at"`
	Evidence  string          `json:"evidence"`
}

// newPageData returns the data of snapshot, without the keys and the review items.
func newPageData(subject string, snapshot *query.LogSnapshot) *pageData {
	data := &pageData{
		Subject:     escapeLine(subject),
		Log:         string(snapshot.Log),
		Tip:         string(snapshot.Tip),
		CommitCount: snapshot.Commits,
		At:          snapshot.At,
		Findings:    formatFindings(snapshot.Findings),
	}

	var facts []query.FactSnapshot // in the order of data.Facts
	for streamIndex, stream := range snapshot.Streams {
		data.Streams = append(data.Streams, newStreamRow(stream))
		data.OmittedFactCount += stream.OmittedFactCount
		for _, item := range stream.Facts {
			data.Facts = append(data.Facts, newFactRow(streamIndex, item))
			facts = append(facts, item)
		}
	}

	indexesByID := mapFactIndexes(data.Facts)
	for index, item := range facts {
		for _, basisID := range item.RestsOn {
			if basisIndex, ok := indexesByID[basisID]; ok {
				data.Facts[index].BasisIndexes = append(data.Facts[index].BasisIndexes, basisIndex)
			}
		}
	}
	data.Directories = listDirectoryRows(facts)
	return data
}

// mapFactIndexes returns the index of each of rows, by fact ID.
func mapFactIndexes(rows []factRow) map[primitive.Hash]int {
	indexesByID := make(map[primitive.Hash]int, len(rows))
	for index, row := range rows {
		indexesByID[row.ID] = index
	}
	return indexesByID
}

func formatFindings(findings []result.Finding) []string {
	var texts []string
	for _, finding := range findings[:min(len(findings), maxFindings)] {
		texts = append(texts, formatText(finding.String(), maxLongTextChars))
	}
	if len(findings) > maxFindings {
		texts = append(texts, fmt.Sprintf("… and %d more, which dent8 verify lists", len(findings)-maxFindings))
	}
	return texts
}

func newStreamRow(stream *query.StreamSnapshot) streamRow {
	row := streamRow{
		Subject:        "(quarantined)",
		Policy:         fmt.Sprintf("floor %s, %s", stream.Policy.Floor, stream.Policy.Values),
		HasManyValues:  stream.Policy.Values == primitive.Many,
		EarlierCount:   stream.EarlierCount,
		RetrievedCount: stream.RetrievedCount,
		UsedCount:      stream.UsedCount,
	}

	isNameVisible := stream.Name.Predicate != ""
	if isNameVisible {
		row.Subject = escapeLine(stream.Name.Subject.String())
		row.URI = stream.Name.URI()
		row.Predicate = stream.Name.Predicate
	}

	for _, step := range stream.Steps {
		row.Steps = append(row.Steps, newStepRow(step))
	}
	return row
}

func newStepRow(step query.StepSnapshot) stepRow {
	var evidence []string
	for _, item := range step.Details.Evidence {
		evidence = append(evidence, item.Locator)
	}
	evidence = append(evidence, step.Details.Cites...)

	return stepRow{
		Kind:      strings.TrimPrefix(step.Kind, "fact."),
		FactID:    step.FactID,
		ByID:      step.Details.By,
		Holder:    escapeLine(step.Holder),
		Authority: step.Authority,
		Source:    primitive.SourceName(step.Source),
		At:        step.RecordedAt,
		Evidence:  formatText(strings.Join(evidence, "; "), maxShortTextChars),
	}
}

func newFactRow(streamIndex int, item query.FactSnapshot) factRow {
	if item.Closure == query.ClosureVoid {
		return factRow{ID: item.FactID, StreamIndex: streamIndex, Value: "(not authorized)", State: item.Closure}
	}

	return factRow{
		ID:            item.FactID,
		StreamIndex:   streamIndex,
		Value:         formatValue(item.Value, maxLongTextChars),
		Authority:     item.Authority.String(),
		Source:        primitive.SourceName(item.Source),
		Holder:        escapeLine(item.Holder),
		Signer:        item.Signer,
		Heading:       formatText(item.Heading, fact.MaxHeadingBytes),
		AppliesTo:     escapeLines(item.AppliesTo),
		At:            item.RecordedAt,
		State:         formatState(item),
		ReviewReasons: item.ReviewReasons,
		Notes:         listNotes(item),
	}
}

func formatState(item query.FactSnapshot) string {
	if item.Believed {
		return stateBelieved
	}
	if item.Closure != "" {
		return item.Closure
	}

	switch item.Freshness {
	case belief.Stale:
		return "stale"
	case belief.NotYetValid:
		return "not yet valid"
	default:
		return "outranked"
	}
}

// listNotes returns the non-empty details of item as pairs of a label and a text.
func listNotes(item query.FactSnapshot) [][2]string {
	var notes [][2]string
	addNote := func(label, text string) {
		if text != "" {
			notes = append(notes, [2]string{label, formatText(text, maxShortTextChars)})
		}
	}

	addNote("quarantined", item.QuarantineReason)
	addNote("tainted", item.Taint)
	for _, mark := range item.Marks {
		addNote("flagged", mark.Summary)
	}
	for _, cited := range item.Citations {
		addNote("cites", cited.String()+" ("+cmp.Or(cited.DescribeReason(), "holds")+")")
	}
	addNote("on this checkout", formatValue(item.OnThisCheckout, maxLongTextChars))
	for _, evidence := range item.Evidence {
		addNote("evidence", evidence.Locator)
	}
	if item.ValidFrom != nil {
		addNote("valid from", item.ValidFrom.String())
	}
	if item.ExpiresAt != nil {
		addNote("valid until", item.ExpiresAt.String())
	}
	if item.Always {
		addNote("start pack", "always first")
	}
	return notes
}
