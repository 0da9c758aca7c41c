package hosts_test

import (
	"crypto/rand"
	"encoding/json/v2"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	// finalText ends a turn, and is the summary in a compaction.
	finalText = "The mock model is done."
	// subagentPrompt is the task of every subagent.
	subagentPrompt = "Subtask 7731: describe this project."
	callIDPrefix   = "call_mock"
)

// A step is one scripted response: a tool call, or finalText if tool is "".
type step struct {
	// name identifies the step in assertions.
	name      string
	tool      string
	arguments object
	// script and namespace apply to the Responses API. script is the input of a tool that accepts free-form text.
	script    string
	namespace string
	// inputTokens is the usage to report. A high value makes the host compact the conversation.
	inputTokens int
	// prepare runs before the response is sent.
	prepare func()
}

func (s step) withName(name string) step {
	s.name = name
	return s
}

func (s step) withPreparation(prepare func()) step {
	s.prepare = prepare
	return s
}

// A request is what the model received.
type request struct {
	body object
	// text contains every string of the conversation. It omits the tool definitions.
	text string
}

// A mockModel responds to each request of the main agent with the next step. It records the requests.
type mockModel struct {
	steps []step
	// summaryPrompt is a part of the host's compaction request.
	summaryPrompt string

	mutex sync.Mutex
	// requests[n] is the request to which steps[n] responds, and requests[n+1] contains that step's result.
	requests         []request
	subagentRequests []request
	summaryCount     int
}

func (m *mockModel) ServeHTTP(writer http.ResponseWriter, httpRequest *http.Request) {
	var body object
	if err := json.UnmarshalRead(httpRequest.Body, &body); err != nil {
		http.Error(writer, err.Error(), http.StatusNotFound)
		return
	}

	response := reply{id: callIDPrefix + rand.Text()}
	if !strings.Contains(httpRequest.URL.Path, "count") {
		response.step = m.selectStep(body)
	}
	writeReply(writer, httpRequest.URL.Path, response)
}

func (m *mockModel) selectStep(body object) step {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	conversation := maps.Clone(body)
	delete(conversation, "tools")
	// Gemini CLI escapes angle brackets in the output of hooks.
	received := request{body: body, text: html.UnescapeString(strings.Join(listStrings(conversation), "\n"))}
	containsText := func(text string) bool { return strings.Contains(received.text, text) }
	offersTools := slices.ContainsFunc(listObjects(body), func(node object) bool {
		tools, _ := node["tools"].([]any)
		return len(tools) > 0
	})

	switch {
	case containsText(m.summaryPrompt):
		m.summaryCount++
		return step{}
	case !offersTools: // such as a request for a title
		return step{}
	case containsText(subagentPrompt) && !containsText(callIDPrefix): // a subagent calls no tool
		m.subagentRequests = append(m.subagentRequests, received)
		return step{}
	}

	index := len(m.requests)
	m.requests = append(m.requests, received)
	if index >= len(m.steps) {
		return step{}
	}

	if m.steps[index].prepare != nil {
		m.steps[index].prepare()
	}
	return m.steps[index]
}

func (m *mockModel) findStepIndex(t *testing.T, name string) int {
	t.Helper()
	index := slices.IndexFunc(m.steps, func(s step) bool { return s.name == name })
	if index < 0 {
		t.Fatalf("the script has no step %q", name)
	}
	return index
}

// getTextBefore returns the conversation to which the named step responded.
func (m *mockModel) getTextBefore(t *testing.T, name string) string {
	t.Helper()
	return m.requests[m.findStepIndex(t, name)].text
}

// getTextAfter returns the conversation up to the result of the named step.
func (m *mockModel) getTextAfter(t *testing.T, name string) string {
	t.Helper()
	return m.requests[m.findStepIndex(t, name)+1].text
}

// getTextAddedBy returns the lines that the conversation gained from the named step: the call, its result, and the
// context from hooks.
func (m *mockModel) getTextAddedBy(t *testing.T, name string) string {
	t.Helper()
	previousCounts := map[string]int{}
	for line := range strings.SplitSeq(m.getTextBefore(t, name), "\n") {
		previousCounts[line]++
	}

	var addedLines []string
	for line := range strings.SplitSeq(m.getTextAfter(t, name), "\n") {
		previousCounts[line]--
		if previousCounts[line] < 0 {
			addedLines = append(addedLines, line)
		}
	}
	return strings.Join(addedLines, "\n")
}

// listChildren returns the elements of a JSON array, or the values of an object in the order of their names.
func listChildren(value any) []any {
	children, _ := value.([]any)
	members, _ := value.(object)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		children = append(children, members[name])
	}
	return children
}

// listValues returns value and its descendants that have the type T.
func listValues[T any](value any) []T {
	var values []T
	if typed, ok := value.(T); ok {
		values = append(values, typed)
	}
	for _, child := range listChildren(value) {
		values = append(values, listValues[T](child)...)
	}
	return values
}

func listStrings(value any) []string { return listValues[string](value) }
func listObjects(value any) []object { return listValues[object](value) }
