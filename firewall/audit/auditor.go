// Package audit finds problems without changing the log: `verify` for the whole history, `check` for one change to the
// repository, `scan` for the content of facts, and the diagnostics of `doctor`.
package audit

import (
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/query"
	"dent8/firewall/remote"
	"dent8/firewall/signing"
	"dent8/firewall/workspace"
)

// An Auditor inspects one clone.
type Auditor struct {
	ws       *workspace.Workspace
	store    *store.Store
	selector *signing.Selector
	filter   *quarantine.Filter
	syncer   *remote.Syncer
	reader   *query.Reader
}

// NewAuditor returns an auditor. It performs no I/O.
func NewAuditor(
	ws *workspace.Workspace, logStore *store.Store, selector *signing.Selector, filter *quarantine.Filter,
	syncer *remote.Syncer, reader *query.Reader,
) *Auditor {
	return &Auditor{ws: ws, store: logStore, selector: selector, filter: filter, syncer: syncer, reader: reader}
}
