package rules

import (
	"slices"
	"strings"
)

// FrontMatter is the part of a file's YAML header that determines when its rules apply.
type FrontMatter struct {
	// Globs are the values of globs, applyTo and paths, relative to the file's scope directory. They are empty if the
	// header applies the file to every path.
	Globs []Glob `json:"globs,omitempty"`
	// Description is the value of description, on one line.
	Description string `json:"description,omitempty"`
	// IsAlways is true for "alwaysApply: true", "trigger: always_on" and a glob that matches every path.
	IsAlways bool `json:"is_always,omitzero"`
}

// A Glob is a path pattern in front matter.
type Glob struct {
	// Pattern uses doublestar syntax. A Cursor or Windsurf pattern without a slash has the prefix "**/" added.
	Pattern string `json:"pattern"`
	Line    int    `json:"line"`
}

// findFrontMatter returns the lines of the YAML header, with its delimiters.
func findFrontMatter(lines []Line) Range {
	isDelimiter := func(line Line) bool { return strings.TrimRight(line.Text, " \t") == "---" }
	if len(lines) < 2 || !isDelimiter(lines[0]) {
		return Range{}
	}

	length := slices.IndexFunc(lines[1:], isDelimiter)
	if length < 0 {
		return Range{}
	}

	// Prose between two thematic breaks is not a header: a header's first entry is a key.
	for _, line := range lines[1 : length+1] {
		if isBlank(line.Text) || strings.HasPrefix(line.Text, "#") {
			continue
		}
		if _, _, isKey := cutKey(line.Text); !isKey {
			return Range{}
		}
		break
	}
	return Range{First: 1, Last: length + 2}
}

// parseFrontMatter reads the lines between the delimiters. It does not use a YAML parser, because Cursor writes and
// accepts invalid YAML such as "globs: *.ts,*.tsx".
func parseFrontMatter(lines []Line) FrontMatter {
	var result FrontMatter
	var descriptionWords []string
	key := ""
	for index, line := range lines {
		value := strings.TrimSpace(line.Text)
		if nextKey, rest, isKey := cutKey(line.Text); isKey {
			key = nextKey
			value = rest
		}
		isBlockScalarHeader := strings.Trim(value, "|>+-") == ""
		if isBlockScalarHeader || strings.HasPrefix(value, "#") {
			continue
		}

		switch key {
		case "description":
			descriptionWords = append(descriptionWords, strings.Fields(value)...)
		case "alwaysApply", "trigger":
			setting := unquote(stripComment(value))
			result.IsAlways = result.IsAlways || setting == "true" || setting == "always_on"
		case "globs", "applyTo", "paths":
			for _, pattern := range splitGlobs(stripComment(value)) {
				if key == "globs" && !strings.Contains(pattern, "/") && pattern != "**" {
					pattern = "**/" + pattern
				}
				result.IsAlways = result.IsAlways || pattern == "**" || pattern == "**/*"
				result.Globs = append(result.Globs, Glob{Pattern: pattern, Line: index + 2})
			}
		}
	}

	result.Description = strings.TrimSpace(unquote(strings.Join(descriptionWords, " ")))
	if result.IsAlways {
		result.Globs = nil
	}
	return result
}

// cutKey splits an unindented "key: value" line.
func cutKey(line string) (key, value string, isKey bool) {
	key, value, isKey = strings.Cut(line, ":")
	if !isKey || key == "" || strings.ContainsAny(key, " \t*#") {
		return "", "", false
	}
	return key, strings.TrimSpace(value), true
}

// splitGlobs splits one line of a scalar, a flow sequence or a block sequence at the commas outside braces.
func splitGlobs(value string) []string {
	value = strings.TrimPrefix(value, "- ")
	if strings.HasPrefix(value, "[") {
		value = strings.TrimSuffix(value[1:], "]")
	} else if strings.Count(value, "]") > strings.Count(value, "[") {
		value = strings.TrimSuffix(value, "]")
	}

	braceDepth := 0
	fields := strings.FieldsFunc(value, func(char rune) bool {
		switch char {
		case '{':
			braceDepth++
		case '}':
			braceDepth--
		}
		return char == ',' && braceDepth <= 0
	})

	var patterns []string
	for _, field := range fields {
		if pattern := strings.Trim(field, " \t\"'"); pattern != "" && pattern != "null" {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func stripComment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

func unquote(value string) string {
	isQuoted := len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'')
	if isQuoted {
		return value[1 : len(value)-1]
	}
	return value
}
