package environ

import "dent8/internal/agenthost"

// AgentVariable returns the name of a variable that shows that a coding agent started this process, or "". An empty
// result does not prove that a person started it.
func (e Env) AgentVariable() string { return agenthost.FindAgentVariable(e.Get) }
