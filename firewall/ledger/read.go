package ledger

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"dent8/contentcheck"
	"dent8/firewall/fact"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/identity/key"
	"dent8/internal/primitive"
)

// ErrSignature is wrapped by the error for a commit whose signature is missing or invalid.
var ErrSignature = errors.New("the signature")

// The errors for one event. Each completes a sentence that starts with the event's number.
var (
	errSyntax     = errors.New("is not strict JSON of the expected shape")
	errValidation = errors.New("violates a rule or a limit of the format")
	errIDMismatch = errors.New("has an id that does not match its hash")
)

// A Reader verifies and decodes the commits of one log. It is safe for concurrent use.
type Reader struct {
	Log      gitstore.ID
	keyCache sync.Map // encoded key → *key.Public
}

// Read returns the events of commit. An error gives the reason why the commit is inert. It never quotes the commit's
// text, which has not been scanned.
func (r *Reader) Read(commit *gitstore.Commit) (Content, error) {
	switch {
	case commit.Oversized:
		return Content{}, fmt.Errorf("the commit is over the limit of %d bytes", MaxBytes)
	case isMergeCommit(commit):
		return Content{}, nil
	case commit.Signature == "":
		return Content{}, fmt.Errorf("%w is missing", ErrSignature)
	}

	header, eventLines, err := parseMessage(commit.Message)
	if err != nil {
		return Content{}, err
	}

	signer, err := r.parseKey(header.Key)
	if err != nil {
		return Content{}, errors.New("the signing key is malformed or too weak")
	}
	if signer.Verify(commit.Payload, commit.Signature) != nil {
		return Content{}, fmt.Errorf("%w does not match the content and key %s", ErrSignature, signer.Fingerprint())
	}

	expectedLogID := r.Log
	expectedParentCount := 1
	if commit.ID == r.Log {
		expectedLogID = ""
		expectedParentCount = 0
	}

	switch {
	case header.Log != expectedLogID:
		return Content{}, errors.New("the commit belongs to another log")
	case !commit.Regular || len(commit.Parents) != expectedParentCount:
		return Content{}, errors.New("the tree, author or parents are not those of a dent8 commit")
	case header.Format != Format:
		return Content{}, fmt.Errorf("the commit has format %d, which no issuer has required", header.Format)
	}
	return decodeEvents(eventLines, expectedLogID, signer.Fingerprint())
}

// isMergeCommit reports whether commit has the form that [BuildMerge] creates.
func isMergeCommit(commit *gitstore.Commit) bool {
	hasSortedParents := len(commit.Parents) == 2 && commit.Parents[0] < commit.Parents[1]
	return hasSortedParents && commit.Regular && commit.Signature == "" && commit.Message == mergeMessage
}

// parseMessage splits a commit message into its header and its event lines.
func parseMessage(message string) (header commitHeader, eventLines string, err error) {
	_, afterTitle, _ := strings.Cut(message, "\n")
	body, hasBlankLine := strings.CutPrefix(afterTitle, "\n")
	headerLine, eventLines, _ := strings.Cut(body, "\n")

	isValid := hasBlankLine &&
		strings.HasSuffix(eventLines, "\n") &&
		unmarshalStrict([]byte(headerLine), &header) == nil &&
		isCanonicalJSON(headerLine, 0)
	if !isValid {
		return header, "", errors.New("the commit message does not consist of a title, a header and events")
	}
	return header, eventLines, nil
}

// parseKey parses a public key and caches the result.
func (r *Reader) parseKey(encodedKey string) (*key.Public, error) {
	if cached, ok := r.keyCache.Load(encodedKey); ok {
		return cached.(*key.Public), nil
	}

	encodedKey = strings.Clone(encodedKey)
	publicKey, err := key.ParsePublic(encodedKey)
	if err != nil {
		return nil, err
	}
	r.keyCache.Store(encodedKey, publicKey)
	return publicKey, nil
}

// decodeEvents decodes the event lines of one commit. logID is "" for the genesis commit.
func decodeEvents(eventLines string, logID gitstore.ID, signer string) (content Content, err error) {
	eventCount := strings.Count(eventLines, "\n")
	if eventCount > MaxEvents {
		return Content{}, fmt.Errorf("the commit has %d events, over the limit of %d events", eventCount, MaxEvents)
	}

	eventNumber := 0
	for text := range strings.Lines(eventLines) {
		eventNumber++
		if err := content.addEvent(text[:len(text)-1], logID, signer); err != nil {
			return Content{}, fmt.Errorf("event %d %w", eventNumber, err)
		}
	}

	isFirstCommit := logID == ""
	hasGenesis := slices.ContainsFunc(content.Trust, func(e *identity.Event) bool { return e.Op == identity.Genesis })
	if hasGenesis != isFirstCommit || isFirstCommit && eventCount != 1 {
		return Content{}, errors.New("a genesis must be the only event of the first commit")
	}
	return content, nil
}

// addEvent validates the event line text and appends its event to c.
func (c *Content) addEvent(text string, logID gitstore.ID, signer string) error {
	var line eventLine
	data := []byte(text)
	if primitive.CheckJSONDepth(data) != nil || unmarshalStrict(data, &line) != nil {
		return errSyntax
	}

	hasOnePayload := (line.Claim == nil) != (line.Trust == nil)
	if !hasOnePayload || !isCanonicalJSON(text, len(line.Ext)) {
		return errSyntax
	}
	if line.ID != computeEventID(logID, signer, append(line.Claim, line.Trust...)) {
		return errIDMismatch
	}

	if line.Trust != nil {
		return c.addTrustEvent(&line, signer)
	}
	return c.addFactEvent(&line, primitive.Sum(text), signer)
}

func (c *Content) addTrustEvent(line *eventLine, signer string) error {
	event := &identity.Event{ID: line.ID, Signer: signer}
	hasEffect := len(line.Closes)+len(line.Bars)+len(line.Facts)+len(line.Marks) > 0 || !line.Against.IsZero()
	if unmarshalStrict(line.Trust, &event.Statement) != nil || hasEffect {
		return errSyntax
	}
	if event.Validate() != nil || event.Format > math.MaxInt32 {
		return errValidation
	}

	c.Trust = append(c.Trust, event)
	return nil
}

func (c *Content) addFactEvent(line *eventLine, lineHash primitive.Hash, signer string) error {
	event := &fact.Event{ID: line.ID, Hash: lineHash, Signer: signer, Effect: line.Effect}
	if unmarshalStrict(line.Claim, &event.Claim) != nil || !hasCompleteCitations(line.Claim, len(event.Cites)) {
		return errSyntax
	}
	if event.Validate() != nil {
		return errValidation
	}
	event.UnpackAnchors()

	var extension extensionFields
	if line.Ext != nil && json.Unmarshal(line.Ext, &extension) == nil { // ext may be any JSON value
		event.Seal = extension.Seal
	}
	event.Credential = contentcheck.FindCredential(event.Texts()...)

	c.Facts = append(c.Facts, event)
	return nil
}
