package anchor

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// yamlConverter builds the values and the token stream of a YAML file.
type yamlConverter struct {
	file   *File
	stream *stream
	// anchors has the converted nodes that an alias can refer to.
	anchors map[*yaml.Node]*value
	// mergeBudget is the number of keys that merge keys can still copy.
	mergeBudget int
}

// parseYAML returns the tokens and the document, or an array of documents if the file has several.
func (f *File) parseYAML() (outline, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(f.source))
	for {
		document := &yaml.Node{}
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return outline{}, err
		}
		for _, node := range document.Content {
			if isEmpty := node.Kind == yaml.ScalarNode && node.Value == ""; !isEmpty {
				documents = append(documents, node)
			}
		}
	}

	c := &yamlConverter{file: f, stream: &stream{}, anchors: map[*yaml.Node]*value{}, mergeBudget: maxTokens}
	root := c.convertNode(&yaml.Node{Kind: yaml.SequenceNode, Content: documents, Line: 1}, f.LineCount())
	if c.mergeBudget < 0 {
		return outline{}, newLimitError("the number of merged keys", maxTokens)
	}
	if len(root.children) == 1 {
		root = root.children[0]
	}
	return outline{stream: c.stream, root: root}, nil
}

// getSpan returns the lines from firstLine to lastLine without trailing blank lines, comments and list markers. The
// parser reports only where a node starts.
func (c *yamlConverter) getSpan(firstLine, lastLine int) Span {
	lineCount := max(1, c.file.LineCount())
	span := Span{From: max(1, min(firstLine, lineCount))}
	for span.To = max(span.From, min(lastLine, lineCount)); span.To > span.From; span.To-- {
		start, end := c.file.getOffsets(Span{From: span.To, To: span.To})
		if line := strings.Trim(c.file.source[start:end], " \t\n-"); line != "" && line[0] != '#' {
			break
		}
	}
	return span
}

func (c *yamlConverter) appendToken(text string, span Span) {
	if span.To <= c.file.LineCount() {
		start, end := c.file.getOffsets(span)
		c.stream.appendToken(text, start, end, true)
	}
}

// convertNode converts node, which ends at or before lastLine.
func (c *yamlConverter) convertNode(node *yaml.Node, lastLine int) *value {
	result := &value{span: c.getSpan(node.Line, lastLine)}
	if !strings.HasPrefix(node.Tag, "!!") && node.Tag != "!" {
		result.scalar = node.Tag
	}
	if node.Anchor != "" || (result.scalar != "" && node.Kind != yaml.ScalarNode) {
		c.appendToken(result.scalar+"&"+node.Anchor, c.getSpan(node.Line, node.Line))
	}

	switch node.Kind {
	case yaml.AliasNode:
		c.appendToken("*"+node.Value, result.span)
		if target := c.anchors[node.Alias]; target != nil {
			alias := *target
			alias.span = result.span
			return &alias
		}
		result.scalar = "*" + node.Value
	case yaml.ScalarNode:
		c.convertScalar(node, result)
	default:
		c.convertCollection(node, result)
	}

	if node.Anchor != "" {
		c.anchors[node] = result
	}
	return result
}

func (c *yamlConverter) convertScalar(node *yaml.Node, result *value) {
	tag := result.scalar
	var decoded any
	switch node.ShortTag() {
	case "!!null":
		result.scalar = "null"
	case "!!bool":
		result.scalar = strings.ToLower(node.Value)
	case "!!int", "!!float":
		// A float keeps its digits: 3.10 and 3.1 are different versions to most programs that read YAML.
		result.scalar = strings.ToLower(node.Value)
		if node.ShortTag() == "!!int" && node.Decode(&decoded) == nil {
			result.scalar = canonicalizeNumber(fmt.Sprint(decoded))
		}
	default:
		result.scalar += quoteString(node.Value)
	}

	if node.Style&yaml.LiteralStyle == 0 {
		c.appendToken(result.scalar, result.span)
		return
	}
	lineNumber := node.Line
	c.appendToken(tag+"|", c.getSpan(lineNumber, lineNumber))
	for line := range strings.Lines(node.Value) {
		lineNumber++
		c.appendToken(quoteString(strings.TrimSuffix(line, "\n")), c.getSpan(lineNumber, lineNumber))
	}
}

func (c *yamlConverter) convertCollection(node *yaml.Node, result *value) {
	step := 1
	result.kind = valueArray
	opening := "["
	if node.Kind == yaml.MappingNode {
		step = 2
		result.kind = valueObject
		opening = "{"
	}
	if len(node.Content) == 0 {
		c.appendToken(opening+"}", result.span)
		return
	}
	c.stream.appendSeparator(opening)

	merged := &value{}
	for index := 0; index+step <= len(node.Content); index += step {
		key := node.Content[index]
		lastLine := result.span.To
		if index+step < len(node.Content) {
			lastLine = node.Content[index+step].Line - 1
		}
		if step == 1 {
			result.children = append(result.children, c.convertNode(key, lastLine))
			continue
		}

		c.appendToken(quoteString(key.Value)+":", c.getSpan(key.Line, key.Line))
		child := c.convertNode(node.Content[index+1], lastLine)
		child.span = c.getSpan(key.Line, lastLine)
		if key.ShortTag() == "!!merge" {
			c.mergeKeys(merged, child)
			continue
		}
		result.keys = append(result.keys, key.Value)
		result.children = append(result.children, child)
	}
	c.stream.appendSeparator("}")

	// The last of several equal keys takes effect, so merged keys come first.
	result.keys = append(merged.keys, result.keys...)
	result.children = append(merged.children, result.children...)
}

// mergeKeys appends the members of source, a mapping or a sequence of mappings, in order of increasing priority.
func (c *yamlConverter) mergeKeys(target, source *value) {
	mappings := []*value{source}
	if source.kind == valueArray {
		mappings = source.children
	}
	for index := len(mappings) - 1; index >= 0 && c.mergeBudget >= 0; index-- {
		c.mergeBudget -= 1 + len(mappings[index].keys)
		if mappings[index].kind == valueObject {
			target.keys = append(target.keys, mappings[index].keys...)
			target.children = append(target.children, mappings[index].children...)
		}
	}
}
