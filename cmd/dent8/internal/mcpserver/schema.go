package mcpserver

import (
	"slices"
	"strings"

	"dent8/firewall/fact"
)

// A schema is the subset of JSON Schema that every host accepts.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Items       *schema           `json:"items,omitzero"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// getParameterSchema returns the schema of the parameter with the given name, which is the same in every tool.
func getParameterSchema(name string) schema {
	switch name {
	case "path", "applies_to", "cite", "evidence":
		return schema{Type: "array", Items: &schema{Type: "string"}}
	case "limit", "budget":
		return schema{Type: "integer"}
	case "include_diagnostics", "include_stale", "always", "record_retrieval":
		return schema{Type: "boolean"}
	}
	return schema{Type: "string"}
}

// describeParameter returns the format of a parameter, or "". Schemas consume tokens in every model request, so only
// the tool assert describes the parameters that the tools share.
func (t tool) describeParameter(name string) string {
	if t.name != string(fact.Assert) {
		return ""
	}

	switch name {
	case "subject":
		return "kind:key, such as repo:app"
	case "applies_to":
		return "globs, unless true everywhere"
	case "cite":
		return "PATH#NAME, PATH#/KEY, PATH#text=STRING, exists:PATH or PATH:FROM-TO"
	case "ttl":
		return "such as 30d"
	}
	return ""
}

type toolList struct {
	resultHeader
	cachePolicy
	Tools []toolDefinition `json:"tools"`
}

type toolDefinition struct {
	Annotations toolAnnotations `json:"annotations"`
	Description string          `json:"description"`
	InputSchema schema          `json:"inputSchema"`
	Name        string          `json:"name"`
}

type toolAnnotations struct {
	DestructiveHint *bool `json:"destructiveHint,omitzero"`
	IdempotentHint  bool  `json:"idempotentHint"`
	OpenWorldHint   bool  `json:"openWorldHint"`
	ReadOnlyHint    bool  `json:"readOnlyHint"`
}

// listToolDefinitions serves tools/list. The tools are sorted by name.
func (s *server) listToolDefinitions(call *request) (*toolList, error) {
	if err := rejectCursor(call); err != nil {
		return nil, err
	}

	var definitions []toolDefinition
	for _, t := range s.tools {
		definitions = append(definitions, t.buildDefinition())
	}
	slices.SortFunc(definitions, func(a, b toolDefinition) int { return strings.Compare(a.Name, b.Name) })
	return &toolList{cachePolicy: newCachePolicy(), Tools: definitions}, nil
}

// buildDefinition returns the entry of t in the result of tools/list.
func (t tool) buildDefinition() toolDefinition {
	isReadOnly := t.effect == effectReadOnly
	annotations := toolAnnotations{ReadOnlyHint: isReadOnly}
	if !isReadOnly {
		annotations.DestructiveHint = new(t.effect == effectDestructive)
	}

	return toolDefinition{
		Name:        t.name,
		Description: t.description,
		InputSchema: t.buildInputSchema(),
		Annotations: annotations,
	}
}

func (t tool) buildInputSchema() schema {
	properties := map[string]schema{}
	for name := range strings.FieldsSeq(t.requiredParameters + " " + t.listedParameters) {
		property := getParameterSchema(name)
		property.Description = t.describeParameter(name)
		properties[name] = property
	}
	return schema{Type: "object", Properties: properties, Required: strings.Fields(t.requiredParameters)}
}
