package daemon

import (
	"context"
	"io"
	"os"
	"slices"

	"dent8/cmd/dent8/internal/mcpserver"
	"dent8/firewall"
	"dent8/firewall/result"
	"dent8/firewall/signing"
	"dent8/gitstore"
	"dent8/identity/key"
	"dent8/internal/errcode"
)

// A session is the daemon's end of a connection.
type session struct {
	server Server
	conn   *connection
	// hello is the zero value for a client that uses only MCP.
	hello  handshake
	signer *remoteSigner
}

func newSession(server Server, conn *connection) *session {
	return &session{server: server, conn: conn, signer: newRemoteSigner(conn)}
}

// serve handles the optional handshake, and then either one write or an MCP session.
func (s *session) serve(ctx context.Context) error {
	if err := checkPeerUser(s.conn.socket, os.Geteuid()); err != nil {
		return err
	}

	firstMessage, firstMCPLine, err := s.conn.receive()
	if err != nil {
		return err
	}
	if firstMessage != nil {
		if err := s.acceptHandshake(firstMessage.Handshake); err != nil {
			return err
		}
	}

	mcpReader, mcpWriter := io.Pipe()
	defer mcpReader.Close()
	go s.dispatchMessages(firstMCPLine, mcpWriter)

	canSign := s.signer.publicKey != nil
	if s.hello.SingleWrite != nil && canSign {
		return s.serveSingleWrite(ctx, s.hello.SingleWrite)
	}
	return mcpserver.Serve(ctx, mcpReader, s.conn.socket, mcpserver.Options{
		Version:  s.server.Version,
		Open:     func() (*firewall.Firewall, error) { return s.openFirewall(firewall.Agent) },
		ReadOnly: !canSign && s.hello.Denial == "",
		Audit:    s.hello.Audit && mcpserver.IsAuditEnabled(s.server.Options.Env),
		Warn:     s.server.Options.Warn,
	})
}

// acceptHandshake validates and stores hello, and responds with the daemon's status.
func (s *session) acceptHandshake(hello *handshake) error {
	if hello == nil || hello.ProtocolVersion != protocolVersion {
		const format = "the daemon is dent8 %s, and does not support this client's protocol version"
		return errcode.Errorf(errcode.UpgradeRequired, format, s.server.Version).
			WithHint("restart the daemon with the client's version")
	}

	fw, err := firewall.Open(s.server.Options)
	if err != nil {
		return err
	}
	if err := s.checkRepository(fw.Workspace.Repo, hello); err != nil {
		return err
	}

	s.hello = *hello
	if hello.PublicKey != "" {
		publicKey, err := key.ParsePublic(hello.PublicKey)
		if err != nil {
			return errcode.Errorf(errcode.IdentityRejected, "cannot parse the client's public key: %w", err)
		}
		s.signer.publicKey = publicKey
	}

	return s.conn.send(controlMessage{Status: &Status{
		Header:     result.NewHeader("daemon status"),
		Socket:     s.server.SocketPath,
		Repository: fw.Workspace.Repo.CommonDir,
		PID:        os.Getpid(),
		Version:    s.server.Version,
		HasScanner: fw.Writer.HasScanner(),
	}})
}

// checkRepository returns an error unless hello specifies repo and one of its work trees.
func (s *session) checkRepository(repo *gitstore.Repo, hello *handshake) error {
	workTrees, err := repo.ListWorkTrees()
	if err != nil {
		return err
	}

	isKnownWorkTree := hello.WorkTree == repo.WorkTree || slices.Contains(workTrees, hello.WorkTree)
	if hello.Repository == repo.CommonDir && isKnownWorkTree {
		return nil
	}

	const format = "the daemon on %s serves another repository, %s"
	return errcode.Errorf(errcode.LogMismatch, format, s.server.SocketPath, repo.CommonDir).
		WithHint("start a daemon in this repository, or unset %s", SocketVar)
}

func (s *session) serveSingleWrite(ctx context.Context, message *writeMessage) error {
	caller := firewall.Script
	if s.hello.IsAgent {
		caller = firewall.Agent
	}
	fw, err := s.openFirewall(caller)
	if err != nil {
		return err
	}

	request := message.Request
	request.Value = message.Value
	request.CiteFrom = message.CiteFrom

	written, _ := fw.Write(ctx, request) // the result contains any error
	return s.conn.send(controlMessage{Result: written})
}

// openFirewall opens the firewall with the daemon's environment, and with the client's key and work tree.
func (s *session) openFirewall(caller firewall.Caller) (*firewall.Firewall, error) {
	options := firewall.Options{
		Dir:    s.server.Options.Dir,
		Env:    s.server.Options.Env,
		Warn:   s.server.Options.Warn,
		Caller: caller,
		As:     s.hello.Source,
		Signer: s.signer,
		Screen: s.signer.scanEvent,
	}
	if s.hello.IsAgentKey {
		options.Signer = signing.MarkAsAgentKey(s.signer)
	}
	if s.hello.Denial != "" {
		options.Signer = signing.NewDeniedSigner(s.hello.Denial)
	}

	fw, err := firewall.Open(options)
	if err != nil || s.hello.WorkTree == "" {
		return fw, err
	}
	return fw.ForWorkTree(s.hello.WorkTree)
}

// dispatchMessages reads the connection until it fails. It writes firstMCPLine, which may be nil, and all later MCP
// lines to mcpWriter, and delivers responses to the signer. Writes to mcpWriter fail only after the session has ended.
func (s *session) dispatchMessages(firstMCPLine []byte, mcpWriter io.WriteCloser) {
	defer close(s.signer.disconnected)
	defer mcpWriter.Close()

	if firstMCPLine != nil {
		_, _ = mcpWriter.Write(firstMCPLine)
	}

	for {
		message, mcpLine, err := s.conn.receive()
		switch {
		case err != nil:
			return
		case message == nil:
			_, _ = mcpWriter.Write(mcpLine)
		case message.EndOfInput:
			mcpWriter.Close()
		default:
			s.signer.deliverResponse(message)
		}
	}
}
