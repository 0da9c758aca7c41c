package mcpserver

import (
	"encoding/json/jsontext"
	"slices"
	"sync/atomic"
)

const (
	// statelessVersion is the revision in which each call specifies its version and client, instead of initialize.
	statelessVersion = "2026-07-28"
	// latestHandshakeVersion is the latest revision that has initialize.
	latestHandshakeVersion = "2025-11-25"
	// batchVersion is the only protocol revision that requires JSON-RPC batches, which the server does not support.
	batchVersion = "2025-03-26"
	// preBatchVersion is the revision before batchVersion.
	preBatchVersion = "2024-11-05"
)

// listProtocolVersions returns the protocol revisions that the server negotiates, latest first.
func listProtocolVersions() []string {
	return []string{statelessVersion, latestHandshakeVersion, "2025-06-18", preBatchVersion}
}

// sessionState is set by initialize or by the first call of revision statelessVersion.
type sessionState struct {
	// Only the goroutine of dispatchRequests uses isStarted and clientName.
	isStarted  bool
	clientName string

	// hasHandshake is true after initialize. Such a session is notified without a subscriptions/listen call.
	hasHandshake atomic.Bool
}

// An implementation identifies a client or a server.
type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// clientMeta is the field _meta of a call.
type clientMeta struct {
	ProtocolVersion string         `json:"io.modelcontextprotocol/protocolVersion"`
	ClientInfo      jsontext.Value `json:"io.modelcontextprotocol/clientInfo"`
	Capabilities    jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
}

type serverCapabilities struct {
	Completions struct{}             `json:"completions"`
	Resources   resourceCapabilities `json:"resources"`
	Tools       struct{}             `json:"tools"`
}

type resourceCapabilities struct {
	ListChanged bool `json:"listChanged"`
	Subscribe   bool `json:"subscribe"`
}

type initializeResult struct {
	resultHeader
	Capabilities    serverCapabilities `json:"capabilities"`
	Instructions    string             `json:"instructions"`
	ProtocolVersion string             `json:"protocolVersion"`
	ServerInfo      *implementation    `json:"serverInfo"`
}

type discoverResult struct {
	resultHeader
	cachePolicy
	SupportedVersions []string           `json:"supportedVersions"`
	Capabilities      serverCapabilities `json:"capabilities"`
	Instructions      string             `json:"instructions"`
}

func getCapabilities() serverCapabilities {
	return serverCapabilities{Resources: resourceCapabilities{ListChanged: true, Subscribe: true}}
}

func (s *server) getServerInfo() *implementation {
	return &implementation{Name: "dent8", Version: s.options.Version}
}

// admitCall sets the revision and the client of call. It returns an error if the revision is not supported, or does
// not allow the method in the session's state.
func (s *server) admitCall(call *request) error {
	call.clientName = s.session.clientName

	meta := parseClientMeta(call.params)
	if meta.ProtocolVersion == statelessVersion {
		return s.admitStatelessCall(call, meta)
	}

	version := meta.ProtocolVersion
	isKnownVersion := version == batchVersion || slices.Contains(listProtocolVersions(), version)
	if version != "" && !isKnownVersion {
		return &protocolError{
			Code:    codeUnsupportedVersion,
			Message: "unsupported protocol version",
			Data:    map[string]any{"supported": listProtocolVersions(), "requested": version},
		}
	}

	if call.method == "server/discover" {
		return protocolErrorf(codeMethodNotFound, "server/discover requires protocol version %s", statelessVersion)
	}
	if !s.session.isStarted && call.method != "initialize" && call.method != "ping" {
		return protocolErrorf(codeInvalidRequest, "method %.100q is not valid before initialize", call.method)
	}
	return nil
}

// parseClientMeta returns the field _meta of params, or the zero value if it is missing or malformed.
func parseClientMeta(params jsontext.Value) clientMeta {
	var decoded struct {
		Meta clientMeta `json:"_meta"`
	}
	if unmarshalLenient(params, &decoded) != nil {
		return clientMeta{}
	}
	return decoded.Meta
}

func (s *server) admitStatelessCall(call *request, meta clientMeta) error {
	if meta.ClientInfo != nil {
		var client implementation
		if meta.ClientInfo.Kind() != '{' || unmarshalLenient(meta.ClientInfo, &client) != nil {
			return protocolErrorf(codeInvalidParams, `_meta field "io.modelcontextprotocol/clientInfo" is not valid`)
		}
		call.clientName = client.Name
	}
	if meta.Capabilities.Kind() != '{' {
		return protocolErrorf(codeInvalidParams,
			`_meta field "io.modelcontextprotocol/clientCapabilities" must be an object`)
	}

	switch call.method {
	case "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return protocolErrorf(codeMethodNotFound, "protocol version %s has no method %q", statelessVersion, call.method)
	}

	call.isStateless = true
	if !s.session.isStarted {
		s.session.isStarted = true
		s.session.clientName = call.clientName
	}
	return nil
}

func (s *server) initializeSession(call *request) (*initializeResult, error) {
	params, err := decodeParams[struct {
		ProtocolVersion string         `json:"protocolVersion"`
		ClientInfo      implementation `json:"clientInfo"`
	}](call)
	if err != nil {
		return nil, err
	}

	if s.session.isStarted {
		return nil, protocolErrorf(codeInternalError, "initialize: the session is already initialized")
	}
	s.session.isStarted = true
	s.session.clientName = params.ClientInfo.Name
	s.session.hasHandshake.Store(true)

	return &initializeResult{
		Capabilities:    getCapabilities(),
		Instructions:    s.buildInstructions(),
		ProtocolVersion: negotiateVersion(params.ProtocolVersion),
		ServerInfo:      s.getServerInfo(),
	}, nil
}

// negotiateVersion returns the revision to offer in the result of initialize.
func negotiateVersion(requested string) string {
	if requested == batchVersion {
		// A client requests the latest revision that it supports, and would disconnect if offered a later one.
		return preBatchVersion
	}
	if requested != statelessVersion && slices.Contains(listProtocolVersions(), requested) {
		return requested
	}
	return latestHandshakeVersion
}

func (s *server) describeServer() *discoverResult {
	return &discoverResult{
		cachePolicy:       newCachePolicy(),
		SupportedVersions: listProtocolVersions(),
		Capabilities:      getCapabilities(),
		Instructions:      s.buildInstructions(),
	}
}
