//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"dent8/internal/testrepo"
)

// An mcpClient sends requests to one `dent8 mcp serve` process. It does not parse the responses, so that the measured
// time is the server's.
type mcpClient struct {
	t         testing.TB
	requests  io.Writer
	responses *bufio.Reader
	lastID    int
}

func startMCPClient(repo *testrepo.Dir) *mcpClient {
	cmd := repo.Command("dent8", "mcp", "serve")
	stdin := must(cmd.StdinPipe())
	client := &mcpClient{t: repo.T, requests: stdin, responses: bufio.NewReader(must(cmd.StdoutPipe()))}
	testrepo.RequireNoError(repo.T, cmd.Start())
	repo.T.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})

	client.sendRequest("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	must(io.WriteString(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"))
	return client
}

// sendRequest waits for the response, which must be a successful result.
func (c *mcpClient) sendRequest(method, params string) {
	c.lastID++
	fmt.Fprintf(c.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.lastID, method, params)

	response := must(c.responses.ReadString('\n'))
	for !strings.Contains(response[:min(len(response), 40)], `"id":`) { // skip notifications
		response = must(c.responses.ReadString('\n'))
	}

	hasResult := strings.Contains(response[:min(len(response), 60)], `"result"`)
	if !hasResult || strings.Contains(response, `"isError":true`) {
		c.t.Fatal(response)
	}
}

// newToolJob returns a job that calls tool. In arguments, {n} is replaced by a unique number.
func (c *mcpClient) newToolJob(name, tool, arguments string) *job {
	return &job{name: name, function: func() {
		uniqueArguments := strings.ReplaceAll(arguments, "{n}", fmt.Sprint(time.Now().UnixNano()))
		c.sendRequest("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, uniqueArguments))
	}}
}
