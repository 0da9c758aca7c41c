package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// BenchmarkExplain measures the round trip of one call. The metric R is its median divided by the median of
// `git rev-parse HEAD`, which runs after every tenth call.
func BenchmarkExplain(b *testing.B) {
	const request = `{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"explain","arguments":` +
		databaseArguments + "}}"

	repo := newRepoWithHumanFact(b)
	repo.Commit("Start")
	var proposals strings.Builder
	for index := range 200 {
		fmt.Fprintf(&proposals, `{"subject":"module:m%d","predicate":"owner","value":"team %[1]d"}`+"\n", index)
	}
	repo.Exec(proposals.String(), "dent8", "capture").RequireExitCode(0)
	client := connectToServer(repo)
	client.callTool("explain", databaseArguments).assertFields(fields{"value.text": "postgres"})

	var callDurations, gitDurations []time.Duration
	for b.Loop() {
		startTime := time.Now()
		client.sendLine(request)
		client.readMessage()
		callDurations = append(callDurations, time.Since(startTime))

		if len(callDurations)%10 == 1 {
			b.StopTimer()
			git := repo.Command("git", "rev-parse", "HEAD")
			startTime = time.Now()
			testrepo.RequireNoError(b, git.Run())
			gitDurations = append(gitDurations, time.Since(startTime))
			b.StartTimer()
		}
	}

	b.ReportMetric(computeMedian(callDurations), "median-ns")
	b.ReportMetric(computeMedian(callDurations)/computeMedian(gitDurations), "R")
}

func computeMedian(durations []time.Duration) float64 {
	slices.Sort(durations)
	return float64(durations[len(durations)/2])
}
