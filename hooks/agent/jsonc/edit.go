package jsonc

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Ensure returns the member name of an object, after adding it with the JSON defaultValue if it is absent. It returns
// [ErrWrongType] if the existing member and defaultValue have different types.
func (n Node) Ensure(name, defaultValue string) (Node, error) {
	if !n.Get(name).Exists() {
		if err := n.Add(name, defaultValue); err != nil {
			return Node{}, err
		}
	}

	member := n.Get(name)
	expectedKind := hujson.Kind(jsontext.Value(defaultValue).Kind())
	if member.value.Value.Kind() != expectedKind {
		return Node{}, fmt.Errorf("key %q: %w, expected a value like %s", name, ErrWrongType, defaultValue)
	}
	return member, nil
}

// Add appends the JSON value to an array, or to an object as the member name. It invalidates the Nodes of the existing
// children.
func (n Node) Add(name, value string) error {
	return n.add(name, value, len(n.Children()) == 0 || n.IsMultiline())
}

// Append is like [Node.Add] for an array, but an empty array that is on one line remains on one line.
func (n Node) Append(value string) error { return n.add("", value, n.IsMultiline()) }

func (n Node) add(name, value string, isMultiline bool) error {
	elements, trailer := n.listElements()
	outerIndent := strings.Repeat(n.file.indent, n.depth)
	innerIndent := outerIndent + n.file.indent

	// A comment before the closing bracket remains next to the preceding element.
	comments := bytes.TrimRight(*trailer, whitespace)
	closingSpace := string((*trailer)[len(comments):])
	if isMultiline && len(elements) == 0 && closingSpace == "" {
		closingSpace = n.file.lineEnding + outerIndent
	}

	text := jsontext.Value(value)
	leadingExtra := string(comments)
	spaceAfterColon := ""
	if isMultiline {
		err := text.Indent(jsontext.WithIndentPrefix(innerIndent), jsontext.WithIndent(n.file.indent))
		if err != nil {
			return err
		}
		leadingExtra += n.file.lineEnding + innerIndent
		spaceAfterColon = " "
	}

	added, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(n.file.lineEnding)))
	if err != nil {
		return err
	}
	if len(elements) > 0 && elements[len(elements)-1].hasTrailingComma() {
		added.AfterExtra = hujson.Extra{}
	}

	switch container := n.value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(spaceAfterColon)
		container.Members = append(container.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: hujson.Extra(leadingExtra), Value: hujson.String(name)},
			Value: added,
		})
	case *hujson.Array:
		added.BeforeExtra = hujson.Extra(leadingExtra)
		container.Elements = append(container.Elements, added)
	}
	*trailer = hujson.Extra(closingSpace)
	return nil
}

// hasTrailingComma reports whether a comma follows e, the last element of its container. hujson represents that comma
// as a non-nil AfterExtra.
func (e element) hasTrailingComma() bool { return e.value.AfterExtra != nil }

// Remove removes the children for which shouldRemove returns true, and reports whether there were any. It preserves the
// comments around them. shouldRemove may modify the child.
func (n Node) Remove(shouldRemove func(Node) bool) bool {
	isModified := false
	for index, child := range slices.Backward(n.Children()) {
		if shouldRemove(child) {
			n.removeElement(index)
			isModified = true
		}
	}
	return isModified
}

func (n Node) removeElement(index int) {
	elements, followingExtra := n.listElements()
	removed := elements[index]
	isLast := index == len(elements)-1
	if !isLast {
		followingExtra = &elements[index+1].firstToken.BeforeExtra
	}

	// The element's comments move to the following token. A line comment must still end with a line break.
	comments := slices.Concat(removed.firstToken.BeforeExtra, removed.value.AfterExtra)
	isLineBreakNext := bytes.HasPrefix(bytes.TrimLeft(*followingExtra, " \t\r"), []byte("\n"))
	if isLineBreakNext || !bytes.Contains(comments, []byte("//")) {
		comments = bytes.TrimRight(comments, whitespace)
	}
	*followingExtra = append(comments, *followingExtra...)
	if len(elements) == 1 && isBlank(*followingExtra) {
		*followingExtra = nil
	}

	// The new last element has a trailing comma only if the removed one had.
	if isLast && index > 0 {
		previous := elements[index-1].value
		if removed.hasTrailingComma() {
			previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...)
		} else {
			*followingExtra = slices.Concat(previous.AfterExtra, *followingExtra)
			previous.AfterExtra = nil
		}
	}

	switch container := n.value.Value.(type) {
	case *hujson.Object:
		container.Members = slices.Delete(container.Members, index, index+1)
	case *hujson.Array:
		container.Elements = slices.Delete(container.Elements, index, index+1)
	}
}
