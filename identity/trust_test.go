package identity

import (
	"fmt"
	"slices"
	"testing"

	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A testLog is a log without branches: each event has the next position.
type testLog []*Event

func newTestLog() *testLog {
	log := &testLog{}
	log.appendEvent("founder", Statement{Op: Genesis, Holder: "F"})
	for _, s := range slices.Concat(DefaultSources(), DefaultPredicates()) {
		log.appendEvent("founder", s)
	}
	return log
}

func (log *testLog) nextPosition() Position { return Position(len(*log)) }

func (log *testLog) appendEvent(signer string, s Statement) *Event {
	e := &Event{ID: primitive.Sum(fmt.Sprint(len(*log))), Signer: signer, Statement: s, Position: log.nextPosition()}
	if s.NeedsAncestors() {
		e.Ancestors = CommitSet{}.Append(0, log.nextPosition())
	}
	*log = append(*log, e)
	return e
}

// foldReversed folds the events in reverse, because their order must not matter.
func (log *testLog) foldReversed() *Trust {
	events := slices.Clone(*log)
	slices.Reverse(events)
	return Fold(events)
}

func newAuthorization(signer, source string, authority primitive.Level, grant *Event) Authorization {
	authorization := Authorization{
		Signer:    signer,
		Source:    source,
		Authority: authority,
		Subject:   primitive.Subject{Kind: "Repo", Key: "App"},
	}
	if grant != nil {
		authorization.Grant = grant.ID
	}
	return authorization
}

func assertErrorCode(t *testing.T, name string, err error, code errcode.Code) {
	t.Helper()
	if (err == nil) != (code == "") || err != nil && !errcode.Is(err, code) {
		t.Errorf("%s: got %v, expected %q", name, err, code)
	}
}

func newHumanGrant(key string, scope ...string) Statement {
	return Statement{Op: Grant, Key: key, Source: primitive.SourceHuman, Ceiling: primitive.Canonical, Scope: scope}
}

func TestCheckAuthorization(t *testing.T) {
	const (
		agent = primitive.SourceAgent
		human = primitive.SourceHuman
		low   = primitive.Low
		high  = primitive.High
	)
	log := newTestLog()
	unscoped := log.appendEvent("founder", newHumanGrant("h"))
	inScope := log.appendEvent("founder", newHumanGrant("s", "repo:a*"))
	outOfScope := log.appendEvent("founder", newHumanGrant("s", "repo:ap", "branch:*"))
	selfIssued := log.appendEvent("x", newHumanGrant("x"))
	trust := log.foldReversed()

	migrated := newAuthorization("founder", human, high, nil)
	migrated.Author = "h"
	migratedByOther := migrated
	migratedByOther.Signer = "x"

	for code, authorizations := range map[errcode.Code]map[string]Authorization{
		"": {
			"agent key at low":        newAuthorization("x", agent, low, nil),
			"valid grant":             newAuthorization("h", human, high, unscoped),
			"inside the scope":        newAuthorization("s", human, high, inScope),
			"migrated by the founder": migrated,
		},
		errcode.AuthorityCeiling: {
			"agent key above low":      newAuthorization("x", agent, primitive.Medium, nil),
			"unregistered source":      newAuthorization("x", "source:new", low, nil),
			"grant above the registry": newAuthorization("h", human, primitive.Canonical, unscoped),
		},
		errcode.IdentityRejected: {
			"agent key as human":      newAuthorization("x", human, low, nil),
			"grant of another key":    newAuthorization("x", human, high, unscoped),
			"grant of another source": newAuthorization("h", primitive.SourceCI, primitive.Medium, unscoped),
			"self-issued grant":       newAuthorization("x", human, high, selfIssued),
			"founder without a grant": newAuthorization("founder", human, high, nil),
			"migrated by another key": migratedByOther,
		},
		errcode.ScopeViolation: {
			"outside the scope": newAuthorization("s", human, high, outOfScope),
		},
	} {
		for name, authorization := range authorizations {
			assertErrorCode(t, name, trust.CheckAuthorization(authorization, NextPosition), code)
		}
	}

	if len(trust.Void) != 1 || trust.Void[0].Event != selfIssued {
		t.Errorf("got the void events %v, expected only the self-issued grant", trust.Void)
	}
}

func TestRevocationKeepsOnlyCommitsBeforeEveryCutoff(t *testing.T) {
	log := newTestLog()
	grant := log.appendEvent("founder", newHumanGrant("h"))
	write := newAuthorization("h", primitive.SourceHuman, primitive.High, grant)
	checkAt := func(position Position) error { return log.foldReversed().CheckAuthorization(write, position) }

	log.appendEvent("founder", Statement{Op: Revoke, Key: "h", Commit: "tip"})
	assertErrorCode(t, "before the cutoff", checkAt(5), "")
	assertErrorCode(t, "concurrent with the cutoff", checkAt(99), errcode.IdentityRejected)

	write.Grant = log.appendEvent("founder", newHumanGrant("h")).ID
	assertErrorCode(t, "with a new grant", checkAt(NextPosition), errcode.IdentityRejected)

	log.appendEvent("founder", Statement{Op: Revoke, Key: "h"})
	assertErrorCode(t, "after a revocation without a cutoff", checkAt(5), errcode.IdentityRejected)
}

func TestOnlyFounderAppointsAndRevokesIssuers(t *testing.T) {
	log := newTestLog()
	appointments := map[string]primitive.Hash{}
	issue := func(issuer string, statement Statement) *Event {
		statement.Appointment = appointments[issuer]
		return log.appendEvent(issuer, statement)
	}

	beforeAppointment := issue("a", newHumanGrant("p"))
	appointments["a"] = issue("founder", Statement{Op: Appoint, Key: "a"}).ID
	appointments["b"] = issue("founder", Statement{Op: Appoint, Key: "b"}).ID
	appointments["c"] = issue("a", Statement{Op: Appoint, Key: "c"}).ID
	issue("b", Statement{Op: Revoke, Key: "a"})
	issue("b", Statement{Op: Revoke, Key: "founder"})
	beforeRevocation := issue("a", newHumanGrant("e"))
	byVoidIssuer := issue("c", newHumanGrant("s"))
	issue("founder", Statement{Op: Revoke, Key: "a", Commit: "tip"})
	afterRevocation := issue("a", newHumanGrant("l"))
	issue("a", Statement{Op: Revoke, Key: "e"})

	for grant, code := range map[*Event]errcode.Code{
		beforeRevocation:  "",
		beforeAppointment: errcode.IdentityRejected,
		byVoidIssuer:      errcode.IdentityRejected,
		afterRevocation:   errcode.IdentityRejected,
	} {
		write := newAuthorization(grant.Key, primitive.SourceHuman, primitive.High, grant)
		assertErrorCode(t, "grant of "+grant.Key, log.foldReversed().CheckAuthorization(write, NextPosition), code)
	}
}

func TestAccessChangeDoesNotAffectAncestors(t *testing.T) {
	log := newTestLog()
	setCeiling := func(source string, ceiling primitive.Level) {
		changes := log.foldReversed().PlanChanges(Statement{Op: SetSource, Source: source, Ceiling: ceiling})
		log.appendEvent("founder", changes[0])
	}
	checkAt := func(source string, position Position) error {
		return log.foldReversed().CheckAuthorization(newAuthorization("x", source, primitive.Low, nil), position)
	}

	before := log.appendEvent("x", Statement{Op: Request}).Position
	setCeiling(primitive.SourceAgent, 0)
	setCeiling("source:new", primitive.Low)
	assertErrorCode(t, "before the removal", checkAt(primitive.SourceAgent, before), "")
	assertErrorCode(t, "after the removal", checkAt(primitive.SourceAgent, NextPosition), errcode.AuthorityCeiling)
	assertErrorCode(t, "before the registration", checkAt("source:new", before), errcode.AuthorityCeiling)
	assertErrorCode(t, "after the registration", checkAt("source:new", NextPosition), "")

	log.appendEvent("founder", Statement{Op: RequireGrants, Required: true})
	assertErrorCode(t, "with grants required", checkAt("source:new", NextPosition), errcode.IdentityRejected)
}

func TestConcurrentPoliciesMergeToStrictest(t *testing.T) {
	log := newTestLog()
	newNoteEntry := func(kind string, p primitive.Policy) Statement {
		return Statement{Op: SetPredicate, Kind: kind, Predicate: "Note", Policy: p}
	}
	newNoteStream := func(kind string) primitive.Stream {
		return primitive.Name{Subject: primitive.Subject{Kind: kind, Key: "x"}, Predicate: "note"}.Stream()
	}
	exact := primitive.Policy{Floor: primitive.Low, Values: primitive.Unique}
	for _, change := range log.foldReversed().PlanChanges(
		newNoteEntry(AnyKind, primitive.Policy{Floor: primitive.High, Values: primitive.Many}),
		newNoteEntry(AnyKind, primitive.Policy{Floor: primitive.Low, Values: primitive.Single, TTL: 5}),
		newNoteEntry("file", exact),
	) {
		log.appendEvent("founder", change)
	}

	merged := primitive.Policy{Floor: primitive.High, Values: primitive.Single, TTL: 5}
	if got := log.foldReversed().Policy(newNoteStream("repo")); got != merged {
		t.Errorf("combined: %v", got)
	}
	if got := log.foldReversed().Policy(newNoteStream("file")); got != exact {
		t.Errorf("exact kind: %v", got)
	}

	changes := log.foldReversed().PlanChanges(newNoteEntry(AnyKind, exact), newNoteEntry("file", exact))
	if len(changes) != 1 || len(changes[0].Replaces) != 2 {
		t.Errorf("one change should replace both versions: %v", changes)
	}
}
