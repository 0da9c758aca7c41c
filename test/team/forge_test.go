package team

import (
	"path/filepath"

	"dent8/firewall/fact"
	"dent8/firewall/ledger/forge"
	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newForger returns a writer that bypasses the firewall. It signs with the user's key if source is
// [primitive.SourceHuman], and otherwise with the clone's agent key.
func newForger(clone *testrepo.Dir, source string) forge.Writer {
	keyPath := clone.Join(".git/dent8/agent.key")
	if source == primitive.SourceHuman {
		keyPath = filepath.Join(clone.Env.ConfigDir(), "keys", "source_human.key")
	}
	return forge.Writer{
		Repo:   must(gitstore.Open(clone.Path, clone.Env)),
		Log:    gitstore.ID(clone.RunJSON("log").Field("log")),
		Signer: must(key.Load(keyPath, key.Options{})),
	}
}

// pushForgedFacts commits events with the clone's agent key, bypassing the firewall, and pushes them.
func pushForgedFacts(clone *testrepo.Dir, events ...*fact.Event) {
	clone.RunDent8("identity", "status") // creates the agent key
	commit := must(newForger(clone, primitive.SourceAgent).StoreFactEvents(readTip(clone), events...))
	clone.Git("push", "-q", "origin", string(commit)+":"+logRef)
}

func parseHash(hexDigits string) primitive.Hash {
	var hash primitive.Hash
	if err := hash.UnmarshalText([]byte(hexDigits)); err != nil {
		panic(err)
	}
	return hash
}

// readGrantID returns the ID of the grant of the clone's user.
func readGrantID(clone *testrepo.Dir) primitive.Hash {
	clone.RunDent8("identity", "repair-env")
	return parseHash(must(testrepo.Field(clone.Read(".dent8/grants/source_human.grant.json"), "grant")))
}

// newEvent returns an unsigned fact event. An empty value is omitted.
func newEvent(op fact.Op, source string, level primitive.Level, subject, predicate, value string) *fact.Event {
	event := &fact.Event{Op: op, Source: source, Authority: level, Name: must(primitive.ParseName(subject, predicate))}
	if value != "" {
		event.Value = fact.Text(value)
	}
	return event
}

func newAgentAssertion(subject, predicate, value string) *fact.Event {
	return newEvent(fact.Assert, primitive.SourceAgent, primitive.Low, subject, predicate, value)
}
