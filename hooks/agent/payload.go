package agent

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"time"

	"dent8/internal/agenthost"
	"dent8/internal/fsutil"
)

const (
	maxPayloadBytes = 32 << 20
	// stdinIdleTimeout is the longest that one read of the payload may block. Hosts write the payload immediately.
	stdinIdleTimeout = 500 * time.Millisecond
)

var (
	errPayloadTooLarge  = errors.New("stdin exceeds the size limit")
	errPayloadNotObject = errors.New("stdin is not a JSON object")
	errStdinTimeout     = errors.New("timed out reading stdin")
)

// readPayload reads one JSON object, and does not wait for the end of the input after it. It returns a nil payload for
// empty input.
func readPayload(input io.Reader) (agenthost.Payload, error) {
	limited := &io.LimitedReader{R: input, N: maxPayloadBytes}
	reader := bufio.NewReader(fsutil.NewTextReader(limited))
	skipByteOrderMarks(reader) // Cursor on Windows sends a second one

	var value any
	err := json.UnmarshalDecode(jsontext.NewDecoder(reader, agenthost.PayloadOptions()), &value)
	object, isObject := value.(map[string]any)

	switch {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil && limited.N == 0:
		return nil, fmt.Errorf("%w of %d MiB", errPayloadTooLarge, maxPayloadBytes>>20)
	case err != nil || !isObject: // the decoder's error would quote the input
		return nil, errPayloadNotObject
	}
	return object, nil
}

func skipByteOrderMarks(reader *bufio.Reader) {
	for {
		char, _, err := reader.ReadRune()
		if err != nil || char != '\ufeff' {
			_ = reader.UnreadRune() // fails only if nothing was read
			return
		}
	}
}

// An idleTimeoutReader signals on timedOut when a read blocks for longer than stdinIdleTimeout. A read cannot be
// canceled, so that call never returns, and the receiver of the signal must continue in another goroutine.
type idleTimeoutReader struct {
	reader   io.Reader
	timedOut chan<- struct{}
}

func (r *idleTimeoutReader) Read(buffer []byte) (int, error) {
	timer := time.AfterFunc(stdinIdleTimeout, func() { r.timedOut <- struct{}{} })
	byteCount, err := r.reader.Read(buffer)
	if !timer.Stop() {
		select {} // another goroutine has taken over
	}
	return byteCount, err
}
