package githook

import "strings"

// The functions in this file read block-style YAML line by line, because a YAML library would not preserve the user's
// bytes on output.

const yamlIndentWidth = 2

// findYAMLKey returns the index of the line that defines key in the mapping at the given indent, or -1. isBlock is
// false if the mapping or the key's value is written so that added lines would change its meaning.
func findYAMLKey(lines []string, indent int, key string) (keyIndex int, isBlock bool) {
	keyIndex = -1
	for index, line := range lines {
		if !hasYAMLContent(line) || measureIndent(line) != indent {
			continue
		}

		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")), ":")
		name = strings.Trim(name, `"' `)
		isUnsupportedSyntax := name == "<<" || name == "..." || strings.HasPrefix(name, "{")
		hasInlineValue := name == key && hasYAMLContent(value)
		if isUnsupportedSyntax || hasInlineValue {
			return index, false
		}
		if name == key {
			keyIndex = index
		}
	}
	return keyIndex, true
}

// findBlockEnd returns the index of the first line after lines[keyIndex] that is not nested under it.
func findBlockEnd(lines []string, keyIndex int) int {
	keyIndent := measureIndent(lines[keyIndex])
	for index := keyIndex + 1; index < len(lines); index++ {
		if hasYAMLContent(lines[index]) && measureIndent(lines[index]) <= keyIndent {
			return index
		}
	}
	return len(lines)
}

// parseYAMLValue returns the scalar that line assigns to key, or "" if line does not start with key.
func parseYAMLValue(line, key string) string {
	value, hasKey := strings.CutPrefix(strings.TrimLeft(line, " -"), key+":")
	if !hasKey {
		return ""
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.Trim(value, " \r\"'")
}

// hasYAMLContent reports whether line is neither blank nor a comment.
func hasYAMLContent(line string) bool {
	text := strings.TrimSpace(line)
	return text != "" && text[0] != '#'
}

func measureIndent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
