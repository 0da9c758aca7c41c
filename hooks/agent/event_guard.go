package agent

import "dent8/hooks/agent/guard"

// handleGuard returns the response that denies the tool call in req, if any. A call that may run has
// a response only if the host has no other way to approve dent8's own tools.
func (h Hook) handleGuard(req request) string {
	toolGuard := guard.Guard{Repo: req.repo, Env: h.Env, Settings: listProtectedSettings(h.Env)}
	tool, input := req.payload.ToolCall()
	reason := toolGuard.Check(req.getToolDirectory(), tool, input)
	if reason == guard.Allowed {
		return req.caller.Approval.FormatResponse(tool)
	}
	return req.caller.Protocol.FormatDenial(req.payload, string(reason))
}
