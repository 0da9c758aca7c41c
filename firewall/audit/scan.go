package audit

import (
	"context"
	"errors"
	"fmt"

	"dent8/contentcheck"
	"dent8/firewall/belief"
	"dent8/firewall/citation"
	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/internal/store"
	"dent8/firewall/internal/view"
	"dent8/firewall/result"
	"dent8/internal/errcode"
	"dent8/internal/primitive"
)

// A ScanResult is the outcome of [Auditor.Scan].
type ScanResult struct {
	result.Header
	Scanned     int              `json:"scanned"`
	Quarantined int              `json:"held"`
	Flagged     int              `json:"flagged"`
	Findings    []result.Finding `json:"findings"`
}

// Scan runs the configured scanners on every open fact, including those of this clone. A rejected fact is quarantined
// and a tainted one flagged, in this clone only. The log does not change.
func (a *Auditor) Scan(ctx context.Context) (*ScanResult, error) {
	if _, err := a.filter.ListScanners(); err != nil {
		return nil, err
	}
	verdicts, err := a.filter.LoadVerdicts()
	if err != nil {
		return nil, err
	}
	if !verdicts.HasScanner() {
		return nil, errcode.Errorf(errcode.InvalidArgument, "no scanner is configured").
			WithHint("set DENT8_CONTENT_CHECK, or [scanner] in your own config; see docs/scanners.md")
	}
	if err := a.filter.ScanOpenFacts(ctx, a.store, verdicts, quarantine.AllFacts); err != nil {
		return nil, err
	}

	checkout := citation.OpenWorkTree(a.ws.Repo)
	defer checkout.Close()
	return a.store.Read(ctx, func(tx *store.Tx) (*ScanResult, error) {
		outcome := &ScanResult{Header: result.NewHeader("scan")}
		v := view.New(ctx, a.ws, tx, verdicts, view.Options{Checkout: checkout})
		for stream := range tx.Index.OpenStreams(nil) {
			for _, f := range stream.Open {
				outcome.Scanned++
				if !v.Quarantine.Check(&f.Event).IsClean() {
					outcome.addFact(v.Describe(view.StreamValue{Stream: stream, Fact: f, Freshness: belief.Fresh}))
				}
			}
		}

		outcome.Message = fmt.Sprintf("scanned %d open fact(s): %d held, %d flagged",
			outcome.Scanned, outcome.Quarantined, outcome.Flagged)
		return outcome, nil
	})
}

func (r *ScanResult) addFact(f *result.Fact) {
	r.Status = errcode.StatusIntegrityIssues
	if f.QuarantineReason != "" {
		r.Quarantined++
	} else {
		r.Flagged++
	}

	for _, finding := range f.ListFindings() {
		if finding.Class == result.FindingHeld || finding.Class == result.FindingContentFlagged {
			r.Findings = append(r.Findings, finding)
		}
	}
}

// TestScanners submits a harmless fact to each scanner, and returns their programs. The error describes the first
// scanner that fails or rejects it.
func (a *Auditor) TestScanners(ctx context.Context) (programs []string, err error) {
	scanners, err := a.filter.ListScanners()
	candidate := quarantine.NewCandidate(&fact.Event{
		Subject:   primitive.Subject{Kind: "repo", Key: "app"},
		Predicate: "test_command",
		Value:     fact.Text("make test"),
		Authority: primitive.Low,
		Source:    primitive.SourceAgent,
	})

	for _, scanner := range scanners {
		programs = append(programs, scanner.Argv[0])
		switch outcome := scanner.Scan(ctx, candidate); {
		case err != nil:
		case outcome.Failed:
			err = errors.New(outcome.Reason)
		case outcome.Verdict == contentcheck.Reject:
			err = fmt.Errorf("%s rejects a harmless fact: %s", scanner.Argv[0], outcome.Reason)
		}
	}
	return programs, err
}
