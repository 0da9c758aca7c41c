package mcpserver

import (
	"context"
	"slices"
	"strings"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/proposal"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/errcode"
)

// A tool is one MCP tool: its definition, and the firewall call that implements it.
type tool struct {
	name        string
	description string
	// requiredParameters and optionalParameters are space-separated names; see getParameterSchema.
	requiredParameters string
	optionalParameters string
	// listedParameters are the optional parameters that the schema shows. Many hosts send every schema with every model
	// request, so it omits those that only programs use.
	listedParameters string
	effect           toolEffect
	execute          toolFunc
}

// A toolFunc executes a tool. arguments is a JSON object whose names have been validated.
type toolFunc func(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error)

// A toolEffect is what a tool does to the facts.
type toolEffect int

const (
	effectReadOnly    toolEffect = iota
	effectAdditive               // appends events that close no fact
	effectDestructive            // closes facts
)

func (s *server) listTools() []tool {
	return slices.Concat(s.listReadTools(), s.listWriteTools())
}

func (s *server) listReadTools() []tool {
	const (
		filterParameters = "kind key predicate match path min_authority include_diagnostics"
		queryParameters  = "predicate as_of valid_at"
	)

	return []tool{
		{
			name:               "context",
			description:        "Get the project's facts, or only those for a task or files.",
			optionalParameters: filterParameters + " for include_stale budget record_retrieval purpose",
			listedParameters:   "for path",
			execute:            s.getContext,
		},
		{
			name:               "search",
			description:        "Find facts, with their ids, by words or files.",
			optionalParameters: "query path limit min_authority",
			listedParameters:   "query path",
			execute:            searchFacts,
		},
		{
			name:               "list_facts",
			description:        "List facts, even closed ones.",
			optionalParameters: filterParameters,
			listedParameters:   "predicate match",
			execute:            listFacts,
		},
		{
			name:               "explain",
			description:        "Show a value and its rivals.",
			requiredParameters: "subject",
			optionalParameters: queryParameters,
			listedParameters:   "predicate",
			execute:            explainStream,
		},
		{
			name:               "replay",
			description:        "Show a fact's history.",
			requiredParameters: "subject",
			optionalParameters: queryParameters,
			listedParameters:   "predicate as_of",
			execute:            replayStream,
		},
		{
			name:        "conflicts",
			description: "List contested facts.",
			execute:     listConflicts,
		},
		{
			name:        "verify",
			description: "Audit the log. Slow.",
			execute:     verifyLog,
		},
	}
}

// listWriteTools returns the tools that write. The name of each is its operation.
func (s *server) listWriteTools() []tool {
	const (
		commonParameters  = "predicate authority source evidence"
		newFactParameters = commonParameters + " cite applies_to heading always valid_from valid_to ttl"
	)

	tools := []tool{
		{
			name: string(fact.Assert),
			description: "Record a lasting fact. The predicates note, convention, gotcha and decision" +
				" hold many values, others one.",
			requiredParameters: "subject value",
			optionalParameters: newFactParameters,
			listedParameters:   "predicate cite applies_to ttl",
			effect:             effectAdditive,
		},
		{
			name:               string(fact.Supersede),
			description:        "Correct an agent's fact. Among many values, fact is its id.",
			requiredParameters: "subject value",
			optionalParameters: newFactParameters + " fact",
			listedParameters:   "predicate fact cite",
			effect:             effectDestructive,
		},
		{
			name:               string(fact.Contradict),
			description:        "Dispute a person's fact with the right value.",
			requiredParameters: "subject value",
			optionalParameters: newFactParameters + " fact",
			listedParameters:   "predicate fact cite",
			effect:             effectAdditive,
		},
		{
			name:               string(fact.Derive),
			description:        "Record a fact that rests on another.",
			requiredParameters: "subject value basis",
			optionalParameters: newFactParameters + " basis_predicate fact",
			listedParameters:   "predicate basis_predicate",
			effect:             effectAdditive,
		},
		{
			name:               string(fact.Reinforce),
			description:        "Confirm a fact.",
			requiredParameters: "subject",
			optionalParameters: commonParameters + " value cite fact",
			listedParameters:   "predicate fact cite",
			effect:             effectAdditive,
		},
		{
			name:               string(fact.Retract),
			description:        "Withdraw a wrong fact.",
			requiredParameters: "subject",
			optionalParameters: commonParameters + " fact",
			listedParameters:   "predicate fact",
			effect:             effectDestructive,
		},
		{
			name:               string(fact.Expire),
			description:        "Close an obsolete fact.",
			requiredParameters: "subject",
			optionalParameters: commonParameters + " fact",
			listedParameters:   "predicate fact",
			effect:             effectDestructive,
		},
		{
			name:               string(fact.UsedInDecision),
			description:        "Report a fact's use.",
			requiredParameters: "subject decision",
			optionalParameters: commonParameters + " fact",
			listedParameters:   "predicate fact",
			effect:             effectAdditive,
		},
	}

	for index := range tools {
		tools[index].execute = s.newWriteFunc(tools[index].name)
	}
	return tools
}

// listParameters returns the names of all parameters of t, the required ones first.
func (t tool) listParameters() []string {
	return strings.Fields(t.requiredParameters + " " + t.optionalParameters)
}

func (s *server) getContext(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
	options, err := decodeArguments[firewall.ContextOptions](arguments)
	if err != nil {
		return nil, err
	}
	if options.RecordRetrieval {
		if err := s.checkWritable(); err != nil {
			return nil, err
		}
	}

	budget := fw.Workspace.Budget()
	if options.For != nil {
		budget = pack.DefaultTaskBudget
	}
	if options.Budget != nil {
		budget = *options.Budget
	}
	if budget == 0 || budget > maxPackChars {
		budget = maxPackChars
	}

	options.Budget = &budget
	options.Markdown = true
	options.Host = getClientHost(ctx)
	built, err := fw.Context(ctx, options)
	if err == nil && built.Markdown == "" {
		built.Markdown = query.NoMatchMessage
	}
	return built, err
}

func searchFacts(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
	options, err := decodeArguments[query.SearchOptions](arguments)
	if err != nil {
		return nil, err
	}
	options.Markdown = true
	options.MaxChars = maxPackChars
	options.Host = getClientHost(ctx)
	return fw.Reader.Search(ctx, options)
}

func listFacts(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
	filter, err := decodeArguments[query.Filter](arguments)
	if err != nil {
		return nil, err
	}
	return fw.Reader.ListFacts(ctx, filter)
}

func explainStream(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
	streamQuery, err := decodeArguments[query.Query](arguments)
	if err != nil {
		return nil, err
	}
	return fw.Explain(ctx, streamQuery)
}

func replayStream(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
	streamQuery, err := decodeArguments[query.Query](arguments)
	if err != nil {
		return nil, err
	}
	return fw.Reader.Replay(ctx, streamQuery)
}

func listConflicts(ctx context.Context, fw *firewall.Firewall, _ []byte) (result.Result, error) {
	return fw.Reader.ListConflicts(ctx)
}

func verifyLog(ctx context.Context, fw *firewall.Firewall, _ []byte) (result.Result, error) {
	return fw.Auditor.Verify(ctx)
}

// newWriteFunc returns the implementation of the tool that writes with the given operation.
func (s *server) newWriteFunc(operation string) toolFunc {
	return func(ctx context.Context, fw *firewall.Firewall, arguments []byte) (result.Result, error) {
		if err := s.checkWritable(); err != nil {
			return nil, err
		}

		request, err := proposal.Decode(arguments)
		if err != nil {
			decodeErr := errcode.From(err)
			decodeErr.Hint = "" // the hint describes the lines of a queue file
			return nil, decodeErr
		}

		request.Op = operation
		written, _ := fw.Write(ctx, request) // the result contains any error
		return written, nil
	}
}
