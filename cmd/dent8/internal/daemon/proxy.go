package daemon

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"dent8/cmd/dent8/internal/mcpserver"
	"dent8/firewall"
	"dent8/firewall/write"
)

// A Proxy connects an MCP client to the daemon.
type Proxy struct {
	SocketPath string
	// Signer signs for the client. If it is nil, the client is read-only.
	Signer *write.DelegatedSigner
	// Denial, if Signer is nil, is the reason why the requested key is not available to an agent, or "". The daemon
	// then stores the client's writes in the inbox.
	Denial string
	// Audit makes the daemon record the client's reads of resources.
	Audit bool
}

// Run forwards messages in both directions, until in ends and every call has its response.
func (p Proxy) Run(ctx context.Context, fw *firewall.Firewall, in io.Reader, out io.Writer) error {
	hello := handshake{IsAgent: true, Audit: p.Audit && p.Denial == "", Denial: p.Denial}
	c, err := connect(ctx, fw, p.SocketPath, p.Signer, hello)
	if err != nil {
		return err
	}
	defer c.disconnect()

	var hasInputEnded atomic.Bool
	go func() {
		forwardLines(bufio.NewReader(in), c.conn.socket)
		hasInputEnded.Store(true)
		// The socket stays open, because pending calls may still need signatures.
		_ = c.conn.send(controlMessage{EndOfInput: true})
	}()

	_, err = c.handleMessages(ctx, out)
	if errors.Is(err, io.EOF) && hasInputEnded.Load() {
		return nil
	}
	return fmt.Errorf("the connection to the daemon ended: %w", err)
}

// forwardLines copies the lines of in to socket. It replaces a line that is too long, or that starts with
// controlPrefix, with one that the MCP server rejects.
func forwardLines(in *bufio.Reader, socket io.Writer) {
	const invalidMessage = "{}"

	for {
		line, err := mcpserver.ReadLine(in)
		isTooLong := errors.Is(err, mcpserver.ErrMessageTooLong) || len(line) >= mcpserver.MaxMessageBytes
		if err != nil && !isTooLong {
			return
		}

		if isTooLong || bytes.HasPrefix(line, []byte(controlPrefix)) {
			line = []byte(invalidMessage)
		}
		_, _ = socket.Write(append(line, '\n')) // handleMessages detects a broken connection
	}
}
