package search

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxPathBytes      = 1024
	maxExtensionBytes = 10
)

// ExtractPaths returns the distinct file and directory names in text, in order of appearance and without leading or
// trailing "/". The test is lexical: a name has a "/" or a file extension, and is not a URL, a version number or a
// function call. A name may be relative to any directory, and may not exist.
func ExtractPaths(text string) []string {
	var paths []string
	seen := map[string]bool{}

	for field := range strings.FieldsSeq(text) {
		if strings.Contains(field, "://") {
			continue
		}

		for field != "" {
			field = strings.TrimLeftFunc(field, isPathDelimiter)
			size := measurePrefix(field, func(r rune) bool { return !isPathDelimiter(r) })
			candidate := strings.TrimRight(field[:size], ".")
			field = field[size:]

			isFunctionCall := strings.HasPrefix(field, "(") && !strings.Contains(candidate, "/")
			name := cleanPath(candidate)
			if looksLikePath(candidate) && !isFunctionCall && !seen[name] {
				seen[name] = true
				paths = append(paths, name)
			}
		}
	}

	return paths
}

func isPathDelimiter(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("/._-@+", r)
}

func looksLikePath(candidate string) bool {
	if len(candidate) > maxPathBytes || !strings.ContainsFunc(candidate, unicode.IsLetter) {
		return false
	}

	if strings.Contains(candidate, "/") {
		return candidate != "and/or" && cleanPath(candidate) != ""
	}

	extension := strings.TrimPrefix(path.Ext(candidate), ".")
	hasExtension := len(extension) <= maxExtensionBytes && measurePrefix(extension, unicode.IsLower) > 0
	isAbbreviation := candidate == "e.g" || candidate == "i.e"

	return hasExtension && !isAbbreviation && extension == strings.ToLower(extension)
}

// cleanPath returns name in NFC without redundant segments and outer slashes. The repository root is "".
func cleanPath(name string) string {
	return path.Clean("/" + norm.NFC.String(name))[1:]
}

// isWithin reports whether the clean path name equals directory or is under it.
func isWithin(name, directory string) bool {
	rest, ok := strings.CutPrefix(name, directory)

	return ok && (rest == "" || directory == "" || rest[0] == '/')
}

// listAncestors returns the directories that contain the clean path name, innermost first, without the root.
func listAncestors(name string) []string {
	var ancestors []string
	for index, character := range name {
		if character == '/' {
			ancestors = append(ancestors, name[:index])
		}
	}
	slices.Reverse(ancestors)

	return ancestors
}

// listSuffixes returns the clean path name, then name without its first segment, and so on to its last segment.
func listSuffixes(name string) []string {
	suffixes := []string{name}
	for index, character := range name {
		if character == '/' {
			suffixes = append(suffixes, name[index+1:])
		}
	}

	return suffixes
}
