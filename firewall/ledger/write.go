package ledger

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A Signer signs commits.
type Signer interface {
	Public() *key.Public
	Sign(payload []byte) (string, error)
}

// NewNonce returns a random nonce that starts with batchIndex, the index of the event in its batch. Facts written in
// the same millisecond therefore sort in the order of the request.
func NewNonce(batchIndex int) string {
	nonce := make([]byte, primitive.NonceDigits/2)
	binary.BigEndian.PutUint32(nonce, uint32(batchIndex))
	_, _ = rand.Read(nonce[4:]) // never fails
	return hex.EncodeToString(nonce)
}

// AssignEventID sets event.ID and returns the encoded claim. The signer and the claim must not change afterwards.
func AssignEventID(logID gitstore.ID, event *fact.Event) (jsontext.Value, error) {
	packed, err := event.PackAnchors()
	if err != nil {
		return nil, err
	}

	claim, err := json.Marshal(&packed)
	event.ID = computeEventID(logID, event.Signer, claim)
	return claim, err
}

// An Entry is an encoded event that is ready to be signed.
type Entry struct {
	Signer Signer
	line   []byte
	title  string
	time   primitive.Time
}

// NewFactEntry encodes event with the claim that [AssignEventID] returned for it.
func NewFactEntry(signer Signer, event *fact.Event, claim jsontext.Value) (Entry, error) {
	line := eventLine{ID: event.ID, Claim: claim, Effect: event.Effect}
	if event.Seal != "" {
		line.Ext = jsontext.Value(`{"seal":"` + event.Seal + `"}`)
	}

	encoded, err := json.Marshal(&line, jsontext.PreserveRawStrings(true))
	title := string(event.Op) + " " + event.Name.String()
	return Entry{Signer: signer, line: encoded, title: title, time: event.At}, err
}

// NewTrustEntry encodes a trust event and sets event.ID.
func NewTrustEntry(logID gitstore.ID, signer Signer, event *identity.Event) (Entry, error) {
	statement, err := json.Marshal(&event.Statement)
	if err != nil {
		return Entry{}, err
	}
	event.ID = computeEventID(logID, event.Signer, statement)

	encoded, err := json.Marshal(&eventLine{ID: event.ID, Trust: statement}, jsontext.PreserveRawStrings(true))
	title := strings.TrimSpace(string(event.Op) + " " + event.Source)
	return Entry{Signer: signer, line: encoded, title: title, time: event.At}, err
}

// BuildCommits signs entries as a chain of commits on tip. It starts a new commit when the signer changes or a limit is
// reached. entryCommitIDs[i] is the commit that contains entries[i]. Empty logID and tip create a genesis commit.
func BuildCommits(
	repo *gitstore.Repo, logID, tip gitstore.ID, entries []Entry,
) (commits []*gitstore.Commit, entryCommitIDs []gitstore.ID, err error) {
	for len(entries) > 0 {
		entryCount := countCommitEntries(entries)
		if entryCount == 0 {
			return nil, nil, errcode.Errorf(errcode.LimitExceeded,
				"the event does not fit in a commit of %d bytes", MaxBytes)
		}

		commit, err := buildSignedCommit(repo, logID, tip, entries[:entryCount])
		if err != nil {
			return nil, nil, err
		}

		commits = append(commits, commit)
		entryCommitIDs = append(entryCommitIDs, slices.Repeat([]gitstore.ID{commit.ID}, entryCount)...)
		tip = commit.ID
		entries = entries[entryCount:]
	}
	return commits, entryCommitIDs, nil
}

// countCommitEntries returns the number of leading entries that have the same signer and fit in one commit.
func countCommitEntries(entries []Entry) int {
	const maxEventBytes = MaxBytes - 32<<10 // the remainder is reserved for the headers, the key and the signature

	byteCount := 0
	for i, entry := range entries {
		isFull := i == MaxEvents || byteCount+len(entry.line) >= maxEventBytes
		if isFull || entry.Signer != entries[0].Signer {
			return i
		}
		byteCount += len(entry.line) + len("\n")
	}
	return len(entries)
}

func buildSignedCommit(repo *gitstore.Repo, logID, parent gitstore.ID, entries []Entry) (*gitstore.Commit, error) {
	first := entries[0]
	header, err := json.Marshal(commitHeader{Format: Format, Log: logID, Key: first.Signer.Public().String()})
	if err != nil {
		return nil, err
	}

	var message strings.Builder
	message.WriteString(first.title)
	if len(entries) > 1 {
		fmt.Fprintf(&message, " and %d more", len(entries)-1)
	}
	fmt.Fprintf(&message, "\n\n%s\n", header)
	for _, entry := range entries {
		message.Write(entry.line)
		message.WriteByte('\n')
	}

	unsigned := gitstore.UnsignedCommit{Time: int64(first.time) / 1000, Message: message.String()}
	if parent != "" {
		unsigned.Parents = []gitstore.ID{parent}
	}
	return repo.BuildCommit(unsigned, first.Signer.Sign)
}

// BuildMerge returns the deterministic, unsigned commit that merges heads a and b. commitTime must be the later of
// their dates, in seconds.
func BuildMerge(repo *gitstore.Repo, a, b gitstore.ID, commitTime int64) (*gitstore.Commit, error) {
	unsigned := gitstore.UnsignedCommit{
		Parents: []gitstore.ID{min(a, b), max(a, b)},
		Time:    commitTime,
		Message: mergeMessage,
	}
	return repo.BuildCommit(unsigned, nil)
}
