package key

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"dent8/internal/environ"
)

// withAgent calls fn with ssh-agent's signer for public. It opens a new connection for each call, so that a
// long-running server keeps working after the agent restarts.
func withAgent(env environ.Env, public *Public, fn func(ssh.Signer) error) error {
	conn, err := dialAgent(env.Get("SSH_AUTH_SOCK"))
	if err != nil {
		return newAgentError(public, err)
	}
	defer conn.Close()

	// Without a Close method, the client does not read and write concurrently, which a Windows pipe does not support.
	signers, err := agent.NewClient(struct{ io.ReadWriter }{conn}).Signers()
	if err != nil {
		return newAgentError(public, err)
	}
	for _, signer := range signers {
		if bytes.Equal(signer.PublicKey().Marshal(), public.ssh.Marshal()) {
			return fn(signer)
		}
	}
	return newAgentError(public, errKeyNotInAgent)
}

var (
	errKeyNotInAgent = errors.New("the key is not loaded in the agent")
	errNoAgentSocket = errors.New("SSH_AUTH_SOCK is not set")
)

func newAgentError(public *Public, cause error) error {
	return identityRejectedf("ssh-agent cannot sign with the key %s: %w", public.Fingerprint(), cause).
		WithHint("a public key signs through ssh-agent: add its private key with ssh-add, " +
			"or specify the private key file")
}

func dialAgent(socket string) (io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" {
		socket = cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`)
		isNamedPipe := strings.HasPrefix(strings.ReplaceAll(socket, "/", `\`), `\\.\pipe\`)
		if isNamedPipe {
			return os.OpenFile(socket, os.O_RDWR, 0)
		}
	}
	if socket == "" {
		return nil, errNoAgentSocket
	}
	return net.Dial("unix", socket)
}
