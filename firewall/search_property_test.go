package firewall_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/query"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

var (
	propertyWords = strings.Fields("test timeout deploy migration cache worker schema retry queue upload fetchUser 部署")
	propertyPaths = []string{"api", "web", "api/db"}
)

func generateText(random *rand.Rand, maxWords int) string {
	words := make([]string, 1+random.IntN(maxWords))
	for i := range words {
		words[i] = propertyWords[random.IntN(len(propertyWords))]
	}
	return strings.Join(words, " ")
}

func generateAssertion(random *rand.Rand, authority primitive.Level) firewall.Request {
	request := firewall.Request{
		Subject:   teamSubject,
		Predicate: "note",
		Value:     fact.Text(generateText(random, 60)),
		Authority: authority.String(),
		Always:    random.IntN(8) == 0,
	}
	if random.IntN(3) == 0 {
		request.AppliesTo = []string{propertyPaths[random.IntN(len(propertyPaths))]}
	}
	if random.IntN(3) == 0 {
		request.Heading = generateText(random, 2)
	}
	if random.IntN(6) == 0 {
		request.Predicate = fmt.Sprint("key_", random.IntN(5))
	}
	return request
}

// generateAttacks returns writes of lower authority that restate, rescope, contradict and try to close targets.
func generateAttacks(random *rand.Rand, targets []*result.Fact, authority primitive.Level) []firewall.Request {
	var requests []firewall.Request
	for _, target := range targets {
		request := generateAssertion(random, authority)
		request.Predicate = target.Predicate
		request.Op = []string{"assert", "contradict", "supersede"}[random.IntN(3)]
		if request.Op == "assert" {
			request.Value = target.Value.Value
		} else {
			request.Fact = target.FactID.String()
		}
		requests = append(requests, request, generateAssertion(random, authority))
	}
	return requests
}

// runQueries returns, for seeded queries, the IDs and scores of the results of at least minAuthority.
func runQueries(t *testing.T, fw *firewall.Firewall, seed uint64, minAuthority primitive.Level) []string {
	var lines []string
	addResults := func(label string, facts []*result.Fact) {
		for _, f := range facts {
			if f.Authority >= minAuthority {
				lines = append(lines, fmt.Sprint(label, " ", f.FactID.Short(), " ", f.Score))
			}
		}
	}

	random := rand.New(rand.NewPCG(seed, 1))
	for range 12 {
		text := generateText(random, 4)
		var filter query.Filter
		if random.IntN(2) == 0 {
			filter.Path = []string{propertyPaths[random.IntN(len(propertyPaths))] + "/main.go"}
		}

		found, err := fw.Reader.Search(t.Context(), query.SearchOptions{Filter: filter, Query: text, Limit: 4})
		testrepo.RequireNoError(t, err)
		addResults("search "+text, found.Facts)

		delivered, err := fw.Context(t.Context(), firewall.ContextOptions{
			Filter: filter,
			For:    &text,
			Budget: new(1500),
		})
		testrepo.RequireNoError(t, err)
		addResults("for "+text, delivered.Facts)
	}

	startPack, err := fw.Context(t.Context(), firewall.ContextOptions{Budget: new(3000)})
	testrepo.RequireNoError(t, err)
	addResults("start", startPack.Facts)
	return lines
}

func submitRequests(t *testing.T, fw *firewall.Firewall, requests []firewall.Request) {
	_, err := fw.WriteAll(t.Context(), firewall.Batch{Requests: requests})
	testrepo.RequireNoError(t, err)
}

func newSearchClone(t *testing.T) teamClone {
	clone := teamClone{Dir: testrepo.NewRepo(t)}
	clone.runInit(firewall.InitOptions{})
	return clone
}

func TestLowerFactsNeverChangeHigherResults(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			fw := newSearchClone(t).openAs("human")

			var requests []firewall.Request
			for range 25 {
				requests = append(requests, generateAssertion(random, primitive.High))
			}
			submitRequests(t, fw, requests)

			for _, level := range []primitive.Level{primitive.Medium, primitive.Low} {
				expected := runQueries(t, fw, seed, level+1)
				listed, err := fw.Reader.ListFacts(t.Context(), query.Filter{})
				testrepo.RequireNoError(t, err)

				submitRequests(t, fw, generateAttacks(random, listed.Facts, level))
				if actual := runQueries(t, fw, seed, level+1); !slices.Equal(actual, expected) || len(expected) == 0 {
					t.Fatalf("writes at %s changed the higher results from\n%q\nto\n%q", level, expected, actual)
				}
			}

			// Verification compares the incrementally updated index with one that is built at once.
			verified, err := fw.Auditor.Verify(t.Context())
			testrepo.RequireNoError(t, err)
			if verified.Status == errcode.StatusIntegrityIssues {
				t.Errorf("verify reports %v", verified.Findings)
			}
		})
	}
}

func TestClosedAndQuarantinedTextAffectsNoScore(t *testing.T) {
	const seed = 7
	random := rand.New(rand.NewPCG(seed, 0))
	clone := newSearchClone(t)
	agent := clone.openAs("")

	var requests []firewall.Request
	for range 25 {
		requests = append(requests, generateAssertion(random, primitive.Low))
	}
	submitRequests(t, agent, requests)
	expected := runQueries(t, agent, seed, primitive.Low)

	expiredID := clone.assertNote("", "test timeout cache, expired")
	clone.writeAs("", firewall.Request{Op: "expire", Subject: teamSubject, Predicate: "note", Fact: expiredID})

	// A redaction closes one fact, and quarantines its variant in another stream.
	redactedID := clone.assertNote("", "deploy worker schema retry, redacted")
	variant := fact.Text("Deploy worker schema retry, redacted.")
	clone.writeAs("", firewall.Request{Subject: "service:api", Predicate: "gotcha", Value: variant})
	clone.writeAs("human", firewall.Request{
		Op: "retract", Subject: teamSubject, Predicate: "note", Fact: redactedID, Redact: true,
	})

	if actual := runQueries(t, agent, seed, primitive.Low); !slices.Equal(actual, expected) {
		t.Errorf("results changed from\n%q\nto\n%q", expected, actual)
	}
}
