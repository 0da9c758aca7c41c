package instructions

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
	"dent8/internal/safetext"
)

const (
	// jsonPrefix precedes a value that is not text.
	jsonPrefix           = "json:"
	receiptCommentPrefix = "<!-- dent8 receipt fact="
)

// RulePredicate is the predicate under which the rules of instruction files are stored.
const RulePredicate = "convention"

// An Entry is one fact in the managed block.
type Entry struct {
	Name  primitive.Name
	Value fact.Value
	// FactID and EventHash are strings, because they may be abbreviated or come from the Rust dent8.
	FactID    string
	EventHash string
	Authority primitive.Level
	Source    string
	// Markers are warnings such as "tainted".
	Markers []string
	// Heading is the heading path, and AppliesTo the path scope.
	Heading   string
	AppliesTo []string
	// IsRule requests that the value be written as Markdown, without its name, FactID and EventHash. [Render] writes a
	// receipt anyway if the entry has markers or low authority, or if its Markdown is unsafe or would not parse back
	// unchanged.
	IsRule bool
}

// HashScopeAndHeading returns [fact.Claim.HashScopeAndHeading] for a fact with the entry's path scope and heading.
func (e Entry) HashScopeAndHeading() primitive.Hash {
	claim := fact.Claim{Evidence: fact.Applicability{AppliesTo: e.AppliesTo, Heading: e.Heading}.ToEvidence()}
	return claim.HashScopeAndHeading()
}

// formatReceipt returns the entry as one list item, in the format of the Rust dent8.
func formatReceipt(entry Entry) string {
	value := safetext.QuoteMarkdown(entry.Value.Text)
	if entry.Value.Kind == fact.KindJSON {
		value = jsonPrefix + safetext.EscapeMarkdown(entry.Value.JSON)
	}
	fields := fmt.Sprintf("fact=%s event_hash=%s authority=%s source=%s",
		entry.FactID, entry.EventHash, entry.Authority, entry.Source)

	var line strings.Builder
	fmt.Fprintf(&line, "- `%s` = %s  <!-- dent8 receipt %s -->", entry.Name.URI(), value,
		safetext.EscapeMarkdown(fields))
	for _, marker := range entry.Markers {
		line.WriteString("  **[" + strings.ReplaceAll(safetext.EscapeMarkdown(marker), "*", `\u002a`) + "]**")
	}
	return line.String()
}

// parseReceipt is the inverse of formatReceipt.
func parseReceipt(line string) (Entry, error) {
	bullet, item, _ := strings.Cut(line, " ")
	isItem := bullet == "-" || bullet == "*" || bullet == "+"
	quotedURI, rest, hasValue := strings.Cut(strings.TrimSpace(item), "` = ")
	uri, isCodeSpan := strings.CutPrefix(quotedURI, "`")
	if !isItem || !isCodeSpan || !hasValue {
		return Entry{}, errors.New("not a receipt")
	}

	var entry Entry
	var err error
	entry.Name, err = primitive.ParseURI(uri)
	if err != nil {
		return Entry{}, err
	}
	entry.Value, rest, err = cutValue(rest)
	if err != nil {
		return Entry{}, err
	}
	rest, err = cutReceiptComment(rest, &entry)
	if err != nil {
		return Entry{}, err
	}
	entry.Markers, err = parseMarkers(rest)
	return entry, err
}

// cutValue parses the value at the start of text, and returns the text after it.
func cutValue(text string) (value fact.Value, rest string, err error) {
	text, isJSON := strings.CutPrefix(text, jsonPrefix)
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	raw, err := decoder.ReadValue()
	if err != nil || (!isJSON && raw.Kind() != '"') {
		return fact.Value{}, "", errors.New("the value is neither a JSON string nor json: and a JSON value")
	}

	value, err = fact.ParseValue(raw)
	if err != nil {
		return fact.Value{}, "", err
	}
	return value, text[decoder.InputOffset():], value.Validate()
}

// cutReceiptComment stores the fields of the comment at the start of text in entry, and returns the text after it.
func cutReceiptComment(text string, entry *Entry) (string, error) {
	text, hasPrefix := strings.CutPrefix(strings.TrimSpace(text), receiptCommentPrefix)
	factID, text, hasEventHash := strings.Cut(text, " event_hash=")
	eventHash, text, hasAuthority := strings.Cut(text, " authority=")
	level, text, hasSource := strings.Cut(text, " source=")
	source, rest, isClosed := strings.Cut(text, " -->")
	if !hasPrefix || !hasEventHash || !hasAuthority || !hasSource || !isClosed {
		return "", errors.New("the value is not followed by a complete receipt comment")
	}

	authority, err := primitive.ParseLevel(level)
	if err != nil {
		return "", err
	}
	entry.FactID = factID
	entry.EventHash = eventHash
	entry.Authority = authority
	entry.Source = source
	return rest, nil
}

// parseMarkers parses a sequence of the form **[MARKER]**.
func parseMarkers(text string) ([]string, error) {
	var markers []string
	for text = strings.TrimSpace(text); text != ""; {
		marker, rest, isClosed := strings.Cut(text, "]**")
		if !isClosed || !strings.HasPrefix(marker, "**[") {
			return nil, errors.New("unexpected text after the receipt comment")
		}
		markers = append(markers, strings.TrimPrefix(marker, "**["))
		text = strings.TrimSpace(rest)
	}
	return markers, nil
}
