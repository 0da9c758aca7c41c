package ledger

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
	"dent8/internal/testrepo"
)

const (
	testLogID = gitstore.ID("1111111111111111111111111111111111111111")
	testClaim = `{"op":"supersede","nonce":"NONCE","at":1,"source":"source:agent","authority":"low",` +
		`"subject":{"kind":"repo","key":"app"},"predicate":"note","value":{"kind":"text","text":"v"},"ttl":5}`
	testRetraction = `{"op":"retract","nonce":"NONCE","at":1,"source":"source:ci","authority":"high",` +
		`"subject":{"kind":"a","key":"b"},"predicate":"c"}`
)

// newSigningReader returns a function that signs a message and reads the commit, so that fuzzed input passes signature
// verification. The function replaces KEY, LOG and NONCE in message, and ID with the event ID of payload.
func newSigningReader(f *testing.F) func(t *testing.T, message, payload string) (Content, error) {
	directory := testrepo.NewRepo(f)
	repo, err := gitstore.Open(directory.Path, directory.Env)
	testrepo.RequireNoError(f, err)
	signer, err := key.Generate("fuzz")
	testrepo.RequireNoError(f, err)
	reader := &Reader{Log: testLogID}

	return func(t *testing.T, message, payload string) (Content, error) {
		nonce := strings.Repeat("a", primitive.NonceDigits)
		payload = strings.ReplaceAll(payload, "NONCE", nonce)
		id := computeEventID(testLogID, signer.Public().Fingerprint(), []byte(payload))
		message = strings.NewReplacer(
			"KEY", signer.Public().String(), "LOG", string(testLogID), "NONCE", nonce, "ID", id.String(),
		).Replace(message)

		unsigned := gitstore.UnsignedCommit{Parents: []gitstore.ID{testLogID}, Time: 1, Message: message}
		commit, err := repo.BuildCommit(unsigned, signer.Sign)
		if err != nil {
			return Content{}, err
		}
		content, err := reader.Read(commit)
		if err != nil {
			return content, err
		}

		assertRoundTrip(t, signer, content)
		identity.Fold(content.Trust) // must not panic

		commit.Payload[len(commit.Payload)-2] ^= 1
		if _, err := reader.Read(commit); !errors.Is(err, ErrSignature) {
			t.Fatalf("Read of a modified commit: error = %v, expected ErrSignature", err)
		}
		return content, nil
	}
}

// assertRoundTrip checks that encoding and decoding each event of content does not change it.
func assertRoundTrip(t *testing.T, signer Signer, content Content) {
	for _, event := range content.Facts {
		copied := *event
		claim, err := AssignEventID(testLogID, &copied)
		testrepo.RequireNoError(t, err)
		entry, err := NewFactEntry(signer, &fact.Event{ID: copied.ID, Claim: event.Claim, Effect: event.Effect}, claim)
		testrepo.RequireNoError(t, err)

		var decoded Content
		testrepo.RequireNoError(t, decoded.addEvent(string(entry.line), testLogID, event.Signer))
		actual := decoded.Facts[0]
		if !reflect.DeepEqual(actual.Claim, event.Claim) || !reflect.DeepEqual(actual.Effect, event.Effect) {
			t.Fatalf("decoded event = %+v, expected %+v", actual, event)
		}
	}

	for _, event := range content.Trust {
		copied := *event
		entry, err := NewTrustEntry(testLogID, signer, &copied)
		testrepo.RequireNoError(t, err)

		var decoded Content
		testrepo.RequireNoError(t, decoded.addEvent(string(entry.line), testLogID, event.Signer))
		if actual := decoded.Trust[0].Statement; !reflect.DeepEqual(actual, event.Statement) {
			t.Fatalf("decoded statement = %+v, expected %+v", actual, event.Statement)
		}
	}
}

func formatMessage(field, payload, extraMembers string) string {
	const header = `{"format":1,"log":"LOG","key":"KEY"}`
	return fmt.Sprintf("title\n\n%s\n{\"id\":\"ID\",%q:%s%s}\n", header, field, payload, extraMembers)
}

func FuzzEnvelope(f *testing.F) {
	signAndRead := newSigningReader(f)
	validMessage := formatMessage("claim", testClaim, `,"closes":["ID"]`)
	f.Add(validMessage)
	f.Add(mergeMessage)

	f.Fuzz(func(t *testing.T, message string) {
		content, err := signAndRead(t, message, testClaim)
		isAccepted := err == nil
		if isAccepted != (len(content.Facts) > 0) || !isAccepted && message == validMessage {
			t.Errorf("Read returned %d events and error %v", len(content.Facts), err)
		}
	})
}

func FuzzEvent(f *testing.F) {
	type input struct {
		isTrust               bool
		payload, extraMembers string
	}

	signAndRead := newSigningReader(f)
	statement := fmt.Sprintf(`{"op":%q,"nonce":"NONCE","at":1,"source":"source:ci","ceiling":"medium"}`,
		identity.SetSource)
	validInputs := []input{
		{payload: testClaim, extraMembers: `,"closes":["ID"],"ext":{"seal":"s"}`},
		{payload: testRetraction, extraMembers: `,"closes":["ID"],"bars":["ID"]`},
		{isTrust: true, payload: statement},
	}
	for _, seed := range validInputs {
		f.Add(seed.isTrust, seed.payload, seed.extraMembers)
	}

	f.Fuzz(func(t *testing.T, isTrust bool, payload, extraMembers string) {
		field := "claim"
		if isTrust {
			field = "trust"
		}

		_, err := signAndRead(t, formatMessage(field, payload, extraMembers), payload)
		isValid := slices.Contains(validInputs, input{isTrust: isTrust, payload: payload, extraMembers: extraMembers})
		if isValid && err != nil {
			t.Errorf("a valid event was rejected: %v", err)
		}
	})
}
