package mcp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestInvalidMessageErrorHasReadableIDOrNone(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		client := connect(repo)
		for _, test := range []struct{ line, code, id string }{
			{line: `{"jsonrpc":"2.0","id":77,"method":5}`, code: "-32600", id: "77"},
			{line: `{"jsonrpc":"1.0","id":"a","method":"ping"}`, code: "-32600", id: "a"},
			{line: `{"jsonrpc":"2.0","id":0}`, code: "-32600", id: "0"},
			{line: `{"jsonrpc":"2.0","id":null,"method":"ping"}`, code: "-32600"},
			{line: `{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, code: "-32600"},
			{line: `{"jsonrpc":"2.0","id":{},"method":"ping"}`, code: "-32600"},
			{line: `[{"jsonrpc":"2.0","id":2,"method":"ping"}]`, code: "-32600"},
			{line: `{"jsonrpc":"2.0","id":3,`, code: "-32700"},
		} {
			client.sendLine(test.line)
			response := client.readMessage().assertFields(fields{"error.code": test.code})
			if test.id == "" {
				response.assertNoField("id")
			} else {
				response.assertFields(fields{"id": test.id})
			}
		}

		client.sendLine(`{"jsonrpc":"2.0","id":9007199254740993,"method":5}`)
		if response := client.readMessage(); !strings.Contains(response.text, `"id":9007199254740993`) {
			repo.T.Errorf("response = %s, expected the id 9007199254740993 without rounding", response.text)
		}
		client.callMethod("ping", "{}").assertFields(fields{"result": "{}"})
	})
}

func TestBatchRevisionIsNotNegotiated(t *testing.T) {
	t.Parallel()
	repo := testrepo.New(t)

	for requested, expected := range map[string]string{
		"2024-11-05": "2024-11-05",
		"2025-03-26": "2024-11-05",
		"2025-06-18": "2025-06-18",
		"1999-01-01": "2025-11-25",
	} {
		params := strings.Replace(initializeParams, "2025-06-18", requested, 1)
		request := `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` + params + "}\n"
		repo.Exec(request, "dent8", "mcp", "serve").AssertFields(fields{"result.protocolVersion": expected})
	}
}

func TestInvalidCursorIsInvalidParams(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		client := connect(repo)
		for _, method := range []string{"resources/list", "resources/templates/list", "tools/list"} {
			for _, cursor := range []string{`"garbage"`, `"dent8://repo"`, `5`} {
				client.callMethod(method, `{"cursor":`+cursor+`}`).assertFields(fields{"error.code": -32602})
			}
		}
		client.callMethod("resources/list", `{"cursor":"dent8://repo/app/closed"}`).
			assertFields(fields{"result.resources.0.uri": databaseURI})
	})
}

func TestCancellingOneSubscriptionKeepsAnother(t *testing.T) {
	const (
		params = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
			`"io.modelcontextprotocol/clientCapabilities":{}},` +
			`"notifications":{"resourceSubscriptions":["` + databaseURI + `"]}}`
		expectedMeta = `{"io.modelcontextprotocol/subscriptionId":"kept"}`
	)
	t.Parallel()

	for _, subcommand := range []string{"serve", "proxy"} {
		t.Run(subcommand, func(t *testing.T) {
			t.Parallel()
			repo := newRepoWithHumanFact(t)
			socketVariable := startDaemon(repo)
			client := startUninitializedClient(t, repo.With(socketVariable).Command("dent8", "mcp", subcommand))
			for _, id := range []string{"cancelled", "kept"} {
				client.sendRequest(id, "subscriptions/listen", params)
				client.readMessage().assertFields(fields{"method": "notifications/subscriptions/acknowledged"})
			}

			client.cancelRequest("cancelled")
			client.sendRequest("kept", "subscriptions/listen", params)
			client.readMessage().assertFields(fields{"error.code": -32600}).assertNoField("id")

			repo.RunDent8("supersede", databaseURI, "sqlite", "--as", "human")
			client.readMessage().
				assertFields(fields{"method": "notifications/resources/updated", "params._meta": expectedMeta})

			client.cancelRequest("kept")
			if output := client.readUntilExit(); output != "" {
				t.Errorf("unexpected output after cancellation: %s", output)
			}
		})
	}
}

func TestQueuedWritesCanBeCancelled(t *testing.T) {
	const runningCount = 2

	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		// Each scanner process reports its start through one FIFO, then blocks until the file "release" exists.
		repo.Run("", "mkfifo", "../started")
		script := fmt.Sprintf("#!/bin/sh\ncat >/dev/null\n[ -e %[1]q ] || echo >%[2]q\n"+
			"until [ -e %[1]q ] || [ ! -e %[2]q ]; do sleep 0.05; done\necho '{\"verdict\":\"allow\"}'\n",
			repo.Join("../release"), repo.Join("../started"))
		started, err := os.OpenFile(repo.Join("../started"), os.O_RDWR, 0)
		testrepo.RequireNoError(repo.T, err)
		defer started.Close()

		client := connect(repo.With("DENT8_CONTENT_CHECK=" + repo.Write("../scanner.sh", script)))
		sendWrite := func(id string) {
			arguments := `{"subject":"job:` + id + `","predicate":"owner","value":"core"}`
			client.sendRequest(id, "tools/call", `{"name":"assert","arguments":`+arguments+`}`)
		}
		for index := range runningCount {
			sendWrite(fmt.Sprint("running", index))
			_, err := started.Read(make([]byte, 1))
			testrepo.RequireNoError(repo.T, err)
		}

		sendWrite("cancelled")
		sendWrite("queued")
		client.cancelRequest("cancelled")
		client.callMethod("ping", "{}").assertFields(fields{"result": "{}"})
		client.callTool("conflicts", "{}").assertFields(fields{"count": 0})
		repo.Write("../release", "")

		var responseIDs []string
		for line := range strings.Lines(client.readUntilExit()) {
			response := message{t: repo.T, text: line}.assertFields(fields{"result.structuredContent.accepted": true})
			responseIDs = append(responseIDs, response.getField("id"))
		}
		slices.Sort(responseIDs)
		if expected := []string{"queued", "running0", "running1"}; !slices.Equal(responseIDs, expected) {
			repo.T.Errorf("responses to %v, expected %v", responseIDs, expected)
		}
		repo.RequireErrorCode("not-found", "explain", "job:cancelled", "owner")
	})
}
