// Package admin changes who may write and under which policy: grants, issuers, revocations and the registry.
//
// Every change is a trust event that an issuer signs. It is first applied in memory, and needs confirmation if it
// changes any belief (trust_change.go).
package admin

import (
	"fmt"

	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/remote"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
	"dent8/gitstore"
)

// A ConfirmFunc asks whether a trust change may proceed. changes lists the beliefs that it alters.
type ConfirmFunc func(question string, changes []result.Change) bool

// A Service administers the log of one clone.
type Service struct {
	ws       *workspace.Workspace
	store    *store.Store
	selector *signing.Selector
	filter   *quarantine.Filter
	syncer   *remote.Syncer
	// confirm is nil if nobody can be asked.
	confirm ConfirmFunc
}

// NewService returns a service. It performs no I/O.
func NewService(
	ws *workspace.Workspace, logStore *store.Store, selector *signing.Selector, filter *quarantine.Filter,
	syncer *remote.Syncer, confirm ConfirmFunc,
) *Service {
	return &Service{ws: ws, store: logStore, selector: selector, filter: filter, syncer: syncer, confirm: confirm}
}

// An Issuer specifies the key that signs a trust change.
type Issuer struct {
	// Key is the path of the issuer key; see [signing.Selector.SelectIssuerKey].
	Key string
	// Yes allows the change to alter beliefs without confirmation.
	Yes bool
}

// A TrustResult reports the effect of a trust change.
type TrustResult struct {
	result.Header
	// Events describes the events that were written. It is empty if nothing needed to change.
	Events []string `json:"events"`
	// Changes lists the beliefs that the change altered, or would have altered.
	Changes     []result.Change `json:"changes"`
	Commit      gitstore.ID     `json:"commit,omitempty"`
	Fingerprint string          `json:"fingerprint,omitempty"`
	// Files lists the files that were written.
	Files []string `json:"files"`
	// Next lists what the user should do now.
	Next []string `json:"next"`
}

func newTrustResult(tool string) *TrustResult {
	return &TrustResult{Header: result.NewHeader(tool)}
}

func (r *TrustResult) addNextStep(format string, args ...any) {
	r.Next = append(r.Next, fmt.Sprintf(format, args...))
}
