package primitive

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// A Subject identifies the entity that a fact describes, in the author's spelling.
type Subject struct {
	Kind string `json:"kind"`
	Key  string `json:"key"`
}

// ParseSubject parses kind:key, split at the first colon.
func ParseSubject(s string) (Subject, error) {
	kind, key, ok := strings.Cut(s, ":")
	if !ok {
		return Subject{}, invalidArgumentf("the subject has no colon").
			WithHint("write it as kind:key, for example repo:app")
	}
	subject := Subject{Kind: strings.TrimSpace(kind), Key: strings.TrimSpace(key)}
	return subject, subject.Validate()
}

func (s Subject) String() string { return s.Kind + ":" + s.Key }

// Validate checks the kind and the key.
func (s Subject) Validate() error {
	if err := CheckWord("kind", s.Kind); err != nil {
		return err
	}
	return CheckName("key", s.Key)
}

// A Name is a subject and a predicate in the author's spelling. Names with the
// same [Name.Stream] are one stream.
type Name struct {
	Subject   Subject `json:"subject"`
	Predicate string  `json:"predicate"`
}

// ParseName parses a subject and a predicate. If predicate is empty, subject may be a stream URI.
func ParseName(subject, predicate string) (Name, error) {
	if IsURI(subject) {
		if predicate != "" {
			return Name{}, invalidArgumentf("the subject is a dent8:// URI, which already contains a predicate").
				WithHint("give either the URI alone, or kind:key and a predicate")
		}
		return ParseURI(subject)
	}

	parsedSubject, err := ParseSubject(subject)
	if err != nil {
		return Name{}, err
	}
	name := Name{Subject: parsedSubject, Predicate: strings.TrimSpace(predicate)}
	return name, name.Validate()
}

func (n Name) String() string { return n.Subject.String() + " " + n.Predicate }

// Validate checks the subject and the predicate.
func (n Name) Validate() error {
	if err := n.Subject.Validate(); err != nil {
		return err
	}
	if err := CheckWord("predicate", n.Predicate); err != nil {
		return err
	}
	if FoldPredicate(n.Subject.Kind, n.Predicate) == "" {
		return invalidArgumentf("the predicate contains only the subject's kind")
	}
	return nil
}

// A Stream identifies a subject and predicate independently of their spelling. Streams
// sort by kind, key and predicate.
type Stream string

// Stream returns the stream that n identifies.
func (n Name) Stream() Stream {
	kind := FoldName(n.Subject.Kind)
	key := FoldName(n.Subject.Key)
	predicate := FoldPredicate(n.Subject.Kind, n.Predicate)
	return Stream(kind + "\x00" + key + "\x00" + predicate)
}

// Name returns the stream's normalized spelling.
func (s Stream) Name() Name {
	kind, rest, _ := strings.Cut(string(s), "\x00")
	key, predicate, _ := strings.Cut(rest, "\x00")
	return Name{Subject: Subject{Kind: kind, Key: key}, Predicate: predicate}
}

// FoldName returns the normalized form of a kind or key: trimmed, in NFC, and with
// ASCII letters in lower case.
func FoldName(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, norm.NFC.String(strings.TrimSpace(s)))
}

// FoldPredicate returns the normalized form of predicate: folded like a name, with underscores for spaces and
// hyphens, and without any leading "kind." prefixes.
func FoldPredicate(kind, predicate string) string {
	folded := replaceSeparators(FoldName(predicate))
	prefix := replaceSeparators(FoldName(kind)) + "."
	for strings.HasPrefix(folded, prefix) {
		folded = folded[len(prefix):]
	}
	return folded
}

func replaceSeparators(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, " ", "_"), "-", "_")
}

// CheckName checks a short single-line text, such as a key. The error names field and never includes s, which may be
// a secret.
func CheckName(field, s string) error {
	if err := CheckText("the "+field, s, MaxNameBytes); err != nil {
		return err
	}
	if s != strings.TrimSpace(s) {
		return invalidArgumentf("the %s begins or ends with white space", field)
	}

	// isASCII skips the Unicode table lookups until the first non-ASCII character.
	isASCII := true
	for _, r := range s {
		isASCII = isASCII && r < utf8.RuneSelf
		if unicode.IsControl(r) || (!isASCII && unicode.Is(unicode.Cf, r)) {
			return invalidArgumentf("the %s contains the control or format character %U", field, r)
		}
		if !isASCII && !unicode.Is(rangetable.Assigned(unicodeVersion), r) {
			return invalidArgumentf("the %s contains %U, which is unassigned in Unicode %s", field, r, unicodeVersion)
		}
	}

	// Package norm inserts this joiner into a run of over 30 combining marks. Other NFC implementations do not.
	const graphemeJoiner = "\u034f"
	if !isASCII && strings.Count(norm.NFC.String(s), graphemeJoiner) > strings.Count(s, graphemeJoiner) {
		return invalidArgumentf("the %s contains too many consecutive combining marks", field)
	}
	return nil
}

// unicodeVersion limits the characters of a name. The NFC of assigned characters is stable, so readers built with
// later Unicode tables map names to the same streams.
const unicodeVersion = "15.0.0"

// CheckWord checks a kind or a predicate.
func CheckWord(field, s string) error {
	return checkASCII(field, s, " ._-/")
}

func checkASCII(field, s, punctuation string) error {
	if err := CheckName(field, s); err != nil {
		return err
	}
	for _, r := range s {
		if !isAlphanumeric(r) && !strings.ContainsRune(punctuation, r) {
			return invalidArgumentf("the %s contains %q: use ASCII letters, digits and %q", field, r, punctuation)
		}
	}
	return nil
}

func isAlphanumeric(r rune) bool {
	return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9')
}
