package mcpserver

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strings"

	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/safetext"
)

type toolCallResult struct {
	resultHeader
	Content           []textContent  `json:"content"`
	StructuredContent jsontext.Value `json:"structuredContent,omitzero"`
	IsError           bool           `json:"isError,omitzero"`
}

type textContent struct {
	Type string `json:"type"`
	// Text is a JSON string.
	Text jsontext.Value `json:"text"`
}

// handleToolCall serves tools/call. It reports a failure of the tool in the result, not as an error.
func (s *server) handleToolCall(ctx context.Context, call *request) (*toolCallResult, error) {
	params, err := decodeParams[struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	}](call)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(s.tools, func(t tool) bool { return t.name == params.Name })
	if index < 0 {
		return nil, protocolErrorf(codeInvalidParams, "unknown tool %.100q", params.Name)
	}
	t := s.tools[index]

	release, err := acquireSemaphore(ctx, s.selectSemaphore(t, params.Arguments))
	if err != nil {
		return nil, err
	}
	defer release()

	toolResult, err := s.callTool(withClientHost(ctx, call.clientName), t, params.Arguments)
	if err != nil {
		toolResult = result.NewFailure(t.name, err)
	}
	toolResult.GetHeader().Tool = t.name
	return encodeToolResult(toolResult)
}

func encodeToolResult(toolResult result.Result) (*toolCallResult, error) {
	// Some hosts show the model structured content instead of the text, or beside it.
	switch typed := toolResult.(type) {
	case *query.ContextResult:
		return newTextResult(typed.Markdown)
	case *query.SearchResult:
		return newTextResult(typed.Markdown)
	}

	data, err := encodeWithinLimit(toolResult)
	if err != nil {
		return nil, err
	}
	encoded, err := newTextResult(string(data))
	if err != nil {
		return nil, err
	}

	encoded.StructuredContent = data
	encoded.IsError = toolResult.GetHeader().Code != ""
	return encoded, nil
}

// newTextResult returns a result with one text item, whose JSON encoding is safe to embed in HTML and JavaScript.
func newTextResult(text string) (*toolCallResult, error) {
	quoted, err := json.Marshal(text,
		jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return &toolCallResult{Content: []textContent{{Type: "text", Text: quoted}}}, err
}

func (s *server) callTool(ctx context.Context, t tool, arguments []byte) (result.Result, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if err := t.validateArgumentNames(arguments); err != nil {
		return nil, err
	}

	fw, err := s.options.Open()
	if err != nil {
		return nil, err
	}
	return t.execute(ctx, fw, arguments)
}

// validateArgumentNames returns an error for an unknown or missing argument. The firewall validates the values, as it
// does for every caller, so no schema is evaluated during a call.
func (t tool) validateArgumentNames(arguments []byte) error {
	var values map[string]jsontext.Value
	if err := json.Unmarshal(arguments, &values); err != nil {
		return errcode.Errorf(errcode.InvalidArgument,
			"the arguments of %s must be one JSON object in UTF-8, without duplicate names", t.name)
	}

	parameters := t.listParameters()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(parameters, name) {
			return errcode.Errorf(errcode.InvalidArgument, "%s has no argument %q", t.name, name).
				WithHint("the valid arguments are [%s]", strings.Join(parameters, ", "))
		}
	}

	for name := range strings.FieldsSeq(t.requiredParameters) {
		if values[name] == nil {
			return errcode.Errorf(errcode.InvalidArgument, "%s needs the argument %s", t.name, name)
		}
	}
	return nil
}

// decodeArguments unmarshals arguments. The error for a value of the wrong type names the argument and its type.
func decodeArguments[T any](arguments []byte) (T, error) {
	var decoded T
	err := json.Unmarshal(arguments, &decoded)
	if typeErr, ok := errors.AsType[*json.SemanticError](err); ok {
		name := typeErr.JSONPointer.LastToken()
		return decoded, errcode.Errorf(errcode.InvalidArgument, "%s must be of type %s",
			safetext.EscapeLine(name), getParameterSchema(name).Type)
	}
	return decoded, err
}
