package key

import (
	"bufio"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"dent8/internal/testrepo"
)

// newSSHRepo returns a repository that signs with SSH, and an empty agent that ends with the test.
func newSSHRepo(t *testing.T) *testrepo.Dir {
	testrepo.RequireProgram(t, "ssh-keygen", "ssh-agent", "ssh-add")
	t.Parallel()
	d := testrepo.NewRepo(t)
	socket := filepath.Join(newSocketDirectory(t), "agent")
	d.Git("config", "gpg.format", "ssh")
	d.Git("config", "gpg.ssh.allowedSignersFile", d.Join("allowed"))
	d.Env = d.Env.With("SSH_AUTH_SOCK=" + socket)
	cmd := d.Command("ssh-agent", "-D", "-a", socket)
	stdout, err := cmd.StdoutPipe()
	testrepo.RequireNoError(t, errors.Join(err, cmd.Start()))
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	_, err = bufio.NewReader(stdout).ReadString('\n') // ssh-agent prints a line when its socket is ready
	testrepo.RequireNoError(t, err)
	return d
}

func runSSHKeygen(d *testrepo.Dir, path, passphrase string, flags ...string) string {
	args := []string{"-q", "-a", "1", "-C", "a comment", "-f", path, "-N", passphrase}
	d.Run("", "ssh-keygen", append(args, flags...)...)
	return path
}

func writeAllowedSigners(t *testing.T, d *testrepo.Dir, k *Key) {
	line, err := k.Export()
	testrepo.RequireNoError(t, err)
	if public, err := ReadPublic(d.Write("allowed", line)); err != nil || public.String() != k.Public().String() {
		t.Errorf("the export reads back as %v, %v", public, err)
	}
}

func TestExistingSSHKeys(t *testing.T) {
	for _, flags := range []string{"-t ed25519", "-t rsa -b 2048", "-t ecdsa -m PEM"} {
		t.Run(flags, func(t *testing.T) {
			d := newSSHRepo(t)
			path := runSSHKeygen(d, d.Join("id"), "", strings.Fields(flags)...)
			pasted := d.Write("pasted", strings.ReplaceAll(strings.TrimSpace(d.Read("id")), "\n", "\r\n"))
			private := loadKey(t, pasted, Options{})
			public := loadKey(t, path+".pub", Options{Env: d.Env})
			if private.IsProtected() || !public.IsProtected() {
				t.Error("only the key in the agent is protected")
			}
			writeAllowedSigners(t, d, private)
			assertGitVerifies(t, d, private)
			assertVerifiesGitCommit(t, d, private.Public(), path)

			requireRejected(t, public.Unlock(), errKeyNotInAgent)
			requireRejected(t, loadKey(t, path+".pub", Options{}).Unlock(), errNoAgentSocket)
			d.Run("", "ssh-add", path)
			assertGitVerifies(t, d, public)

			other := d.Run(commit, "ssh-keygen", "-Y", "sign", "-n", "file", "-f", path)
			if err := public.Public().Verify([]byte(commit), other); !errors.Is(err, sshsig.ErrNamespaceMismatch) {
				t.Errorf("a signature for another purpose gave %v", err)
			}
		})
	}
}

func TestSSHPassphrase(t *testing.T) {
	d := newSSHRepo(t)
	path := runSSHKeygen(d, d.Join("id"), "", "-t", "ed25519")
	d.Run("", "ssh-add", path)
	runSSHKeygen(d, path, "sesame", "-p", "-P", "")
	requireRejected(t, loadKey(t, path, Options{}).Unlock(), errNoTerminal)
	signAndVerify(t, loadKey(t, path, newPromptOptions(t, "", "wrong", "sesame")))
	signAndVerify(t, loadKey(t, path, Options{Env: d.Env}))

	_, err := Load(runSSHKeygen(d, d.Join("old"), "sesame", "-t", "ecdsa", "-m", "PEM"), Options{})
	requireRejected(t, err, errLegacyEncryption)
	_, err = Load(d.Write("two.pub", d.Read("id.pub")+d.Read("old.pub")), Options{})
	requireRejected(t, err, errNotExactlyOneKey)
}

func TestSSHSigningKey(t *testing.T) {
	d := newSSHRepo(t)
	path := runSSHKeygen(d, d.Join("../home/id"), "", "-t", "ed25519")
	literal := d.Read("../home/id.pub")
	opts := Options{Env: d.Env}
	saveAndLoad := func(setting string) *Key {
		k, err := FromGitConfig(setting, "ssh", opts)
		testrepo.RequireNoError(t, err)
		d := testrepo.New(t)
		testrepo.RequireNoError(t, k.Save(d.Join("key"), nil))
		if strings.Contains(d.Read("key"), "PRIVATE") || d.Read("key.pub") != k.Public().String()+"\n" {
			t.Errorf("%s saved %q and %q", setting, d.Read("key"), d.Read("key.pub"))
		}
		return loadKey(t, d.Join("key"), opts)
	}
	// Like git, a path signs with no agent.
	for _, setting := range []string{path, path + ".pub", "~/id.pub"} {
		signAndVerify(t, saveAndLoad(setting))
	}
	d.Run("", "ssh-add", path)
	testrepo.RequireNoError(t, os.Remove(path))
	for _, setting := range []string{"key::" + literal, literal, path + ".pub"} {
		signAndVerify(t, saveAndLoad(setting))
	}
}

// A token is an agent that has one FIDO key, and signs according to PROTOCOL.u2f in OpenSSH.
type token struct {
	agent.Agent
	private ed25519.PrivateKey
	blob    []byte
}

func (k token) List() ([]*agent.Key, error) {
	return []*agent.Key{{Format: ssh.KeyAlgoSKED25519, Blob: k.blob}}, nil
}

func (k token) Sign(_ ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	application := sha256.Sum256([]byte("ssh:"))
	message := sha256.Sum256(data)
	touchedAndCounter := []byte{1, 0, 0, 0, 7}
	signature := ed25519.Sign(k.private, slices.Concat(application[:], touchedAndCounter, message[:]))
	return &ssh.Signature{Format: ssh.KeyAlgoSKED25519, Blob: signature, Rest: touchedAndCounter}, nil
}

func (k token) startAgent(t *testing.T) Options {
	listener, err := net.Listen("unix", filepath.Join(newSocketDirectory(t), "token"))
	testrepo.RequireNoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if err := agent.ServeAgent(k, conn); !errors.Is(err, io.EOF) {
				t.Error(err)
			}
			_ = conn.Close()
		}
	}()
	return Options{Env: []string{"SSH_AUTH_SOCK=" + listener.Addr().String()}}
}

func TestSecurityKey(t *testing.T) {
	d := newSSHRepo(t)
	public, private, _ := ed25519.GenerateKey(nil)
	blob := ssh.Marshal(struct{ Type, Key, Application string }{ssh.KeyAlgoSKED25519, string(public), "ssh:"})
	body := ssh.Marshal(struct {
		Cipher, KDF, Options string
		Keys                 uint32
		Public, Handle       []byte
	}{"none", "none", "", 1, blob, []byte("a handle")})
	block := &pem.Block{Type: "OPENSSH PRIVATE KEY", Bytes: append([]byte("openssh-key-v1\x00"), body...)}
	handle := d.Write("id_sk", string(pem.EncodeToMemory(block)))

	k := loadKey(t, handle, token{private: private, blob: blob}.startAgent(t))
	writeAllowedSigners(t, d, k)
	assertGitVerifies(t, d, k)

	_, other, _ := ed25519.GenerateKey(nil)
	_, err := loadKey(t, handle, token{private: other, blob: blob}.startAgent(t)).Sign([]byte(commit))
	requireRejected(t, err, errBadSignature)
}
