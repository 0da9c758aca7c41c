package agent

import (
	"context"
	"path/filepath"
	"time"

	"dent8/firewall"
	"dent8/firewall/capture"
	"dent8/firewall/config"
)

// flushTimeout limits the wait for a lock. Proposals that are not submitted in time remain queued.
const flushTimeout = 2 * time.Second

// handleFlush submits the queued proposals. The event has no response, so refusals are stored for the next event.
func (h Hook) handleFlush(ctx context.Context, req request) error {
	fw, err := h.openFirewall(req.directory)
	if err != nil {
		return err
	}

	// A slow scanner needs the whole hookTimeout. With less, no proposal might ever be submitted.
	timeout := flushTimeout
	if fw.Writer.HasScanner() {
		timeout = hookTimeout
	}
	notices, err := h.flushQueues(ctx, fw, timeout)
	if len(notices) == 0 {
		return err
	}

	record := h.openSession(ctx, req)
	record.AddNotices(notices)
	h.warnOnError(record.Close())
	return err
}

// flushOwnQueue submits the queued proposals if the agent's work tree has any, and stores the notices for the feedback.
func (d *delivery) flushOwnQueue(ctx context.Context) error {
	if !capture.HasPendingLines(filepath.Join(d.req.repo.WorkTree, config.QueuePath)) {
		return nil
	}

	notices, err := d.hook.flushQueues(ctx, d.fw, flushTimeout)
	d.session.AddNotices(notices)
	return err
}

// flushQueues submits the queued proposals of every work tree, and warns if any is rejected or invalid. It returns the
// notices for those of the work tree of fw.
func (h Hook) flushQueues(ctx context.Context, fw *firewall.Firewall, timeout time.Duration) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	outcome, err := fw.Capturer.FlushQueues(ctx)
	if outcome.Rejected+outcome.Invalid > 0 {
		h.Warn(outcome.Message + "; see `dent8 review`")
	}

	var notices []string
	for _, line := range outcome.Results {
		if notice := formatProposalNotice(line); notice != "" && !line.IsFromOtherWorkTree {
			notices = append(notices, notice)
		}
	}
	return notices, err
}
