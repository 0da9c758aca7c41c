// Package rustlog reads memory.jsonl, the event log of the Rust dent8, and replays it to obtain the believed facts.
//
// A log with an invalid line yields no facts, because that line may be a retraction. Signatures and the hash chain
// are not verified: a fact's source and authority are only what the file claims.
package rustlog

import (
	"bufio"
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"

	"dent8/firewall/fact"
	"dent8/internal/errcode"
	"dent8/internal/fsutil"
	"dent8/internal/primitive"
)

const (
	maxLineBytes      = 16 << 20
	maxReportedErrors = 10
)

// A Fact is a fact that the log has not superseded, retracted or expired.
type Fact struct {
	// Line is the 1-based line of the assertion.
	Line int
	// ID and Source have the Rust dent8's spelling.
	ID     string
	Source string
	Name   primitive.Name
	Value  fact.Value
	// Authority is low if the log specifies unknown.
	Authority  primitive.Level
	RecordedAt primitive.Time
	// ValidFrom and ValidTo are the validity period, which may be over. A TTL is converted to its expiry time, so that
	// importing the fact does not restart it.
	ValidFrom primitive.Time
	ValidTo   primitive.Time
	Evidence  []fact.Evidence
	// Contested is true if a believed fact contradicts this one, and Rival if this one contradicts a believed fact.
	Contested bool
	Rival     bool
	// Basis is the ID of the fact from which this one derives, or "".
	Basis string
	// Tainted is true if the fact derives, at any depth, from a retracted or expired fact.
	Tainted bool
	// Flagged is true if a scanner flagged the fact.
	Flagged bool
}

// A Skip is a believed fact that dent8 cannot store.
type Skip struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// A Log is the result of replaying a memory.jsonl.
type Log struct {
	// Facts are in import order: as asserted, but with rivals last.
	Facts   []Fact
	Skipped []Skip
	// Closed is the number of facts that are no longer believed.
	Closed int
}

// A LineError reports an invalid line.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string {
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

func (e *LineError) Unwrap() error {
	return e.Err
}

// IsLog reports whether the first non-blank line of content is an event of the Rust dent8.
func IsLog(content []byte) bool {
	scanner := newLineScanner(bytes.NewReader(content))
	for scanner.Scan() {
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			continue
		}

		var header struct {
			EventID string `json:"event_id"`
		}
		return json.Unmarshal(line, &header) == nil && header.EventID != ""
	}
	return false
}

func newLineScanner(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(fsutil.NewTextReader(r))
	scanner.Buffer(nil, maxLineBytes)
	return scanner
}

// Read replays a log. If lines are invalid, the error wraps a [LineError] for each of the first ten.
func Read(r io.Reader) (*Log, error) {
	facts := factStates{}
	var lineErrors []error
	scanner := newLineScanner(r)
	lineNumber := 0
	for len(lineErrors) < maxReportedErrors && scanner.Scan() {
		lineNumber++
		line := bytes.TrimSpace(scanner.Bytes())
		if len(line) == 0 {
			continue
		}
		if err := facts.applyLine(lineNumber, line); err != nil {
			lineErrors = append(lineErrors, &LineError{Line: lineNumber, Err: err})
		}
	}

	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		cause := fmt.Errorf("the line exceeds the limit of %d MiB", maxLineBytes>>20)
		return nil, errcode.Errorf(errcode.LimitExceeded, "%w", &LineError{Line: lineNumber + 1, Err: cause})
	case err != nil:
		return nil, err
	case len(lineErrors) > 0:
		return nil, joinLineErrors(lineErrors)
	}
	return facts.buildLog(), nil
}

// joinLineErrors combines errors into one message without line breaks.
func joinLineErrors(lineErrors []error) error {
	joined := lineErrors[0]
	for _, err := range lineErrors[1:] {
		joined = fmt.Errorf("%w; %w", joined, err)
	}
	return errcode.Errorf(errcode.InvalidArgument, "%w", joined).
		WithHint("each line must be one JSON event; repair or delete the invalid lines in a copy, and import the copy")
}
