package belief

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

const now primitive.Time = 1_000_000

var (
	single = primitive.Policy{Floor: primitive.Low, Values: primitive.Single}
	unique = primitive.Policy{Floor: primitive.Low, Values: primitive.Unique}
	many   = primitive.Policy{Floor: primitive.Low, Values: primitive.Many}
	floor  = primitive.Policy{Floor: primitive.High, Values: primitive.Unique}
)

// A testStream arbitrates writes, which are specified as text, and applies them to one stream.
type testStream struct {
	Stream
	policy primitive.Policy
	writes int
}

// applyWrite parses "LEVEL OP [VALUE] [OPTION]..." and returns "ok", "skip",
// "reinforce" or an error's code. The options are by=SIGNER, fact=VALUE (the
// last open fact of that value), stale, future and ttl.
func (b *testStream) applyWrite(t *testing.T, line string) string {
	t.Helper()
	words := strings.Fields(line)
	level, err := primitive.ParseLevel(words[0])
	if err != nil {
		t.Fatal(err)
	}

	b.writes++
	e := &fact.Event{ID: primitive.Sum(fmt.Sprint(b.writes)), Signer: words[0]}
	e.Claim = fact.Claim{Op: fact.Op(words[1]), Authority: level, At: now, Nonce: fmt.Sprintf("%032x", b.writes)}
	p := Proposal{Event: e}
	for _, word := range words[2:] {
		option, argument, _ := strings.Cut(word, "=")
		switch option {
		case "by":
			e.Signer = argument
		case "fact":
			for _, f := range filterByValue(b.Open, fact.Text(argument).Hash()) {
				p.Fact = f.ID.Short()
			}
		case "stale":
			e.ValidTo = now - 1
		case "future":
			e.ValidFrom = now + 1
		case "ttl":
			e.TTL = 5
		default:
			if e.Op.CreatesFact() {
				e.Value = fact.Text(word)
			} else {
				p.Value = fact.Text(word)
			}
		}
	}

	decision, err := b.Arbitrate(p, b.policy)
	switch {
	case err != nil:
		return string(errcode.From(err).Code)
	case decision.Redundant:
		return "skip"
	}

	requestedOp := e.Op
	e.Op = decision.Op
	e.Effect = decision.Effect
	b.Apply(e)
	if decision.Op != requestedOp {
		return string(decision.Op)
	}
	return "ok"
}

// formatSummary lists the believed facts, with ! for a dispute, and then the other open ones.
func (b *testStream) formatSummary() string {
	var believed, others []string
	for _, evaluation := range b.Evaluate(b.policy, now) {
		for _, f := range evaluation.Open {
			if !slices.Contains(evaluation.Believed, f) {
				others = append(others, f.Value.Text)
			} else if evaluation.IsContested() {
				believed = append(believed, f.Value.Text+"!")
			} else {
				believed = append(believed, f.Value.Text)
			}
		}
	}
	return strings.TrimSpace(strings.Join(believed, " ") + " / " + strings.Join(others, " "))
}

func TestArbitrationRules(t *testing.T) {
	for _, c := range []struct {
		name     string
		policy   primitive.Policy
		writes   []string // each with its outcome after "->", unless that is ok
		expected string
	}{
		{
			name:   "another value at lower authority",
			policy: single,
			writes: []string{
				"high assert a",
				"low assert b -> insufficient-authority",
				"low derive b -> insufficient-authority",
			},
			expected: "a /",
		},
		{
			name:   "closing at lower authority",
			policy: single,
			writes: []string{
				"high assert a",
				"medium supersede b -> insufficient-authority",
				"low retract -> insufficient-authority",
				"low expire fact=a -> insufficient-authority",
			},
			expected: "a /",
		},
		{
			name:   "restating at lower authority reinforces, once",
			policy: floor,
			writes: []string{
				"high assert a",
				"low assert a -> reinforce",
				"low assert a -> skip",
			},
			expected: "a /",
		},
		{
			name:   "restating by the same signer",
			policy: single,
			writes: []string{
				"low assert a",
				"low assert a -> skip",
				"low assert a ttl",
				"low assert a ttl",
			},
			expected: "a /",
		},
		{
			name:   "restating by another signer",
			policy: unique,
			writes: []string{
				"low assert a",
				"low assert a by=other",
				"low assert a by=other -> skip",
			},
			expected: "a a /",
		},
		{
			name:   "equal authority is contested",
			policy: single,
			writes: []string{
				"low assert a",
				"low assert b",
			},
			expected: "a! b! /",
		},
		{
			name:   "equal authority in a unique stream",
			policy: unique,
			writes: []string{
				"low assert a",
				"low assert b -> uniqueness-violation",
			},
			expected: "a /",
		},
		{
			name:   "equal authority at canonical",
			policy: single,
			writes: []string{
				"canonical assert a",
				"canonical assert b -> canonical-contradiction",
				"low contradict b -> canonical-contradiction",
				"canonical supersede c",
			},
			expected: "c /",
		},
		{
			name:   "another value at higher authority",
			policy: single,
			writes: []string{
				"low assert a",
				"low assert b",
				"high assert c",
			},
			expected: "c /",
		},
		{
			name:   "the floor",
			policy: floor,
			writes: []string{
				"medium assert a -> below-authority-floor",
				"high assert a",
				"low assert b -> insufficient-authority",
			},
			expected: "a /",
		},
		{
			name:   "stale facts are closed",
			policy: unique,
			writes: []string{
				"low assert a stale",
				"low assert b",
			},
			expected: "b /",
		},
		{
			name:   "a higher stale fact remains open",
			policy: single,
			writes: []string{
				"high assert a stale",
				"low assert b",
				"low supersede c",
			},
			expected: "c / a",
		},
		{
			name:   "open facts set the required authority if none is believed",
			policy: single,
			writes: []string{
				"high assert a future",
				"low supersede b -> insufficient-authority",
			},
			expected: "/ a",
		},
		{
			name:   "a future fact closes nothing",
			policy: single,
			writes: []string{
				"low assert a",
				"high assert b future",
				"high assert b future -> skip",
			},
			expected: "a / b",
		},
		{
			name:   "empty stream",
			policy: single,
			writes: []string{
				"high supersede a -> not-found",
				"high retract -> not-found",
				"low contradict a -> not-found",
				"low reinforce -> not-found",
				"low used_in_decision -> not-found",
			},
			expected: "/",
		},
		{
			name:   "a retraction bars",
			policy: single,
			writes: []string{
				"low assert a",
				"high retract",
				"low assert a -> retracted-value",
				"low assert b",
				"low supersede a -> retracted-value",
				"low contradict a -> retracted-value",
				"high assert a",
			},
			expected: "a /",
		},
		{
			name:   "an expiry does not bar",
			policy: single,
			writes: []string{
				"low assert a",
				"high expire",
				"low assert a",
			},
			expected: "a /",
		},
		{
			name:   "a rival of lower authority",
			policy: floor,
			writes: []string{
				"high assert a",
				"low contradict b",
				"low contradict b -> skip",
				"low contradict a -> invalid-argument",
			},
			expected: "a! / b",
		},
		{
			name:   "a rival of higher authority",
			policy: single,
			writes: []string{
				"low assert a",
				"high contradict b",
			},
			expected: "b! / a",
		},
		{
			name:   "withdrawing a rival",
			policy: floor,
			writes: []string{
				"high assert a",
				"low contradict b",
				"low retract fact=b",
			},
			expected: "a /",
		},
		{
			name:   "revising a rival",
			policy: single,
			writes: []string{
				"high assert a",
				"low contradict b",
				"low supersede c fact=b",
			},
			expected: "a! / c",
		},
		{
			name:   "supersede resolves a conflict",
			policy: single,
			writes: []string{
				"high assert a",
				"low contradict b",
				"high contradict c",
				"high supersede a",
			},
			expected: "a /",
		},
		{
			name:   "reinforce requires a value in a conflict",
			policy: single,
			writes: []string{
				"low assert a",
				"low assert b",
				"low reinforce -> ambiguous-fact",
				"low reinforce c -> reinforcement-value-mismatch",
				"low reinforce a",
			},
			expected: "a! b! /",
		},
		{
			name:   "many values are independent",
			policy: many,
			writes: []string{
				"high assert a",
				"low assert b",
				"low assert c",
				"medium assert c",
			},
			expected: "a c b /",
		},
		{
			name:   "many values require a selector",
			policy: many,
			writes: []string{
				"low assert a",
				"low assert b",
				"high retract -> ambiguous-fact",
				"low contradict c -> ambiguous-fact",
				"low reinforce b",
				"low reinforce z -> reinforcement-value-mismatch",
				"low expire fact=a",
			},
			expected: "b /",
		},
		{
			name:   "a rival of one note",
			policy: many,
			writes: []string{
				"high assert a",
				"low assert b",
				"low contradict c fact=a",
			},
			expected: "a! b / c",
		},
		{
			name:   "superseding a note closes its rivals",
			policy: many,
			writes: []string{
				"high assert a",
				"low assert b",
				"low contradict c fact=a",
				"high supersede d fact=a",
			},
			expected: "d b /",
		},
		{
			name:   "a low rival does not affect another note of its value",
			policy: many,
			writes: []string{
				"high assert a",
				"medium assert b",
				"low contradict b fact=a",
			},
			expected: "a! b / b",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := &testStream{policy: c.policy}
			for _, line := range c.writes {
				write, expected, hasOutcome := strings.Cut(line, " -> ")
				if !hasOutcome {
					expected = "ok"
				}
				if actual := b.applyWrite(t, write); actual != expected {
					t.Errorf("%s: got %s, expected %s", write, actual, expected)
				}
			}
			if actual := b.formatSummary(); actual != c.expected {
				t.Errorf("got %q, expected %q", actual, c.expected)
			}
		})
	}
}

func TestContradictionOfCanonicalFactIsNotBelieved(t *testing.T) {
	b := &testStream{policy: single}
	b.applyWrite(t, "canonical assert a")
	rival := &fact.Event{
		ID:        primitive.Sum("rival"),
		Op:        fact.Contradict,
		Authority: primitive.Canonical,
		Value:     fact.Text("b"),
		At:        now,
		Facts:     ListIDs(b.Open),
		Against:   b.Open[0].ValueHash,
	}
	b.Apply(rival)
	actual := b.formatSummary()
	if actual != "a / b" || !b.Evaluate(single, now)[0].ContradictsCanonical(b.Fact(rival.ID)) {
		t.Errorf("got %q, expected only a to be believed, and the contradiction to be reported", actual)
	}
}

func TestTaint(t *testing.T) {
	for writes, expected := range map[string]string{
		"":                                  "",
		"low supersede a":                   "",
		"high assert a":                     "",
		"low contradict b":                  "",
		"low retract":                       "was retracted",
		"low expire":                        "was expired",
		"low supersede b":                   "was superseded by another value",
		"low supersede a\nhigh retract":     "was retracted",
		"low supersede b\nlow supersede a":  "was superseded by another value",
		"low assert a ttl\nlow supersede c": "was superseded by another value",
	} {
		// Stream n derives from stream n-1, and the writes apply to stream 0.
		chain := []*testStream{{policy: single}}
		chain[0].applyWrite(t, "low assert a")
		streams := map[primitive.Stream]*Stream{}
		for n := range 3 {
			basis := primitive.Name{Predicate: fmt.Sprint(n)}
			e := &fact.Event{
				ID:        primitive.Sum("derived", basis.Predicate),
				Op:        fact.Derive,
				Authority: primitive.High,
				Basis:     &basis,
				Facts:     ListIDs(chain[n].Open),
			}
			streams[basis.Stream()] = &chain[n].Stream
			chain = append(chain, &testStream{})
			chain[n+1].Apply(e)
		}
		for line := range strings.Lines(writes) {
			chain[0].applyWrite(t, line)
		}
		resolver := NewTaintResolver(func(key primitive.Stream) *Stream { return streams[key] })
		actual := resolver.FindCause(chain[3].Open[0])
		if !strings.HasSuffix(actual, expected) || (actual == "") != (expected == "") {
			t.Errorf("after %q: got %q, expected %q", writes, actual, expected)
		}
	}
}

func TestDerivationCycleIsTainted(t *testing.T) {
	s := &Stream{}
	a := primitive.Sum("a")
	b := primitive.Sum("b")
	for id, other := range map[primitive.Hash]primitive.Hash{a: b, b: a} {
		s.Apply(&fact.Event{
			ID:        id,
			Op:        fact.Derive,
			Authority: primitive.Low,
			Basis:     &primitive.Name{},
			Facts:     []primitive.Hash{other},
		})
	}
	resolver := NewTaintResolver(func(primitive.Stream) *Stream { return s })
	if resolver.FindCause(s.Fact(a)) == "" || resolver.FindCause(s.Fact(b)) == "" {
		t.Error("a fact that depends on itself is not tainted")
	}
}
