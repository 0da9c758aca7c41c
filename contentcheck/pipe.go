package contentcheck

import (
	"bytes"
	"crypto/rand"
	"os"
	"slices"
)

const maxOutputBytes = 1 << 20

type pipe struct {
	reader *os.File
	writer *os.File
}

func (p pipe) close() {
	_ = p.writer.Close()
	_ = p.reader.Close()
}

// writeAndClose writes data and closes the write end. It ignores a broken pipe: a scanner may exit without reading
// its input, and a collector stops reading at the output limit.
func (p pipe) writeAndClose(data []byte) {
	_, _ = p.writer.Write(data)
	_ = p.writer.Close()
}

// A collector reads one output stream of a scanner.
//
// It cannot wait for end of file, because a child process that left the process group can keep the pipe open, and a
// grace period could lose a verdict on a busy machine. Instead, finish writes a random marker to the pipe, which
// follows everything that the scanner wrote.
type collector struct {
	pipe   pipe
	marker []byte
	result chan []byte
}

// startCollector reads from source in a goroutine. It calls onLimit and stops if the output exceeds maxOutputBytes.
func startCollector(source pipe, onLimit func()) *collector {
	c := &collector{pipe: source, marker: []byte(rand.Text()), result: make(chan []byte, 1)}
	go func() {
		output := c.readUntilMarker(onLimit)
		_ = source.reader.Close()
		c.result <- output
	}()
	return c
}

func (c *collector) readUntilMarker(onLimit func()) []byte {
	var output []byte
	for len(output) <= maxOutputBytes+len(c.marker) {
		searchStart := max(0, len(output)-len(c.marker))
		output = slices.Grow(output, 512)
		byteCount, err := c.pipe.reader.Read(output[len(output):cap(output)])
		output = output[:len(output)+byteCount]

		if index := bytes.Index(output[searchStart:], c.marker); index >= 0 {
			return output[:searchStart+index]
		}
		if err != nil {
			return output
		}
	}

	onLimit()
	return output
}

// finish returns the collected output. It must be called once, after the scanner has exited.
func (c *collector) finish() []byte {
	c.pipe.writeAndClose(c.marker)
	return <-c.result
}
