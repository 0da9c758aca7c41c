package mcp

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

const (
	// serverTimeout limits the lifetime of a server process, so that a failing test does not hang.
	serverTimeout = 5 * time.Minute

	initializeParams = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`
)

// An mcpClient is a synchronous MCP client.
type mcpClient struct {
	t      testing.TB
	writer io.WriteCloser
	reader *bufio.Reader
	lastID int

	// transcript contains every line received from the server.
	transcript strings.Builder
	// pendingNotifications were received while waiting for a response.
	pendingNotifications []message
}

func newClient(t testing.TB, writer io.WriteCloser, reader io.Reader) *mcpClient {
	return &mcpClient{t: t, writer: writer, reader: bufio.NewReader(reader)}
}

// startClient runs the server cmd until the test ends, and returns an initialized client.
func startClient(t testing.TB, cmd *exec.Cmd) *mcpClient {
	return startUninitializedClient(t, cmd).initializeSession()
}

// startUninitializedClient omits the initialize handshake, as clients of revision 2026-07-28 do.
func startUninitializedClient(t testing.TB, cmd *exec.Cmd) *mcpClient {
	stdin, err := cmd.StdinPipe()
	testrepo.RequireNoError(t, err)
	stdout, err := cmd.StdoutPipe()
	testrepo.RequireNoError(t, err)
	cmd.Stderr = t.Output()
	testrepo.RequireNoError(t, cmd.Start())

	killTimer := time.AfterFunc(serverTimeout, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		stdin.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("server failed after stdin was closed: %v", err)
		}
		killTimer.Stop()
	})
	return newClient(t, stdin, stdout)
}

func (c *mcpClient) initializeSession() *mcpClient {
	c.callMethod("initialize", initializeParams).assertFields(fields{"result.serverInfo.name": "dent8"})
	c.sendLine(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *mcpClient) sendLine(line string) {
	_, err := io.WriteString(c.writer, line+"\n")
	testrepo.RequireNoError(c.t, err)
}

// sendRequest sends a request without waiting for its response.
func (c *mcpClient) sendRequest(id, method, params string) {
	c.sendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, method, params))
}

func (c *mcpClient) cancelRequest(id string) {
	c.sendLine(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%q}}`, id))
}

func (c *mcpClient) readMessage() message {
	c.t.Helper()
	line, err := c.reader.ReadString('\n')
	testrepo.RequireNoError(c.t, err)
	c.transcript.WriteString(line)
	return message{t: c.t, text: line}
}

func (c *mcpClient) readNotification() message {
	if len(c.pendingNotifications) == 0 {
		return c.readMessage()
	}
	notification := c.pendingNotifications[0]
	c.pendingNotifications = c.pendingNotifications[1:]
	return notification
}

// readUntilExit closes the server's input and returns its remaining output.
func (c *mcpClient) readUntilExit() string {
	testrepo.RequireNoError(c.t, c.writer.Close())
	output, err := io.ReadAll(c.reader)
	testrepo.RequireNoError(c.t, err)
	return string(output)
}

// callMethod sends a request and returns its response.
func (c *mcpClient) callMethod(method, params string) message {
	c.t.Helper()
	c.lastID++
	c.sendLine(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
	for {
		received := c.readMessage()
		if received.hasField("id") {
			return received
		}
		c.pendingNotifications = append(c.pendingNotifications, received)
	}
}

// tryTool calls tool and returns the complete result, which may be a tool error.
func (c *mcpClient) tryTool(tool, arguments string) message {
	c.t.Helper()
	return c.callMethod("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)).getMessage("result")
}

// callTool calls tool, requires success and returns the structured content.
func (c *mcpClient) callTool(tool, arguments string) message {
	c.t.Helper()
	result := c.tryTool(tool, arguments)
	if result.hasField("isError") {
		c.t.Fatalf("tool %s failed: %.2000s", tool, result.text)
	}
	return result.getMessage("structuredContent")
}

// assertToolError calls tool, expects it to fail with code and returns the structured content.
func (c *mcpClient) assertToolError(code, tool, arguments string) message {
	c.t.Helper()
	result := c.tryTool(tool, arguments).assertFields(fields{"isError": true})
	return result.getMessage("structuredContent").assertFields(fields{"code": code, "tool": tool})
}

func (c *mcpClient) readResource(uri string) message {
	c.t.Helper()
	return c.callMethod("resources/read", `{"uri":"`+uri+`"}`).getMessage("result.contents.0.text")
}

// completeArgument requests completions for prefix in the URI template. knownArguments is a JSON object.
func (c *mcpClient) completeArgument(name, prefix, knownArguments string) message {
	const format = `{"ref":{"type":"ref/resource","uri":"dent8://{kind}/{key}/{predicate}"},` +
		`"argument":{"name":%q,"value":%q},"context":{"arguments":%s}}`
	return c.callMethod("completion/complete", fmt.Sprintf(format, name, prefix, knownArguments))
}
