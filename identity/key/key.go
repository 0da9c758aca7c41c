// Package key generates, stores and uses the keys that sign commits, in the two formats that git verifies: OpenPGP
// and SSH.
//
// The validity of a signature depends only on the public key, the payload and the signature, so every clone gets the
// same result permanently. The clock, expiry dates and OpenPGP revocations are ignored. Package identity decides what
// a key is authorized to do.
package key

import (
	"errors"
	"sync"

	"dent8/internal/environ"
	"dent8/internal/errcode"
)

// Options contains the dependencies that a key may need for signing.
type Options struct {
	// Env is the environment of gpg, and specifies the socket of ssh-agent.
	Env environ.Env
	// Passphrase prompts the user. It is nil if prompting is impossible.
	Passphrase func(prompt string) ([]byte, error)
	// Git provides git's signing settings. If it is nil, all have their defaults.
	Git GitSettings
}

// A signer is a backend that has access to a private key.
type signer interface {
	// unlock performs every step that may wait for user input, so that sign does not block on it.
	unlock() error
	// checkAvailable returns an error if the private key is out of reach. It does not ask for a passphrase.
	checkAvailable() error
	// sign returns the binary signature.
	sign(payload []byte) ([]byte, error)
}

// A Key can sign. It is safe for concurrent use.
type Key struct {
	public *Public
	// export returns the public key for other programs.
	export func() (string, error)
	// encodeFile returns the content that Save writes. It is nil for a key loaded from a private key file.
	encodeFile func(passphrase []byte) (content string, encrypted bool, err error)

	mu        sync.Mutex
	signer    signer
	protected bool
	unlocked  bool
}

// Public returns the public key.
func (k *Key) Public() *Public { return k.public }

// Export returns the public key as `gpg --import` reads it or, for SSH, as a
// whole line of an allowed_signers file. [ReadPublic] reads both.
func (k *Key) Export() (string, error) { return k.export() }

// IsProtected reports whether the key has a passphrase or is stored in an agent.
func (k *Key) IsProtected() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.protected
}

// Unlock prompts for the passphrase, or checks that the agent has the key. After it has succeeded, further calls do
// nothing. It may block on user input, so call it before acquiring a lock that other processes wait for.
func (k *Key) Unlock() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unlocked {
		return nil
	}
	err := k.signer.unlock()
	k.unlocked = err == nil
	return err
}

// CheckAvailable returns an error if the key cannot sign because no file, agent or program has its private key. It does
// not ask for a passphrase, but gpg.ssh.program is tested with a signature, for which it may ask for confirmation.
func (k *Key) CheckAvailable() error { return k.signer.checkAvailable() }

// Sign returns the armored signature that git stores in a commit's gpgsig header.
func (k *Key) Sign(payload []byte) (string, error) {
	if err := k.Unlock(); err != nil {
		return "", err
	}
	signature, err := k.signer.sign(payload)
	if err != nil {
		return "", err
	}
	armored := k.public.signatureFormat().encodeArmor(signature)

	// A commit that readers reject would lose an acknowledged write, so verify the signature first. Only an
	// in-process OpenPGP key is known to match its public key.
	if _, isInProcess := k.signer.(*pgpSigner); !isInProcess {
		if err := k.public.Verify(payload, armored); err != nil {
			return "", identityRejectedf("the signature made for key %s is unusable: %w", k.public.Fingerprint(), err)
		}
	}
	return armored, nil
}

const maxPassphraseAttempts = 3

var (
	errWrongPassphrase = errors.New("wrong passphrase")
	errNoTerminal      = errors.New("there is no terminal to prompt on")
)

// askPassphrase prompts until decrypt returns anything but errWrongPassphrase, or the attempts are exhausted.
func (o Options) askPassphrase(path string, decrypt func(passphrase []byte) error) error {
	if o.Passphrase == nil {
		return identityRejectedf("the key %s has a passphrase, and %w", path, errNoTerminal).
			WithHint("run the command at a terminal, or use a key that is loaded in gpg-agent or ssh-agent")
	}

	prompt := "Passphrase for " + path + ": "
	for range maxPassphraseAttempts {
		passphrase, err := o.Passphrase(prompt)
		if err != nil {
			return identityRejectedf("cannot read the passphrase for %s: %w", path, err)
		}
		if err := decrypt(passphrase); !errors.Is(err, errWrongPassphrase) {
			return err
		}
		prompt = "Wrong passphrase. Try again: "
	}
	return identityRejectedf("%w for %s", errWrongPassphrase, path)
}

func identityRejectedf(format string, args ...any) *errcode.Error {
	return errcode.Errorf(errcode.IdentityRejected, format, args...)
}
