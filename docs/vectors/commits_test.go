package vectors

import (
	"crypto"
	"fmt"
	"strings"
)

type commitVectors struct {
	Log     string         `json:"log"`
	Commits []commitVector `json:"commits"`
}

type commitVector struct {
	File   string   `json:"file"`
	ID     string   `json:"id"`
	Inert  bool     `json:"inert"`
	Events []string `json:"events"`
}

const (
	valid, inert = false, true

	textValue = `"value":{"kind":"text","text":"needs review"},`
	claim     = `{"op":"assert",` + textValue + `"nonce":"000102030405060708090a0b0c0d0e0f","at":1800000000000,` +
		`"source":"source:agent","authority":"low","subject":{"kind":"repo","key":"app"},"predicate":"deploy"}`
)

// A commitSet collects commits that each differ from a good one in one thing.
type commitSet struct {
	*writer
	commitVectors
	files map[string]string
	agent signer
	good  event
}

func (s *commitSet) add(name string, isInert bool, commit string, events ...string) {
	file := "commits/" + name + ".commit"
	if s.files[file] = commit; isInert {
		events = nil
	}
	s.Commits = append(s.Commits, commitVector{file, s.id(commit), isInert, events})
}

func commits(files map[string]string) commitVectors {
	s := &commitSet{writer: newWriter(crypto.SHA1), files: files, agent: pgpEd25519("agent").signer()}
	s.Log, s.good = s.log, s.line(s.agent, "claim", claim, "")
	_, id, _ := strings.Cut(s.genesis, `{"id":"`)
	s.add("genesis", valid, s.genesis, id[:64])
	s.add("assert", valid, s.commit(s.log, s.agent, s.good.line), s.good.id)
	s.envelopes()
	s.keys()
	s.claims()
	s.statements()
	return s.commitVectors
}

func (s *commitSet) envelopes() {
	payload := s.payload(s.log, s.agent, s.good.line)
	signed := s.sign(s.agent, payload)
	other := s.id(signed)
	edit := func(name string, isInert bool, old, with string) {
		s.add(name, isInert, s.sign(s.agent, swap(payload, old, with)), s.good.id)
	}
	s.add("merge", valid, s.merge(s.log, other))
	s.add("merge-unsorted", inert, s.headers(max(s.log, other), min(s.log, other))+"\nmerge\n")
	s.add("merge-same-parent", inert, s.merge(other, other))
	s.add("merge-with-text", inert, s.merge(s.log, other)+"\nmore\n")
	s.add("unsigned", inert, payload)
	s.add("altered", inert, swap(signed, "\nvector\n", "\nvectors\n"))
	s.add("other-signer", inert, s.sign(s.founder, payload))
	s.add("no-final-newline", inert, s.sign(s.agent, strings.TrimSuffix(payload, "\n")))
	edit("title-empty", valid, "\nvector\n", "\n\n")
	edit("title-not-utf8", valid, "\nvector\n", "\n\xff\n")
	edit("title-two-lines", inert, "\nvector\n", "\none\ntwo\n")
	edit("other-author", inert, "author dent8", "author someone")
	edit("time-zone", inert, "+0000", "+0100")
	edit("extra-header", inert, "\n\n", "\nencoding UTF-8\n\n")
	edit("no-parent", inert, "parent "+s.log+"\n", "")
	edit("two-parents", inert, "\nauthor", "\nparent "+other+"\nauthor")
	edit("other-log", inert, `"log":"`+s.log, `"log":"`+other)
	edit("no-log", inert, `"log":"`+s.log+`",`, "")
	edit("format-2", inert, `"format":1`, `"format":2`)
	edit("header-unknown-key", inert, `"format":1`, `"format":1,"ext":true`)
	edit("header-space", inert, `"format":1`, `"format": 1`)
	edit("no-events", inert, s.good.line+"\n", "")
	edit("blank-line", inert, s.good.line, s.good.line+"\n")
	edit("carriage-return", inert, s.good.line, s.good.line+"\r")
	edit("one-bad-line", inert, s.good.line, s.good.line+"\n{}")
	edit("wrong-id", inert, s.good.id, h("another"))
	edit("upper-case-id", inert, s.good.id, strings.ToUpper(s.good.id))
	s.add("same-event-twice", valid, s.commit(s.log, s.agent, s.good.line, s.good.line), s.good.id, s.good.id)
}

func (s *commitSet) keys() {
	by := func(name string, isInert bool, key signer) {
		e := s.line(key, "claim", claim, "")
		s.add(name, isInert, s.commit(s.log, key, e.line), e.id)
	}
	ed, strong, weak := pgpEd25519("agent"), rsaKey(2048), rsaKey(1024)
	by("pgp-rsa", valid, pgpRSA(strong).signer())
	by("pgp-rsa-1024", inert, pgpRSA(weak).signer())
	by("pgp-p384", valid, pgpP384().signer())
	by("pgp-armor-header", valid, ed.with(func(k *pgpKey) { k.headers = "Comment: anything\n" }))
	by("pgp-expired", valid, ed.with(func(k *pgpKey) { k.hashed = "\x05\x03" + be32(1) }))
	by("pgp-critical-subpacket", valid, ed.with(func(k *pgpKey) { k.hashed = "\x02\xe5\x00" }))
	by("pgp-sha1", inert, pgpRSA(strong).with(func(k *pgpKey) { k.hash = crypto.SHA1 }))
	by("pgp-text-signature", inert, ed.with(func(k *pgpKey) { k.kind = 1 }))
	by("pgp-trailing-byte", inert, ed.with(func(k *pgpKey) { k.trailer = "\x00" }))
	by("pgp-padded-key", inert, pgpRSA(strong).with(func(k *pgpKey) { k.material = be16(2056) + "\x00" + k.material[2:] }))
	by("pgp-wrong-checksum", inert, signer{s.agent.wire, s.agent.fingerprint, func(payload string) string {
		return swap(s.agent.sign(payload), "\n-----END", "\n=AAAA\n-----END")
	}})
	by("ssh-ed25519", valid, sshEd25519("git"))
	by("ssh-other-namespace", inert, sshEd25519("file"))
	by("ssh-small-order", inert, sshIdentityPoint())
	by("ssh-rsa", valid, sshRSA(strong, "rsa-sha2-256", crypto.SHA256))
	by("ssh-rsa-sha1", inert, sshRSA(strong, "ssh-rsa", crypto.SHA1))
	by("ssh-p521", valid, sshP521())
	by("sk-ed25519", valid, skEd25519("\x01"))
	by("sk-no-touch", inert, skEd25519("\x00"))
	by("sk-p256", valid, skP256())
	commented := sshEd25519("git")
	commented.wire += " comment"
	by("ssh-key-comment", inert, commented)
}

func (s *commitSet) claims() {
	try := func(name string, isInert bool, said, effects string) {
		e := s.line(s.agent, "claim", said, effects)
		s.add(name, isInert, s.commit(s.log, s.agent, e.line), e.id)
	}
	edit := func(name string, isInert bool, old, with string) { try(name, isInert, swap(claim, old, with), "") }
	more := func(name string, isInert bool, members string) { edit(name, isInert, "{", "{"+members+",") }
	json := func(name string, isInert bool, text string) {
		edit(name, isInert, textValue, fmt.Sprintf(`"value":{"kind":"json","json":%q},`, text))
	}
	valueless := func(op string) string { return swap(swap(claim, textValue, ""), "assert", op) }
	hash, nest := `"`+h("some")+`"`, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }

	edit("escapes-in-values", valid, `"assert"`, `"\u0061ssert"`)
	edit("escape-in-key", inert, `"op"`, `"\u006fp"`)
	edit("miscased-key", inert, `"op"`, `"Op"`)
	edit("white-space", inert, `"op":`, `"op": `)
	edit("lone-surrogate", inert, "needs", `\ud800`)
	edit("invalid-utf8", inert, "needs", "\xff")
	edit("text-with-controls", valid, "needs review", `a\u0000\n\"\\b`)
	edit("text-untrimmed", inert, "review", `review\u00a0`)
	edit("text-longest", valid, "needs review", strings.Repeat("a", 16384))
	edit("text-too-long", inert, "needs review", strings.Repeat("a", 16385))
	edit("miscased-level", inert, `"low"`, `"Low"`)
	edit("bare-source", inert, "source:agent", "agent")
	edit("short-nonce", inert, "0e0f", "0e")
	edit("unknown-op", inert, "assert", "forget")
	edit("no-value", inert, textValue, "")
	edit("retract-with-value", inert, "assert", "retract")
	edit("derive-without-basis", inert, "assert", "derive")
	edit("contradict-without-against", inert, "assert", "contradict")
	more("duplicate-key", inert, `"op":"assert"`)
	more("unknown-key", inert, `"weight":1`)
	more("null", inert, `"ttl":null`)
	more("zero", inert, `"ttl":0`)
	more("negative-zero", inert, `"ttl":-0`)
	more("exponent", inert, `"ttl":1e3`)
	more("fraction", inert, `"ttl":1.0`)
	more("quoted-number", inert, `"ttl":"1"`)
	more("latest-time", valid, `"valid_to":253402300799999`)
	more("time-too-late", inert, `"valid_to":253402300800000`)
	more("empty-window", inert, `"valid_from":5,"valid_to":5`)
	more("empty-string", inert, `"note":""`)
	more("empty-list", inert, `"evidence":[]`)
	more("zero-grant", inert, `"grant":"`+strings.Repeat("0", 64)+`"`)
	more("cite-empty-file", valid, `"cites":[{"path":"a/b","size":0,"hash":`+hash+`}]`)
	more("cite-without-size", inert, `"cites":[{"path":"a/b","hash":`+hash+`}]`)
	more("cite-outside", inert, `"cites":[{"path":"../b","size":1,"hash":`+hash+`}]`)
	item := `{"kind":"UserStatement","locator":"x"}`
	more("evidence-32", valid, `"evidence":[`+strings.Repeat(item+",", 31)+item+`]`)
	more("evidence-33", inert, `"evidence":[`+strings.Repeat(item+",", 32)+item+`]`)
	json("json-value", valid, `{"a":[3.10,-0,1E3,null],"b":""}`)
	json("json-unsorted", inert, `{"b":1,"a":2}`)
	json("json-needless-escape", inert, `["\u0061"]`)
	json("json-string", inert, `"text"`)
	try("empty-object", inert, swap(valueless("expire"), "{", `{"value":{},`), "")
	try("retract", valid, valueless("retract"), `"closes":[`+hash+`],"bars":[`+hash+`]`)
	try("expire-with-bars", inert, valueless("expire"), `"bars":[`+hash+`]`)
	try("reinforce-with-closes", inert, valueless("reinforce"), `"closes":[`+hash+`]`)
	try("audit-without-note", inert, valueless("retrieved"), "")
	try("null-in-list", inert, claim, `"closes":[null]`)
	try("assert-with-facts", inert, claim, `"facts":[`+hash+`]`)
	try("ext-anything", valid, claim, `"ext":{ "\u0061": [null, "", {}, 1e999, false], "seal": 0 },"marks":[`+item+`]`)
	try("ext-null", valid, claim, `"ext":null`)
	try("ext-duplicate-key", inert, claim, `"ext":{"a":1,"\u0061":2}`)
	try("depth-64", valid, claim, `"ext":`+nest(63))
	try("depth-65", inert, claim, `"ext":`+nest(64))
}

func (s *commitSet) statements() {
	try := func(name string, isInert bool, members, effects string) {
		e := s.event(s.founder, "trust", members, effects)
		s.add(name, isInert, s.commit(s.log, s.founder, e.line), e.id)
	}
	grant := `"op":"grant","key":"` + s.agent.fingerprint + `","holder":"CI","source":"source:ci","ceiling":"medium"`
	try("grant", valid, grant+`,"scope":["repo:app*","*"]`, "")
	try("grant-bad-scope", inert, grant+`,"scope":["app"]`, "")
	try("grant-lower-case-key", inert, swap(grant, s.agent.fingerprint, strings.ToLower(s.agent.fingerprint)), "")
	try("grant-without-ceiling", inert, swap(grant, `,"ceiling":"medium"`, ""), "")
	try("grant-with-commit", inert, grant+`,"commit":"`+s.log+`"`, "")
	try("trust-with-effect", inert, grant, `"closes":["`+h("some")+`"]`)
	try("trust-and-claim", inert, grant, `"claim":`+claim)
	try("second-genesis", inert, `"op":"genesis","holder":"Founder"`, "")
	try("require-grants-off", valid, `"op":"require-grants"`, "")
	try("false", inert, `"op":"require-grants","required":false`, "")
	try("require-format", valid, `"op":"require-format","format":2147483647`, "")
	try("require-format-too-high", inert, `"op":"require-format","format":2147483648`, "")
}

type nameVector struct {
	Kind      string `json:"kind"`
	Key       string `json:"key"`
	Predicate string `json:"predicate"`
	// Stream is nil for a malformed name.
	Stream *[3]string `json:"stream"`
}

func names() []nameVector {
	key := func(given, folded string) nameVector {
		if folded == "" {
			return nameVector{"repo", given, "p", nil}
		}
		return nameVector{"repo", given, "p", &[3]string{"repo", folded, "p"}}
	}
	marks := func(n int) string { return "x" + strings.Repeat("\u0316", n) }
	vowels := func(n int) string { return "x" + strings.Repeat("\u1161", n) }
	return []nameVector{
		{"Repo", "App", "repo.Repo.Test-Command", &[3]string{"repo", "app", "test_command"}},
		{"my kind", "a b-c", "my-kind.a b", &[3]string{"my kind", "a b-c", "a_b"}},
		{"repo", "app", "repo.", nil},
		{"repo", "app", "caf\u00e9", nil},
		{"re:po", "app", "p", nil},
		key("cafe\u0301", "caf\u00e9"),
		key("E\u0301", "\u00c9"),
		key("\u212a", "k"),
		key("J\u030c", "j\u030c"),
		key("a:b\u2028c", "a:b\u2028c"),
		key("app\u00a0", ""),
		key("a\u200bb", ""),
		key("a\tb", ""),
		key("\U0001fae8", "\U0001fae8"), // new in Unicode 15.0
		key("\U000105d2\u0307", ""),     // new in 16.0, where it composes
		key("\ue000", "\ue000"),
		key("\uffff", ""),
		key(marks(30), marks(30)),
		key(marks(31), ""),
		key(vowels(30), vowels(30)),
		key(vowels(31), ""),
		key(strings.Repeat("a", 256), strings.Repeat("a", 256)),
		key(strings.Repeat("a", 257), ""),
	}
}
