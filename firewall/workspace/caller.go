package workspace

// A Caller is the kind of actor that runs an operation. It determines the key that signs if none is named.
type Caller int

const (
	// Script signs with the identity that the environment loads, or else with the agent key.
	Script Caller = iota
	// Person is someone at a terminal, whose own identity and default issuer key are selected automatically.
	Person
	// Agent is a hook or an MCP server that an agent's host started. It ignores a loaded identity above low.
	Agent
)

// An Origin specifies who authored the content that the caller submits.
type Origin int

const (
	// OriginCaller is content that the caller wrote.
	OriginCaller Origin = iota
	// OriginFile is content that someone else may have written, such as an imported file. A person's key is not
	// selected automatically for it.
	OriginFile
	// OriginAgent is content that an agent wrote, such as the proposal queue.
	OriginAgent
)

// ResolveCaller returns the caller whose key selection applies to content from origin. It is never more privileged
// than w.Caller.
func (w *Workspace) ResolveCaller(origin Origin) Caller {
	switch {
	case w.Caller == Agent || origin == OriginAgent:
		return Agent
	case origin == OriginFile:
		return Script
	}
	return w.Caller
}

// IsAgentEnvironment reports whether an environment variable shows that an agent started this process.
func (w *Workspace) IsAgentEnvironment() bool { return w.Env.AgentVariable() != "" }

// IsAgent reports whether the caller is known to be an agent or its host.
func (w *Workspace) IsAgent() bool { return w.Caller == Agent || w.IsAgentEnvironment() }
