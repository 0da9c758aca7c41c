package rustlog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dent8/firewall/fact"
)

// factStates is the state of the replay, by fact ID.
type factStates map[string]*factState

type factState struct {
	fact Fact
	// conversionErr is set if dent8 cannot store the fact.
	conversionErr error
	isClosed      bool
	// isWithdrawn is true if the fact was retracted or expired.
	isWithdrawn bool
	basisIDs    []string
	rivalIDs    []string
}

func (states factStates) applyLine(lineNumber int, line []byte) error {
	e, err := parseEvent(line)
	if err != nil {
		return err
	}

	state := states[e.FactID]
	if e.Kind.name == "Asserted" {
		if state != nil {
			return fmt.Errorf("the fact was already asserted on line %d", state.fact.Line)
		}
		states[e.FactID] = newFactState(e, lineNumber)
		return nil
	}
	if state == nil {
		return errors.New("no earlier line asserts the event's fact")
	}

	switch e.Kind.name {
	case "Superseded", "Retracted", "Expired":
		if e.level < state.fact.Authority {
			return fmt.Errorf("an event of %s authority closes the %s fact of line %d, which is not allowed",
				e.level, state.fact.Authority, state.fact.Line)
		}
		state.isClosed = true
		state.isWithdrawn = e.Kind.name != "Superseded"
	case "Contradicted":
		state.rivalIDs = append(state.rivalIDs, e.getRivalID())
	case "Reinforced", "Retrieved", "UsedInDecision", "ChallengeRejected":
	default:
		return fmt.Errorf("unknown event kind %.40q", e.Kind.name)
	}
	return nil
}

func newFactState(assertion *event, lineNumber int) *factState {
	state := &factState{}
	state.fact, state.conversionErr = assertion.toFact(lineNumber)
	for _, item := range assertion.Evidence {
		if item.Kind == "DerivedFrom" {
			state.fact.Basis = item.Locator
			state.basisIDs = append(state.basisIDs, item.Locator)
		}
		if item.Kind == fact.ToolOutput && strings.HasPrefix(item.Locator, "content-check:") {
			state.fact.Flagged = true
		}
	}
	return state
}

// markConflicts sets Contested and Rival for the contradictions between open facts.
func (states factStates) markConflicts() {
	for _, state := range states {
		for _, id := range state.rivalIDs {
			rival := states[id]
			if rival == nil || rival.isClosed || state.isClosed {
				continue
			}

			state.fact.Contested = true
			if state.fact.Line < rival.fact.Line && state.fact.Name.Stream() == rival.fact.Name.Stream() {
				rival.fact.Rival = true
			}
		}
	}
}

func (states factStates) buildLog() *Log {
	states.markConflicts()
	compareLines := func(a, b *factState) int { return cmp.Compare(a.fact.Line, b.fact.Line) }
	taintsDependents := func(id string) bool {
		basis := states[id]
		return basis != nil && (basis.isWithdrawn || basis.fact.Tainted)
	}

	log := &Log{}
	var rivals []Fact
	for _, state := range slices.SortedFunc(maps.Values(states), compareLines) {
		state.fact.Tainted = slices.ContainsFunc(state.basisIDs, taintsDependents)
		switch {
		case state.isClosed:
			log.Closed++
		case state.conversionErr != nil:
			log.Skipped = append(log.Skipped, Skip{Line: state.fact.Line, Reason: state.conversionErr.Error()})
		case state.fact.Rival:
			rivals = append(rivals, state.fact)
		default:
			log.Facts = append(log.Facts, state.fact)
		}
	}
	log.Facts = append(log.Facts, rivals...)
	return log
}
