package belief

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"dent8/firewall/fact"
	"dent8/internal/primitive"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "8")
	_ = flag.Set("rapid.checks", "400")
	m.Run()
}

// drawEvents draws events that a writer could sign by bypassing arbitration. They refer to arbitrary IDs, including
// each other's and those of facts that do not exist.
func drawEvents(t *rapid.T) []*fact.Event {
	n := rapid.IntRange(1, 24).Draw(t, "events")
	id := rapid.Custom(func(t *rapid.T) primitive.Hash {
		return primitive.Sum(fmt.Sprint(rapid.IntRange(0, n).Draw(t, "id")))
	})
	value := rapid.SampledFrom([]fact.Value{fact.Text("a"), fact.Text("b"), fact.Text("c")})
	validityTime := rapid.SampledFrom([]primitive.Time{0, 0, 0, now - 1, now + 1})
	op := rapid.SampledFrom([]fact.Op{
		fact.Assert, fact.Supersede, fact.Contradict, fact.Reinforce, fact.Retract, fact.Expire,
	})

	var events []*fact.Event
	for i := range n {
		claim := fact.Claim{
			Op:        op.Draw(t, "op"),
			Authority: primitive.Level(rapid.IntRange(1, 4).Draw(t, "authority")),
			At:        now + primitive.Time(rapid.IntRange(-2, 2).Draw(t, "at")),
			Source:    rapid.SampledFrom([]string{"x", "y"}).Draw(t, "source"),
		}
		if claim.Op.CreatesFact() {
			claim.Value = value.Draw(t, "value")
			claim.ValidFrom = validityTime.Draw(t, "from")
			claim.ValidTo = validityTime.Draw(t, "to")
		} else if claim.Op == fact.Reinforce && rapid.Bool().Draw(t, "cites") {
			claim.Cites = []fact.Citation{{Path: value.Draw(t, "path").Text}}
		}

		// One claim may be signed twice with different effects.
		for variant := range rapid.IntRange(1, 2).Draw(t, "signed") {
			e := &fact.Event{
				ID:    primitive.Sum(fmt.Sprint(i)),
				Hash:  primitive.Sum(fmt.Sprint(i, variant)),
				Claim: claim,
			}
			ids := rapid.SliceOfN(id, 0, 3).Draw(t, "names")
			switch e.Op {
			case fact.Contradict:
				e.Facts = ids
				e.Against = value.Draw(t, "against").Hash()
			case fact.Reinforce:
				e.Facts = ids
			case fact.Retract:
				e.Closes = ids
				e.Bars = []primitive.Hash{value.Draw(t, "bar").Hash()}
			default:
				e.Closes = ids
			}
			events = append(events, e)
		}
	}
	return events
}

func applyAll(events []*fact.Event) *Stream {
	s := &Stream{}
	for _, e := range events {
		s.Apply(e)
	}
	return s
}

func TestApplyIsCommutativeAndIdempotent(t *testing.T) {
	serializeState := func(s *Stream) []string {
		lines := []string{s.LastClosedID.String(), fmt.Sprint(s.Bars), fmt.Sprint(ListIDs(s.Open))}
		for _, f := range s.ClosedFacts {
			lines = append(lines, fmt.Sprintf("closed %v", *f))
		}
		for _, f := range s.Open {
			lines = append(lines, fmt.Sprintf("open %v", *f))
		}
		slices.Sort(lines)
		return lines
	}
	rapid.Check(t, func(t *rapid.T) {
		events := drawEvents(t)
		repeated := append(rapid.SliceOf(rapid.SampledFrom(events)).Draw(t, "repeats"), events...)
		expected := serializeState(applyAll(events))
		actual := serializeState(applyAll(rapid.Permutation(repeated).Draw(t, "order")))
		if !slices.Equal(expected, actual) {
			t.Fatalf("the states differ:\n%v\n%v", expected, actual)
		}
	})
}

func TestLowerAuthorityCannotChangeBelief(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := drawEvents(t)
		level := primitive.Level(rapid.IntRange(2, 4).Draw(t, "level"))
		policy := rapid.SampledFrom([]primitive.Policy{single, unique, many, floor}).Draw(t, "policy")
		listBelieved := func(events []*fact.Event) map[primitive.Hash]bool {
			ids := map[primitive.Hash]bool{}
			for _, evaluation := range applyAll(events).Evaluate(policy, now) {
				for _, f := range filterFacts(evaluation.Believed, func(f *Fact) bool { return f.Authority >= level }) {
					ids[f.ID] = true
				}
			}
			return ids
		}
		higher := slices.DeleteFunc(slices.Clone(events), func(e *fact.Event) bool { return e.Authority < level })
		withoutLower := listBelieved(higher)
		withLower := listBelieved(events)
		if !reflect.DeepEqual(withoutLower, withLower) {
			t.Fatalf("believed at %s or above: %v without and %v with lower events", level, withoutLower, withLower)
		}
	})
}
