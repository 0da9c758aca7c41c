package hosts_test

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"
)

// An object is a JSON object.
type object = map[string]any

// A reply is the model's response to one request.
type reply struct {
	step step
	// id identifies the tool call, and is unique in a conversation.
	id string
}

func formatJSON(value any) string {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// writeReply writes r in the protocol of the endpoint at path.
func writeReply(writer http.ResponseWriter, path string, r reply) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		writeEventStream(writer, r.listAnthropicEvents())
	case strings.HasSuffix(path, "/responses"):
		writeEventStream(writer, r.listResponsesEvents())
	case strings.HasSuffix(path, "/chat/completions"):
		writeEventStream(writer, r.listChatEvents())
		fmt.Fprint(writer, "data: [DONE]\n\n")
	case strings.HasSuffix(path, ":streamGenerateContent"):
		writeEventStream(writer, []object{r.buildGeminiResponse()})
	case strings.HasSuffix(path, ":generateContent"):
		writer.Header().Set("Content-Type", "application/json")
		fmt.Fprint(writer, formatJSON(r.buildGeminiResponse()))
	default:
		writer.WriteHeader(http.StatusNotFound)
	}
}

func writeEventStream(writer http.ResponseWriter, events []object) {
	writer.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(writer, "event: %s\n", name)
		}
		fmt.Fprintf(writer, "data: %s\n\n", formatJSON(event))
	}
}

// formatUsage returns a usage object with the given member names.
func (r reply) formatUsage(inputName, outputName, totalName string) object {
	inputTokens := max(r.step.inputTokens, 100)
	return object{inputName: inputTokens, outputName: 1, totalName: inputTokens + 1}
}

func (r reply) listAnthropicEvents() []object {
	block := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": finalText}
	stopReason := "end_turn"
	if r.step.tool != "" {
		block = object{"type": "tool_use", "id": r.id, "name": r.step.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": formatJSON(r.step.arguments)}
		stopReason = "tool_use"
	}

	usage := r.formatUsage("input_tokens", "output_tokens", "total_tokens")
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + r.id, "type": "message", "role": "assistant", "model": "mock", "content": []any{},
			"usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": usage},
		{"type": "message_stop"},
	}
}

func (r reply) listResponsesEvents() []object {
	item := object{"id": "item_" + r.id, "status": "completed"}
	if r.step.tool != "" {
		item["call_id"] = r.id
		item["name"] = r.step.tool
	}
	if r.step.namespace != "" {
		item["namespace"] = r.step.namespace
	}

	switch {
	case r.step.tool == "":
		item["type"] = "message"
		item["role"] = "assistant"
		item["content"] = []object{{"type": "output_text", "text": finalText}}
	case r.step.script != "":
		item["type"] = "custom_tool_call"
		item["input"] = r.step.script
	default:
		item["type"] = "function_call"
		item["arguments"] = formatJSON(r.step.arguments)
	}

	usage := r.formatUsage("input_tokens", "output_tokens", "total_tokens")
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + r.id}},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + r.id, "usage": usage}},
	}
}

func (r reply) listChatEvents() []object {
	delta := object{"role": "assistant", "content": finalText}
	finishReason := "stop"
	if r.step.tool != "" {
		function := object{"name": r.step.tool, "arguments": formatJSON(r.step.arguments)}
		call := object{"index": 0, "id": r.id, "type": "function", "function": function}
		delta = object{"role": "assistant", "tool_calls": []object{call}}
		finishReason = "tool_calls"
	}

	return []object{{
		"id":      "chat_" + r.id,
		"object":  "chat.completion.chunk",
		"created": 0,
		"model":   "mock",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finishReason}},
		"usage":   r.formatUsage("prompt_tokens", "completion_tokens", "total_tokens"),
	}}
}

func (r reply) buildGeminiResponse() object {
	part := object{"text": finalText}
	if r.step.tool != "" {
		part = object{"functionCall": object{"id": r.id, "name": r.step.tool, "args": r.step.arguments}}
	}

	content := object{"role": "model", "parts": []object{part}}
	return object{
		"candidates":    []object{{"content": content, "finishReason": "STOP"}},
		"usageMetadata": r.formatUsage("promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
	}
}
