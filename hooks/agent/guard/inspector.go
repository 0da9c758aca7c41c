package guard

import (
	"slices"

	"dent8/firewall/signing/keyring"
)

// An inspector is the simulated process state during the analysis of one tool call.
type inspector struct {
	guard *Guard
	// directory is the working directory, against which relative paths are resolved.
	directory string
	// keyPaths are the user's key directory and the key files that the environment specifies.
	keyPaths []string
	// variables are the shell variables assigned so far. All copies of an inspector share the map.
	variables map[string]string
	// scriptDepth is the nesting depth of the current script.
	scriptDepth int
	// hasTerminal is true if commands run on a pseudo-terminal.
	hasTerminal bool
	// isAgentHidden is true if commands run without a variable by which dent8 detects an agent.
	isAgentHidden bool
	// accesses, if not nil, receives the paths that the call uses, which are then not checked.
	accesses *[]Access
}

func newInspector(guard *Guard, directory string) *inspector {
	in := &inspector{guard: guard, directory: directory, variables: map[string]string{}}

	keyPaths := []string{
		guard.Env.ConfigDir(),
		guard.Env.Without("XDG_CONFIG_HOME").ConfigDir(),
		guard.Env.Get(keyring.KeyVar),
		guard.Env.Get(keyring.IssuerVar),
	}
	for _, keyPath := range keyPaths {
		if !slices.Contains(in.keyPaths, keyPath) {
			in.keyPaths = append(in.keyPaths, in.listPathAliases(keyPath)...)
		}
	}
	return in
}

// newChild returns the state of a child process, whose changes of directory do not affect in.
func (in *inspector) newChild() *inspector {
	child := *in
	return &child
}

// withAgentHidden returns the state of a child process that runs without an agent variable.
func (in *inspector) withAgentHidden() *inspector {
	child := in.newChild()
	child.isAgentHidden = true
	return child
}

// isKeyVariable reports whether the environment variable name selects a signing key or a grant.
func isKeyVariable(name string) bool {
	return isOneOf(name, keyring.KeyVar, keyring.GrantVar, keyring.IssuerVar)
}
