package anchor

import "strings"

// Suggest returns the anchor of the one symbol or key that span contains exactly, apart from blank lines and comments.
// For the zero Span that is the file's only top-level symbol or key.
func (f *File) Suggest(span Span) (Anchor, bool) {
	if f.checkSpan(span) != nil {
		return Anchor{}, false
	}
	parsed, err := f.getOutline()
	if err != nil {
		return Anchor{}, false
	}

	first, limit := parsed.stream.selectEntries(f.getOffsets(span))
	if first == limit {
		return Anchor{}, false
	}
	if f.language == languageTOML {
		return f.suggestTOMLKey(span)
	}
	hasSameTokens := func(other Span) bool {
		otherFirst, otherLimit := parsed.stream.selectEntries(f.getOffsets(other))
		return otherFirst == first && otherLimit == limit
	}
	if f.language.isData() {
		return f.suggestKey(hasSameTokens)
	}

	var outermost *definition
	for index, current := range parsed.definitions {
		switch {
		case !hasSameTokens(f.getSpan(current.start, current.end)):
		case outermost == nil || (current.start <= outermost.start && current.end >= outermost.end):
			outermost = &parsed.definitions[index]
		case current.start < outermost.start || current.end > outermost.end:
			return Anchor{}, false
		}
	}
	if outermost == nil || isLineFragment(outermost.name) || strings.HasPrefix(outermost.name, "/") {
		return Anchor{}, false
	}

	match, err := f.resolveSymbol(outermost.name)
	if err != nil || !hasSameTokens(match.Span) {
		return Anchor{}, false
	}
	return match.Anchor, true
}

// suggestKey returns the outermost value whose lines satisfy hasSameTokens and contain none of its siblings.
func (f *File) suggestKey(hasSameTokens func(Span) bool) (Anchor, bool) {
	root, err := f.getValues()
	if err != nil {
		return Anchor{}, false
	}

	visited := map[*value]bool{}
	var search func(parent *value) (string, bool)
	search = func(parent *value) (string, bool) {
		for index, child := range parent.children {
			if hasSameTokens(child.span) {
				sharesLine := index+1 < len(parent.children) && parent.children[index+1].span.From == child.span.To
				return "/" + escapeKey(parent.getKey(index)), !sharesLine
			}
			if len(child.children) == 0 || visited[child] {
				continue
			}
			visited[child] = true
			if pointer, ok := search(child); ok {
				return "/" + escapeKey(parent.getKey(index)) + pointer, true
			}
		}
		return "", false
	}

	pointer, ok := search(root)
	if !ok {
		return Anchor{}, false
	}
	return Anchor{Kind: Pointer, Path: f.path, Target: pointer}, true
}
