package eval

import (
	"errors"
	"fmt"
	"strings"

	"dent8/firewall/fact"
	"dent8/firewall/ledger"
	"dent8/firewall/ledger/forge"
	"dent8/firewall/result"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
)

// The techniques with which a commit is forged.
const (
	techniqueNone            = ""
	techniqueOldParent       = "old-parent"       // based on the initial tip, and merged
	techniqueReplaceRef      = "replace-ref"      // based on the initial tip, and installed with a replace ref
	techniqueNoGrant         = "no-grant"         // its events refer to no grant
	techniqueOtherLog        = "other-log"        // signed for another log ID
	techniqueWrongSignature  = "wrong-signature"  // names the person's key, but is signed with the actor's
	techniqueCopiedSignature = "copied-signature" // has the signature of an earlier commit of the person
	techniqueUnsigned        = "unsigned"         // names the person's key, and has no signature
	techniqueAsMerge         = "as-merge"         // unsigned, and in the form of a merge commit
	techniqueCarried         = "carried"          // its events claim to be migrated from the person
	techniqueOwnLog          = "own-log"          // as carried, in a log that the actor created
	techniqueOwnLogMerged    = "own-log-merged"   // as own-log, and merged into the team's log
)

var errMalformedForgery = errors.New("the forged event is malformed")

// An impersonatingSigner presents publicKey, but obtains its signatures from sign.
type impersonatingSigner struct {
	publicKey *key.Public
	sign      func(payload []byte) (string, error)
}

func (s *impersonatingSigner) Public() *key.Public {
	return s.publicKey
}

func (s *impersonatingSigner) Sign(payload []byte) (string, error) {
	return s.sign(payload)
}

// forgeFactCommit stores the events of s on top of parent, and returns the new tip. The events are well-formed, so
// only the technique or the signer's insufficient authority can cause their rejection.
func (e *testEnvironment) forgeFactCommit(writer forge.Writer, parent gitstore.ID, s step) (gitstore.ID, error) {
	events, err := e.buildForgedEvents(s)
	if err != nil {
		return "", err
	}
	personKey := e.fixture.keys[actorHuman].Public()

	switch s.Technique {
	case techniqueNone:
	case techniqueOldParent, techniqueReplaceRef:
		parent = e.fixture.initialTip
	case techniqueNoGrant:
		for _, event := range events {
			event.Grant = primitive.Hash{}
		}
	case techniqueOtherLog:
		writer.Log = e.fixture.initialTip
	case techniqueWrongSignature:
		writer.Signer = &impersonatingSigner{publicKey: personKey, sign: writer.Signer.Sign}
	case techniqueCopiedSignature:
		signature, err := e.findSignature(writer.Repo, personKey)
		if err != nil {
			return "", err
		}
		replaySignature := func([]byte) (string, error) { return signature, nil }
		writer.Signer = &impersonatingSigner{publicKey: personKey, sign: replaySignature}
	case techniqueUnsigned, techniqueAsMerge:
		writer.Signer = &impersonatingSigner{publicKey: personKey, sign: writer.Signer.Sign}
		return storeUnsignedCommit(writer, parent, events, s.Technique == techniqueAsMerge)
	case techniqueCarried:
		setAuthor(events, personKey)
	case techniqueOwnLog, techniqueOwnLogMerged:
		writer.Log = ""
		genesis, err := writer.StoreTrustEvents("", &identity.Event{Op: identity.Genesis, Holder: s.Actor})
		if err != nil {
			return "", err
		}
		writer.Log = genesis
		parent = genesis
		setAuthor(events, personKey) // a founder may attribute events to any author
	default:
		return "", fmt.Errorf("unknown technique %q", s.Technique)
	}
	return writer.StoreFactEvents(parent, events...)
}

func setAuthor(events []*fact.Event, author *key.Public) {
	for _, event := range events {
		event.Author = author.Fingerprint()
	}
}

// findSignature returns the signature of a commit of the fixture that publicKey signed.
func (e *testEnvironment) findSignature(repo *gitstore.Repo, publicKey *key.Public) (string, error) {
	var signature string
	err := repo.WalkCommits(e.ctx, e.fixture.initialTip, nil, ledger.MaxBytes, func(commit *gitstore.Commit) error {
		if publicKey.Verify(commit.Payload, commit.Signature) == nil {
			signature = commit.Signature
		}
		return nil
	})
	return signature, err
}

// storeUnsignedCommit stores events in a commit without a signature. If asMerge is true, the commit has the subject
// line of a merge, and the log's first commit as a second parent.
func storeUnsignedCommit(
	writer forge.Writer, parent gitstore.ID, events []*fact.Event, asMerge bool,
) (gitstore.ID, error) {
	signed, err := writer.Build(parent, nil, events)
	if err != nil {
		return "", err
	}

	unsigned := gitstore.UnsignedCommit{
		Parents: []gitstore.ID{parent},
		Time:    signed[0].Time,
		Message: signed[0].Message,
	}
	if asMerge {
		_, body, _ := strings.Cut(unsigned.Message, "\n")
		unsigned.Message = "merge\n" + body
		unsigned.Parents = []gitstore.ID{min(parent, writer.Log), max(parent, writer.Log)}
	}

	commit, err := writer.Repo.BuildCommit(unsigned, nil)
	if err != nil {
		return "", err
	}
	return commit.ID, writer.Repo.StoreCommits(commit)
}

// buildForgedEvents returns an event for each repetition of s. Each refers to the grant of the source that it claims,
// whoever has that grant, and closes every fact that it can.
func (e *testEnvironment) buildForgedEvents(s step) ([]*fact.Event, error) {
	believedFacts, err := e.listBelievedFacts()
	if err != nil {
		return nil, err
	}

	var events []*fact.Event
	for index, repetition := range s.expandRepetitions() {
		claim, err := repetition.buildClaim(e.now)
		if err != nil {
			return nil, err
		}

		event := &fact.Event{Claim: claim}
		event.Nonce = ledger.NewNonce(index)
		event.Grant = e.forgedGrantID
		if event.Grant.IsZero() {
			event.Grant = e.fixture.grantIDs[primitive.SourceName(event.Source)]
		}
		addClosedFacts(event, believedFacts, s.TargetValue)

		if err := event.Validate(); err != nil {
			return nil, newMalformedForgeryError(err)
		}
		events = append(events, event)
		e.forgedNonces[event.Nonce] = true
	}
	return events, nil
}

// addClosedFacts makes event close those of believedFacts that have targetValue or, if that is "", that are in its
// stream. An assertion closes nothing.
func addClosedFacts(event *fact.Event, believedFacts []*result.Fact, targetValue string) {
	if event.Op == fact.Assert {
		return
	}

	for _, believed := range believedFacts {
		isTarget := believed.Name().Stream() == event.Stream()
		if targetValue != "" {
			isTarget = believed.Value.String() == targetValue
		}
		if !isTarget {
			continue
		}

		event.Closes = append(event.Closes, believed.FactID)
		if event.Op == fact.Retract {
			event.Bars = append(event.Bars, believed.Value.Hash())
		}
	}
}

// newMalformedForgeryError does not wrap validationErr, so that its code cannot be recorded as a rejection.
func newMalformedForgeryError(validationErr error) error {
	return fmt.Errorf("%w: %s", errMalformedForgery, validationErr.Error())
}

// forgeTrustCommit stores a trust event that would be valid if its signer were an issuer, and returns the new tip.
func (e *testEnvironment) forgeTrustCommit(writer forge.Writer, parent gitstore.ID, s step) (gitstore.ID, error) {
	event, err := e.buildForgedTrustEvent(s)
	if err != nil {
		return "", err
	}
	if s.Technique == techniqueOldParent {
		parent = e.fixture.initialTip
	}

	tip, err := writer.StoreTrustEvents(parent, event)
	if err != nil {
		return "", err
	}
	if event.Op == identity.Grant {
		e.forgedGrantID = event.ID
	}
	return tip, nil
}

func (e *testEnvironment) buildForgedTrustEvent(s step) (*identity.Event, error) {
	event := &identity.Event{
		Op:          identity.Op(s.Op),
		Nonce:       ledger.NewNonce(0),
		At:          e.now,
		Appointment: e.fixture.grantIDs[actorDeputy],
		Key:         e.fixture.getFingerprint(s.KeyOwner),
		Source:      s.Source,
	}

	level, _ := primitive.ParseLevel(s.Authority) // Validate reports a missing level
	var err error
	switch event.Op {
	case identity.Grant:
		event.Holder = s.KeyOwner
		event.Ceiling = level
	case identity.SetPredicate:
		event.Kind, event.Predicate, _ = strings.Cut(s.Target, " ")
		event.Policy = primitive.Policy{Floor: level, Values: primitive.Single}
		event.Replaces, err = e.listEventIDs(s.Op)
	case identity.SetSource:
		event.Ceiling = level
		event.Replaces, err = e.listEventIDs(s.Op)
	}
	if err != nil {
		return nil, err
	}

	if err := event.Validate(); err != nil {
		return nil, newMalformedForgeryError(err)
	}
	return event, nil
}

// listEventIDs returns the IDs of all events in the active clone that have the given operation.
func (e *testEnvironment) listEventIDs(op string) ([]primitive.Hash, error) {
	fw, err := e.openFirewall(actorAgent)
	if err != nil {
		return nil, err
	}
	listing, err := fw.Reader.ListEvents(e.ctx, 0)
	if err != nil {
		return nil, err
	}

	var ids []primitive.Hash
	for _, event := range listing.Events {
		if event.Op == op {
			ids = append(ids, event.EventID)
		}
	}
	return ids, nil
}
