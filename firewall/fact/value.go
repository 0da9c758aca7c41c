package fact

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"

	"dent8/internal/primitive"
)

// The kinds of value.
const (
	KindText = "text"
	KindJSON = "json"
)

// A Value is the content of a fact: trimmed text, or canonical JSON. Equal values
// are ==. The zero Value means unset.
type Value struct {
	Kind string `json:"kind"`
	Text string `json:"text,omitempty"`
	JSON string `json:"json,omitempty"`
}

// Text returns a text value.
func Text(s string) Value { return Value{Kind: KindText, Text: strings.TrimSpace(s)} }

// ParseValue parses JSON. A string becomes a text value, and any other JSON is canonicalized.
func ParseValue(raw []byte) (Value, error) {
	if jsontext.Value(raw).Kind() == '"' {
		var s string
		if err := json.Unmarshal(raw, &s); err != nil {
			return Value{}, invalidArgumentf("the value is not valid JSON: %w", err)
		}
		return Text(s), nil
	}
	canonical, err := canonicalizeJSON(raw)
	return Value{Kind: KindJSON, JSON: canonical}, err
}

// canonicalizeJSON applies RFC 8785 but leaves numbers unchanged, because rewriting them
// would turn the version 3.10 into 3.1 and round long IDs.
func canonicalizeJSON(raw []byte) (string, error) {
	if err := primitive.CheckJSONDepth(raw); err != nil {
		return "", err
	}
	v := jsontext.Value(bytes.Clone(raw))
	err := v.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	if err != nil {
		return "", invalidArgumentf("the value is not valid JSON: %w", err)
	}
	return string(v), nil
}

// IsZero reports whether v is unset.
func (v Value) IsZero() bool { return v.Kind == "" && v.Text == "" && v.JSON == "" }

// String returns the text or the JSON.
func (v Value) String() string { return v.Text + v.JSON }

// Hash returns the hash by which a retraction bars the value.
func (v Value) Hash() primitive.Hash { return primitive.Sum("dent8 value", v.Kind, v.String()) }

// Validate checks that v is within the limit, and trimmed or canonical.
func (v Value) Validate() error {
	if err := primitive.CheckText("the value", v.String(), MaxValueBytes); err != nil {
		return err
	}

	canonical := Text(v.Text)
	if v.Kind == KindJSON {
		parsed, err := ParseValue([]byte(v.JSON))
		if err != nil {
			return err
		}
		canonical = parsed
	}
	if v != canonical {
		return invalidArgumentf("the value is neither trimmed text nor canonical JSON")
	}
	return nil
}

// Normalized returns v as text without letter case, white space, backticks, enclosing quotes, final punctuation,
// and invisible or confusable characters. It is for comparison only.
func (v Value) Normalized() Value {
	text := strings.ReplaceAll(primitive.FoldUnicode(v.String()), "`", "")
	trimmed := strings.TrimLeft(strings.TrimRight(text, primitive.FinalPunctuation+`"'`), `"'`)
	if trimmed == "" {
		return Text(text)
	}
	return Text(trimmed)
}
