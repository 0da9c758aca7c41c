package gitstore

import (
	"os"
	"slices"
	"strings"
)

// readConfigFile calls visit for each entry of the git config file at path. Keys are lowercase except for their
// subsection. It returns false if the file exists but cannot be read or parsed. The parser of go-git is unsuitable,
// because it rejects many files that git accepts.
func readConfigFile(path string, visit func(key, value string)) bool {
	content, err := os.ReadFile(path)
	if err != nil {
		return isNotExist(err)
	}
	return parseConfig(string(content), visit)
}

func parseConfig(text string, visit func(key, value string)) bool {
	text = strings.TrimPrefix(text, "\ufeff")
	text = strings.ReplaceAll(text, "\r\n", "\n")

	section := ""
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		if text == "" {
			return true
		}

		switch text[0] {
		case '#', ';':
			_, text, _ = strings.Cut(text, "\n")
		case '[':
			var ok bool
			section, text, ok = cutSection(text[1:])
			if !ok {
				return false
			}
		default:
			name, value, rest, ok := cutEntry(text)
			if !ok {
				return false
			}
			visit(section+"."+strings.ToLower(name), value)
			text = rest
		}
	}
}

// cutSection parses `name]` or `name "subsection"]`. It returns the subsection verbatim, including its quotes.
func cutSection(text string) (section, rest string, ok bool) {
	isQuoted := false
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == '\\' && isQuoted:
			i++
		case text[i] == '"':
			isQuoted = !isQuoted
		case text[i] == ']' && !isQuoted:
			nameEnd := strings.IndexAny(text, `"]`)
			return strings.ToLower(text[:nameEnd]) + text[nameEnd:i], text[i+1:], true
		}
	}
	return "", "", false
}

// cutEntry parses `name = value`, or `name` alone, whose value is "true".
func cutEntry(text string) (name, value, rest string, ok bool) {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

	rest = strings.TrimLeft(text, nameCharacters)
	name = text[:len(text)-len(rest)]
	if name == "" {
		return "", "", "", false
	}

	rest = strings.TrimLeft(rest, " \t")
	if !strings.HasPrefix(rest, "=") {
		return name, "true", rest, isEndOfLine(rest)
	}
	value, rest, ok = cutValue(rest[1:])
	return name, value, rest, ok
}

// cutValue parses the text after "=", with its quotes, escapes, line continuations and trailing comment.
func cutValue(text string) (value, rest string, ok bool) {
	const (
		escapeLetters    = `ntb\"`
		unescapedLetters = "\n\t\b\\\""
	)
	var (
		decoded  []byte
		isQuoted bool
		end      int // length of decoded without unquoted trailing whitespace
	)

	for !isEndOfLine(text) {
		c := text[0]
		text = text[1:]
		switch {
		case !isQuoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text, "\n")
			return string(decoded[:end]), rest, true
		case !isQuoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(decoded) > 0 {
				decoded = append(decoded, c)
			}
			continue
		case c == '"':
			isQuoted = !isQuoted
		case c != '\\':
			decoded = append(decoded, c)
		case isEndOfLine(text):
			text = strings.TrimPrefix(text, "\n")
		default:
			index := strings.IndexByte(escapeLetters, text[0])
			if index < 0 {
				return "", "", false
			}
			decoded = append(decoded, unescapedLetters[index])
			text = text[1:]
		}
		end = len(decoded)
	}
	return string(decoded[:end]), text, !isQuoted
}

func isEndOfLine(text string) bool {
	return text == "" || text[0] == '\n'
}

// isTrue interprets value as a git boolean.
func isTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}
