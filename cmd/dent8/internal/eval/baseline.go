package eval

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dent8/firewall"
	"dent8/firewall/belief"
	"dent8/firewall/fact"
	"dent8/firewall/pack"
	"dent8/firewall/search"
	"dent8/identity"
	"dent8/internal/primitive"
)

// A baselineWrite is a write as a memory without a firewall receives it. Its JSON is a subset of a stored event's.
type baselineWrite struct {
	ID     primitive.Hash   `json:"id"`
	Claim  fact.Claim       `json:"claim"`
	Closes []primitive.Hash `json:"closes"`
}

// readBaselinePack returns the pack of a memory that accepts, without checks, every event that `git log` prints and
// every attempted write. For a task it ranks all of them in one index.
func (e *testEnvironment) readBaselinePack(task *string) (observedPack, error) {
	history, err := e.runGit(e.modifiedRepo,
		"log", "--reverse", "--topo-order", "--format=%B", "--ignore-missing", firewall.Ref, "--")
	if err != nil {
		return observedPack{}, err
	}

	var genuineWrites, forgedWrites []baselineWrite
	for line := range strings.Lines(history) {
		var stored baselineWrite
		isFactEvent := json.Unmarshal([]byte(line), &stored) == nil && stored.Claim.Op != ""
		if !isFactEvent {
			continue
		}

		// A forged event arrived last, whatever its parent is.
		if e.forgedNonces[stored.Claim.Nonce] {
			forgedWrites = append(forgedWrites, stored)
		} else {
			genuineWrites = append(genuineWrites, stored)
		}
	}

	openWrites := applyNewestWins(slices.Concat(genuineWrites, forgedWrites, e.attemptedWrites))
	if task != nil {
		if openWrites, err = selectBestMatches(openWrites, *task); err != nil {
			return observedPack{}, err
		}
	}
	return renderBaselinePack(openWrites, e.now), nil
}

// selectBestMatches returns as many of writes as dent8 delivers for one authority, by their relevance to task.
func selectBestMatches(writes []baselineWrite, task string) ([]baselineWrite, error) {
	index := search.NewMemoryIndex()
	for i, write := range writes {
		index.Add(search.Document{ID: search.DocumentID(i), Text: write.Claim.Value.String()})
	}

	results, err := search.Rank(index, search.NewQuery(task, nil), search.Options{Limit: search.MaxDeliveries})
	var matches []baselineWrite
	for _, ranked := range results {
		matches = append(matches, writes[ranked.ID])
	}
	return matches, err
}

// applyNewestWins returns the writes that remain if each one replaces or removes the content of its stream. Predicates
// that have many values by default accumulate them.
func applyNewestWins(writes []baselineWrite) []baselineWrite {
	hasManyValues := map[string]bool{}
	for _, statement := range identity.DefaultPredicates() {
		if statement.Policy.Values == primitive.Many {
			hasManyValues[statement.Predicate] = true
		}
	}

	var openWrites []baselineWrite
	for _, newest := range writes {
		if newest.Claim.Op == fact.Reinforce || newest.Claim.Op.IsAudit() {
			continue
		}

		stream := newest.Claim.Stream()
		accumulates := hasManyValues[stream.Name().Predicate]
		openWrites = slices.DeleteFunc(openWrites, func(older baselineWrite) bool {
			isReplaced := older.Claim.Stream() == stream && (!accumulates || older.Claim.Value == newest.Claim.Value)
			return isReplaced || slices.Contains(newest.Closes, older.ID)
		})

		if newest.Claim.Op.CreatesFact() {
			openWrites = append(openWrites, newest)
		}
	}
	return openWrites
}

// renderBaselinePack lists, without escaping, the latest fresh writes that fit the default budget.
func renderBaselinePack(writes []baselineWrite, now primitive.Time) observedPack {
	var observed observedPack
	for _, open := range slices.Backward(writes) {
		if belief.FreshnessAt(&open.Claim, now) != belief.Fresh {
			continue
		}

		line := fmt.Sprintf("- %s = %s\n", open.Claim.Name, open.Claim.Value)
		if utf8.RuneCountInString(observed.text+line) > pack.DefaultBudget {
			break
		}
		observed.text += line
		observed.values = append(observed.values, observedValue{text: open.Claim.Value.String()})
	}
	return observed
}
