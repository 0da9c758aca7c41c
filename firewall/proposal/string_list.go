package proposal

import (
	"encoding/json/v2"
	"errors"
)

// errNotStringList is the cause of the [json.SemanticError] for a field that is not a valid [StringList].
var errNotStringList = errors.New("must be a string or a list of strings")

// A StringList is a list field of a proposal or a tool call. It is encoded as
// an array, and decoded from any of the forms that models write: ["a", "b"],
// the single item "a", or the stringified array "[\"a\", \"b\"]". Both null
// and "" are the empty list.
type StringList []string

// UnmarshalJSON decodes an array of strings, a string, or null.
func (l *StringList) UnmarshalJSON(data []byte) error {
	var items []string
	if json.Unmarshal(data, &items) == nil {
		*l = items
		return nil
	}

	var text string
	if json.Unmarshal(data, &text) != nil {
		return errNotStringList
	}

	var embedded []string
	switch {
	case text == "":
		*l = nil
	case json.Unmarshal([]byte(text), &embedded) == nil:
		*l = embedded
	default:
		*l = StringList{text}
	}
	return nil
}
