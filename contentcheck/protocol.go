package contentcheck

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"dent8/internal/primitive"
)

const protocolVersion = "dent8.content-check/1"

// A Verdict is a scanner's decision about one fact.
type Verdict string

// The verdicts that a scanner can return.
const (
	Allow  Verdict = "allow"
	Reject Verdict = "reject"
	Taint  Verdict = "taint"
)

// These errors do not quote the scanner's output, because they may be stored in the log.
var (
	errEmptyOutput     = errors.New("scanner printed no verdict")
	errMalformedOutput = errors.New("scanner output is not one well-formed JSON verdict")
	errUnknownVerdict  = errors.New(`field "verdict" is not allow, reject or taint`)
)

// A Candidate is the fact that a scanner checks.
type Candidate struct {
	ID   primitive.Hash
	Name primitive.Name
	// Value is text, or JSON if IsJSON is true. It is empty for an event without a value.
	Value     string
	IsJSON    bool
	Source    string
	Authority primitive.Level
	Evidence  []Evidence
}

// An Evidence item is a reference that supports or flags a fact.
type Evidence struct {
	Kind    string
	Locator string
	Summary string
}

// A payload is the JSON object that a scanner reads. It contains every writer-controlled text of the fact.
type payload struct {
	Protocol  string            `json:"protocol"`
	EventID   string            `json:"event_id"`
	FactID    string            `json:"fact_id"`
	EventType string            `json:"event_type"`
	Subject   payloadSubject    `json:"subject"`
	Predicate string            `json:"predicate"`
	Value     payloadValue      `json:"value"`
	Source    string            `json:"source"`
	Authority string            `json:"authority"`
	Evidence  []payloadEvidence `json:"evidence"`
}

type payloadSubject struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
}

type payloadValue struct {
	Kind string  `json:"kind"`
	Text *string `json:"text,omitzero"`
	JSON *string `json:"json,omitzero"`
}

type payloadEvidence struct {
	Kind    string  `json:"kind"`
	Locator string  `json:"locator"`
	Summary *string `json:"summary"`
}

// A response is the JSON object that a scanner prints.
type response struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
}

// encodePayload returns the payload for candidate as one newline-terminated line.
func encodePayload(candidate Candidate) ([]byte, error) {
	line, err := json.Marshal(payload{
		Protocol:  protocolVersion,
		EventID:   candidate.ID.String(),
		FactID:    candidate.ID.String(),
		EventType: "fact.asserted",
		Subject:   payloadSubject{Kind: candidate.Name.Subject.Kind, Key: candidate.Name.Subject.Key},
		Predicate: candidate.Name.Predicate,
		Value:     convertValue(candidate),
		Source:    candidate.Source,
		Authority: candidate.Authority.String(),
		Evidence:  convertEvidence(candidate.Evidence),
	})
	if err != nil {
		return nil, fmt.Errorf("encode scanner payload: %w", err)
	}
	return append(line, '\n'), nil
}

func convertValue(candidate Candidate) payloadValue {
	switch {
	case candidate.Value == "":
		return payloadValue{Kind: "redacted"}
	case candidate.IsJSON:
		return payloadValue{Kind: "json", JSON: new(candidate.Value)}
	}
	return payloadValue{Kind: "text", Text: new(candidate.Value)}
}

func convertEvidence(evidence []Evidence) []payloadEvidence {
	items := make([]payloadEvidence, len(evidence))
	for i, item := range evidence {
		items[i] = payloadEvidence{Kind: item.Kind, Locator: item.Locator}
		if item.Summary != "" {
			items[i].Summary = new(item.Summary)
		}
	}
	return items
}

// parseResponse parses a scanner's complete stdout.
func parseResponse(output []byte) (response, error) {
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	if len(output) == 0 {
		return response{}, errEmptyOutput
	}
	if primitive.CheckJSONDepth(output) != nil {
		return response{}, errMalformedOutput
	}

	// A script that truncates its reason by bytes may split a multi-byte character.
	var parsed response
	if json.Unmarshal(output, &parsed, jsontext.AllowInvalidUTF8(true)) != nil {
		return response{}, errMalformedOutput
	}

	switch parsed.Verdict {
	case Allow, Reject, Taint:
		return parsed, nil
	}
	return response{}, errUnknownVerdict
}
