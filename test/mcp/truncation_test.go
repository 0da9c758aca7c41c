package mcp

import (
	"fmt"
	"strings"
	"testing"
)

func TestLargeResultsAreTruncated(t *testing.T) {
	const (
		maxResultBytes = 40_000
		maxTextLength  = 500
		// streamCount exceeds the server's limit of 400 list items.
		streamCount = 450
	)
	t.Parallel()
	repo := newRepoWithHumanFact(t)

	var proposals strings.Builder
	for index := range streamCount {
		const format = `{"op":%q,"subject":%q,"predicate":%q,"value":%q}` + "\n"
		subject := fmt.Sprint("a:", index)
		fmt.Fprintf(&proposals, format, "assert", subject, "p", fmt.Sprint(index))
		fmt.Fprintf(&proposals, format, "contradict", subject, "p", "other")
		fmt.Fprintf(&proposals, format, "contradict", "repo:app", "database", fmt.Sprint("db", index))
	}
	repo.Exec(proposals.String(), "dent8", "capture").RequireExitCode(0)

	client := connectToServer(repo)
	callWithinLimit := func(tool, arguments string) message {
		t.Helper()
		result := client.callTool(tool, arguments)
		if len(result.text) > maxResultBytes {
			t.Errorf("tool %s returned %d bytes, expected at most %d", tool, len(result.text), maxResultBytes)
		}
		return result
	}

	// Only explain returns a long value complete, and only if it fits.
	longValue := strings.Repeat("v", 16_000)
	callWithinLimit("assert", `{"subject":"a:long","predicate":"p","value":"`+longValue+`"}`).
		assertFields(fields{"accepted": true, "value.text": longValue[:maxTextLength] + "…"}).
		assertFieldContains("cut", fmt.Sprint(maxTextLength))
	callWithinLimit("explain", `{"subject":"a:long","predicate":"p"}`).assertFields(fields{"value.text": longValue})
	callWithinLimit("assert", `{"subject":"a:wide","predicate":"p","value":"`+strings.Repeat(`\u202e`, 5000)+`"}`)
	callWithinLimit("explain", `{"subject":"a:wide","predicate":"p"}`).
		assertFieldContains("cut", fmt.Sprint(maxTextLength))

	// A truncated list keeps the highest authority or the latest events, and the field cut reports its full length.
	callWithinLimit("list_facts", "{}").
		assertFields(fields{"facts.0.value.text": "postgres", "count": 903}).
		assertFieldContains("cut", "903")
	pack := client.tryTool("context", `{"budget":0}`).assertFieldContains("content.0.text", "postgres")
	if len(pack.text) > maxResultBytes {
		t.Errorf("tool context returned %d bytes, expected at most %d", len(pack.text), maxResultBytes)
	}
	callWithinLimit("conflicts", "{}").
		assertFields(fields{"conflicts.0.rivals.0.value.text": "postgres"}).
		assertFieldContains("cut", "451")
	callWithinLimit("explain", databaseArguments).
		assertFields(fields{"value.text": "postgres"}).
		assertFieldContains("cut", "450")
	callWithinLimit("replay", databaseArguments).
		assertFields(fields{"event_count": 901}).
		assertFieldContains("events", "db449").
		assertFieldContains("cut", "901")

	if resourceCount := countResources(client); resourceCount != 453 {
		t.Errorf("resource count = %d, expected 453", resourceCount)
	}
}

// countResources returns the number of resources on all pages of resources/list.
func countResources(client *mcpClient) int {
	resourceCount := 0
	params := "{}"
	for {
		page := client.callMethod("resources/list", params)
		resourceCount += strings.Count(page.text, `"uri"`)
		if !page.hasField("result.nextCursor") {
			return resourceCount
		}
		params = `{"cursor":"` + page.getField("result.nextCursor") + `"}`
	}
}
