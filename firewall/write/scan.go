package write

import (
	"context"
	"fmt"
	"time"

	"dent8/firewall/fact"
	"dent8/firewall/internal/quarantine"
	"dent8/firewall/ledger"
)

// progressDelay is how long a scan runs before it reports progress.
const progressDelay = time.Second

// scanPendingWrites runs the credential guard, unlocks the keys, assigns the event IDs and runs the scanners. It must
// be called outside all locks, because a passphrase prompt or a scanner can take long. It returns an error only if ctx
// is done, since an interrupted scan is not a verdict.
func (w *Writer) scanPendingWrites(ctx context.Context, prepared *preparedBatch) error {
	prepared.applyStep(checkCredentials)
	if !prepared.options.DryRun {
		prepared.applyStep(func(pending *pendingWrite) error { return pending.signer.Unlock() })
	}
	prepared.applyStep(func(pending *pendingWrite) (err error) {
		pending.encodedClaim, err = ledger.AssignEventID(prepared.logID, pending.parsed.Event)
		return err
	})

	startTime := time.Now()
	scannedCount := 0
	prepared.applyStep(func(pending *pendingWrite) error {
		scannedCount++
		if !pending.parsed.Event.Op.CreatesFact() {
			return nil
		}
		if time.Since(startTime) > progressDelay {
			w.ws.ReportProgress(fmt.Sprintf("scanning: %d of %d proposals", scannedCount, len(prepared.writes)))
		}
		return w.scanEvent(ctx, pending.parsed.Event, prepared.options.skipScanners)
	})
	w.ws.ReportProgress("")
	return ctx.Err()
}

func checkCredentials(pending *pendingWrite) error {
	return quarantine.CheckEventCredentials(pending.parsed.Event)
}

func (w *Writer) scanEvent(ctx context.Context, event *fact.Event, skipScanners bool) error {
	if !skipScanners {
		if err := w.filter.ScanEvent(ctx, event); err != nil {
			return err
		}
	}
	if w.options.Screen == nil {
		return nil
	}
	return w.options.Screen(ctx, event)
}
