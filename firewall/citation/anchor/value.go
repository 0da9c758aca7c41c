package anchor

import (
	"slices"
	"strconv"
	"strings"
)

type valueKind int

const (
	valueScalar valueKind = iota
	valueArray
	valueObject
)

// value is a node of a JSON, YAML or TOML document.
type value struct {
	kind valueKind
	// scalar is the canonical text of a scalar, or the custom YAML tag of a collection.
	scalar   string
	keys     []string
	children []*value
	// span includes the key, if the value has one.
	span Span
}

func (v *value) getKey(index int) string {
	if v.kind == valueObject {
		return v.keys[index]
	}
	return strconv.Itoa(index)
}

// findChild returns the last child with the given key, or nil.
func (v *value) findChild(key string) *value {
	for index, child := range slices.Backward(v.children) {
		if v.getKey(index) == key {
			return child
		}
	}
	return nil
}

// appendCanonical appends v in a JSON-like form with sorted keys. It stops early above twice MaxFileSize, which only
// the expansion of YAML aliases reaches.
func (v *value) appendCanonical(output []byte) []byte {
	output = append(output, v.scalar...)
	if v.kind == valueScalar || len(output) > 2*MaxFileSize {
		return output
	}

	order := make([]int, len(v.children))
	for index := range order {
		order[index] = index
	}
	brackets := "[]"
	if v.kind == valueObject {
		brackets = "{}"
		slices.Reverse(order)
		slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(v.keys[a], v.keys[b]) })
		order = slices.CompactFunc(order, func(a, b int) bool { return v.keys[a] == v.keys[b] })
	}

	output = append(output, brackets[0])
	for position, index := range order {
		if position > 0 {
			output = append(output, ',')
		}
		if v.kind == valueObject {
			output = append(output, quoteString(v.keys[index])+":"...)
		}
		output = v.children[index].appendCanonical(output)
	}
	return append(output, brackets[1])
}

// quoteString does not depend on the Unicode version, so hashes stay valid across Go releases.
func quoteString(text string) string {
	return strconv.QuoteToASCII(text)
}

// canonicalizeNumber returns the same text for all spellings of a decimal number, without rounding.
func canonicalizeNumber(text string) string {
	mantissa, exponentText, hasExponent := strings.Cut(strings.ToLower(text), "e")
	exponent, err := strconv.ParseInt(exponentText, 10, 32)
	if hasExponent && err != nil {
		return text
	}

	sign := ""
	if strings.HasPrefix(mantissa, "-") {
		sign = "-"
	}
	integer, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	if !isDigits(integer + fraction) {
		return text
	}
	digits := strings.TrimLeft(integer+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	exponent += int64(len(digits) - len(significant) - len(fraction))

	switch {
	case significant == "":
		return "0"
	case exponent == 0:
		return sign + significant
	default:
		return sign + significant + "e" + strconv.FormatInt(exponent, 10)
	}
}

func escapeKey(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

func (f *File) parseValues() (*value, error) {
	switch f.language {
	case languageYAML:
		parsed, err := f.getOutline()
		return parsed.root, err
	case languageTOML:
		return parseTOML(f.source)
	default:
		return f.parseJSON()
	}
}

func (f *File) resolvePointer(pointer string) (Match, error) {
	if !f.language.isData() {
		return Match{}, newError(Unsupported, "resolve pointer %q: %s is not a JSON, YAML or TOML file",
			pointer, f.path)
	}
	current, err := f.getValues()
	if err != nil {
		return Match{}, err
	}

	resolved := ""
	for segment := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		child := current.findChild(strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~"))
		if child == nil {
			var siblings []string
			for index := range current.children {
				siblings = append(siblings, resolved+"/"+escapeKey(current.getKey(index)))
			}
			notFound := newError(NotFound, "resolve pointer %q: %s has no key %q",
				pointer, f.path, resolved+"/"+segment)
			return Match{}, notFound.withCandidates(pointer, siblings)
		}
		resolved += "/" + segment
		current = child
	}

	content := current.appendCanonical(nil)
	if len(content) > 2*MaxFileSize {
		return Match{}, newError(LimitExceeded, "resolve pointer %q: the value in %s expands to more than %d bytes",
			pointer, f.path, 2*MaxFileSize)
	}
	resolvedAnchor := Anchor{Kind: Pointer, Path: f.path, Target: pointer}
	return Match{Anchor: resolvedAnchor, Span: current.span, Content: content}, nil
}
