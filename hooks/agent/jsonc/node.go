package jsonc

import (
	"bytes"

	"github.com/tailscale/hujson"
)

// A Node is a value in a [File]. The zero Node is an absent value, which has no children.
type Node struct {
	file  *File
	value *hujson.Value
	depth int
}

// An element is a member of an object or an element of an array.
type element struct {
	// firstToken is the member's name, or the same as value in an array.
	firstToken *hujson.Value
	value      *hujson.Value
}

// Exists reports whether the value is present.
func (n Node) Exists() bool { return n.value != nil }

// IsSame reports whether n and other are the same position in a file.
func (n Node) IsSame(other Node) bool { return n.value == other.value }

// IsEmpty reports whether n is an object or an array with neither children nor comments.
func (n Node) IsEmpty() bool {
	elements, trailer := n.listElements()
	return trailer != nil && len(elements) == 0 && isBlank(*trailer)
}

// IsMultiline reports whether the value contains a line break.
func (n Node) IsMultiline() bool {
	return n.Exists() && bytes.Contains(hujson.Value{Value: n.value.Value}.Pack(), []byte("\n"))
}

// JSON returns the value without comments and whitespace, or "" if it is absent.
func (n Node) JSON() string {
	if !n.Exists() {
		return ""
	}

	minimized := n.value.Clone()
	minimized.Minimize()
	return string(minimized.Pack())
}

// Text returns the value of a string, and "" for any other type.
func (n Node) Text() string {
	if !n.Exists() || n.value.Value.Kind() != '"' {
		return ""
	}
	return n.value.Value.(hujson.Literal).String()
}

// Children returns the values of an object or an array.
func (n Node) Children() []Node {
	elements, _ := n.listElements()

	var children []Node
	for _, element := range elements {
		children = append(children, n.newChild(element.value))
	}
	return children
}

// Get returns the value at a path of member names, or the zero Node.
func (n Node) Get(path ...string) Node {
	if len(path) == 0 {
		return n
	}

	elements, _ := n.listElements()
	for _, element := range elements {
		isMember := element.firstToken != element.value
		if isMember && n.newChild(element.firstToken).Text() == path[0] {
			return n.newChild(element.value).Get(path[1:]...)
		}
	}
	return Node{}
}

func (n Node) newChild(value *hujson.Value) Node {
	return Node{file: n.file, value: value, depth: n.depth + 1}
}

// listElements returns the elements of an object or an array, and the whitespace and comments before its closing
// bracket. For any other value, trailer is nil.
func (n Node) listElements() (elements []element, trailer *hujson.Extra) {
	if !n.Exists() {
		return nil, nil
	}

	switch container := n.value.Value.(type) {
	case *hujson.Object:
		for index := range container.Members {
			member := &container.Members[index]
			elements = append(elements, element{firstToken: &member.Name, value: &member.Value})
		}
		return elements, &container.AfterExtra
	case *hujson.Array:
		for index := range container.Elements {
			value := &container.Elements[index]
			elements = append(elements, element{firstToken: value, value: value})
		}
		return elements, &container.AfterExtra
	}
	return nil, nil
}

func isBlank(extra hujson.Extra) bool { return len(bytes.Trim(extra, whitespace)) == 0 }
