package vectors

import (
	"crypto"
	"fmt"
	"slices"
	"strings"
)

type historyVector struct {
	Name         string   `json:"name"`
	ObjectFormat string   `json:"object_format"`
	Commits      []string `json:"commits"`
	Now          int64    `json:"now"`
	Void         []string `json:"void"`
	Believed     []belief `json:"believed"`
}

type belief struct {
	ID        string `json:"id"`
	Contested bool   `json:"contested"`
	Tainted   bool   `json:"tainted"`
}

// A history is a log in the making. It begins with three sources, and grants for two.
type history struct {
	*writer
	historyVector
	files            map[string]string
	tip              string
	human, ci, agent party
	issuer           party
	ciSource         event
}

// A party is a key, and the members by which its events say who it is.
type party struct {
	signer
	members string
}

func newHistory(files map[string]string, name string, hash crypto.Hash) *history {
	l := &history{writer: newWriter(hash), files: files}
	l.Name, l.Now, l.ObjectFormat = name, at+1000, strings.ToLower(strings.ReplaceAll(hash.String(), "-", ""))
	l.store(l.genesis)
	l.issuer = party{signer: l.founder}
	var lines []string
	add := func(members string) event {
		e := l.event(l.founder, "trust", members, "")
		lines = append(lines, e.line)
		return e
	}
	enrol := func(name, level, ceiling string) (party, event) {
		key, source := pgpEd25519(name).signer(), `"source":"source:`+name+`"`
		p := party{key, `,` + source + `,"authority":"` + level + `"`}
		if name != "agent" {
			p.members += `,"grant":"` + add(grant(key, source, ceiling)).id + `"`
		}
		return p, add(`"op":"set-source",` + source + `,"ceiling":"` + ceiling + `"`)
	}
	l.human, _ = enrol("human", "high", "canonical")
	l.ci, l.ciSource = enrol("ci", "medium", "medium")
	l.agent, _ = enrol("agent", "low", "low")
	l.store(l.commit(l.tip, l.founder, lines...))
	return l
}

func grant(key signer, source, ceiling string) string {
	return `"op":"grant","key":"` + key.fingerprint + `","holder":"Holder",` + source + `,"ceiling":"` + ceiling + `"`
}

func (l *history) store(commit string) {
	file := fmt.Sprintf("histories/%s/%02d.commit", l.Name, len(l.Commits))
	l.files[file], l.Commits, l.tip = commit, append(l.Commits, file), l.id(commit)
}

func (l *history) put(by party, key, members, effects string) event {
	e := l.event(by.signer, key, members+by.members, effects)
	l.store(l.commit(l.tip, by.signer, e.line))
	return e
}

func (l *history) trust(by party, members string) event { return l.put(by, "trust", members, "") }

func name(predicate string) string {
	return `"subject":{"kind":"repo","key":"app"},"predicate":"` + predicate + `"`
}

// say commits a claim about repo:app. Its value may be empty.
func (l *history) say(by party, op, predicate, value string, effects ...string) event {
	members := `"op":"` + op + `",` + name(predicate)
	if value != "" {
		members += `,"value":{"kind":"text","text":"` + value + `"}`
	}
	return l.put(by, "claim", members, strings.Join(effects, ","))
}

func (p party) with(members string) party  { return party{p.signer, p.members + "," + members} }
func (p party) but(old, with string) party { return party{p.signer, swap(p.members, old, with)} }
func list(key, id string) string           { return `"` + key + `":["` + id + `"]` }
func against(value string) string          { return `"against":"` + valueHash(value) + `"` }

// beside plays two branches from the tip, and merges them.
func (l *history) beside(one, other func()) {
	fork := l.tip
	one()
	first := l.tip
	l.tip = fork
	other()
	l.store(l.merge(first, l.tip))
}

func (l *history) believe(e event) { l.Believed = append(l.Believed, belief{ID: e.id}) }
func (l *history) contested(e event) {
	l.Believed = append(l.Believed, belief{ID: e.id, Contested: true})
}
func (l *history) tainted(e event) { l.Believed = append(l.Believed, belief{ID: e.id, Tainted: true}) }
func (l *history) void(e event)    { l.Void = append(l.Void, e.id) }

func histories(files map[string]string) (all []historyVector) {
	play := func(name string, hash crypto.Hash, script func(*history)) {
		l := newHistory(files, name, hash)
		script(l)
		slices.Sort(l.Void)
		slices.SortFunc(l.Believed, byID)
		all = append(all, l.historyVector)
	}
	play("closing", crypto.SHA1, closing)
	play("disputes", crypto.SHA1, disputes)
	play("lifetimes-and-taint", crypto.SHA1, lifetimesAndTaint)
	play("entitlement", crypto.SHA1, entitlement)
	play("revocation", crypto.SHA1, revocation)
	play("policy", crypto.SHA1, policy)
	play("sha256", crypto.SHA256, func(l *history) { l.believe(l.say(l.human, "assert", "a", "one")) })
	return all
}

func byID(a, b belief) int { return strings.Compare(a.ID, b.ID) }

func closing(l *history) {
	high := l.say(l.human, "assert", "from_below", "stays")
	l.say(l.ci, "retract", "from_below", "", list("closes", high.id), list("bars", valueHash("stays")))
	l.say(l.human, "expire", "another_stream", "", list("closes", high.id))
	l.believe(high)

	first := l.say(l.ci, "assert", "replaced", "first")
	second := l.say(l.ci, "supersede", "Repo.Replaced", "second", list("closes", first.id))
	l.say(l.ci, "expire", "replaced", "", list("closes", second.id)) // the first stays closed

	l.say(l.ci, "retract", "barred", "", list("bars", valueHash("struck")))
	l.say(l.agent, "assert", "barred", "struck")
	l.say(l.ci, "retract", "barred_at_equal", "", list("bars", valueHash("struck")))
	l.store(l.headers(l.tip) + "\nan inert commit, which changes nothing\n")
	l.believe(l.say(l.ci, "assert", "barred_at_equal", "struck"))
}

func disputes(l *history) {
	l.beside(func() { l.contested(l.say(l.ci, "assert", "equals", "one")) }, func() { l.contested(l.say(l.ci, "assert", "equals", "two")) })

	disputed := l.say(l.human, "assert", "disputed", "one")
	l.say(l.agent, "contradict", "disputed", "two", against("one"), list("facts", disputed.id))
	l.contested(disputed)

	canon := l.say(l.human.but("high", "canonical"), "assert", "alarm", "one")
	l.say(l.human.but("high", "canonical"), "contradict", "alarm", "two", against("one"), list("facts", canon.id))
	l.believe(canon)

	l.trust(l.issuer, `"op":"set-predicate","kind":"any","predicate":"note","policy":{"floor":"low","values":"many"}`)
	note := l.say(l.human, "assert", "note", "one")
	l.say(l.agent, "contradict", "note", "not one", against("one"), list("facts", note.id))
	l.contested(note)
	l.believe(l.say(l.agent, "assert", "note", "two"))
}

func lifetimesAndTaint(l *history) {
	l.say(l.human.with(`"ttl":1000`), "assert", "just_ended", "stale")
	l.believe(l.say(l.agent.with(`"ttl":1001`), "assert", "just_ended", "fresh"))
	l.say(l.human.with(fmt.Sprint(`"valid_from":`, l.Now+1)), "assert", "just_begun", "later")
	l.believe(l.say(l.agent.with(fmt.Sprint(`"ttl":1,"valid_from":`, l.Now)), "assert", "just_begun", "now"))

	derive := func(predicate, basis string, from event) event {
		return l.say(l.agent.with(`"basis":{`+name(basis)+`}`), "derive", predicate, "so", list("facts", from.id))
	}
	restated := l.say(l.agent, "assert", "restated", "same")
	l.believe(derive("sound", "restated", restated))
	l.believe(l.say(l.ci, "assert", "restated", "same", list("closes", restated.id)))
	gone := l.say(l.agent, "assert", "gone", "premise")
	child := derive("child", "gone", gone)
	l.tainted(child)
	l.tainted(derive("grandchild", "child", child))
	l.say(l.agent, "expire", "gone", "", list("closes", gone.id))
}

func entitlement(l *history) {
	l.void(l.say(l.agent.but("low", "medium"), "assert", "over_the_source", "x"))
	l.void(l.say(l.agent.but("source:agent", "source:ci"), "assert", "no_grant", "x"))
	l.void(l.say(l.agent.but("source:agent", "source:other"), "assert", "unlisted", "x"))
	l.void(l.say(party{l.agent.signer, l.human.members}, "assert", "borrowed_grant", "x"))
	granted := func(e event) party {
		return party{l.agent.signer, `,"source":"source:ci","authority":"low","grant":"` + e.id + `"`}
	}
	low := grant(l.agent.signer, `"source":"source:ci"`, "low")
	own := l.trust(party{signer: l.agent.signer}, low)
	l.void(own)
	l.void(l.say(granted(own), "assert", "own_grant", "x"))
	l.void(l.say(granted(l.trust(l.issuer, low+`,"scope":["repo:ap"]`)), "assert", "out_of_scope", "x"))
	scoped := granted(l.trust(l.issuer, low+`,"scope":["Repo:A*"]`))
	l.believe(l.say(scoped, "assert", "in_scope", "x"))
	l.void(l.say(scoped.but("low", "medium"), "assert", "over_the_grant", "x"))

	carried := `,"source":"source:other","authority":"high","author":"` + l.human.fingerprint + `"`
	l.believe(l.say(party{l.founder, carried}, "assert", "carried", "x"))
	l.void(l.say(party{l.human.signer, carried}, "assert", "not_the_founder", "x"))
}

func revocation(l *history) {
	key := pgpEd25519("deputy").signer()
	deputy := party{key, `,"appointment":"` + l.trust(l.issuer, `"op":"appoint","holder":"Deputy","key":"`+key.fingerprint+`"`).id + `"`}
	l.void(l.trust(deputy, `"op":"appoint","holder":"Another","key":"`+l.ci.fingerprint+`"`))
	revoke := func(by party, key signer, cutoff string) event {
		if cutoff != "" {
			cutoff = `,"commit":"` + cutoff + `"`
		}
		return l.trust(by, `"op":"revoke","key":"`+key.fingerprint+`"`+cutoff)
	}
	spared := l.say(l.ci, "assert", "a", "spared")
	l.beside(func() { revoke(deputy, l.ci.signer, l.tip) }, func() { l.void(l.say(l.ci, "supersede", "a", "concurrent", list("closes", spared.id))) })
	l.believe(spared)

	var elsewhere string
	l.beside(func() {
		l.void(l.say(l.agent, "assert", "b", "its cutoff is no ancestor"))
		elsewhere = l.tip
	}, func() { revoke(l.issuer, l.agent.signer, elsewhere) })

	revoke(l.issuer, key, l.tip)
	l.void(revoke(deputy, l.human.signer, ""))
	l.believe(l.say(l.human, "assert", "c", "its revoker was dismissed"))
}

func policy(l *history) {
	ceiling := func(level string, replaces event) event {
		return l.trust(l.issuer, `"op":"set-source","source":"source:ci","ceiling":"`+level+`",`+list("replaces", replaces.id))
	}
	l.believe(l.say(l.ci, "assert", "before_the_change", "x"))
	var lowered event
	l.beside(func() { lowered = ceiling("low", l.ciSource) }, func() { l.void(l.say(l.ci, "assert", "beside_it", "x")) })
	l.void(l.say(l.ci, "assert", "planted", "x"))
	ceiling("medium", lowered)
	l.believe(l.say(l.ci, "assert", "raised_again", "x"))

	entry := func(kind, policy string) func() {
		return func() {
			l.trust(l.issuer, `"op":"set-predicate","kind":"`+kind+`","predicate":"p","policy":{`+policy+`}`)
		}
	}
	l.say(l.agent, "assert", "p", "under the later floor")
	l.contested(l.say(l.ci, "assert", "p", "one"))
	l.contested(l.say(l.ci, "assert", "p", "two"))
	entry("any", `"floor":"high","values":"many"`)()
	l.beside(entry("repo", `"floor":"medium","values":"many"`), entry("Repo", `"floor":"low","values":"unique"`))

	l.believe(l.say(l.agent, "assert", "before_grants_were_required", "x"))
	l.trust(l.issuer, `"op":"require-grants","required":true`)
	l.void(l.say(l.agent, "assert", "after", "x"))
}
