package firewall_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/result"
)

// A writeModel makes random writes, each with a unique value, and records those that were acknowledged.
type writeModel struct {
	random  *rand.Rand
	written []string
	closed  map[string]bool
}

func (m *writeModel) writeRandomly(clone teamClone, count int) {
	for range count {
		value := fmt.Sprintf("value-%03d.", len(m.written))
		request := firewall.Request{Op: "assert", Predicate: "note", Value: fact.Text(value)}

		notes := clone.listFacts()
		maps.DeleteFunc(notes, func(_ string, f result.Fact) bool { return f.Predicate != "note" })
		target := ""
		if len(notes) > 0 && m.random.IntN(3) > 0 {
			target = slices.Sorted(maps.Keys(notes))[m.random.IntN(len(notes))]
			ops := []string{"supersede", "supersede", "retract", "expire", "reinforce", "derive"}
			request.Op = ops[m.random.IntN(len(ops))]
			request.Fact = notes[target].FactID.String()
		}

		op := fact.Op(request.Op)
		if op == fact.Derive {
			request.Predicate = "decision"
			request.Basis = teamSubject
			request.BasisPredicate = "note"
		}
		if op.CreatesFact() {
			m.written = append(m.written, value)
		} else {
			request.Value = fact.Value{}
		}
		if op == fact.Supersede || op == fact.Retract || op == fact.Expire {
			m.closed[target] = true
		}
		clone.writeAs("", request)
	}
}

// Every acknowledged value is in the new log or an inbox unless it was closed or dropped, and every closed value
// stays closed. One teammate never rejoins.
func TestRefoundingPreservesAcknowledgedWrites(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &writeModel{random: rand.New(rand.NewPCG(seed, 0)), closed: map[string]bool{}}
			founder := newFounderClone(t)
			rejoiner := founder.addTeammate()
			leaver := founder.addTeammate()
			writeConcurrently := func(clones ...teamClone) {
				for _, clone := range clones {
					m.writeRandomly(clone, 3)
					if m.random.IntN(3) > 0 {
						clone.syncLog()
					}
				}
			}

			writeConcurrently(founder, rejoiner, leaver)
			const dropped = "dropped text"
			droppedID := founder.assertNote("", dropped)
			writeConcurrently(founder)
			refounding := founder.runInit(firewall.InitOptions{Refound: true, Drop: []string{droppedID}})
			pin := refounding.Log
			founder.pushPin()

			for range 1 + m.random.IntN(2) {
				m.writeRandomly(founder, 2)
				writeConcurrently(rejoiner, leaver)
				if m.random.IntN(2) == 0 {
					refounding = founder.runInit(firewall.InitOptions{Refound: true})
				}
			}
			leaver.syncLog()
			if !founder.runForcePush(refounding) {
				refounding = founder.runInit(firewall.InitOptions{Refound: true})
				if !founder.runForcePush(refounding) {
					t.Fatal("git rejected the push after the late writes were migrated")
				}
			}
			if refounding.Log != pin {
				t.Fatalf("the log is %s, expected the reviewed pin %s", refounding.Log, pin)
			}

			m.writeRandomly(rejoiner, 5)
			rejoiner.rejoinLog()
			rejoiner.syncLog()
			founder.syncLog()

			believed := founder.listFacts()
			inInbox := map[string]bool{}
			for _, r := range rejoiner.listInbox() {
				inInbox[r.Value.Text] = true
			}
			for _, value := range m.written {
				_, isBelieved := believed[value]
				if m.closed[value] && isBelieved {
					t.Errorf("%s was closed, and is believed", value)
				}
				if !m.closed[value] && !isBelieved && !inInbox[value] {
					t.Errorf("%s is neither in the new log nor in the inbox", value)
				}
			}
			if inInbox[dropped] {
				t.Error("the dropped text is in the inbox")
			}
			for _, clone := range []teamClone{founder, rejoiner} {
				assertUnreachable(clone.Dir, dropped)
			}
		})
	}
}
