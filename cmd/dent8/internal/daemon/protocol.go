// Package daemon serves the firewall on a Unix socket, for agents whose sandbox cannot write to the git directory.
//
// Only processes of the same user can connect. The daemon has no key and runs no command that a client specifies: on
// request, a client signs and scans for itself, and the daemon's own scanners run as well. A client that uses only MCP
// is read-only.
//
// The daemon does not isolate that user's processes from each other, and only its own scanners determine what a client
// may read.
package daemon

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net"
	"slices"

	"dent8/cmd/dent8/internal/mcpserver"
	"dent8/firewall"
	"dent8/firewall/fact"
	"dent8/firewall/result"
	"dent8/firewall/write"
	"dent8/internal/errcode"
)

// controlPrefix starts each line that contains a controlMessage. All other lines on the socket are MCP messages.
const controlPrefix = "dent8 "

// protocolVersion changes whenever the encoding of controlMessage does.
const protocolVersion = 1

// A controlMessage is a message between a client and the daemon that is not part of MCP.
type controlMessage struct {
	// Handshake is the client's first message. EndOfInput reports the end of the client's MCP input.
	Handshake  *handshake `json:"hello,omitzero"`
	EndOfInput bool       `json:"end,omitzero"`

	// Status is the response to a handshake, and Result the response to its single write.
	Status *Status       `json:"status,omitzero"`
	Result *write.Result `json:"result,omitzero"`

	// A request of the daemon has ClaimToScan or PayloadToSign. The response has the same ID, and Marks or Signature.
	ID            int64           `json:"id,omitzero"`
	ClaimToScan   *fact.Claim     `json:"screen,omitzero"`
	PayloadToSign []byte          `json:"sign,omitzero"`
	Marks         []fact.Evidence `json:"marks,omitzero"`
	Signature     string          `json:"signature,omitzero"`

	// Error can replace any response.
	Error *errcode.Error `json:"error,omitzero"`
}

// A handshake describes a client.
type handshake struct {
	ProtocolVersion int    `json:"protocol"`
	Repository      string `json:"repository"`
	WorkTree        string `json:"work_tree"`
	// PublicKey is set if the client can sign.
	PublicKey  string `json:"key,omitzero"`
	Source     string `json:"source,omitzero"`
	IsAgentKey bool   `json:"agent_key,omitzero"`
	// IsAgent is true if the caller is an agent, and Audit if its reads of resources are to be recorded.
	IsAgent bool `json:"agent,omitzero"`
	Audit   bool `json:"audit,omitzero"`
	// Denial is [Proxy.Denial].
	Denial string `json:"denial,omitzero"`
	// SingleWrite is set if the connection is for one write instead of MCP.
	SingleWrite *writeMessage `json:"single,omitzero"`
}

// A writeMessage is a request, with the fields that its own JSON encoding omits.
type writeMessage struct {
	Request  firewall.Request `json:"request"`
	Value    fact.Value       `json:"value,omitzero"`
	CiteFrom string           `json:"cite_from"`
}

// A Status describes a running daemon.
type Status struct {
	result.Header
	Socket     string `json:"socket"`
	Repository string `json:"repository"`
	PID        int    `json:"pid"`
	Version    string `json:"version"`
	HasScanner bool   `json:"scanner"`
}

// A connection is one end of the socket. Each line is sent in one write, so concurrent lines are not interleaved.
type connection struct {
	socket net.Conn
	reader *bufio.Reader
}

func newConnection(socket net.Conn) *connection {
	return &connection{socket: socket, reader: bufio.NewReader(socket)}
}

func (c *connection) send(message controlMessage) error {
	data, err := json.Marshal(&message, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}

	_, err = c.socket.Write(slices.Concat([]byte(controlPrefix), data, []byte("\n")))
	return err
}

// receive returns either the next control message, or the next MCP line including its newline.
func (c *connection) receive() (message *controlMessage, mcpLine []byte, err error) {
	line, err := mcpserver.ReadLine(c.reader)
	if err != nil {
		return nil, nil, err
	}

	data, isControl := bytes.CutPrefix(line, []byte(controlPrefix))
	if !isControl {
		return nil, append(line, '\n'), nil
	}

	message = &controlMessage{}
	if err := json.Unmarshal(data, message); err != nil {
		return nil, nil, err
	}
	return message, nil, nil
}
