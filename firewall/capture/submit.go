package capture

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"dent8/firewall/proposal"
	"dent8/firewall/result"
	"dent8/firewall/workspace"
	"dent8/firewall/write"
	"dent8/gitstore"
)

const (
	maxBatchRecords = 10000
	maxBatchBytes   = 16 << 20
	// targetBatchDuration bounds the work that is lost if a host kills a hook while scanners run.
	targetBatchDuration = 100 * time.Millisecond
)

// A submitter writes records in batches and accumulates their outcomes.
type submitter struct {
	writer  *write.Writer
	options Options
	origin  workspace.Origin
	result  *Result
}

// A readPass describes one read of a file.
type readPass struct {
	// skippedLineCount is the number of lines that an earlier pass has submitted.
	skippedLineCount int
	// isGrowing is true if another process may still be writing the last line.
	isGrowing bool
	// beforeCommit, if set, receives the decided records of each batch just before the ref moves to tip.
	beforeCommit func(records []*record, tip gitstore.ID) error
}

// submitAll submits the records of input. It returns the number of the last line that it read.
func (s *submitter) submitAll(ctx context.Context, input io.Reader, pass readPass) (int, error) {
	isTimeBounded := s.options.Consume && s.writer.HasScanner()
	batchLimit := maxBatchRecords
	if isTimeBounded {
		batchLimit = 1
	}

	var batch []*record
	batchBytes := 0
	lastLine := pass.skippedLineCount
	for next, err := range readRecords(input, pass.isGrowing) {
		if err != nil {
			return lastLine, err
		}
		if next.firstLine <= pass.skippedLineCount {
			continue
		}

		batch = append(batch, next)
		batchBytes += len(next.text)
		lastLine = next.lastLine
		if len(batch) < batchLimit && batchBytes <= maxBatchBytes {
			continue
		}

		startTime := time.Now()
		if err := s.submitBatch(ctx, batch, pass); err != nil {
			return lastLine, err
		}
		batch = nil
		batchBytes = 0
		if isTimeBounded {
			batchLimit = adjustBatchLimit(batchLimit, time.Since(startTime))
		}
	}
	return lastLine, s.submitBatch(ctx, batch, pass)
}

func adjustBatchLimit(limit int, lastDuration time.Duration) int {
	if lastDuration < targetBatchDuration {
		return min(2*limit, maxBatchRecords)
	}
	return max(limit/2, 1)
}

func (s *submitter) submitBatch(ctx context.Context, records []*record, pass readPass) error {
	// Splitting after batching keeps a line in one batch, because the journal counts lines.
	records = splitRecords(records)
	if len(records) == 0 {
		return nil
	}

	batch := write.Batch{Origin: s.origin, SkipInbox: s.options.Consume}
	var validRecords []*record
	for _, r := range records {
		request, err := s.decodeRequest(r)
		if err != nil {
			r.outcome = &write.Result{Header: *result.NewFailure("capture", err)}
			continue
		}
		batch.Requests = append(batch.Requests, request)
		validRecords = append(validRecords, r)
	}

	batch.Prepared = func(outcomes []*write.Result, tip gitstore.ID) error {
		for i, r := range validRecords {
			r.outcome = outcomes[i]
		}
		if pass.beforeCommit == nil {
			return nil
		}
		return pass.beforeCommit(records, tip)
	}
	if _, err := s.writer.WriteAll(ctx, batch); err != nil {
		if s.result.Total == 0 {
			return err
		}
		return fmt.Errorf("capture failed at line %d; the lines before it were captured: %w", records[0].firstLine, err)
	}

	for _, r := range records {
		s.result.Add(r.firstLine, r.outcome)
	}
	return nil
}

func (s *submitter) decodeRequest(r *record) (proposal.Request, error) {
	if r.isOversized {
		return proposal.Request{}, proposal.NewLineTooLongError()
	}

	request, err := proposal.Decode([]byte(r.text))
	request.Authority = cmp.Or(request.Authority, s.options.Authority)
	request.Source = cmp.Or(request.Source, s.options.Source)
	return request, err
}
