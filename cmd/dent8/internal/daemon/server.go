package daemon

import (
	"context"
	"net"
	"time"

	"dent8/firewall"
	"dent8/internal/errcode"
)

// acceptRetryDelay is the wait after a failure to accept a connection, such as exhausted file descriptors.
const acceptRetryDelay = time.Second

// A Server is a daemon for one repository and all its work trees.
type Server struct {
	// Options open the firewall. The fields that concern keys are ignored.
	Options    firewall.Options
	SocketPath string
	Version    string
}

// Serve accepts connections until ctx is done. It calls onReady once clients can connect.
func (s Server) Serve(ctx context.Context, onReady func()) error {
	listener, lock, err := listenExclusively(s.SocketPath)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	defer listener.Close()

	stopWatchingContext := context.AfterFunc(ctx, func() { listener.Close() })
	defer stopWatchingContext()
	onReady()

	for {
		socket, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			s.Options.Warn(err.Error())
			time.Sleep(acceptRetryDelay)
			continue
		}
		go s.serveConnection(ctx, socket)
	}
}

func (s Server) serveConnection(ctx context.Context, socket net.Conn) {
	defer socket.Close()

	conn := newConnection(socket)
	if err := newSession(s, conn).serve(ctx); err != nil {
		_ = conn.send(controlMessage{Error: errcode.From(err)}) // the client may have disconnected
	}
}
