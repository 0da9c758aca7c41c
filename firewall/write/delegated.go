package write

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"sync"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/ledger"
	"dent8/firewall/proposal"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A DelegatedSigner scans and signs for a write that another process commits. The key and this process's scanners stay
// here. The other process is not trusted: it obtains a signature only for a commit of facts in this log.
type DelegatedSigner struct {
	Public *key.Public
	// Source is the source that the key writes as.
	Source string
	// AgentKey is true if the key is the clone's agent key.
	AgentKey bool

	repo   *gitstore.Repo
	filter *quarantine.Filter
	signer signing.Signer
	logID  gitstore.ID
	// requested, if set, is the only write that may be signed.
	requested *fact.Event
	// scannedIDs contains the IDs of the facts that passed the scanners and are not signed yet.
	scannedIDs sync.Map
}

// NewDelegatedSigner unlocks the key that this process signs with by default.
func (w *Writer) NewDelegatedSigner(ctx context.Context) (*DelegatedSigner, error) {
	status, err := w.selector.ResolveSigner(ctx, "", workspace.OriginCaller)
	if err != nil {
		return nil, err
	}
	return w.delegateSigner(status.Signer, status.Source)
}

func (w *Writer) delegateSigner(signer signing.Signer, source string) (*DelegatedSigner, error) {
	logID, err := w.store.GetLogID()
	if err != nil {
		return nil, err
	}
	if err := signer.Unlock(); err != nil {
		return nil, err
	}
	return &DelegatedSigner{
		Public:   signer.Public(),
		Source:   source,
		AgentKey: signing.IsAgentKey(signer),
		repo:     w.ws.Repo,
		filter:   w.filter,
		signer:   signer,
		logID:    logID,
	}, nil
}

// WriteVia is like [Writer.Write], but send asks another process to commit the write. The signer that send receives
// signs that write and no other.
func (w *Writer) WriteVia(
	ctx context.Context, request proposal.Request, send func(*DelegatedSigner) (*Result, error),
) (*Result, error) {
	pending, err := w.prepareDelegatedWrite(ctx, request)

	var delegated *DelegatedSigner
	if err == nil {
		delegated, err = w.delegateSigner(pending.signer, pending.parsed.Event.Source)
	}

	var outcome *Result
	if err == nil {
		delegated.requested = pending.parsed.Event
		outcome, err = send(delegated)
	}
	if err != nil {
		outcome = w.newRejection(pending, workspace.OriginCaller, err)
	}
	return outcome, outcome.Err()
}

// prepareDelegatedWrite runs the steps that precede scanning. The pending write is never nil.
func (w *Writer) prepareDelegatedWrite(ctx context.Context, request proposal.Request) (*pendingWrite, error) {
	prepared, err := w.prepareWrites(ctx, Batch{Requests: []proposal.Request{request}})
	if err != nil {
		return &pendingWrite{request: request}, w.addQueueHint(request, err)
	}
	if err := w.saveForApproval(ctx, prepared); err != nil {
		return &pendingWrite{request: request}, err
	}

	prepared.applyStep(checkCredentials)
	return prepared.writes[0], prepared.writes[0].rejection
}

// ScanClaim runs this process's scanners on a new fact, and returns their marks.
func (d *DelegatedSigner) ScanClaim(ctx context.Context, claim fact.Claim) ([]fact.Evidence, error) {
	event := &fact.Event{Signer: d.Public.Fingerprint(), Claim: claim}
	if _, err := ledger.AssignEventID(d.logID, event); err != nil {
		return nil, err
	}
	if err := d.filter.ScanEvent(ctx, event); err != nil {
		return nil, err
	}

	d.scannedIDs.Store(event.ID, true)
	return event.Marks, nil
}

// Sign signs the payload of a commit, if that is a valid commit of facts in this log and each fact passes the scanners.
func (d *DelegatedSigner) Sign(ctx context.Context, payload []byte) (string, error) {
	commit, err := d.rebuildCommit(payload)
	if err != nil {
		return "", err
	}
	content, err := (&ledger.Reader{Log: d.logID}).Read(commit)
	if err != nil || len(content.Trust) > 0 {
		return "", newSigningRefusal("a commit of facts in this log")
	}

	for i, event := range content.Facts {
		if !d.isRequested(event, i) {
			return "", newSigningRefusal("the requested write")
		}
		_, isScanned := d.scannedIDs.LoadAndDelete(event.ID)
		if isScanned || !event.Op.CreatesFact() {
			continue
		}
		if _, err := d.ScanClaim(ctx, event.Claim); err != nil {
			return "", err
		}
	}
	return commit.Signature, nil
}

// rebuildCommit returns the signed commit that has exactly this payload, so that [ledger.Reader] can validate it.
func (d *DelegatedSigner) rebuildCommit(payload []byte) (*gitstore.Commit, error) {
	headers, message, _ := strings.Cut(string(payload), "\n\n")
	fields := strings.Fields(headers) // tree ID parent ID … TIME ZONE
	if len(fields) < 6 || !primitive.IsCommitID(fields[3]) {
		return nil, newSigningRefusal("a dent8 commit")
	}

	commitTime, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64) // if it is not a number, the payloads differ
	unsigned := gitstore.UnsignedCommit{
		Parents: []gitstore.ID{gitstore.ID(fields[3])},
		Time:    commitTime,
		Message: message,
	}
	return d.repo.BuildCommit(unsigned, func(rebuilt []byte) (string, error) {
		if !bytes.Equal(rebuilt, payload) {
			return "", newSigningRefusal("a dent8 commit")
		}
		return d.signer.Sign(rebuilt)
	})
}

// isRequested reports whether arbitration of the requested write can produce event at eventIndex in its commit.
func (d *DelegatedSigner) isRequested(event *fact.Event, eventIndex int) bool {
	requested := d.requested
	if requested == nil {
		return true
	}
	isSameTarget := event.Stream() == requested.Stream() && event.Source == requested.Source
	if !isSameTarget || event.Authority > requested.Authority {
		return false
	}

	// A restatement from below becomes a reinforcement, and a fact that closes many others is followed by expirations.
	isDerived := requested.Op.CreatesFact() && (event.Op == fact.Reinforce || event.Op == fact.Expire && eventIndex > 0)
	return isDerived || event.Op == requested.Op && event.Value == requested.Value
}

func newSigningRefusal(expected string) error {
	return errcode.Errorf(errcode.IdentityRejected, "refused to sign the daemon's payload: it is not %s", expected).
		WithHint("check which process listens on that socket")
}
