package vectors

import (
	"crypto"
	"fmt"
	"strings"
)

// date is that of every commit and key, and at that of every event.
const (
	date = 1800000000
	at   = date * 1000
)

// A writer builds the commits of one log, as docs/format.md describes them.
type writer struct {
	hash    crypto.Hash
	log     string
	founder signer
	genesis string
	nonces  int
}

func newWriter(hash crypto.Hash) *writer {
	w := &writer{hash: hash, founder: pgpEd25519("founder").signer()}
	w.genesis = w.commit("", w.founder, w.event(w.founder, "trust", `"op":"genesis","holder":"Founder"`, "").line)
	w.log = w.id(w.genesis)
	return w
}

func h(parts ...string) string {
	return fmt.Sprintf("%x", digest(crypto.SHA256, strings.Join(parts, "\n")+"\n"))
}

func valueHash(text string) string { return h("dent8 value", "text", text) }

func (w *writer) object(kind, content string) string {
	return fmt.Sprintf("%x", digest(w.hash, fmt.Sprintf("%s %d\x00%s", kind, len(content), content)))
}

func (w *writer) id(commit string) string { return w.object("commit", commit) }

type event struct{ id, said, line string }

// event stamps the members of a claim or a statement. effects are further members of the line.
func (w *writer) event(by signer, key, members, effects string) event {
	w.nonces++
	return w.line(by, key, fmt.Sprintf(`{%s,"nonce":"%032x","at":%d}`, members, w.nonces, at), effects)
}

func (w *writer) line(by signer, key, said, effects string) event {
	id := h("dent8 event", w.log, by.fingerprint, said)
	if effects != "" {
		effects = "," + effects
	}
	return event{id, said, fmt.Sprintf(`{"id":"%s","%s":%s%s}`, id, key, said, effects)}
}

func (w *writer) headers(parents ...string) string {
	text := "tree " + w.object("tree", "") + "\n"
	for _, parent := range parents {
		if parent != "" {
			text += "parent " + parent + "\n"
		}
	}
	return text + fmt.Sprintf("author dent8 <dent8@localhost> %d +0000\ncommitter dent8 <dent8@localhost> %[1]d +0000\n", date)
}

func (w *writer) payload(parent string, by signer, lines ...string) string {
	var log string
	if w.log != "" {
		log = `"log":"` + w.log + `",`
	}
	return w.headers(parent) + "\nvector\n\n" + `{"format":1,` + log + `"key":"` + by.wire + "\"}\n" + strings.Join(lines, "\n") + "\n"
}

func (w *writer) sign(by signer, payload string) string {
	header := map[crypto.Hash]string{crypto.SHA1: "gpgsig ", crypto.SHA256: "gpgsig-sha256 "}[w.hash]
	return strings.Replace(payload, "\n\n", "\n"+header+strings.ReplaceAll(by.sign(payload), "\n", "\n ")+"\n\n", 1)
}

func (w *writer) commit(parent string, by signer, lines ...string) string {
	return w.sign(by, w.payload(parent, by, lines...))
}

func (w *writer) merge(a, b string) string { return w.headers(min(a, b), max(a, b)) + "\nmerge\n" }

// swap replaces the first old in s, which must hold one.
func swap(s, old, with string) string {
	if !strings.Contains(s, old) {
		panic("no " + old + " in " + s)
	}
	return strings.Replace(s, old, with, 1)
}
