package agenthost

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode/utf16"
)

// Response templates that several hosts accept.
const (
	nestedContext = `"hookSpecificOutput":{"hookEventName":$EVENT,"additionalContext":$TEXT}`
	nestedDenial  = `"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",` +
		`"permissionDecisionReason":$TEXT}`
)

// listContextEvents returns the values of $EVENT for subcommand. The first applies to a payload that names none.
func listContextEvents(subcommand string) []string {
	switch subcommand {
	case Prompt:
		return []string{"UserPromptSubmit", "BeforeAgent"}
	case Tool:
		return []string{"PostToolUse", "PostToolUseFailure", "AfterTool"}
	}
	return []string{"SessionStart", subagentStartEvent}
}

// A Protocol describes the JSON that a host exchanges with a hook.
type Protocol struct {
	// Fields lists the payload fields that no earlier host uses. Every payload is read with the fields of all hosts.
	Fields PayloadFields
	// ContextTemplate and DenialTemplate are the members of the response object. $TEXT and $EVENT are replaced with
	// JSON strings.
	ContextTemplate string
	DenialTemplate  string
	// ContextLimit is the largest context that the host passes on untruncated, in ContextUnit, or 0 if none is known.
	ContextLimit int
	ContextUnit  SizeUnit
	// ToolContextLimit, unless it is 0, replaces ContextLimit after a tool call.
	ToolContextLimit int
	// CompactionMarker is the text that the host appends to its transcript when it compacts the context. It is set only
	// if no hook event reports that.
	CompactionMarker string
	// DropsContextOnResume is true if a resumed session no longer has the context that hooks added.
	DropsContextOnResume bool
}

// HasEmptyContext reports whether the start event in payload follows the loss of the context that hooks added.
func (p Protocol) HasEmptyContext(payload Payload) bool {
	source := payload.GetString("source")
	return source == "compact" || source == "clear" || source == "resume" && p.DropsContextOnResume
}

// GetContextLimit returns the largest context for the events of subcommand, in ContextUnit, or 0 if none is known.
func (p Protocol) GetContextLimit(subcommand string) int {
	if subcommand == Tool && p.ToolContextLimit > 0 {
		return p.ToolContextLimit
	}
	return p.ContextLimit
}

// A SizeUnit is the unit in which a host measures text.
type SizeUnit int

// The size units.
const (
	Bytes          SizeUnit = iota
	UTF16CodeUnits          // the length of a JavaScript string
)

// MeasureContext returns the size of text in the unit of ContextLimit.
func (p Protocol) MeasureContext(text string) int {
	if p.ContextUnit == Bytes {
		return len(text)
	}

	size := 0
	for _, char := range text {
		size += utf16.RuneLen(char)
	}
	return size
}

// FormatContext returns the response of subcommand to payload that adds text to the model's context.
func (p Protocol) FormatContext(subcommand string, payload Payload, text string) string {
	event := payload.EventName()
	if contextEvents := listContextEvents(subcommand); !slices.Contains(contextEvents, event) {
		event = contextEvents[0]
	}
	return formatResponse(p.ContextTemplate, event, text)
}

// FormatDenial returns the response to payload that denies the tool call with the given reason.
func (p Protocol) FormatDenial(payload Payload, reason string) string {
	return formatResponse(p.DenialTemplate, payload.EventName(), reason)
}

func formatResponse(template, event, text string) string {
	// text is substituted last, so placeholders inside it remain text.
	members := strings.ReplaceAll(template, "$EVENT", quoteJSON(event))
	members = strings.ReplaceAll(members, "$TEXT", quoteJSON(text))
	return "{" + members + "}\n"
}

func quoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // the only error reports invalid UTF-8, which has been replaced
	return string(quoted)
}
