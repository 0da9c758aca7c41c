package rustlog

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

// An event is one line of the log, without the fields that dent8 does not use.
type event struct {
	FactID    string            `json:"fact_id"`
	Kind      variant           `json:"kind"`
	Subject   primitive.Subject `json:"subject"`
	Predicate string            `json:"predicate"`
	Value     variant           `json:"value"`
	Authority struct {
		Level string `json:"level"`
	} `json:"authority"`
	TTL        variant `json:"ttl"`
	Provenance struct {
		Source     string         `json:"source"`
		RecordedAt primitive.Time `json:"recorded_at"`
	} `json:"provenance"`
	Evidence   []fact.Evidence `json:"evidence"`
	ObservedAt *primitive.Time `json:"observed_at"`
	ValidFrom  *primitive.Time `json:"valid_from"`
	ValidTo    *primitive.Time `json:"valid_to"`

	level primitive.Level
}

// A variant is a Rust enum as serde writes it: "Name", or {"Name": payload}.
type variant struct {
	name    string
	payload jsontext.Value
}

func (v *variant) UnmarshalJSON(raw []byte) error {
	if jsontext.Value(raw).Kind() != '{' {
		return json.Unmarshal(raw, &v.name)
	}

	var object map[string]jsontext.Value
	if err := json.Unmarshal(raw, &object); err != nil || len(object) != 1 {
		return errors.New("expected a string, or an object with one key")
	}
	for name, payload := range object {
		v.name = name
		v.payload = payload
	}
	return nil
}

func parseEvent(line []byte) (*event, error) {
	e := &event{level: primitive.Low}
	if err := json.Unmarshal(line, e); err != nil {
		// The library's message may quote a value, which may be a secret.
		if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok && semanticErr.JSONPointer != "" {
			return nil, fmt.Errorf("field %s has the wrong type", semanticErr.JSONPointer[1:])
		}
		return nil, errors.New("not one complete JSON object in UTF-8")
	}
	if e.FactID == "" || e.Kind.name == "" {
		return nil, errors.New("field fact_id or kind is missing")
	}
	if strings.EqualFold(e.Authority.Level, "unknown") {
		return e, nil
	}

	level, err := primitive.ParseLevel(e.Authority.Level)
	if err != nil {
		return nil, err
	}
	e.level = level
	return e, nil
}

// getRivalID returns the ID of the other fact in a contradiction, or "".
func (e *event) getRivalID() string {
	var payload struct {
		By string `json:"by"`
	}
	_ = json.Unmarshal(e.Kind.payload, &payload) // without a rival, the fact is not contested
	return payload.By
}

// toFact converts an assertion. If dent8 cannot store the fact, it returns an error and the fields that replay needs.
func (e *event) toFact(lineNumber int) (Fact, error) {
	result := Fact{
		Line:   lineNumber,
		ID:     e.FactID,
		Source: e.Provenance.Source,
		Name: primitive.Name{
			Subject: primitive.Subject{Kind: strings.TrimSpace(e.Subject.Kind),
				Key: strings.TrimSpace(e.Subject.Key)},
			Predicate: strings.TrimSpace(e.Predicate),
		},
		Authority:  e.level,
		RecordedAt: e.Provenance.RecordedAt,
		Evidence:   e.Evidence,
	}
	if err := result.Name.Validate(); err != nil {
		return result, err
	}

	var err error
	result.Value, err = e.parseValue()
	if err != nil {
		return result, err
	}
	result.ValidFrom, result.ValidTo, err = e.computeValidity()
	return result, err
}

func (e *event) parseValue() (fact.Value, error) {
	var text string
	isString := json.Unmarshal(e.Value.payload, &text) == nil
	switch {
	case e.Value.name == "Redacted":
		return fact.Value{}, errors.New("the value is redacted")
	case e.Value.name == "Text" && isString:
		value := fact.Text(text)
		return value, value.Validate()
	case e.Value.name == "Json" && isString:
		value, err := fact.ParseValue([]byte(text))
		if err != nil {
			return fact.Value{}, err
		}
		return value, value.Validate()
	default:
		return fact.Value{}, errors.New("the value is neither Text nor Json")
	}
}

// never is an expiry time after every valid time.
const never = primitive.MaxTime + 1

// computeValidity returns the validity period, which ends at the earlier of the TTL's end and valid_to. Zero means
// that the period is unbounded on that side.
func (e *event) computeValidity() (from, to primitive.Time, err error) {
	var milliseconds uint64
	isNumber := json.Unmarshal(e.TTL.payload, &milliseconds) == nil
	ttl := primitive.Time(min(milliseconds, never))
	switch {
	case e.TTL.name == "Never":
		to = never
	case e.TTL.name == "ExpiresAt" && isNumber:
		to = ttl
	case e.TTL.name == "DurationMillis" && isNumber:
		to = min(max(e.getTTLStart(), 0), never) + ttl
	default:
		return 0, 0, errors.New("field ttl is not Never, ExpiresAt or DurationMillis")
	}

	if e.ValidTo != nil {
		to = min(to, *e.ValidTo)
	}
	if e.ValidFrom != nil {
		from = min(max(*e.ValidFrom, 0), primitive.MaxTime)
	}
	if to >= never {
		return from, 0, nil
	}
	return from, max(to, 1), nil
}

// getTTLStart returns the time from which the Rust dent8 measures a TTL.
func (e *event) getTTLStart() primitive.Time {
	switch {
	case e.ValidFrom != nil:
		return *e.ValidFrom
	case e.ObservedAt != nil:
		return *e.ObservedAt
	default:
		return e.Provenance.RecordedAt
	}
}
