// Package jsonc adds values to and removes values from a JSON settings file, which may have comments and trailing
// commas.
//
// All other bytes are preserved, and added values use the file's indentation and line endings. Removing an added value
// restores the original bytes, except for the whitespace inside a previously empty object or array. The package
// validates no schema.
package jsonc

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	whitespace    = " \t\r\n"
	defaultIndent = "  "
	// maxBrackets limits the nesting depth, because the parser is recursive.
	maxBrackets = 100000
)

// Errors of [Parse] and [Node.Ensure].
var (
	ErrTooComplex   = errors.New("too many JSON objects and arrays")
	ErrNotObject    = errors.New("the root value is not a JSON object")
	ErrDuplicateKey = errors.New("a JSON object has a duplicate key")
	ErrWrongType    = errors.New("unexpected JSON type")
)

// A File is a parsed settings file. Its root is an object.
type File struct {
	root hujson.Value
	// prefix is the byte order mark, or "".
	prefix     string
	lineEnding string
	indent     string
}

// Parse parses content. Blank content is equivalent to an empty object.
func Parse(content string) (*File, error) {
	file := &File{lineEnding: "\n"}
	content, hasByteOrderMark := strings.CutPrefix(content, byteOrderMark)
	if hasByteOrderMark {
		file.prefix = byteOrderMark
	}
	if strings.Contains(content, "\r\n") {
		file.lineEnding = "\r\n"
	}
	if strings.Trim(content, whitespace) == "" {
		content = "{}" + file.lineEnding
	}

	if strings.Count(content, "[")+strings.Count(content, "{") > maxBrackets {
		return nil, fmt.Errorf("%w: the limit is %d", ErrTooComplex, maxBrackets)
	}
	root, err := hujson.Parse([]byte(content))
	if err != nil {
		return nil, err
	}
	file.root = root

	object, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return nil, ErrNotObject
	}
	if !jsontext.Value(file.Root().JSON()).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, ErrDuplicateKey
	}

	file.indent = detectIndent(object)
	return file, nil
}

// detectIndent returns the indentation of the first member of root, or defaultIndent if it has none.
func detectIndent(root *hujson.Object) string {
	if len(root.Members) == 0 {
		return defaultIndent
	}

	_, linePrefix, startsLine := strings.CutLast(string(root.Members[0].Name.BeforeExtra), "\n")
	indent := strings.TrimSuffix(linePrefix, strings.TrimLeft(linePrefix, whitespace))
	if !startsLine || indent == "" {
		return defaultIndent
	}
	return indent
}

// String returns the content of the file, including all edits.
func (f *File) String() string { return f.prefix + string(f.root.Pack()) }

// Root returns the outermost object.
func (f *File) Root() Node { return Node{file: f, value: &f.root} }
