package audit

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"dent8/firewall/admin"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/firewall/signing/keyring"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/identity"
	"dent8/internal/primitive"
)

// Diagnostics describe the condition of a clone that has a log.
type Diagnostics struct {
	Log     gitstore.ID
	Commits int
	// Unpushed is the number of commits that no remote is known to have.
	Unpushed int
	// Findings concern single commits.
	Findings []result.Finding
	// IsBehind is true if the remote has a tip that this clone does not.
	IsBehind bool
	// Keys are the key files on this machine that the log knows or that are unreadable.
	Keys []LocalKey
	// IssuerCount excludes the founder.
	IssuerCount int
	Pack        *query.ContextResult

	// Each of these errors is nil if there is no problem.
	PinErr            error
	CheckpointErr     error
	RemoteErr         error
	LoadedIdentityErr error
	AgentKeyErr       error
}

// A LocalKey is a key file with the highest role that its key has or had.
type LocalKey struct {
	admin.Identity
	Path      string
	Mode      fs.FileMode
	Protected bool
	// SignErr is set if the key has a grant, but its private key is out of reach. It is not determined for an agent.
	SignErr error
	// Err is set if the file cannot be loaded.
	Err error
}

// Diagnose inspects the clone and writes nothing: it ingests fetched commits in memory only.
func (a *Auditor) Diagnose(ctx context.Context, probe remote.Probe) (*Diagnostics, error) {
	verdicts, err := a.filter.InspectVerdicts()
	if err != nil {
		verdicts = &quarantine.Verdicts{} // TestScanners reports the error, and diagnostics show no fact text
	}
	checkout := citation.OpenWorkTree(a.ws.Repo)
	defer checkout.Close()

	return a.store.Inspect(ctx, func(tx *store.Tx) (*Diagnostics, error) {
		v := view.New(ctx, a.ws, tx, verdicts, view.Options{Checkout: checkout, HideQuarantined: true})
		diagnostics := &Diagnostics{
			Log:           tx.LogID,
			Commits:       tx.Index.CommitCount(),
			Findings:      v.ListCommitFindings(),
			Keys:          a.listLocalKeys(tx),
			IssuerCount:   countIssuers(tx.Trust()),
			PinErr:        tx.CheckPin(),
			CheckpointErr: tx.CheckCheckpoint(),
			AgentKeyErr:   a.checkAgentKey(tx.Trust()),
		}
		if err := diagnostics.compareWithRemote(ctx, tx, probe); err != nil {
			return nil, err
		}
		if a.selector.HasLoadedIdentity() {
			resolver := a.selector.NewResolver(tx.Trust(), signing.Override{})
			_, diagnostics.LoadedIdentityErr = resolver.SelectLoadedIdentity()
		}

		var err error
		diagnostics.Pack, err = a.reader.BuildStartPack(v, query.ContextOptions{}, a.ws.Budget())
		return diagnostics, err
	})
}

func (d *Diagnostics) compareWithRemote(ctx context.Context, tx *store.Tx, probe remote.Probe) error {
	pushed, err := tx.ListPushedCommits()
	if err != nil {
		return err
	}
	trackingTips, err := tx.ListTrackingTips()
	if err != nil {
		return err
	}

	d.Unpushed = d.Commits - max(pushed.Len(), tx.Index.GetAncestors(probe.Tip).Len())
	d.IsBehind = probe.Tip != "" && !tx.Index.HasCommit(probe.Tip)
	isTipAvailable := !d.IsBehind || probe.Tip == trackingTips[probe.Remote]
	if probe.HasResponded && isTipAvailable {
		d.RemoteErr = tx.CheckRemote(ctx, probe.Remote, probe.Tip)
	}
	return nil
}

func countIssuers(trust *identity.Trust) int {
	count := 0
	for _, event := range trust.Events {
		if _, isIssuer := trust.Appointment(event.Key); isIssuer && event.Op == identity.Appoint {
			count++
		}
	}
	return count
}

// checkAgentKey returns the reason why the clone's agent key may not write, or nil. It does not create the key.
func (a *Auditor) checkAgentKey(trust *identity.Trust) error {
	event := &fact.Event{Source: primitive.SourceAgent, Authority: primitive.Low}
	if _, err := os.Stat(a.ws.State.Path(state.AgentKey)); err != nil {
		return trust.CheckAuthorization(event.Authorization(), identity.NextPosition)
	}
	_, err := a.selector.NewResolver(trust, signing.Override{As: primitive.SourceAgent}).Authorize(event)
	return err
}

func (a *Auditor) listLocalKeys(tx *store.Tx) []LocalKey {
	issuerPath, _ := a.selector.Keyring.IssuerPath() // without a home directory there is no issuer key
	keyPaths := append(a.selector.Keyring.ListCandidates(primitive.SourceHuman),
		issuerPath,
		a.ws.ResolvePath(a.ws.Env.Get(keyring.IssuerVar)),
		a.ws.ResolvePath(a.ws.Env.Get(keyring.KeyVar)),
	)
	slices.Sort(keyPaths)

	var keys []LocalKey
	for _, keyPath := range slices.Compact(keyPaths) {
		info, err := os.Stat(keyPath)
		if err != nil {
			continue
		}

		loaded, err := a.selector.Keyring.Load(keyPath)
		localKey := LocalKey{Path: keyPath, Mode: info.Mode(), Err: err}
		if err == nil {
			localKey.Identity = admin.FindHighestRole(tx, loaded.Public().Fingerprint())
			localKey.Protected = loaded.IsProtected()
		}
		if localKey.Ceiling != 0 && !a.ws.IsAgentEnvironment() {
			localKey.SignErr = loaded.CheckAvailable()
		}
		if err != nil || localKey.Role != "" {
			keys = append(keys, localKey)
		}
	}
	return keys
}
