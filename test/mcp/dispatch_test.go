package mcp

import (
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// statelessMeta is the field that every request of revision 2026-07-28 has in its params.
const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{}}`

func TestOnlyPingPrecedesInitialize(t *testing.T) {
	t.Parallel()
	client := startUninitializedClient(t, testrepo.New(t).Command("dent8", "mcp", "serve"))

	client.callMethod("ping", "{}").assertFields(fields{"result": "{}"})
	client.callMethod("tools/list", "{}").assertFields(fields{"error.code": -32600})
	client.callMethod("initialize", `{"protocolVersion":5}`).assertFields(fields{"error.code": -32602})
	client.initializeSession()
	client.callMethod("tools/list", "null").assertNoField("error").assertNoField("result.resultType")
	client.callMethod("initialize", initializeParams).assertFields(fields{"error.code": -32603})
}

func TestInvalidCallErrorCodes(t *testing.T) {
	t.Parallel()
	client := startClient(t, newRepoWithHumanFact(t).Command("dent8", "mcp", "serve"))

	// A response, an unknown notification and a call without an ID get no response.
	client.sendLine(`{"jsonrpc":"2.0","id":1,"result":{}}`)
	client.sendLine(`{"jsonrpc":"2.0","method":"notifications/unknown"}`)
	client.sendLine(`{"jsonrpc":"2.0","method":"tools/list"}`)

	for _, test := range []struct {
		method, params string
		code           int
	}{
		{method: "unknown/method", params: "{}", code: -32601},
		{method: "server/discover", params: "{}", code: -32601},
		{method: "notifications/initialized", params: "{}", code: -32600},
		{method: "tools/call", params: "null", code: -32600},
		{method: "tools/call", params: "[]", code: -32602},
		{method: "tools/call", params: `{"name":5}`, code: -32602},
		{method: "resources/read", params: `{"uri":"repo:app"}`, code: -32602},
		{method: "completion/complete", params: `{"argument":{"name":"kind"}}`, code: -32602},
		{method: "completion/complete", params: `{"ref":{"type":"ref/resource"}}`, code: -32602},
		{method: "subscriptions/listen", params: "{" + statelessMeta + "}", code: -32602},
		{method: "prompts/get", params: `{"name":"unknown"}`, code: -32602},
	} {
		client.callMethod(test.method, test.params).assertFields(fields{"error.code": test.code})
	}
	if len(client.pendingNotifications) > 0 {
		t.Errorf("unexpected message without an id: %s", client.pendingNotifications[0].text)
	}
}

func TestStatelessRevision(t *testing.T) {
	const params = "{" + statelessMeta + "}"
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	client := startUninitializedClient(t, repo.Command("dent8", "mcp", "serve"))

	client.callMethod("server/discover", strings.Replace(params, "2026-07-28", "2099-01-01", 1)).assertFields(fields{
		"error.code":             -32022,
		"error.data.requested":   "2099-01-01",
		"error.data.supported.0": "2026-07-28",
	})
	client.callMethod("tools/list", strings.Replace(params, "{}", "null", 1)).assertFields(fields{"error.code": -32602})
	client.callMethod("ping", params).assertFields(fields{"error.code": -32601})
	client.callMethod("server/discover", params).
		assertFields(fields{"result.supportedVersions.#": 4, "result.capabilities.resources.subscribe": true})
	client.callMethod("tools/call", `{"name":"conflicts",`+statelessMeta+"}").
		assertFields(fields{"result.resultType": "complete", "result.structuredContent.count": 0})
	client.callMethod("resources/list", params).
		assertFields(fields{"result.resultType": "complete", "result.cacheScope": "private"})

	client.sendRequest("list", "subscriptions/listen",
		`{"notifications":{"resourcesListChanged":true,"toolsListChanged":true},`+statelessMeta+"}")
	client.readMessage().assertFields(fields{"params.notifications": `{"resourcesListChanged":true}`})
	repo.RunDent8("assert", "repo:app", "linter", "vet")
	client.readMessage().assertFields(fields{
		"method":       "notifications/resources/list_changed",
		"params._meta": `{"io.modelcontextprotocol/subscriptionId":"list"}`,
	})
}
