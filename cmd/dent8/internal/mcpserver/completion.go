package mcpserver

import (
	"context"
	"slices"
	"strings"

	"dent8/internal/primitive"
)

// maxCompletions is the protocol's limit on the values of one completion result.
const maxCompletions = 100

type completionParams struct {
	Reference struct {
		Type string `json:"type"`
	} `json:"ref"`
	Argument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Context struct {
		Arguments map[string]string `json:"arguments"`
	} `json:"context"`
}

type completionResult struct {
	resultHeader
	Completion completion `json:"completion"`
}

type completion struct {
	HasMore bool     `json:"hasMore,omitzero"`
	Total   int      `json:"total,omitzero"`
	Values  []string `json:"values"`
}

// completeArgument completes one variable of the resource template, from the streams that match the other variables.
func (s *server) completeArgument(ctx context.Context, call *request) (*completionResult, error) {
	params, err := decodeParams[completionParams](call)
	if err != nil {
		return nil, err
	}
	if params.Reference.Type != "ref/resource" && params.Reference.Type != "ref/prompt" {
		const format = `%s: field "ref.type" is %.100q, expected "ref/resource" or "ref/prompt"`
		return nil, protocolErrorf(codeInvalidParams, format, call.method, params.Reference.Type)
	}
	if params.Argument.Name == "" {
		return nil, protocolErrorf(codeInvalidParams, `%s: field "argument.name" is missing`, call.method)
	}

	release, err := acquireSemaphore(ctx, getReadSemaphore())
	if err != nil {
		return nil, err
	}
	defer release()

	names, err := s.listStreamNames(ctx)
	if err != nil {
		return nil, newProtocolError(call.method, err)
	}

	values := []string{}
	for _, name := range names {
		if value, ok := matchCompletion(name, params); ok {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)

	details := completion{
		Values:  values[:min(len(values), maxCompletions)],
		Total:   len(values),
		HasMore: len(values) > maxCompletions,
	}
	return &completionResult{Completion: details}, nil
}

// matchCompletion returns the part of name that params requests. ok is true if that part starts with the text typed
// so far, and name matches the other variables that are set.
func matchCompletion(name primitive.Name, params completionParams) (value string, ok bool) {
	variables := map[string]string{"kind": name.Subject.Kind, "key": name.Subject.Key, "predicate": name.Predicate}
	value, isKnown := variables[params.Argument.Name]
	if !isKnown {
		return "", false
	}

	for variable, expected := range params.Context.Arguments {
		isConstraint := variable != params.Argument.Name && expected != ""
		if isConstraint && primitive.FoldName(variables[variable]) != primitive.FoldName(expected) {
			return "", false
		}
	}
	return value, strings.HasPrefix(primitive.FoldName(value), primitive.FoldName(params.Argument.Value))
}
