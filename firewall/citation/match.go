package citation

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"dent8/firewall/citation/anchor"
	"dent8/firewall/fact"
)

// fingerprintPrefix is the version of the normalization rules. A citation with another version is compared by its
// exact lines.
const fingerprintPrefix = "1:"

// A match is the result of searching one file for cited content.
type match struct {
	isFound bool
	// isAbsent is true if the file has no symbol or key of the cited name.
	isAbsent bool
	// span is the location of the content, or of the changed symbol or key. It is zero if that is unknown.
	span anchor.Span
}

func getCitedSpan(cited fact.Citation) anchor.Span {
	return anchor.Span{From: cited.From, To: cited.To}
}

// getFragment returns the symbol, pointer or text anchor of cited. ok is false if cited has none that this version can
// compare.
func getFragment(cited fact.Citation) (fragment anchor.Anchor, ok bool) {
	if cited.Anchor.Kind != fact.AnchorFragment || !strings.HasPrefix(cited.Anchor.Fingerprint, fingerprintPrefix) {
		return anchor.Anchor{}, false
	}
	fragment, err := anchor.ParseFragment(cited.Path, cited.Anchor.Target)
	return fragment, err == nil
}

func computeFragmentFingerprint(resolved anchor.Match) string {
	return fmt.Sprintf("%s%x", fingerprintPrefix, sha256.Sum256(resolved.Content))
}

// locate searches t for the content of cited.
func (t *fileText) locate(cited fact.Citation) match {
	if fragment, ok := getFragment(cited); ok {
		return t.locateFragment(cited, fragment)
	}
	if exact := t.locateExactLines(cited); exact.isFound {
		return exact
	}

	encoded, isSupported := strings.CutPrefix(cited.Anchor.Fingerprint, fingerprintPrefix)
	fingerprint, err := anchor.ParseFingerprint(encoded)
	if !isSupported || err != nil {
		return match{}
	}
	span, isFound := t.parse().Find(fingerprint, getCitedSpan(cited))
	return match{isFound: isFound, span: span}
}

func (t *fileText) locateExactLines(cited fact.Citation) match {
	lineOffset, isFound := t.findCitation(cited)
	if !isFound {
		return match{}
	}
	return match{isFound: true, span: anchor.Span{From: cited.From + lineOffset, To: cited.To + lineOffset}}
}

func (t *fileText) locateFragment(cited fact.Citation, fragment anchor.Anchor) match {
	resolved, err := t.parse().Resolve(fragment)
	switch {
	case errors.Is(err, anchor.NotFound):
		return match{isAbsent: fragment.Kind != anchor.Text}
	case err != nil: // for example, a syntax error elsewhere in the file
		return t.locateExactLines(cited)
	}
	return match{isFound: computeFragmentFingerprint(resolved) == cited.Anchor.Fingerprint, span: resolved.Span}
}

// containsCitation reports whether t, which may be nil, has the content of cited.
func (t *fileText) containsCitation(cited fact.Citation) bool {
	return t != nil && t.locate(cited).isFound
}

// selectKeyword returns the longest word in the lines of t that have the content of cited, or nil. Searching a file
// for it is much faster than parsing the file.
func (t *fileText) selectKeyword(cited fact.Citation) []byte {
	if t == nil {
		return nil
	}
	located := t.locate(cited)
	if !located.isFound {
		return nil
	}

	content := t.data
	if fragment, ok := getFragment(cited); ok && fragment.Kind != anchor.Symbol {
		content = []byte(fragment.Target)
	} else if normalized, _, err := t.parse().Normalize(located.span); err == nil {
		content = normalized // without comments, which a move may drop
	}

	var longest []byte
	for word := range bytes.FieldsFuncSeq(content, isNotWordCharacter) {
		if len(word) > len(longest) && bytes.Contains(t.data, word) {
			longest = word
		}
	}
	return longest
}
