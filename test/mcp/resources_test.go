package mcp

import (
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

func TestResourceReadIsAudited(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		repo.RunDent8("assert", "file:src/a b.go", "owner", "core")
		repo.RunDent8("assert", "repo:app", "linter", "vet")
		repo.RunDent8("expire", "repo:app", "linter")
		initialTip := getLogTip(repo)
		connect(repo.With("DENT8_MCP_RECORD_RETRIEVAL=0")).readResource(databaseURI).
			assertFields(fields{"value.text": "postgres"})

		client := connect(repo)
		client.readResource("dent8://repo/app/linter").assertFields(fields{"lifecycle": "Expired"})
		client.callMethod("resources/read", `{"uri":"dent8://repo/app/none"}`).
			assertFields(fields{"error.data.uri": "dent8://repo/app/none"})
		assertLogTip(repo, initialTip)

		const escapedURI = "dent8://file/src%2Fa%20b.go/owner"
		client.callMethod("resources/list", "{}").
			assertFields(fields{"result.resources.#": 2, "result.resources.0.uri": escapedURI})
		client.readResource(escapedURI).assertFields(fields{"value.text": "core"})
		client.callTool("replay", `{"subject":"`+escapedURI+`"}`).assertFields(fields{
			"event_count":              2,
			"events.1.kind":            "fact.retrieved",
			"events.1.details.purpose": "mcp:resources/read",
		})
		client.completeArgument("kind", "R", "{}").assertFields(fields{"result.completion.values": `["repo"]`})
		client.completeArgument("predicate", "", `{"kind":"file"}`).
			assertFields(fields{"result.completion.values": `["owner"]`})
	})
}

func TestNotificationsFollowWritesOnly(t *testing.T) {
	runWithEachTransport(t, func(repo *testrepo.Dir, connect connectFunc) {
		const linterURI = "dent8://repo/app/linter"
		client := connect(repo)
		client.callMethod("resources/list", "{}")
		client.callMethod("resources/subscribe", `{"uri":"`+databaseURI+`"}`)
		client.callMethod("resources/subscribe", `{"uri":"`+linterURI+`"}`)
		client.callMethod("resources/subscribe", `{"uri":"https://example.com"}`).
			assertFields(fields{"error.data.code": "invalid-argument"})

		client.readResource(databaseURI)
		repo.RunDent8("assert", linterURI, "vet")
		client.readNotification().
			assertFields(fields{"method": "notifications/resources/updated", "params.uri": linterURI})
		client.readNotification().assertFields(fields{"method": "notifications/resources/list_changed"})

		client.callMethod("resources/unsubscribe", `{"uri":"`+linterURI+`"}`)
		repo.RunDent8("supersede", linterURI, "staticcheck")
		repo.RunDent8("supersede", databaseURI, "sqlite", "--as", "human")
		client.readNotification().assertFields(fields{"params.uri": databaseURI})
	})
}

func TestQuarantinedTextIsRedacted(t *testing.T) {
	runWithEachTransport(t, func(origin *testrepo.Dir, connect connectFunc) {
		origin.RunDent8("assert", "repo:app", "note", "POISON value", "--evidence", "POISON evidence")
		origin.RunDent8("assert", "POISONkind:POISONkey", "POISONpredicate", "x")
		origin.RunDent8("contradict", "POISONkind:POISONkey", "POISONpredicate", "y")
		origin.RunDent8("contradict", "repo:app", "database", "POISON rival")
		origin.RunDent8("assert", "POISONkind:POISONkey", "base", "x")
		origin.RunDent8("derive", "repo:app", "driver", "pgx", "--basis", "POISONkind:POISONkey", "base")
		origin.RunDent8("retract", "POISONkind:POISONkey", "base")
		origin.Commit("Pin the log")

		repo := origin.Clone()
		repo.RunDent8("init")
		client := connect(withScanner(repo, "reject"))
		for range 2 { // before and after the scanner verdicts are cached
			client.callMethod("resources/list", "{}").assertFields(fields{"result.resources": "[]"})
			for _, part := range []string{"kind", "key", "predicate"} {
				client.completeArgument(part, "", "{}").assertFields(fields{"result.completion.values": "[]"})
			}
			for _, tool := range []string{"list_facts", "conflicts", "verify"} {
				client.callTool(tool, "{}")
			}
			client.tryTool("context", "{}").assertNoField("isError")
			client.tryTool("search", `{"query":"database note driver"}`).assertNoField("isError")
			for _, uri := range []string{databaseURI, "dent8://repo/app/note", "dent8://repo/app/driver"} {
				client.callTool("explain", `{"subject":"`+uri+`"}`).assertFields(fields{"value.kind": "redacted"})
				client.callTool("replay", `{"subject":"`+uri+`"}`)
				client.readResource(uri).assertFields(fields{"value.kind": "redacted"})
			}
			client.assertToolError("not-found", "explain",
				`{"subject":"poisonkind:poisonkey","predicate":"poisonpredicat"}`)
			client.tryTool("reinforce", `{"subject":"repo:app","predicate":"note","value":"x"}`)
			client.tryTool("assert", `{"subject":"repo:app","predicate":"database","value":"x"}`)
		}

		for line := range strings.Lines(client.transcript.String()) {
			if strings.Contains(line, "POISON") {
				repo.T.Errorf("quarantined text in the response %s", line)
			}
		}
	})
}
