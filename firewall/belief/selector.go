package belief

import (
	"strings"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// ValueSelectorPrefix starts a selector that names a fact by the hash of its value instead of its ID.
const ValueSelectorPrefix = "value:"

// ParseSelector validates a fact selector: a prefix of a fact ID, or [ValueSelectorPrefix] and a whole value hash.
func ParseSelector(text string) (string, error) {
	digits, byValue := strings.CutPrefix(text, ValueSelectorPrefix)
	if !byValue {
		return primitive.ParseIDPrefix(text)
	}

	var hash primitive.Hash
	if err := hash.UnmarshalText([]byte(digits)); err != nil {
		return "", errcode.Errorf(errcode.InvalidArgument,
			"fact: %q must be followed by 64 hex digits", ValueSelectorPrefix)
	}
	return ValueSelectorPrefix + hash.String(), nil
}

// MatchesSelector reports whether a selector from [ParseSelector] names the fact.
func (f *Fact) MatchesSelector(selector string) bool {
	if digits, byValue := strings.CutPrefix(selector, ValueSelectorPrefix); byValue {
		return f.ValueHash.String() == digits
	}
	return strings.HasPrefix(f.ID.String(), selector)
}

// findByValue returns the open fact of the highest authority that a value selector names.
func (s *Stream) findByValue(selector string) (*Fact, error) {
	matches := filterHighestAuthority(filterFacts(s.Open, func(f *Fact) bool { return f.MatchesSelector(selector) }))
	if len(GroupByContent(matches)) > 1 {
		return nil, newAmbiguousFactError("the value is open under several path scopes or headings", matches)
	}
	if len(matches) > 0 {
		return matches[0], nil
	}
	return nil, errcode.Errorf(errcode.NotFound, "no open fact of this stream matches %s", selector).
		WithHint("`dent8 explain` lists the stream's open facts")
}

// FindOpenFact returns the open fact whose ID starts with prefix, or that a value selector matches.
// See [ParseSelector].
func (s *Stream) FindOpenFact(prefix string) (*Fact, error) {
	if strings.HasPrefix(prefix, ValueSelectorPrefix) {
		return s.findByValue(prefix)
	}

	var matches []*Fact
	var fullID primitive.Hash
	if fullID.UnmarshalText([]byte(prefix)) != nil {
		matches = filterFacts(s.Open, func(f *Fact) bool { return strings.HasPrefix(f.ID.String(), prefix) })
	} else if f := s.lookupOpenFact(fullID); f != nil {
		matches = []*Fact{f}
	}

	switch len(matches) {
	case 0:
		return nil, errcode.Errorf(errcode.NotFound, "no open fact of this stream has the id %s", prefix).
			WithHint("`dent8 explain` lists the stream's open facts")
	case 1:
		return matches[0], nil
	}
	return nil, errcode.Errorf(errcode.AmbiguousFact, "several facts have ids that begin with %s", prefix).
		WithHint("give the whole id, from `dent8 explain -o json`")
}
