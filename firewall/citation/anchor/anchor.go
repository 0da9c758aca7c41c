// Package anchor locates cited content in a file independently of its position and formatting. It performs no I/O.
//
// # Anchors
//
// [Parse] reads the forms PATH#NAME, PATH#/a/b, PATH#text=STRING and exists:PATH. [File.Resolve] returns the lines
// that an anchor selects and their normalized content, which the caller hashes.
//
// # Line ranges
//
// [File.Fingerprint] identifies the normalized content of a line range, and [File.Find] locates that content in a later
// version of the file. [File.Suggest] returns the anchor that is equivalent to a line range.
//
// # Stability
//
// Callers store hashes of normalized content, so any change to a normalization rule invalidates stored citations.
package anchor

import (
	"path"
	"strings"
)

// Kind is the form of an anchor.
type Kind int

// The anchor forms.
const (
	Symbol  Kind = iota + 1 // PATH#NAME
	Pointer                 // PATH#/a/b
	Text                    // PATH#text=STRING
	Exists                  // exists:PATH
)

const (
	existsPrefix = "exists:"
	textPrefix   = "text="
)

// Anchor selects content of a file.
type Anchor struct {
	Kind Kind
	// Path is the file, or for [Exists] a file, directory or glob.
	Path string
	// Target is the symbol name, JSON Pointer or string. It is empty for [Exists].
	Target string
}

// Parse parses spec, which it splits at the first "#". It returns [NotAnchor] for a plain path or a line citation, and
// [InvalidAnchor] for a malformed anchor. Use [ParseFragment] for a path that contains "#".
func Parse(spec string) (Anchor, error) {
	if pattern, ok := strings.CutPrefix(spec, existsPrefix); ok {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return Anchor{}, newError(InvalidAnchor, "parse anchor %q: %q is not a path or glob", spec, pattern)
		}
		return Anchor{Kind: Exists, Path: pattern}, nil
	}

	filePath, fragment, ok := strings.Cut(spec, "#")
	if !ok {
		return Anchor{}, newError(NotAnchor, "parse anchor %q: no # or exists: prefix", spec)
	}
	return ParseFragment(filePath, fragment)
}

// ParseFragment parses fragment, the part of an anchor after "#". It returns the same errors as [Parse].
func ParseFragment(filePath, fragment string) (Anchor, error) {
	spec := filePath + "#" + fragment
	target, isText := strings.CutPrefix(fragment, textPrefix)

	switch {
	case isLineFragment(fragment):
		return Anchor{}, newError(NotAnchor, "parse anchor %q: %q is a line range", spec, fragment)
	case filePath == "":
		return Anchor{}, newError(InvalidAnchor, "parse anchor %q: the path is empty", spec)
	case strings.TrimSpace(target) == "":
		return Anchor{}, newError(InvalidAnchor, "parse anchor %q: the name, pointer or text after # is empty", spec)
	case isText:
		return Anchor{Kind: Text, Path: filePath, Target: target}, nil
	case target[0] != '/':
		return Anchor{Kind: Symbol, Path: filePath, Target: target}, nil
	case strings.Count(target, "~") != strings.Count(target, "~0")+strings.Count(target, "~1"):
		return Anchor{}, newError(InvalidAnchor, "parse anchor %q: in a JSON Pointer, write ~ as ~0 and / as ~1", spec)
	}
	return Anchor{Kind: Pointer, Path: filePath, Target: target}, nil
}

// isLineFragment reports whether fragment has the form L1, L1-2 or L1-L2.
func isLineFragment(fragment string) bool {
	first, last, isRange := strings.Cut(fragment, "-")
	first, hasPrefix := strings.CutPrefix(first, "L")
	return hasPrefix && isDigits(first) && (!isRange || isDigits(strings.TrimPrefix(last, "L")))
}

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// Fragment returns the part of the anchor after "#". It is empty for [Exists].
func (a Anchor) Fragment() string {
	if a.Kind == Text {
		return textPrefix + a.Target
	}
	return a.Target
}

// String returns the anchor in the form that [Parse] reads.
func (a Anchor) String() string {
	if a.Kind == Exists {
		return existsPrefix + a.Path
	}
	return a.Path + "#" + a.Fragment()
}
