package citation

import (
	"path"
	"strings"
	"unicode/utf8"
)

// matchIgnoreGlob matches name against a glob of gitignore(5). isCertain is false for the globs on which [path.Match]
// and git may disagree.
func matchIgnoreGlob(glob, name string) (matched, isCertain bool) {
	dependsOnEncoding := strings.ContainsAny(glob, "?[") && !isASCII(glob+name)
	hasNamedClass := strings.Contains(glob, "[:")
	hasEscapedClass := strings.Contains(glob, "[") && strings.Contains(glob, `\`)
	if dependsOnEncoding || hasNamedClass || hasEscapedClass {
		return false, false
	}

	segments := strings.Split(strings.ReplaceAll(glob, "[!", "[^"), "/")
	for _, segment := range segments {
		_, err := path.Match(segment, "")
		hasEmbeddedDoubleStar := segment != "**" && strings.Contains(segment, "**")
		if err != nil || hasEmbeddedDoubleStar {
			return false, false
		}
	}

	// A trailing ** matches the content of a directory, but not the directory itself.
	if segments[len(segments)-1] == "**" {
		segments = append(segments, "*")
	}
	return matchSegments(segments, strings.Split(name, "/")), true
}

// matchSegments matches path components against glob segments. On a mismatch, it backtracks to the last ** only.
func matchSegments(segments, components []string) bool {
	segmentIndex := 0
	lastDoubleStar := -1
	backtrackIndex := 0
	for componentIndex := 0; componentIndex < len(components); {
		hasSegment := segmentIndex < len(segments)
		switch {
		case hasSegment && segments[segmentIndex] == "**":
			lastDoubleStar = segmentIndex
			backtrackIndex = componentIndex
			segmentIndex++
		case hasSegment && matchSegment(segments[segmentIndex], components[componentIndex]):
			segmentIndex++
			componentIndex++
		case lastDoubleStar >= 0:
			backtrackIndex++
			segmentIndex = lastDoubleStar + 1
			componentIndex = backtrackIndex
		default:
			return false
		}
	}
	return segmentIndex == len(segments)
}

func matchSegment(segment, component string) bool {
	matched, _ := path.Match(segment, component)
	return matched
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
