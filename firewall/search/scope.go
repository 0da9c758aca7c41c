package search

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// MaxGlobBytes is the maximum length of a glob.
	MaxGlobBytes = 512

	// Matching time is exponential in the number of brace groups and of ** segments.
	maxGlobExpansions  = 64
	maxDoubleStarCount = 4

	globMetacharacters = `*?[{\`
)

// ErrInvalidGlob is wrapped by every error of [NormalizeGlob].
var ErrInvalidGlob = errors.New("invalid glob")

// NormalizeGlob validates a glob relative to the repository root and returns its canonical form, which has no
// leading "/" or "./", no trailing "/" and no empty segment. The root itself becomes "**". The separator is "/", and
// a backslash escapes a metacharacter.
func NormalizeGlob(glob string) (string, error) {
	trimmed := strings.TrimSpace(glob)
	if err := validateGlob(trimmed); err != nil {
		return "", fmt.Errorf("%w %.80q: %w", ErrInvalidGlob, glob, err)
	}

	normalized := cleanPath(trimmed)
	if normalized == "" {
		return "**", nil
	}

	return normalized, nil
}

func validateGlob(glob string) error {
	switch {
	case glob == "":
		return errors.New("pattern is empty")
	case len(glob) > MaxGlobBytes:
		return fmt.Errorf("length is %d bytes, maximum is %d", len(glob), MaxGlobBytes)
	case !utf8.ValidString(glob) || strings.ContainsFunc(glob, unicode.IsControl):
		return errors.New("pattern contains a control character or invalid UTF-8")
	case strings.HasPrefix(glob, "!"):
		return errors.New("negation is not supported")
	case slices.Contains(strings.Split(glob, "/"), ".."):
		return errors.New(`pattern contains a ".." segment; it must be relative to the repository root`)
	case hasBackslashSeparator(glob):
		return errors.New(`path separator must be "/", not a backslash`)
	case !doublestar.ValidatePattern(cleanPath(glob)):
		return errors.New("pattern has an unbalanced bracket or brace, or a trailing backslash")
	case strings.Count(glob, "**") > maxDoubleStarCount:
		return fmt.Errorf(`pattern contains "**" more than %d times`, maxDoubleStarCount)
	case exceedsExpansionLimit(glob):
		return fmt.Errorf("braces expand to more than %d alternatives", maxGlobExpansions)
	default:
		return nil
	}
}

func hasBackslashSeparator(glob string) bool {
	for _, afterBackslash := range strings.Split(glob, `\`)[1:] {
		if measurePrefix(afterBackslash, isWordRune) > 0 {
			return true
		}
	}

	return false
}

func exceedsExpansionLimit(glob string) bool {
	expansionCount := 1
	for _, group := range strings.Split(glob, "{")[1:] {
		expansionCount *= max(2, 1+strings.Count(group, ","))
		if expansionCount > maxGlobExpansions {
			return true
		}
	}

	return false
}

// MatchPath reports whether a file or directory, given relative to the repository root with "/" separators, is in
// the scope of any of globs. A glob that matches a directory covers everything under it. A glob also matches its own
// literal text, so "app/[id]" needs no escaping. An invalid glob, or an empty list, matches nothing.
func MatchPath(globs []string, name string) bool {
	name = cleanPath(name)

	return slices.ContainsFunc(globs, func(glob string) bool {
		return validateGlob(glob) == nil && matchGlob(cleanPath(glob), name)
	})
}

// MatchDirectory reports whether a working directory is in the scope of any of globs: it satisfies [MatchPath], or
// it matches the directory part of a file pattern, as "ui/src" does for "ui/**/*.ts". A parent of the scope is not
// in scope, and a pattern that names no directory, such as "**/*.ts", selects no working directory.
func MatchDirectory(globs []string, directory string) bool {
	directory = cleanPath(directory)

	return slices.ContainsFunc(globs, func(glob string) bool {
		return validateGlob(glob) == nil && matchDirectoryGlob(cleanPath(glob), directory)
	})
}

// matchGlob implements MatchPath for a valid, clean glob and a clean name.
func matchGlob(glob, name string) bool {
	if glob == "" || glob == "**" || isWithin(name, strings.TrimSuffix(glob, "/**")) {
		return true
	}

	if name == "" {
		return false
	}

	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
}

// matchDirectoryGlob implements MatchDirectory for a valid, clean glob and a clean directory.
func matchDirectoryGlob(glob, directory string) bool {
	if matchGlob(glob, directory) {
		return true
	}

	directoryPattern, filePattern := path.Split(glob)
	namesDirectory := strings.Trim(directoryPattern, "*/") != ""
	if !namesDirectory || !strings.ContainsAny(filePattern, "*?") {
		return false
	}

	matched, err := doublestar.Match(strings.TrimSuffix(directoryPattern, "/"), directory)

	return err == nil && matched
}

// getLiteralPrefix returns the leading segments of a clean glob that contain no metacharacter.
func getLiteralPrefix(glob string) string {
	index := strings.IndexAny(glob, globMetacharacters)
	if index < 0 {
		return glob
	}

	return glob[:max(0, strings.LastIndexByte(glob[:index], '/'))]
}
