package key

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"

	"dent8/internal/fsutil"
)

const (
	// maxFileBytes is large enough for an OpenPGP key with a photo and many certifications.
	maxFileBytes   = 1 << 20
	pgpArmorPrefix = "-----BEGIN PGP "
	// privateKeyComment is the armor header of the private keys that Save writes.
	privateKeyComment = "dent8 private key. Never commit or share this file."
)

var (
	errAlreadySaved     = errors.New("already has a private key file")
	errFileTooLarge     = errors.New("the file is over the limit")
	errKeyInsteadOfPath = errors.New("expected the path of a key file, but got the contents of a key")
	errNotExactlyOneKey = errors.New("the file must contain exactly one key")
	errUnknownFormat    = errors.New("the file is not an armored OpenPGP key or an OpenSSH key")
)

// Load reads a key file: an armored OpenPGP private key, an OpenSSH private key, or a public key, which signs through
// gpg or ssh-agent. It never prompts or starts a program. If the file is missing, the error wraps [fs.ErrNotExist].
func Load(path string, opts Options) (*Key, error) {
	content, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	k, err := parseKeyFile(content, path, opts)
	if err != nil {
		return nil, err
	}

	if _, privatePath, ok := bytes.Cut(content, []byte(privateKeyPathPrefix)); ok {
		k.usePrivateKeyFile(string(bytes.TrimSpace(privatePath)), opts)
	}
	return k, nil
}

// ReadPublic returns the public key of any file that [Load] accepts. The file may be untrusted: ReadPublic does not
// follow its reference to a private key file.
func ReadPublic(path string) (*Public, error) {
	content, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	k, err := parseKeyFile(content, path, Options{})
	if err != nil {
		return nil, err
	}
	return k.public, nil
}

func readKeyFile(path string) ([]byte, error) {
	// If path is key material, it must not appear in an error message.
	if strings.Contains(path, "-----BEGIN ") || strings.Contains(path, "\n") {
		return nil, identityRejectedf("%w", errKeyInsteadOfPath).
			WithHint("write the key to a file, and give that file's path")
	}
	content, err := readLimitedFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, identityRejectedf("cannot read the key %s: %w", path, err).
			WithHint("check the path; `dent8 identity status` shows which keys are in use")
	}
	return content, nil
}

func readLimitedFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	content, err := io.ReadAll(io.LimitReader(fsutil.NewTextReader(file), maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%w of %d bytes", errFileTooLarge, maxFileBytes)
	}
	return content, err
}

// parseKeyFile detects the format of content and parses it. name identifies the key in prompts and errors.
func parseKeyFile(content []byte, name string, opts Options) (k *Key, err error) {
	switch {
	case bytes.Contains(content, []byte(pgpArmorPrefix)):
		k, err = loadPGP(content, name, opts)
	case bytes.Contains(content, []byte("PRIVATE KEY-----")):
		k, err = loadSSHPrivate(content, name, opts)
	default:
		k, err = loadSSHPublic(content, opts)
	}
	if err != nil {
		return nil, identityRejectedf("cannot use the key %s: %w", name, err).
			WithHint("give a whole key file, with its line breaks, from dent8, `gpg --armor --export` or ssh-keygen")
	}
	return k, nil
}

// Save writes a key from [Generate] or [FromGitConfig] to path with mode 0600, and its public key to path+".pub". An
// empty passphrase leaves the key unencrypted.
//
// It never replaces a key. One of several concurrent callers succeeds; the others get [fs.ErrExist] and can [Load]
// the file immediately.
func (k *Key) Save(path string, passphrase []byte) error {
	if k.encodeFile == nil {
		return identityRejectedf("the key %s %w", k.public.Fingerprint(), errAlreadySaved)
	}
	content, encrypted, err := k.encodeFile(passphrase)
	if err != nil {
		return err
	}

	publicContent := k.public.wire + "\n"
	if k.public.pgp != nil {
		publicContent, err = k.export()
		if err != nil {
			return err
		}
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := fsutil.CreateFile(path, []byte(content), 0o600); err != nil {
		return err
	}

	k.mu.Lock()
	k.protected = k.protected || encrypted
	k.mu.Unlock()

	return fsutil.WriteFile(path+".pub", []byte(publicContent), 0o644)
}

// IsPrivate reports whether content contains a private key file that [Key.Save]
// wrote, even indented, in a diff or in a JSON string.
func IsPrivate(content []byte) bool {
	for found := true; found; {
		_, content, found = bytes.Cut(content, []byte("-----BEGIN "+openpgp.PrivateKeyType+"-----"))
		if bytes.HasPrefix(bytes.TrimLeft(content, " \t\r\n+\\rn"), []byte("Comment: "+privateKeyComment)) {
			return true
		}
	}
	return false
}
