package key

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"path/filepath"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// privateKeyPathPrefix starts the line of a saved public key that contains the path of its private key.
const privateKeyPathPrefix = "\n# dent8 signs with: "

var errLegacyEncryption = errors.New("the key is in a legacy encrypted format; convert it with `ssh-keygen -p -f FILE`")

// loadSSHPublic reads a .pub file. The key signs through ssh-agent.
func loadSSHPublic(content []byte, opts Options) (*Key, error) {
	parsed, _, _, rest, err := ssh.ParseAuthorizedKey(content)
	if err != nil {
		return nil, errUnknownFormat
	}
	if _, _, _, _, err := ssh.ParseAuthorizedKey(rest); err == nil {
		return nil, errNotExactlyOneKey
	}
	public, err := parseSSH(parsed.Marshal())
	if err != nil {
		return nil, err
	}
	k := newSSHKey(&sshSigner{public: public, opts: opts})
	k.setPrivateKeyReference("")
	return k, nil
}

// usePrivateKeyFile makes an SSH key sign with the file at path, if that file contains its private key.
func (k *Key) usePrivateKeyFile(path string, opts Options) {
	content, err := readLimitedFile(path)
	if err != nil {
		return
	}
	private, err := loadSSHPrivate(content, path, opts)
	if err != nil || private.public.wire != k.public.wire {
		return
	}

	k.signer = private.signer
	k.protected = private.protected
	k.setPrivateKeyReference(path)
}

// setPrivateKeyReference makes Save write the SSH public key and, unless privatePath is empty, the absolute path of
// the private key file. The secret is never copied.
func (k *Key) setPrivateKeyReference(privatePath string) {
	k.encodeFile = func([]byte) (string, bool, error) {
		if privatePath == "" {
			return k.public.wire + "\n", false, nil
		}
		absolutePath, err := filepath.Abs(privatePath)
		return k.public.wire + privateKeyPathPrefix + absolutePath + "\n", false, err
	}
}

// loadSSHPrivate parses an SSH private key file. An encrypted key is not decrypted until [Key.Unlock].
func loadSSHPrivate(content []byte, path string, opts Options) (*Key, error) {
	s := &sshSigner{path: path, opts: opts}
	local, parseErr := ssh.ParsePrivateKey(content)
	_, isEncrypted := errors.AsType[*ssh.PassphraseMissingError](parseErr)

	publicBlob := extractPublicKey(content)
	switch {
	case parseErr == nil:
		s.local = local
		publicBlob = local.PublicKey().Marshal()
	case isEncrypted && publicBlob == nil:
		return nil, errLegacyEncryption
	case publicBlob == nil:
		return nil, parseErr
	}

	public, err := parseSSH(publicBlob)
	if err != nil {
		return nil, err
	}
	s.public = public

	switch {
	case isSecurityKey(public.ssh):
		// The file contains only a key handle, so the key signs through ssh-agent.
	case isEncrypted:
		s.encrypted = content
	case parseErr != nil:
		return nil, parseErr
	}
	return newSSHKey(s), nil
}

// extractPublicKey returns the unencrypted public key in an OpenSSH private key file (PROTOCOL.key in OpenSSH), or nil.
func extractPublicKey(content []byte) []byte {
	block, _ := pem.Decode(content)
	if block == nil {
		return nil
	}
	var file struct {
		Cipher, KDF, KDFOptions string
		Keys                    uint32
		Public                  []byte
		Rest                    []byte `ssh:"rest"`
	}
	body, ok := bytes.CutPrefix(block.Bytes, []byte("openssh-key-v1\x00"))
	if !ok || ssh.Unmarshal(body, &file) != nil {
		return nil
	}
	return file.Public
}

func newSSHKey(s *sshSigner) *Key {
	// An allowed_signers line requires a principal before the key. git accepts any principal.
	export := func() (string, error) { return "dent8 " + s.public.wire + "\n", nil }
	return &Key{public: s.public, export: export, signer: s, protected: s.local == nil}
}

// An sshSigner signs with a private key in this process if it has one, and otherwise through gpg.ssh.program
// or ssh-agent.
type sshSigner struct {
	public    *Public
	local     ssh.Signer
	encrypted []byte
	path      string
	opts      Options
}

// unlock tries ssh-agent before it prompts, because a key in the agent is already decrypted.
func (s *sshSigner) unlock() error {
	if s.local != nil {
		return nil
	}
	if s.findProgram() != "" && isSecurityKey(s.public.ssh) {
		return nil // every signature needs a touch
	}

	err := s.checkExternalSigner()
	if err == nil || s.encrypted == nil {
		return err
	}
	return s.opts.askPassphrase(s.path, func(passphrase []byte) error {
		local, err := ssh.ParsePrivateKeyWithPassphrase(s.encrypted, passphrase)
		switch {
		case errors.Is(err, x509.IncorrectPasswordError) || len(passphrase) == 0:
			return errWrongPassphrase
		case err != nil:
			return identityRejectedf("cannot decrypt the key %s: %w", s.path, err).
				WithHint("add it to ssh-agent with ssh-add")
		}
		s.local = local
		return nil
	})
}

func (s *sshSigner) checkAvailable() error {
	if s.local != nil || s.encrypted != nil {
		return nil
	}
	return s.checkExternalSigner()
}

// findProgram returns gpg.ssh.program if it is set and dent8 has no private key file to sign with, and "" otherwise.
func (s *sshSigner) findProgram() string {
	if s.local != nil || s.encrypted != nil {
		return ""
	}
	return s.opts.readGitPath("gpg.ssh.program")
}

// checkExternalSigner returns an error unless gpg.ssh.program, or else ssh-agent, has the key.
func (s *sshSigner) checkExternalSigner() error {
	program := s.findProgram()
	if program == "" {
		return withAgent(s.opts.Env, s.public, func(ssh.Signer) error { return nil })
	}

	signature, err := s.opts.signWithSSHProgram(program, s.public, []byte(unlockPayload))
	if err != nil {
		return err
	}
	if err := verifySSH(s.public.ssh, []byte(unlockPayload), signature); err != nil {
		return identityRejectedf("gpg.ssh.program %q did not sign with the key %s: %w",
			program, s.public.Fingerprint(), err)
	}
	return nil
}

func (s *sshSigner) sign(payload []byte) (signature []byte, err error) {
	if program := s.findProgram(); program != "" {
		return s.opts.signWithSSHProgram(program, s.public, payload)
	}

	signWith := func(signer ssh.Signer) error {
		sig, err := sshsig.Sign(bytes.NewReader(payload), signer, sshsig.HashSHA512, sshNamespace)
		if err != nil {
			return identityRejectedf("the key %s did not sign: %w", s.public.Fingerprint(), err).
				WithHint("if it needs a touch or a confirmation, give it and try again")
		}
		signature = sig.Marshal()
		return nil
	}

	if s.local != nil {
		err = signWith(s.local)
	} else {
		err = withAgent(s.opts.Env, s.public, signWith)
	}
	return signature, err
}
