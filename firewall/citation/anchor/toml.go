package anchor

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
)

func parseTOML(source string) (*value, error) {
	if err := checkTOMLDepth(source); err != nil {
		return nil, err
	}
	var document map[string]any
	if _, err := toml.Decode(source, &document); err != nil {
		return nil, err
	}
	return convertTOML(document), nil
}

// checkTOMLDepth limits nested values and dotted keys, for which the parser's time is quadratic.
func checkTOMLDepth(source string) error {
	const maxDepth = 64

	tokens, err := tokenize(languageTOML, source)
	if err != nil {
		return err
	}
	depth := 0
	dotCount := 0
	for _, current := range tokens {
		switch {
		case current.kind == tokenOpen:
			depth++
		case current.kind == tokenClose:
			depth--
		case current.startsLine || current.text == ",":
			dotCount = 0
		}
		if !strings.HasPrefix(current.text, `"`) {
			dotCount += strings.Count(current.text, ".")
		}
		if depth+dotCount > maxDepth {
			return newLimitError("the nesting depth", maxDepth)
		}
	}
	return nil
}

func convertTOML(node any) *value {
	result := &value{}
	switch node := node.(type) {
	case map[string]any:
		result.kind = valueObject
		result.keys = slices.Sorted(maps.Keys(node))
		for _, key := range result.keys {
			result.children = append(result.children, convertTOML(node[key]))
		}
	case []map[string]any:
		return convertTOMLArray(node)
	case []any:
		return convertTOMLArray(node)
	case string:
		result.scalar = quoteString(node)
	case time.Time:
		// A local date or time gets the machine's UTC offset, which must not affect the content.
		if zone := node.Location().String(); strings.HasSuffix(zone, "-local") {
			result.scalar = node.Format("2006-01-02T15:04:05.999999999 ") + zone
		} else {
			result.scalar = node.Format(time.RFC3339Nano)
		}
	default:
		result.scalar = canonicalizeNumber(fmt.Sprint(node))
	}
	return result
}

func convertTOMLArray[T any](elements []T) *value {
	result := &value{kind: valueArray}
	for _, element := range elements {
		result.children = append(result.children, convertTOML(element))
	}
	return result
}

// suggestTOMLKey parses span on its own, below the preceding table header, because the parser reports no positions. It
// returns the key if the lines define exactly one, with the value that it has in the whole file.
func (f *File) suggestTOMLKey(span Span) (Anchor, bool) {
	start, end := f.getOffsets(span)
	fragment := f.source[start:end]
	startsWithHeader := bytes.HasPrefix(f.getContent(span, ModeTokens), []byte("["))
	tableHeader := ""
	for line := range strings.Lines(f.source[:start]) {
		if !startsWithHeader && strings.HasPrefix(strings.TrimSpace(line), "[") {
			tableHeader = line
		}
	}
	current, err := parseTOML(tableHeader + fragment)
	if err != nil {
		return Anchor{}, false
	}

	// The fragment's first key path is the deepest that is written out; descend no further than that.
	metadata, err := toml.Decode(tableHeader+fragment, &map[string]any{})
	keyIndex := min(1, len(tableHeader))
	if err != nil || len(metadata.Keys()) <= keyIndex {
		return Anchor{}, false
	}
	pointer := ""
	for _, key := range metadata.Keys()[keyIndex] {
		if current.kind != valueObject || len(current.children) != 1 {
			return Anchor{}, false
		}
		pointer += "/" + escapeKey(key)
		current = current.children[0]
	}

	match, err := f.resolvePointer(pointer)
	if err != nil || !bytes.Equal(match.Content, current.appendCanonical(nil)) {
		return Anchor{}, false
	}
	return match.Anchor, true
}
