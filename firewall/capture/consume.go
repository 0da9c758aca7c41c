package capture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dent8/firewall/config"
	"dent8/firewall/proposal/inbox"
	"dent8/firewall/query"
	"dent8/firewall/state"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/gitstore"
)

// A consumer captures and removes the claims of one queue.
type consumer struct {
	ws        *workspace.Workspace
	reader    *query.Reader
	submitter *submitter
	queuePath string
	// preservedTexts are the failed lines that were preserved already. A line can occur twice after a crash.
	preservedTexts map[string]bool
}

func (c *Capturer) consumeQueue(ctx context.Context, s *submitter, queuePath string) error {
	if !HasPendingLines(queuePath) {
		return nil
	}

	var tracked trackedQueues
	if s.origin == workspace.OriginAgent {
		var err error
		if tracked, err = listTrackedQueues(ctx, c.ws, getQueueWorkTree(queuePath)); err != nil {
			return err
		}
	}
	// An empty batch fails if no write could succeed. The queue then stays unchanged.
	if _, err := s.writer.WriteAll(ctx, write.Batch{Origin: s.origin}); err != nil {
		return err
	}

	lock, err := c.ws.State.Lock(ctx, state.CaptureLock, true, state.WriteLockTimeout)
	if err != nil {
		return err
	}
	defer lock.Unlock()

	queueConsumer := &consumer{
		ws:             c.ws,
		reader:         c.reader,
		submitter:      s,
		queuePath:      queuePath,
		preservedTexts: map[string]bool{},
	}
	return queueConsumer.consumeUntracked(ctx, tracked)
}

// consumeUntracked captures the queue and its claims, except for tracked files, which it reports as an error.
func (c *consumer) consumeUntracked(ctx context.Context, tracked trackedQueues) error {
	removeOrphanedJournals(c.ws.State, filepath.Dir(c.queuePath))

	trackedErr := tracked.checkPath(c.queuePath)
	if trackedErr == nil {
		if err := claimQueue(c.ws.State, c.queuePath); err != nil {
			return err
		}
	}

	for _, claimPath := range listClaims(c.queuePath) {
		if err := tracked.checkPath(claimPath); err != nil {
			trackedErr = err
			continue
		}
		// A claim that this clone did not create may have arrived with the repository.
		j := openJournal(c.ws.State, claimPath)
		if !j.exists() && c.submitter.origin != workspace.OriginAgent {
			continue
		}
		if err := c.drainClaim(ctx, j); err != nil {
			return fmt.Errorf("%w (the remaining lines are in %s; the next capture resumes there)", err, claimPath)
		}
	}
	return trackedErr
}

// drainClaim captures a claim, and removes it once no process can append to it.
func (c *consumer) drainClaim(ctx context.Context, j journal) error {
	const (
		maxAttempts = 4
		// retryDelay lets a process that opened the queue just before the rename finish its append.
		retryDelay = 5 * time.Millisecond
	)

	lineCount, err := c.countCapturedLines(ctx, j)
	if err != nil {
		return err
	}
	for attempt := range maxAttempts {
		time.Sleep(time.Duration(attempt) * retryDelay)

		var isComplete bool
		lineCount, isComplete, err = c.readClaim(ctx, j, lineCount)
		if err != nil {
			return err
		}
		if isComplete {
			return removeClaim(j)
		}
	}
	return nil
}

func (c *consumer) countCapturedLines(ctx context.Context, j journal) (int, error) {
	p, err := j.readProgress()
	if err != nil || p == (progress{}) {
		return 0, err
	}

	isCommitted, err := c.reader.HasCommit(ctx, p.tip)
	if isCommitted {
		return p.linesAfterBatch, nil
	}
	return p.linesBeforeBatch, err
}

// readClaim captures the lines after skippedLineCount. isComplete is true if the claim cannot grow any more.
func (c *consumer) readClaim(
	ctx context.Context, j journal, skippedLineCount int,
) (lineCount int, isComplete bool, err error) {
	file, err := os.Open(j.claimPath)
	if err != nil {
		return 0, false, err
	}
	defer file.Close()

	infoBefore, err := file.Stat()
	if err != nil {
		return 0, false, err
	}
	pass := readPass{skippedLineCount: skippedLineCount, isGrowing: hasWriter(file)}
	pass.beforeCommit = func(records []*record, tip gitstore.ID) error {
		if err := c.preserveFailures(ctx, j.claimPath, records); err != nil {
			return err
		}
		return j.writeProgress(progress{
			linesBeforeBatch: records[0].firstLine - 1,
			linesAfterBatch:  records[len(records)-1].lastLine,
			tip:              tip,
		})
	}

	lineCount, err = c.submitter.submitAll(ctx, file, pass)
	if err != nil || pass.isGrowing || hasWriter(file) {
		return lineCount, false, err
	}
	infoAfter, err := file.Stat()
	if err != nil {
		return lineCount, false, err
	}
	return lineCount, infoAfter.Size() == infoBefore.Size(), nil
}

// preserveFailures copies the failed records to the inbox or back to the queue, so that they outlive the claim.
func (c *consumer) preserveFailures(ctx context.Context, claimPath string, records []*record) error {
	var failures []*record
	for _, r := range records {
		switch {
		case r.isOversized:
			if err := preserveOversizedClaim(claimPath, r); err != nil {
				return err
			}
		case !r.outcome.Accepted && !c.preservedTexts[r.text]:
			c.preservedTexts[r.text] = true
			failures = append(failures, r)
		}
	}

	switch {
	case len(failures) == 0:
		return nil
	case c.submitter.options.KeepFailed:
		return appendRecords(c.queuePath, failures)
	}

	items := make([]inbox.Item, len(failures))
	for i, r := range failures {
		items[i] = inbox.Item{Proposal: r.text, Code: r.outcome.Code, Message: r.outcome.Message, At: c.ws.Now()}
	}
	c.submitter.result.Inboxed += len(items)
	return inbox.Add(ctx, c.ws.State, items)
}

// preserveOversizedClaim keeps the whole claim under another name, because the line of r is too long to copy.
func preserveOversizedClaim(claimPath string, r *record) error {
	preservedPath := strings.TrimSuffix(claimPath, config.ClaimSuffix) + ".oversized"
	if err := os.Link(claimPath, preservedPath); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	r.outcome.Hint = "the file that contains the line is kept as " + preservedPath
	return nil
}

func appendRecords(queuePath string, records []*record) error {
	var text strings.Builder
	for _, r := range records {
		text.WriteString(r.text + "\n")
	}

	queue, err := os.OpenFile(queuePath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = queue.WriteString(text.String())
	return errors.Join(err, queue.Sync(), queue.Close())
}
