package quarantine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dent8/firewall/fact"
	"dent8/firewall/internal/store"
	"dent8/firewall/state"
	"dent8/internal/primitive"
)

// ReadScanTimeout is how long a read may spend on facts that this clone has not scanned yet.
const ReadScanTimeout = 2 * time.Second

// saveInterval is how often a long scan saves its verdicts, so that killing it loses little work.
const saveInterval = time.Second

// ScanPending scans the pending facts of verdicts, highest authority first, and saves the results. It starts no
// further scan after timeout, unless that is 0. Call it outside any transaction.
func (f *Filter) ScanPending(ctx context.Context, verdicts *Verdicts, timeout time.Duration) {
	events := slices.SortedFunc(maps.Values(verdicts.pending), func(a, b *fact.Event) int {
		return cmp.Or(cmp.Compare(b.Authority, a.Authority), a.ID.Compare(b.ID))
	})
	clear(verdicts.pending)

	var unsavedLines strings.Builder
	startTime := time.Now()
	saveTime := startTime
	for i, event := range events {
		if timeout > 0 && time.Since(startTime) > timeout {
			break
		}
		unsavedLines.WriteString(f.scanStoredEvent(ctx, verdicts, event))

		if time.Since(saveTime) > saveInterval {
			f.appendVerdicts(ctx, unsavedLines.String())
			unsavedLines.Reset()
			saveTime = time.Now()
			f.ws.ReportProgress(fmt.Sprintf("scanning: %d of %d facts", i+1, len(events)))
		}
	}

	f.ws.ReportProgress("")
	f.appendVerdicts(ctx, unsavedLines.String())
}

// scanStoredEvent adds the verdict of each scanner to verdicts, and returns the lines to save. Failures are not saved.
func (f *Filter) scanStoredEvent(ctx context.Context, verdicts *Verdicts, event *fact.Event) string {
	withMarks := *event
	withMarks.Evidence = slices.Concat(event.Evidence, event.Marks) // another clone wrote the marks too
	candidate := NewCandidate(&withMarks)

	var lines strings.Builder
	for i, scanner := range verdicts.scanners {
		outcome := scanner.Scan(ctx, candidate)
		if ctx.Err() != nil {
			break
		}

		k := verdictKey{scannerID: verdicts.scannerIDs[i], eventHash: event.Hash}
		verdicts.results[k] = outcome
		if outcome.Failed {
			f.ws.Warnf("%s", outcome.Reason)
		} else {
			lines.WriteString(formatVerdict(k, outcome))
		}
	}
	return lines.String()
}

func (f *Filter) appendVerdicts(ctx context.Context, lines string) {
	if lines == "" {
		return
	}
	err := f.ws.State.Edit(context.WithoutCancel(ctx), state.Verdicts, func(old string) (string, error) {
		return old + lines, nil
	})
	if err != nil {
		f.ws.Warnf("the scanner's verdicts were not saved: %v", err)
	}
}

// A Selection specifies which open facts [Filter.ScanOpenFacts] scans.
type Selection int

// The selections.
const (
	UnscannedFacts Selection = iota
	AllFacts
)

// ScanOpenFacts scans the selected open facts of logStore without a timeout. It then compacts the verdict cache.
func (f *Filter) ScanOpenFacts(
	ctx context.Context, logStore *store.Store, verdicts *Verdicts, selection Selection,
) error {
	if !verdicts.HasScanner() {
		return nil
	}

	openHashes, err := logStore.Read(ctx, func(tx *store.Tx) (map[primitive.Hash]bool, error) {
		hashes := map[primitive.Hash]bool{}
		for stream := range tx.Index.OpenStreams(nil) {
			for _, open := range stream.Open {
				hashes[open.Hash] = true
				if selection == AllFacts && open.Credential == "" {
					verdicts.pending[open.Hash] = &open.Event
				}
				verdicts.Check(&open.Event)
			}
		}
		return hashes, nil
	})
	if err != nil {
		return err
	}

	f.ScanPending(ctx, verdicts, 0)
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.compactVerdicts(ctx, openHashes, len(verdicts.scannerIDs))
}

// compactVerdicts removes the verdicts of closed facts once they are the majority, because every read loads the file.
func (f *Filter) compactVerdicts(ctx context.Context, openHashes map[primitive.Hash]bool, scannerCount int) error {
	const minLineCount = 100

	return f.ws.State.Edit(ctx, state.Verdicts, func(old string) (string, error) {
		if strings.Count(old, "\n") <= 2*scannerCount*len(openHashes)+minLineCount {
			return old, nil
		}

		var kept strings.Builder
		for k, outcome := range parseVerdicts(old) {
			if openHashes[k.eventHash] {
				kept.WriteString(formatVerdict(k, outcome))
			}
		}
		return kept.String(), nil
	})
}
