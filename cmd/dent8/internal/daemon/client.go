package daemon

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"dent8/firewall"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

// handshakeTimeout limits the wait for a daemon that is suspended, or for a listener that is not a daemon.
const handshakeTimeout = 5 * time.Second

// A client is the client's end of a connection.
type client struct {
	conn   *connection
	status *Status
	// signer is nil for a client that cannot sign.
	signer *write.DelegatedSigner
}

// GetStatus returns the status of the daemon on socketPath, which must serve the repository of fw.
func GetStatus(ctx context.Context, fw *firewall.Firewall, socketPath string) (*Status, error) {
	c, err := connect(ctx, fw, socketPath, nil, handshake{})
	if err != nil {
		return nil, err
	}
	defer c.disconnect()

	return c.status, nil
}

// Write is [firewall.Firewall.Write] through the daemon. isAgent selects the hints for an agent.
func Write(
	ctx context.Context, fw *firewall.Firewall, socketPath string, request firewall.Request, isAgent bool,
) (*write.Result, error) {
	message := &writeMessage{Request: request, Value: request.Value, CiteFrom: request.CiteFrom}

	return fw.Writer.WriteVia(ctx, request, func(signer *write.DelegatedSigner) (*write.Result, error) {
		c, err := connect(ctx, fw, socketPath, signer, handshake{IsAgent: isAgent, SingleWrite: message})
		if err != nil {
			return nil, err
		}
		defer c.disconnect()

		written, err := c.handleMessages(ctx, io.Discard)
		if err != nil && !hasErrorCode(err) {
			return nil, errcode.Errorf(errcode.StoreUnavailable, "the daemon disconnected during the write: %w", err).
				WithHint("`dent8 log` shows whether it was recorded")
		}
		return written, err
	})
}

func hasErrorCode(err error) bool {
	_, ok := errors.AsType[*errcode.Error](err)
	return ok
}

// connect opens a connection. It sends hello after adding the repository of fw and the key of signer, which may be nil.
func connect(
	ctx context.Context, fw *firewall.Firewall, socketPath string, signer *write.DelegatedSigner, hello handshake,
) (*client, error) {
	hello.ProtocolVersion = protocolVersion
	hello.Repository = fw.Workspace.Repo.CommonDir
	hello.WorkTree = fw.Workspace.Repo.WorkTree
	if signer != nil {
		hello.PublicKey = signer.Public.String()
		hello.Source = signer.Source
		hello.IsAgentKey = signer.AgentKey
	}

	var dialer net.Dialer
	socket, err := dialer.DialContext(ctx, "unix", socketPath)
	if err != nil {
		return nil, newConnectError(socketPath, hello, err)
	}

	c := &client{conn: newConnection(socket), signer: signer}
	if err := c.performHandshake(hello); err != nil {
		c.disconnect()
		return nil, newConnectError(socketPath, hello, err)
	}
	return c, nil
}

// newConnectError returns err if it has a code. Otherwise it reports that the daemon is unavailable.
func newConnectError(socketPath string, hello handshake, err error) error {
	if hasErrorCode(err) {
		return err
	}
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		err = opErr.Err // omits the path, which the message already contains
	}

	hint := "start `dent8 daemon serve` outside the sandbox"
	if hello.SingleWrite != nil {
		hint += ", or unset " + SocketVar
	}
	return errcode.Errorf(errcode.StoreUnavailable, "no daemon responds on %s: %w", socketPath, err).
		WithHint("%s", hint)
}

func (c *client) disconnect() {
	c.conn.socket.Close()
}

// performHandshake checks the daemon's user, sends hello, and stores the status in the response.
func (c *client) performHandshake(hello handshake) error {
	socket := c.conn.socket
	if err := checkPeerUser(socket, os.Geteuid()); err != nil {
		return err
	}
	if err := socket.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return err
	}
	if err := c.conn.send(controlMessage{Handshake: &hello}); err != nil {
		return err
	}

	response, _, err := c.conn.receive()
	switch {
	case err != nil:
		return err
	case response != nil && response.Error != nil:
		return response.Error
	case response == nil || response.Status == nil:
		return errors.New("the listener is not a dent8 daemon")
	}

	c.status = response.Status
	return socket.SetDeadline(time.Time{})
}

// handleMessages responds to the daemon's requests and copies its MCP lines to mcpOutput, until the daemon sends a
// result or an error, or disconnects.
func (c *client) handleMessages(ctx context.Context, mcpOutput io.Writer) (*write.Result, error) {
	stopWatchingContext := context.AfterFunc(ctx, c.disconnect)
	defer stopWatchingContext()

	for {
		message, mcpLine, err := c.conn.receive()
		switch {
		case err != nil:
			return nil, err
		case message == nil:
			if _, err := mcpOutput.Write(mcpLine); err != nil {
				return nil, err
			}
		case message.Error != nil:
			return nil, message.Error
		case message.Result != nil:
			return message.Result, nil
		case c.signer != nil:
			go c.handleRequest(ctx, message) // a slow scan must not delay a signature
		}
	}
}

// handleRequest responds to a request to scan or to sign.
func (c *client) handleRequest(ctx context.Context, request *controlMessage) {
	response := controlMessage{ID: request.ID}
	var err error
	if request.ClaimToScan != nil {
		response.Marks, err = c.signer.ScanClaim(ctx, *request.ClaimToScan)
	} else {
		response.Signature, err = c.signer.Sign(ctx, request.PayloadToSign)
	}

	response.Error = errcode.From(err)
	_ = c.conn.send(response) // handleMessages detects a broken connection
}
