package search

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// Bounds on the part of a query that is read.
const (
	queryHeadBytes = 3 << 10
	queryTailBytes = 1 << 10
	maxQueryPaths  = 256
	maxPathDepth   = 32
)

// Weights in a query, relative to a topical word on its first line.
const (
	bodyWeight           = 0.5 // a word after the first line
	genericWeight        = 0.3
	stemPrefixWeight     = 0.4
	enclosingScopeWeight = 0.1 // a scope that covers a path without naming it
)

// Query is an analyzed query. It is immutable and can be run against several partitions.
type Query struct {
	// terms and pathTerms are sorted, so that floating-point sums are reproducible.
	terms     []queryTerm
	pathTerms []pathTerm

	paths   []queryPath
	hasText bool
}

type queryPath struct {
	name        string
	isDirectory bool
}

// queryTerm is a word, or the stem prefix of a word, of the query's text or paths.
type queryTerm struct {
	term       string
	textWeight float64
	pathWeight float64
	selects    bool // a match makes the document a result, and does not only raise its score
	isTopical  bool // a match can justify a delivery
}

// pathTerm finds the documents that apply to, cite or name a path.
type pathTerm struct {
	term    string
	weight  float64
	selects bool // a match relates the document to one of the query's paths
}

// NewQuery analyzes text and paths, either of which may be empty. Paths are relative to the repository root, with
// "/" separators. A trailing "/" marks a directory, which is also tested with [MatchDirectory]. The root itself
// restricts nothing and is ignored. The running time is bounded for input of any size.
func NewQuery(text string, paths []string) *Query {
	text = truncateQueryText(text)
	query := &Query{paths: cleanQueryPaths(paths), hasText: text != ""}

	terms := map[string]queryTerm{}
	firstLine, body, _ := strings.Cut(text, "\n")
	addTextTerms(terms, firstLine, 1)
	addTextTerms(terms, body, bodyWeight)
	addPathWords(terms, query.paths)

	for _, term := range slices.Sorted(maps.Keys(terms)) {
		query.terms = append(query.terms, terms[term])
	}
	query.pathTerms = buildPathTerms(query.paths)

	return query
}

// IsConversational reports whether the text consists of stop words and generic words only.
func (q *Query) IsConversational() bool {
	return !slices.ContainsFunc(q.terms, func(term queryTerm) bool { return term.isTopical })
}

// truncateQueryText keeps the start and the end of a long text, where a request surrounds pasted content.
func truncateQueryText(text string) string {
	if len(text) > queryHeadBytes+queryTailBytes {
		text = text[:queryHeadBytes] + "\n" + text[len(text)-queryTailBytes:]
	}

	return strings.TrimSpace(text)
}

func cleanQueryPaths(paths []string) []queryPath {
	var cleaned []queryPath
	for _, original := range paths[:min(len(paths), maxQueryPaths)] {
		if len(original) > maxPathBytes || strings.Count(original, "/") > maxPathDepth {
			continue
		}

		path := queryPath{name: cleanPath(original), isDirectory: strings.HasSuffix(original, "/")}
		if path.name != "" && !slices.Contains(cleaned, path) {
			cleaned = append(cleaned, path)
		}
	}

	return cleaned
}

// mergeTerm adds term to terms. A repeated term keeps its highest weights.
func mergeTerm(terms map[string]queryTerm, term queryTerm) {
	previous := terms[term.term]
	terms[term.term] = queryTerm{
		term:       term.term,
		textWeight: max(previous.textWeight, term.textWeight),
		pathWeight: max(previous.pathWeight, term.pathWeight),
		selects:    previous.selects || term.selects,
		isTopical:  previous.isTopical || term.isTopical,
	}
}

func listQueryTokens(text string) []token {
	return slices.DeleteFunc(tokenize(text), func(t token) bool {
		return t.class == stopWord || t.kind == unigramToken
	})
}

func addTextTerms(terms map[string]queryTerm, text string, lineWeight float64) {
	for _, token := range listQueryTokens(text) {
		isTopical := token.class == topicalWord
		weight := lineWeight
		if !isTopical {
			weight *= genericWeight
		}
		mergeTerm(terms, queryTerm{term: token.term, textWeight: weight, selects: true, isTopical: isTopical})

		if prefixTerm, ok := getStemPrefixTerm(token); ok {
			// A prefix of a longer stem is too ambiguous to select: "transaction" must not find "transport".
			selects := len(token.term) <= stemPrefixBytes+1
			mergeTerm(terms, queryTerm{
				term:       prefixTerm,
				textWeight: weight * stemPrefixWeight,
				selects:    selects,
				isTopical:  selects && isTopical,
			})
		}
	}
}

// addPathWords weights each word of paths by the square root of the fraction of paths that contain it.
func addPathWords(terms map[string]queryTerm, paths []queryPath) {
	pathCounts := map[string]int{}
	for _, path := range paths {
		seen := map[string]bool{}
		for _, token := range listQueryTokens(path.name) {
			if !seen[token.term] {
				seen[token.term] = true
				pathCounts[token.term]++
			}
		}
	}

	for word, pathCount := range pathCounts {
		weight := math.Sqrt(float64(pathCount) / float64(len(paths)))
		mergeTerm(terms, queryTerm{term: word, pathWeight: weight, selects: true})
	}
}

func buildPathTerms(paths []queryPath) []pathTerm {
	terms := map[string]pathTerm{}
	addTerm := func(term string, weight float64, selects bool) {
		previous := terms[term]
		terms[term] = pathTerm{term: term, weight: max(previous.weight, weight), selects: previous.selects || selects}
	}

	for _, path := range paths {
		addTerm(citationNamespace+path.name, 1, true)
		addTerm(scopeNamespace+path.name, 1, true)
		addTerm(scopeNamespace, enclosingScopeWeight, true)
		addTerm(ancestorNamespace+path.name, enclosingScopeWeight, true)

		// A document can name a path relative to any directory.
		for _, suffix := range listSuffixes(path.name) {
			addTerm(mentionNamespace+suffix, 1, true)
		}

		for _, ancestor := range listAncestors(path.name) {
			addTerm(scopeNamespace+ancestor, enclosingScopeWeight, true)
			addTerm(citationNamespace+ancestor, 1, true)

			// A relative directory name such as "src/" is too ambiguous to select.
			for _, suffix := range listSuffixes(ancestor) {
				addTerm(mentionNamespace+suffix, 1, suffix == ancestor)
			}
		}
	}

	return slices.SortedFunc(maps.Values(terms), func(a, b pathTerm) int { return strings.Compare(a.term, b.term) })
}

// overlapsScope reports whether any path of the query is in the scope of globs, or is a directory that contains a
// part of it. The globs must be normalized.
func (q *Query) overlapsScope(globs []string) bool {
	for _, glob := range globs {
		prefix := getLiteralPrefix(glob)
		for _, path := range q.paths {
			if isWithin(prefix, path.name) || matchGlob(glob, path.name) {
				return true
			}
			if path.isDirectory && matchDirectoryGlob(glob, path.name) {
				return true
			}
		}
	}

	return false
}
