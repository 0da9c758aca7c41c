package search

import (
	"math"
	"path"
	"slices"
)

// AnalyzerVersion changes whenever [Analyze] changes its output. A stored partition of another version must be rebuilt.
const AnalyzerVersion = 1

// Namespaces of the terms that are not words. No word contains a colon.
const (
	stemPrefixNamespace = "p:" // the first stemPrefixBytes of a stem
	scopeNamespace      = "s:" // the literal prefix of a glob
	scopeNameNamespace  = "n:" // the last segment of that prefix, as a word
	citationNamespace   = "c:" // a cited path
	ancestorNamespace   = "a:" // a directory above a cited path or above the literal prefix of a glob
	mentionNamespace    = "m:" // a path that the text names
)

// Amounts that one occurrence adds to [Posting.Frequency].
const (
	prefixFrequency   = 1 // of a stem prefix, in any field
	metadataFrequency = 1 // in the heading, a glob or a cited path
	textFrequency     = 2
	leadFrequency     = 4 // in the name, or among the first leadTokenCount tokens of the text
)

const (
	leadTokenCount = 12

	// stemPrefixBytes relates words that the stemmer does not, such as "config" and "configuration".
	stemPrefixBytes = 5
)

// DocumentID identifies a document in a partition. Equal scores are ordered by ascending ID, so an ID that is
// derived from the document's identity gives the same order in every clone.
type DocumentID uint64

// Document is the searchable content of one fact or rule.
type Document struct {
	ID      DocumentID
	Text    string
	Heading string

	// Name holds the words of the stream name, such as the subject and predicate of a keyed fact. Leave out words
	// that all notes share.
	Name string

	// AppliesTo holds the globs of the path scope. A document without globs applies everywhere.
	AppliesTo []string

	// CitedPaths holds the cited files, relative to the repository root.
	CitedPaths []string
}

// Entry is the indexed form of a [Document].
type Entry struct {
	// Postings maps each term to the document's posting. A term is not empty and is shorter than 4 KiB.
	Postings map[string]Posting
	Details  Details
}

// Analyze returns the entry for document. It is deterministic, so analyzing a stored document again yields the terms
// to delete. It ignores invalid globs, except that the document still counts as scoped.
func Analyze(document Document) Entry {
	var globs []string
	for _, glob := range document.AppliesTo {
		if normalized, err := NormalizeGlob(glob); err == nil {
			globs = append(globs, normalized)
		}
	}

	counter := termCounter{frequencies: map[string]int{}}
	textTokens := tokenize(document.Text)
	leadEnd := min(len(textTokens), leadTokenCount)
	counter.addTokens(textTokens[:leadEnd], leadFrequency)
	counter.addTokens(textTokens[leadEnd:], textFrequency)
	counter.addTokens(tokenize(document.Name), leadFrequency)
	for _, field := range slices.Concat([]string{document.Heading}, globs, document.CitedPaths) {
		counter.addTokens(tokenize(field), metadataFrequency)
	}

	for _, term := range listPathTerms(document, globs) {
		counter.frequencies[term] = textFrequency
	}

	length := min(counter.wordCount, math.MaxUint16)
	entry := Entry{
		Postings: make(map[string]Posting, len(counter.frequencies)),
		Details:  Details{Length: length, AppliesTo: globs},
	}
	for term, frequency := range counter.frequencies {
		entry.Postings[term] = Posting{
			Document:  document.ID,
			Length:    uint16(length),
			Frequency: uint8(min(frequency, math.MaxUint8)),
			Scoped:    len(document.AppliesTo) > 0,
		}
	}

	return entry
}

type termCounter struct {
	frequencies map[string]int
	wordCount   int
}

func (c *termCounter) addTokens(tokens []token, frequency int) {
	for _, token := range tokens {
		if token.class == stopWord {
			continue
		}

		c.frequencies[token.term] += frequency
		if prefixTerm, ok := getStemPrefixTerm(token); ok {
			c.frequencies[prefixTerm] += prefixFrequency
		}
		if token.kind == wordToken {
			c.wordCount++
		}
	}
}

// getStemPrefixTerm returns the term for the stem prefix of a word, or false if the stem is too short or not ASCII.
func getStemPrefixTerm(word token) (string, bool) {
	if word.kind != wordToken || len(word.term) < stemPrefixBytes || !isASCII(word.term) {
		return "", false
	}

	return stemPrefixNamespace + word.term[:stemPrefixBytes], true
}

// listPathTerms returns the terms under which a path query finds document, whose normalized scope is globs.
func listPathTerms(document Document, globs []string) []string {
	var terms []string
	addPath := func(namespace, name string) {
		terms = append(terms, namespace+name)
		for _, ancestor := range listAncestors(name) {
			terms = append(terms, ancestorNamespace+ancestor)
		}
	}

	for _, glob := range globs {
		prefix := getLiteralPrefix(glob)
		addPath(scopeNamespace, prefix)
		if tokens := tokenize(path.Base(prefix)); len(tokens) > 0 {
			terms = append(terms, scopeNameNamespace+tokens[0].term)
		}
	}

	for _, name := range document.CitedPaths {
		if len(name) <= maxPathBytes {
			addPath(citationNamespace, cleanPath(name))
		}
	}

	for _, name := range ExtractPaths(document.Text + "\n" + document.Heading + "\n" + document.Name) {
		terms = append(terms, mentionNamespace+name)
	}

	return terms
}
