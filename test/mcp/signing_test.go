package mcp

import (
	"encoding/base64"
	"net"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// controlPrefix starts each line of the daemon's control protocol.
const controlPrefix = "dent8 "

func (c *mcpClient) readControlMessage() message {
	c.t.Helper()
	return message{t: c.t, text: strings.TrimPrefix(c.readMessage().text, controlPrefix)}
}

// requestSignature runs `supersede repo:app database sqlite --as human` against a mock daemon that requests a
// signature of payload. It returns the client's hello message and its response to that request.
func requestSignature(repo *testrepo.Dir, payload string) (hello, response message) {
	socketPath := newSocketPath(repo.T)
	listener, err := net.Listen("unix", socketPath)
	testrepo.RequireNoError(repo.T, err)
	defer listener.Close()

	cmd := repo.With(formatSocketVariable(socketPath)).
		Command("dent8", "supersede", "repo:app", "database", "sqlite", "--as", "human")
	testrepo.RequireNoError(repo.T, cmd.Start())
	connection, err := listener.Accept()
	testrepo.RequireNoError(repo.T, err)

	mockDaemon := newClient(repo.T, connection, connection)
	hello = mockDaemon.readControlMessage()
	mockDaemon.sendLine(controlPrefix + `{"status":{}}`)
	mockDaemon.sendLine(controlPrefix + `{"id":1,"sign":"` + base64.StdEncoding.EncodeToString([]byte(payload)) + `"}`)
	response = mockDaemon.readControlMessage()

	connection.Close()
	if err := cmd.Wait(); err == nil {
		repo.T.Error("the write succeeded although the daemon sent no result")
	}
	return hello, response
}

// readSignedPayload returns the commit object at revision without its signature.
func readSignedPayload(repo *testrepo.Dir, revision string) string {
	headers, body, _ := strings.Cut(repo.Git("cat-file", "commit", revision), "\n\n")
	headers, _, _ = strings.Cut(headers, "\ngpgsig ")
	return headers + "\n\n" + body + "\n"
}

// writeAndReadPayload runs a write with the human key and returns the payload that was signed.
func writeAndReadPayload(repo *testrepo.Dir, args ...string) string {
	repo.RunDent8(append(args, "--as", "human")...)
	return readSignedPayload(repo, "refs/dent8/facts")
}

func TestSignatureTimeoutReleasesLock(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	hello, _ := requestSignature(repo, "")
	_, client := dialDaemon(repo)

	// Respond to the scan request, but not to the signature request.
	client.sendLine(controlPrefix + strings.TrimSpace(hello.text))
	for {
		request := client.readControlMessage()
		if request.hasField("sign") {
			break
		}
		if request.hasField("screen") {
			client.sendLine(controlPrefix + `{"id":1}`)
		}
	}

	repo.RunDent8("assert", "repo:app", "note", "another writer")
	client.readControlMessage().assertFields(fields{"result.code": "store-unavailable"})
	repo.RunJSON("explain", "repo:app", "database").AssertFields(fields{"value.text": "postgres"})
}

func TestClientSignsOnlyItsOwnWrite(t *testing.T) {
	t.Parallel()
	repo := newRepoWithHumanFact(t)
	repo.Commit("First")
	repo.Commit("Second")
	otherRepo := testrepo.NewRepo(t).With("HOME=" + repo.Env.Home())
	otherRepo.RunDent8("init")

	for name, payload := range map[string]string{
		"code commit":     readSignedPayload(repo, "HEAD"),
		"grant":           readSignedPayload(repo, "refs/dent8/facts~1"),
		"other log":       writeAndReadPayload(otherRepo, "assert", "repo:app", "database", "sqlite"),
		"other value":     writeAndReadPayload(repo, "supersede", "repo:app", "database", "mysql"),
		"other stream":    writeAndReadPayload(repo, "assert", "repo:lib", "database", "sqlite"),
		"other operation": writeAndReadPayload(repo, "expire", "repo:lib", "database"),
		"arbitrary text":  "hello",
	} {
		t.Log("payload:", name)
		_, response := requestSignature(repo, payload)
		response.assertNoField("signature").assertFields(fields{"error.code": "identity-rejected"})
	}

	_, response := requestSignature(repo, writeAndReadPayload(repo, "supersede", "repo:app", "database", "sqlite"))
	response.assertFieldContains("signature", "BEGIN PGP SIGNATURE")
}
