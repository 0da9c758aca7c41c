package ledger

import (
	"bytes"
	"encoding/json/v2"
	"strings"
)

// unmarshalStrict rejects unknown keys. The library already rejects duplicate keys, and matches keys by exact case.
func unmarshalStrict(data []byte, target any) error {
	return json.Unmarshal(data, target, json.RejectUnknownMembers(true))
}

// isCanonicalJSON reports whether text, which unmarshalStrict must have accepted, uses the only permitted encoding of
// each value. The library treats null, a zero value and a missing key as equal, and another implementation may not.
// The value of ext, which is extLength bytes long, is exempt.
func isCanonicalJSON(text string, extLength int) bool {
	if text[0] != '{' {
		return false
	}

	var lastKey string
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			start := i + 1
			for i = start; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			literal := text[start:i]
			isKey := text[i+1] == ':'

			switch {
			case isKey && literal == "ext" && text[i+2] > ' ':
				i += len(":") + extLength
			case isKey:
				lastKey = literal
				if strings.Contains(literal, `\`) {
					return false
				}
			case literal == "":
				return false
			case isOptionalHashKey(lastKey) && strings.Trim(literal, "0") == "":
				return false
			}
		case '{', '[':
			if text[i+1] == '}' || text[i+1] == ']' {
				return false
			}
		case '0':
			if text[i-1] == ':' && lastKey != "size" {
				return false
			}
		case 'n', 'f', '-', ' ', '\t', '\r': // null, false, a negative number, whitespace
			return false
		}
	}
	return true
}

// isOptionalHashKey reports whether the zero hash is equivalent to omitting the key name.
func isOptionalHashKey(name string) bool {
	return name == "grant" || name == "against" || name == "appointment"
}

// hasCompleteCitations reports whether each citation in claim has the keys "size" and "hash", whose zero values do not
// mean "absent". No other object has keys with these names.
func hasCompleteCitations(claim []byte, citationCount int) bool {
	if citationCount == 0 {
		return true
	}
	return bytes.Count(claim, []byte(`"size":`)) == citationCount &&
		bytes.Count(claim, []byte(`"hash":`)) == citationCount
}
