package anchor

import "github.com/tailscale/hujson"

func (f *File) parseJSON() (*value, error) {
	// The token limit and exact nesting depth are checked first, because hujson checks neither.
	tokens, err := tokenize(languageJSON, f.source)
	if err != nil {
		return nil, err
	}
	depth := 0
	for _, current := range tokens {
		switch current.kind {
		case tokenOpen:
			depth++
		case tokenClose:
			depth--
		}
		if depth > maxNestingDepth {
			return nil, newLimitError("the nesting depth", maxNestingDepth)
		}
	}

	// hujson requires a line break after a final line comment.
	root, err := hujson.Parse([]byte(f.source + "\n"))
	if err != nil {
		return nil, err
	}
	return f.convertJSON(root, root.StartOffset), nil
}

// convertJSON converts node, whose key or else value begins at the offset start.
func (f *File) convertJSON(node hujson.Value, start int) *value {
	result := &value{span: f.getSpan(start, node.EndOffset)}
	switch node := node.Value.(type) {
	case *hujson.Object:
		result.kind = valueObject
		for _, member := range node.Members {
			key, _ := member.Name.Value.(hujson.Literal)
			result.keys = append(result.keys, key.String())
			result.children = append(result.children, f.convertJSON(member.Value, member.Name.StartOffset))
		}
	case *hujson.Array:
		result.kind = valueArray
		for _, element := range node.Elements {
			result.children = append(result.children, f.convertJSON(element, element.StartOffset))
		}
	case hujson.Literal:
		if node.Kind() == '"' {
			result.scalar = quoteString(node.String())
		} else {
			result.scalar = canonicalizeNumber(string(node))
		}
	}
	return result
}
