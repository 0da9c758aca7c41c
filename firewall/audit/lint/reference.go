package lint

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dent8/contentcheck"
	"dent8/firewall/instructions/rules"
)

type referenceKind uint8

const (
	pathKind referenceKind = iota
	linkKind
	importKind
	taskKind
	identifierKind
)

// A word, code span or line that exceeds its limit is treated as data.
const (
	maxReferenceBytes = 300
	maxLineBytes      = 10_000
)

// A reference is text that may name a file, a task or an identifier of the repository.
type reference struct {
	kind     referenceKind
	document *document
	line     int
	// text is as written, at the byte offset column of the line.
	text   string
	column int
	// target is the cleaned path, or the name.
	target string
	// runner is set for a task.
	runner *taskRunner
	// isExplicit is true if the syntax leaves no doubt that the text is a reference. Other references are reported only
	// if their target is in the baseline.
	isExplicit bool
	// isInListing is true for a name in a directory diagram.
	isInListing bool

	// baseline is the repository's state when the line was written, or nil.
	baseline *baseline
	// formerPaths are the files of the baseline that were, or contained, the target.
	formerPaths []string
}

func selectKinds(references []*reference, kinds ...referenceKind) []*reference {
	return slices.DeleteFunc(slices.Clone(references), func(r *reference) bool {
		return !slices.Contains(kinds, r.kind)
	})
}

// An extractor collects the references of one document, line by line.
type extractor struct {
	document   *document
	line       int
	references []*reference
}

// extractReferences returns the references in prose, shell fences and directory listings.
func extractReferences(doc *document) []*reference {
	isShell := map[int]bool{}
	for _, fence := range doc.markdown.Fences {
		languages := []string{"", "sh", "bash", "zsh", "fish", "shell", "console", "powershell", "pwsh"}
		for number := fence.First + 1; number <= fence.Last; number++ {
			isShell[number] = slices.Contains(languages, strings.ToLower(fence.Language))
		}
	}

	e := &extractor{document: doc}
	for index, line := range doc.markdown.Lines {
		e.line = index + 1
		previousCount := len(e.references)
		switch {
		case len(line.Text) > maxLineBytes:
		case line.Kind == rules.ProseLine:
			e.extractFromProse(line.Text)
		case line.Kind == rules.CodeLine && strings.Contains(line.Text, "── "):
			e.extractFromListing(line.Text)
			for _, r := range e.references[previousCount:] {
				r.isInListing = true
			}
		case isShell[e.line]:
			e.extractFromCommand(line.Text, 0)
		}
		if len(e.references) > previousCount && contentcheck.FindCredential(line.Text) != "" {
			e.references = e.references[:previousCount] // a message must not quote part of the credential
		}
	}

	for _, imported := range doc.split.Imports {
		e.line = imported.Line
		e.addImport(imported.Path)
	}
	return e.references
}

func (e *extractor) add(r *reference) {
	r.document = e.document
	r.line = e.line
	e.references = append(e.references, r)
}

func (e *extractor) extractFromProse(text string) {
	prose, spans := rules.SplitCodeSpans(text)
	offset := 0
	for index, segment := range prose {
		e.extractFromText(segment, offset)
		offset += len(segment)
		if index == len(spans) {
			break
		}

		delimiterLength := len(text[offset:]) - len(strings.TrimLeft(text[offset:], "`"))
		isLinkText := strings.HasSuffix(segment, "[") && strings.HasPrefix(prose[index+1], "](")
		isExternal := isLinkText && strings.HasPrefix(prose[index+1], "](http")
		if !isExternal && len(spans[index]) <= maxReferenceBytes {
			e.extractFromSpan(spans[index], offset+delimiterLength, isLinkText)
		}
		offset += len(spans[index]) + 2*delimiterLength
	}
}

var getLinkPattern = sync.OnceValue(func() *regexp.Regexp {
	const inline = `\]\((?:mdc:)?(?:<([^<>]+)>|((?:[^()\s]|\([^()\s]*\))+))(?:\s+"[^"]*")?\)`
	const definition = `^ {0,3}\[[^\]^][^\]]*\]:\s+(\S+)\s*$`
	return regexp.MustCompile(inline + "|" + definition)
})

// extractFromText finds links and unquoted paths in text, which starts at offset and contains no code span.
func (e *extractor) extractFromText(text string, offset int) {
	if strings.Contains(text, "]") {
		for _, match := range getLinkPattern().FindAllStringSubmatchIndex(text, -1) {
			start := max(match[2], match[4], match[6])
			end := max(match[3], match[5], match[7])
			e.addLink(text[start:end], offset+start)
			text = text[:start] + strings.Repeat(" ", end-start) + text[end:]
		}
	}
	if !strings.Contains(text, "/") {
		return
	}

	for _, word := range splitWords(text, " \t()[]|,;\"'（）、。，：") {
		trimmed := strings.TrimLeft(word.text, "*")
		name := strings.TrimRight(trimmed, "*.:!?")
		if strings.Contains(name, "/") && hasFileExtension(name) {
			e.addPath(name, offset+word.offset+len(word.text)-len(trimmed), false)
		}
	}
}

func (e *extractor) extractFromSpan(span string, offset int, isLinkText bool) {
	trimmed := strings.TrimSpace(span)
	offset += strings.Index(span, trimmed)
	if strings.Contains(trimmed, " ") {
		e.extractFromCommand(trimmed, offset)
	} else {
		e.addPath(trimmed, offset, !isLinkText)
	}
	e.extractIdentifiers(trimmed, offset)
}

// extractFromListing finds the name in a line of a directory diagram, such as "├── main.go".
func (e *extractor) extractFromListing(text string) {
	start := strings.Index(text, "── ") + len("── ")
	words := splitWords(text[start:], " \t")
	isSingleName := len(words) == 1 || len(words) > 1 && words[1].offset > words[0].offset+len(words[0].text)+1
	hasComment := len(words) > 1 && !unicode.IsLetter([]rune(words[1].text)[0])
	if isSingleName || hasComment {
		e.addPath(words[0].text, start+words[0].offset, false)
	}
}

func (e *extractor) addPath(text string, column int, isQuoted bool) {
	text = trimLocation(text)
	isPathLike := strings.Contains(strings.TrimLeft(text, "/"), "/") || hasFileExtension(text)
	if !isPathLike || !isLiteralPath(text) {
		return
	}

	target := path.Clean(strings.TrimPrefix(text, "/"))
	hasDirectory := strings.Contains(target, "/")
	isExplicit := isQuoted && hasDirectory && (hasFileExtension(text) || strings.HasSuffix(text, "/"))
	e.add(&reference{kind: pathKind, text: text, column: column, target: target, isExplicit: isExplicit})
}

func (e *extractor) addLink(destination string, column int) {
	if end := strings.IndexAny(destination, "#?"); end >= 0 {
		destination = destination[:end]
	}
	destination = trimLocation(destination)
	name, err := url.PathUnescape(destination)
	if err != nil || !isLiteralPath(strings.ReplaceAll(name, " ", "_")) {
		return
	}

	// A destination without an extension may be a route of a web site, or a placeholder such as "url".
	isExplicit := hasFileExtension(name) || strings.HasSuffix(name, "/") && !strings.HasPrefix(name, "/")
	target := path.Clean(strings.TrimPrefix(name, "/"))
	e.add(&reference{kind: linkKind, text: destination, column: column, target: target, isExplicit: isExplicit})
}

func (e *extractor) addImport(name string) {
	column := strings.Index(e.document.markdown.Lines[e.line-1].Text, "@"+name) + 1
	if column == 0 || column > maxLineBytes || strings.HasPrefix(name, "/") ||
		!hasFileExtension(name) || !isLiteralPath(name) {
		return
	}

	// Cursor resolves @NAME anywhere in the repository, and @scope/package/file.js is a module.
	if path.Ext(e.document.path) == ".mdc" || !isDocumentation(name) && !strings.HasPrefix(name, ".") {
		e.addPath(name, column, true)
		return
	}
	e.add(&reference{kind: importKind, text: name, column: column, target: path.Clean(name), isExplicit: true})
}

// trimLocation removes a suffix such as ":12", "::name" or "#L3" from a file name.
func trimLocation(text string) string {
	if end := strings.IndexAny(text, ":#"); end > 0 && hasFileExtension(text[:end]) {
		return text[:end]
	}
	return text
}

// isLiteralPath reports whether text can be a path without expansion: it is no URL, glob, template or option.
func isLiteralPath(text string) bool {
	isSpecial := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("/._-+@[]()", char)
	}
	return strings.Trim(text, "./") != "" && len(text) <= maxReferenceBytes &&
		!strings.ContainsFunc(text, isSpecial) && !strings.ContainsAny(text[:1], "-@+") &&
		!strings.Contains(text, "//") && !strings.Contains(strings.ReplaceAll(text, "[...", ""), "...")
}

// A word is a substring and its byte offset.
type word struct {
	text   string
	offset int
}

func splitWords(text, separators string) []word {
	var words []word
	offset := 0
	isSeparator := func(char rune) bool { return strings.ContainsRune(separators, char) }
	for field := range strings.FieldsFuncSeq(text, isSeparator) {
		offset += strings.Index(text[offset:], field)
		words = append(words, word{text: field, offset: offset})
		offset += len(field)
	}
	return words
}
