package anchor

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
)

// MaxFileSize is the size in bytes above which a [File] returns [LimitExceeded].
const MaxFileSize = 16 << 20

// Span is an inclusive range of lines, counted from 1. The zero Span is the whole file.
type Span struct {
	From int
	To   int
}

// Match is the content that an anchor selects.
type Match struct {
	// Anchor is the resolved anchor with a fully qualified name, which stays unambiguous when the file gains symbols.
	Anchor Anchor
	// Span extends from the first selected line to the last. It is zero for TOML, whose parser reports no positions.
	Span Span
	// Overloads has the span of each definition if a symbol has more than one.
	Overloads []Span
	// Content is the normalized content. It is meant to be hashed, not displayed.
	Content []byte
}

// File is one version of a file. It is parsed on first use and is safe for concurrent use.
type File struct {
	path     string
	source   string
	language language

	getLineOffsets func() []int32
	getOutline     func() (outline, error)
	getValues      func() (*value, error)
	getWords       func() *stream
}

// outline is the result of parsing a file.
type outline struct {
	stream      *stream
	definitions []definition
	// root is set for YAML, whose tokens and values come from the same parser.
	root *value
}

// NewFile returns the file with the given content. filePath, or else a shebang line, selects the language. A byte order
// mark, UTF-16 encoding and CRLF line endings do not affect any result.
func NewFile(filePath string, content []byte) *File {
	f := &File{path: filePath, source: decodeSource(content)}
	f.language = detectLanguage(filePath, f.source)
	f.getLineOffsets = sync.OnceValue(f.computeLineOffsets)
	f.getOutline = sync.OnceValues(func() (outline, error) { return runParser(f, f.parseOutline) })
	f.getValues = sync.OnceValues(func() (*value, error) { return runParser(f, f.parseValues) })
	f.getWords = sync.OnceValue(func() *stream { return newWordStream(f.source) })
	return f
}

func decodeSource(content []byte) string {
	source := string(content)
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
		if decoded, err := decoder.String(source); err == nil {
			source = decoded
		}
	}
	return strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")
}

// runParser calls parse, and converts a panic or a parser library's error to [InvalidSyntax].
func runParser[T any](f *File, parse func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = newError(InvalidSyntax, "parse %s: parser panic: %v", f.path, cause)
		}
	}()

	if err := f.checkSize(f.language.getMaxParseSize()); err != nil {
		return result, err
	}
	result, err = parse()
	if _, isClassified := errors.AsType[*Error](err); err != nil && !isClassified {
		code := InvalidSyntax
		if errors.Is(err, LimitExceeded) {
			code = LimitExceeded
		}
		return result, newError(code, "parse %s: %v", f.path, err)
	}
	return result, err
}

func (f *File) checkSize(limit int) error {
	if len(f.source) > limit {
		return newError(LimitExceeded, "parse %s: size %d exceeds the limit of %d bytes", f.path, len(f.source), limit)
	}
	return nil
}

func (f *File) parseOutline() (outline, error) {
	switch f.language {
	case languagePlain:
		return outline{stream: f.getWords()}, nil
	case languageMarkdown:
		return parseMarkdown(f.source)
	case languageMake:
		return parseMake(f.source), nil
	case languageShell:
		return parseShell(f.path, f.source)
	case languageYAML:
		return f.parseYAML()
	default:
		return parseCode(f.language, f.source)
	}
}

// Resolve returns the content that a selects in f. It ignores a.Path, so a symbol can be looked up in the file that it
// moved to. It returns [Unsupported] for an [Exists] anchor, which does not select content.
func (f *File) Resolve(a Anchor) (Match, error) {
	if err := f.checkSize(MaxFileSize); err != nil {
		return Match{}, err
	}

	switch a.Kind {
	case Symbol:
		return f.resolveSymbol(a.Target)
	case Pointer:
		return f.resolvePointer(a.Target)
	case Text:
		return f.resolveText(a.Target)
	default:
		return Match{}, newError(Unsupported, "resolve %q: the anchor does not select file content", a)
	}
}

// computeLineOffsets returns the offset of each line, followed by the length of the source.
func (f *File) computeLineOffsets() []int32 {
	offsets := make([]int32, 1, strings.Count(f.source, "\n")+2)
	for line := range strings.Lines(f.source) {
		offsets = append(offsets, offsets[len(offsets)-1]+int32(len(line)))
	}
	return offsets
}

// LineCount returns the number of lines in f.
func (f *File) LineCount() int {
	return len(f.getLineOffsets()) - 1
}

func (f *File) getLineNumber(offset int) int {
	index, _ := slices.BinarySearch(f.getLineOffsets(), int32(offset)+1)
	return max(1, min(index, f.LineCount()))
}

// getSpan returns the lines that contain the bytes from start up to end.
func (f *File) getSpan(start, end int) Span {
	return Span{From: f.getLineNumber(start), To: f.getLineNumber(max(start, end-1))}
}

// getOffsets returns the byte range of span, which must be valid.
func (f *File) getOffsets(span Span) (start, end int) {
	if span == (Span{}) {
		return 0, len(f.source)
	}
	offsets := f.getLineOffsets()
	return int(offsets[span.From-1]), int(offsets[span.To])
}

func (f *File) checkSpan(span Span) error {
	isInFile := 1 <= span.From && span.From <= span.To && span.To <= f.LineCount()
	if !isInFile && span != (Span{}) {
		return newError(InvalidRange, "read lines %d-%d of %s: the file has %d lines",
			span.From, span.To, f.path, f.LineCount())
	}
	return f.checkSize(MaxFileSize)
}
