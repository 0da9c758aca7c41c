package audit

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"dent8/firewall/citation"
	"dent8/firewall/internal/index"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/firewall/state"
	"dent8/gitstore"
	"dent8/internal/errcode"
)

// A VerifyResult is the outcome of [Auditor.Verify].
type VerifyResult struct {
	result.Header
	OK       bool             `json:"ok"`
	Summary  string           `json:"summary"`
	Findings []result.Finding `json:"findings"`
	Commits  int              `json:"commits"`
}

// Verify audits the log without relying on any cache. It walks the whole history, recomputes every hash, checks every
// signature and grant, folds the events, and compares the outcome with the index.
func (a *Auditor) Verify(ctx context.Context) (*VerifyResult, error) {
	outcome := &VerifyResult{Header: result.NewHeader("verify")}
	err := a.verifyHistory(ctx, outcome)
	if finding, ok := result.ConvertToFinding(err); ok {
		outcome.Findings = append(outcome.Findings, finding)
	} else if err != nil {
		return nil, err
	}

	outcome.OK = len(outcome.Findings) == 0
	outcome.Summary = fmt.Sprintf("verified %d commit(s): no findings", outcome.Commits)
	if !outcome.OK {
		outcome.Status = errcode.StatusIntegrityIssues
		outcome.Summary = fmt.Sprintf("verified %d commit(s): %d finding(s)", outcome.Commits, len(outcome.Findings))
	}
	return outcome, nil
}

// An indexSummary identifies the content of the index file.
type indexSummary struct {
	logID  gitstore.ID
	heads  []gitstore.ID
	digest uint64
}

func (a *Auditor) verifyHistory(ctx context.Context, outcome *VerifyResult) error {
	verdicts, err := a.filter.LoadVerdicts()
	if err != nil {
		return err
	}
	seed := maphash.MakeSeed()
	cached, err := a.store.Read(ctx, func(tx *store.Tx) (indexSummary, error) {
		return indexSummary{logID: tx.LogID, heads: tx.Index.Heads(), digest: tx.Index.Digest(seed)}, nil
	})
	if err != nil {
		return err
	}

	var ineffectiveEvents []result.Finding
	rebuilt := a.store.NewMemoryTx(cached.logID)
	rebuilt.Index.Audit = func(finding index.Finding) {
		ineffectiveEvents = append(ineffectiveEvents, view.NewCommitFinding(finding))
	}

	return rebuilt.Run(func(tx *store.Tx) error {
		for _, head := range cached.heads {
			if err := tx.Ingest(ctx, head); err != nil {
				return err
			}
		}

		checkout := citation.OpenWorkTree(a.ws.Repo)
		defer checkout.Close()
		v := view.New(ctx, a.ws, tx, verdicts, view.Options{Checkout: checkout})
		factFindings := v.ListFactFindings()
		if verdicts.HasPending() {
			a.filter.ScanPending(ctx, verdicts, quarantine.ReadScanTimeout)
			factFindings = v.ListFactFindings()
		}

		slices.SortFunc(ineffectiveEvents, func(a, b result.Finding) int { return cmp.Compare(a.String(), b.String()) })
		outcome.Commits = tx.Index.CommitCount()
		outcome.Findings = slices.Concat(v.ListHistoryFindings(), slices.Compact(ineffectiveEvents), factFindings)
		if tx.Index.Digest(seed) != cached.digest {
			outcome.Findings = append(outcome.Findings, a.deleteIndex())
		}

		if !a.ws.IsAgent() { // the finding remains until a person has seen it
			_ = a.ws.State.Remove(state.Rollback) // on failure it is reported again
		}
		return nil
	})
}

// deleteIndex deletes an index that differs from the log, and returns the finding that reports it.
func (a *Auditor) deleteIndex() result.Finding {
	text := "the index differed from the log; it was deleted, and the next command rebuilds it"
	if err := a.ws.State.Remove(state.Index); err != nil {
		text = "the index differs from the log, and cannot be deleted: " + err.Error()
	}
	return result.Finding{Class: result.FindingIndex, Text: text}
}
