package anchor

import (
	"bytes"
	"slices"
	"strings"
)

// Definition is a symbol of a file. Overloads have the same name.
type Definition struct {
	// Name is the qualified name, or the slug of a Markdown section.
	Name string
	// Span includes decorators and attributes, and excludes doc comments.
	Span Span
}

type definition struct {
	name       string
	start, end int
	// title is the heading text of a Markdown section.
	title string
	// implicitContent determines the symbol's meaning but is outside its span, such as the value of iota.
	implicitContent string
	// isPrototype marks a C or C++ declaration, which is selected only if the file has no definition.
	isPrototype bool
}

// scope is the context of a nested definition.
type scope struct {
	name  string
	depth int
	// isLocal is true inside a function body, where variables are not symbols.
	isLocal bool
}

func (s scope) qualify(name string) string {
	if s.name == "" || name == "" {
		return s.name + name
	}
	qualified := s.name + "." + name
	return qualified[:min(len(qualified), maxNameLength+1)]
}

func (s scope) enter(name string, isLocal bool) scope {
	return scope{name: s.qualify(name), depth: s.depth + 1, isLocal: isLocal}
}

// collector finds the definitions in a token list.
type collector struct {
	tokenList
	language    language
	definitions []definition
}

// addDefinition records the tokens from first up to end as the definition of name, and reports whether it did.
func (c *collector) addDefinition(parent scope, name string, first, end int) bool {
	end = min(end, len(c.tokenList))
	qualified := parent.qualify(name)
	if name == "" || name == "_" || first >= end || len(qualified) > maxNameLength {
		return false
	}
	added := definition{name: qualified, start: int(c.at(first).start), end: int(c.at(end - 1).end)}
	c.definitions = append(c.definitions, added)
	return true
}

func (f *File) getDefinitions() ([]definition, error) {
	if f.language.isData() {
		return nil, newError(Unsupported, "list symbols of %s: a data file has keys; use PATH#/KEY", f.path)
	}
	if f.language == languagePlain || f.language == languageCSS {
		return nil, newError(Unsupported, "list symbols of %s: unsupported file type; use PATH#text=STRING", f.path)
	}
	parsed, err := f.getOutline()
	return parsed.definitions, err
}

// Definitions returns the symbols of f.
func (f *File) Definitions() ([]Definition, error) {
	definitions, err := f.getDefinitions()
	var result []Definition
	for _, current := range definitions {
		result = append(result, Definition{Name: current.name, Span: f.getSpan(current.start, current.end)})
	}
	return result, err
}

func (f *File) resolveSymbol(target string) (Match, error) {
	definitions, err := f.getDefinitions()
	if err != nil {
		return Match{}, err
	}

	selected := selectDefinitions(f.language, definitions, target)
	if len(selected) == 0 {
		notFound := newError(NotFound, "resolve symbol %q: %s does not define that name", target, f.path)
		return Match{}, notFound.withCandidates(target, listNames(definitions))
	}
	if slices.ContainsFunc(selected, func(other definition) bool { return other.name != selected[0].name }) {
		ambiguous := newError(Ambiguous, "resolve symbol %q: %s has several symbols with that name", target, f.path)
		return Match{}, ambiguous.withCandidates(target, listNames(selected))
	}
	implemented := filterDefinitions(selected, func(d definition) bool { return !d.isPrototype })
	if implemented != nil {
		selected = implemented
	}

	parsed, _ := f.getOutline()
	match := Match{Anchor: Anchor{Kind: Symbol, Path: f.path, Target: selected[0].name}}
	var contents [][]byte
	previousEnd := 0
	slices.SortStableFunc(selected, func(a, b definition) int { return a.start - b.start })
	for _, current := range selected {
		if current.end <= previousEnd {
			continue
		}
		previousEnd = current.end
		match.Overloads = append(match.Overloads, f.getSpan(current.start, current.end))
		content := parsed.stream.getContent(parsed.stream.selectEntries(current.start, current.end))
		contents = append(contents, slices.Concat([]byte(current.implicitContent), content))
	}

	if f.language.hasUnorderedOverloads() {
		slices.SortFunc(contents, bytes.Compare)
	}
	match.Span = f.getSpan(selected[0].start, previousEnd)
	match.Content = bytes.Join(contents, []byte("\n"))
	if len(match.Overloads) == 1 {
		match.Overloads = nil
	}
	return match, nil
}

// selectDefinitions returns the definitions whose qualified name equals target or, if there are none, ends with it.
func selectDefinitions(lang language, definitions []definition, target string) []definition {
	if lang == languageMarkdown {
		return selectSections(definitions, target)
	}
	if exact := filterDefinitions(definitions, func(d definition) bool { return d.name == target }); exact != nil {
		return exact
	}
	if lang == languageMake || lang == languageShell {
		return nil
	}

	target = strings.NewReplacer("::", ".", "(*", "", ").", ".").Replace(target)
	if lang == languageRuby {
		target = strings.ReplaceAll(target, "#", ".")
	}
	if exact := filterDefinitions(definitions, func(d definition) bool { return d.name == target }); exact != nil {
		return exact
	}

	suffix := "." + target
	matches := filterDefinitions(definitions, func(d definition) bool { return strings.HasSuffix(d.name, suffix) })
	// A class takes precedence over its constructors, which have the same name.
	types := filterDefinitions(matches, func(d definition) bool { return !strings.HasSuffix(d.name, suffix+suffix) })
	if types != nil {
		return types
	}
	return matches
}

func filterDefinitions(definitions []definition, matches func(definition) bool) []definition {
	var result []definition
	for _, current := range definitions {
		if matches(current) {
			result = append(result, current)
		}
	}
	return result
}

func listNames(definitions []definition) []string {
	names := make([]string, len(definitions))
	for index, current := range definitions {
		names[index] = current.name
	}
	return names
}
