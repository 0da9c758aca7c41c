package agenthost

import (
	"slices"
	"strings"
	"sync"
)

// Environment lists the variables that a host sets for its child processes.
type Environment struct {
	// ShellVariables are set only for the agent's shell commands, and HookVariables only for its hooks.
	ShellVariables []string
	HookVariables  []string
	// ValueVariables identify the agent only by their value, because other programs use the same name.
	ValueVariables []Variable
	// AmbiguousVariables do not identify an agent, because a person's terminal in an editor has them too.
	AmbiguousVariables []string
	// ProjectVariables contain the project directory when a hook runs.
	ProjectVariables []string
}

// A Variable is an environment variable that identifies an agent. An empty Value matches every non-empty value.
type Variable struct {
	Name  string
	Value string
}

var listAgentVariables = sync.OnceValue(func() []Variable {
	names := slices.Concat(
		collectValues(func(h *Host) []string { return h.Environment.ShellVariables }),
		collectValues(func(h *Host) []string { return h.Environment.HookVariables }),
	)

	var variables []Variable
	for _, name := range names {
		variables = append(variables, Variable{Name: name})
	}
	return append(variables, collectValues(func(h *Host) []Variable { return h.Environment.ValueVariables })...)
})

var listAmbiguousVariables = sync.OnceValue(func() []string {
	return collectValues(func(h *Host) []string { return h.Environment.AmbiguousVariables })
})

// FindAgentVariable returns the name of the first variable that identifies an agent in the environment that getenv
// reads, or "".
func FindAgentVariable(getenv func(name string) string) string {
	for _, variable := range listAgentVariables() {
		value := getenv(variable.Name)
		if value != "" && (variable.Value == "" || variable.Value == value) {
			return variable.Name
		}
	}
	return ""
}

// IsAgentVariable reports whether a host sets the variable name for its child processes. It ignores letter case, as
// Windows does.
func IsAgentVariable(name string) bool {
	name = strings.ToUpper(name)
	hasName := func(variable Variable) bool { return variable.Name == name }
	return slices.ContainsFunc(listAgentVariables(), hasName) || slices.Contains(listAmbiguousVariables(), name)
}

// ProjectVariables returns the names of the variables in which hosts pass the project directory to a hook.
func ProjectVariables() []string {
	return collectValues(func(h *Host) []string { return h.Environment.ProjectVariables })
}
