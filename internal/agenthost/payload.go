package agenthost

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"runtime"
	"strings"
)

const subagentStartEvent = "SubagentStart"

// A Payload is the JSON object that a host writes to a hook's stdin. It is untyped, so that a field of an unexpected
// type does not invalidate the other fields. A nil Payload has no fields.
type Payload map[string]any

// PayloadFields lists, for each value that dent8 reads from a payload, the names of the fields that may contain it.
type PayloadFields struct {
	EventName []string
	SessionID []string
	ToolName  []string
	ToolInput []string
	// Directories are fields with a path or an array of paths.
	Directories []string
}

// PayloadOptions returns the JSON options for payloads, which accept invalid UTF-8 and duplicate names.
func PayloadOptions() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// GetString returns the first non-empty string among the named fields, or "".
func (p Payload) GetString(fields ...string) string {
	for _, field := range fields {
		if value, _ := p[field].(string); value != "" {
			return value
		}
	}
	return ""
}

// EventName returns the host's name for the hook event, or "".
func (p Payload) EventName() string {
	return p.GetString(collectValues(func(h *Host) []string { return h.Protocol.Fields.EventName })...)
}

// SessionID returns the ID of the agent session, or "".
func (p Payload) SessionID() string {
	return p.GetString(collectValues(func(h *Host) []string { return h.Protocol.Fields.SessionID })...)
}

// AgentKey returns a string that is the same for all events of one agent: the main agent of a session, or one subagent.
// It is "" if the payload has no session ID.
func (p Payload) AgentKey() string {
	// Copilot starts a subagent with this field, and then uses its value as the session ID.
	if id := p.GetString("agentId"); id != "" {
		return id
	}

	key := p.SessionID()
	if id := p.GetString("agent_id"); key != "" && id != "" {
		return key + "\x00" + id
	}
	if p.EventName() == subagentStartEvent {
		return "" // an unidentified subagent must not share the key of its parent
	}
	return key
}

// IsPreCompaction reports whether the event announces a compaction. Such an event cannot carry context.
func (p Payload) IsPreCompaction() bool {
	return p.GetString("trigger") != "" && p.GetString("source") == ""
}

// TranscriptPath returns the path of the host's transcript of the agent session, or "".
func (p Payload) TranscriptPath() string { return p.GetString("transcript_path", "transcriptPath") }

// Prompt returns the user's prompt, without the context of the start hook, which headless Gemini CLI prepends.
func (p Payload) Prompt() string {
	prompt := strings.TrimSpace(p.GetString("prompt"))
	_, userText, found := strings.Cut(prompt, "</hook_context>")
	if found && strings.HasPrefix(prompt, "<hook_context>") {
		return strings.TrimSpace(userText)
	}
	return prompt
}

// Directories returns the directories that the payload names, the most probable project directory first.
func (p Payload) Directories() []string {
	var directories []string
	for _, field := range collectValues(func(h *Host) []string { return h.Protocol.Fields.Directories }) {
		values, isArray := p[field].([]any)
		if !isArray {
			values = []any{p[field]}
		}

		for _, value := range values {
			directory, _ := value.(string)
			isURIPath := runtime.GOOS == "windows" && strings.Index(directory, ":") == len("/c")
			if isURIPath {
				directory = directory[1:]
			}
			if directory != "" {
				directories = append(directories, directory)
			}
		}
	}
	return directories
}

// ToolCall returns the name and the decoded arguments of the tool that the event concerns. If the payload has no
// arguments field, input is the payload itself: some events have the command or the path at the top level.
func (p Payload) ToolCall() (name string, input any) {
	name = p.GetString(collectValues(func(h *Host) []string { return h.Protocol.Fields.ToolName })...)

	for _, field := range collectValues(func(h *Host) []string { return h.Protocol.Fields.ToolInput }) {
		encoded, isString := p[field].(string)
		if isString && json.Unmarshal([]byte(encoded), &input, PayloadOptions()) == nil {
			return name, input
		}
		if p[field] != nil {
			return name, p[field]
		}
	}
	return name, map[string]any(p)
}
