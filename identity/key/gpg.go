package key

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	errGPGCannotSign  = errors.New("gpg cannot sign")
	errNoUsableSecret = errors.New("the key is expired, revoked or not a signing key, or its secret is unavailable")
)

// runGPG runs the OpenPGP program that git is configured with, and returns its stdout.
func runGPG(opts Options, stdin []byte, args ...string) ([]byte, error) {
	program := cmp.Or(opts.readGitPath("gpg.openpgp.program"), opts.readGitPath("gpg.program"), "gpg")
	return opts.runProgram(program, stdin, append([]string{"--batch", "--output", "-"}, args...)...)
}

// A gpgSubkey is a primary key or subkey whose secret is available to gpg.
type gpgSubkey struct {
	fingerprint string
	// canSign is false if the key has no signing capability, or is expired, revoked or disabled.
	canSign bool
	onToken bool
}

// The column indexes of `gpg --with-colons`, from doc/DETAILS in GnuPG.
const (
	columnType         = 0
	columnValidity     = 1
	columnFingerprint  = 9
	columnCapabilities = 11
	columnTokenSerial  = 14 // "#" if the secret is unavailable, "+" if it is on disk
)

// listSecretKeys returns the primary key and the subkeys, oldest first, of each key that matches name.
func listSecretKeys(opts Options, name string) ([][]gpgSubkey, error) {
	stdout, err := runGPG(opts, nil, "--with-colons", "--list-secret-keys", "--", name)

	var keys [][]gpgSubkey
	var keyRow []string // the sec or ssb row that the next fpr row belongs to
	var isDisabled bool
	for line := range strings.Lines(string(stdout)) {
		row := strings.Split(line, ":")
		rowType := row[columnType]

		switch {
		case rowType == "sec" && len(row) > columnTokenSerial:
			keyRow = row
			keys = append(keys, nil)
			isDisabled = strings.Contains(row[columnCapabilities], "D")
		case rowType == "ssb" && len(row) > columnTokenSerial:
			keyRow = row
		case rowType == "fpr" && len(row) > columnFingerprint && keyRow != nil && keys != nil:
			if tokenSerial := keyRow[columnTokenSerial]; tokenSerial != "#" {
				isUsable := !isDisabled && !strings.ContainsAny(keyRow[columnValidity], "ider")
				keys[len(keys)-1] = append(keys[len(keys)-1], gpgSubkey{
					fingerprint: row[columnFingerprint],
					canSign:     isUsable && strings.Contains(keyRow[columnCapabilities], "s"),
					onToken:     len(tokenSerial) > 1,
				})
			}
			keyRow = nil
		}
	}
	return keys, err
}

// findGPGKey returns the key that `gpg --local-user name` signs with: the newest signing subkey of the first matching
// key that can sign. A trailing ! in name selects one exact primary key or subkey.
func findGPGKey(name string, opts Options) (*Key, error) {
	id, isExact := strings.CutSuffix(name, "!")
	hexID := strings.TrimPrefix(strings.ToUpper(strings.ReplaceAll(id, " ", "")), "0X")

	keys, listErr := listSecretKeys(opts, id)
	for _, subkeys := range keys {
		for _, subkey := range slices.Backward(subkeys) {
			matches := !isExact || strings.HasSuffix(subkey.fingerprint, hexID)
			if subkey.canSign && matches {
				return exportGPGKey(subkey.fingerprint, opts)
			}
		}
	}
	return nil, newNoSecretKeyError(name, listErr)
}

// exportGPGKey returns a key that signs through gpg with the primary key or subkey that has the given fingerprint.
func exportGPGKey(fingerprint string, opts Options) (*Key, error) {
	exported, err := runGPG(opts, nil, "--armor", "--export-options", "export-minimal", "--export", fingerprint+"!")
	if err != nil {
		return nil, identityRejectedf("gpg cannot export the key %s: %w", fingerprint, err)
	}
	return parseKeyFile(exported, "gpg key "+fingerprint, opts)
}

// newNoSecretKeyError reports that gpg has no usable secret key for name. cause may be nil.
func newNoSecretKeyError(name string, cause error) error {
	if cause == nil {
		cause = errNoUsableSecret
	}
	return identityRejectedf("%w", fmt.Errorf("%w with the key %s: %w", errGPGCannotSign, name, cause)).
		WithHint("a public key signs through gpg: check `gpg --list-secret-keys`, or specify the private key file")
}

// A gpgSigner signs through gpg, and therefore supports gpg-agent and hardware tokens.
type gpgSigner struct {
	fingerprint string
	opts        Options
}

// unlock signs a dummy payload, so that gpg-agent prompts for the passphrase now and caches it. It skips this for a
// hardware token, which may require a touch for every signature.
func (s *gpgSigner) unlock() error {
	subkey, err := s.findSubkey()
	if err != nil || subkey.onToken {
		return err
	}
	_, err = s.sign([]byte(unlockPayload))
	return err
}

func (s *gpgSigner) checkAvailable() error {
	_, err := s.findSubkey()
	return err
}

func (s *gpgSigner) findSubkey() (gpgSubkey, error) {
	keys, listErr := listSecretKeys(s.opts, s.fingerprint)
	for _, subkey := range slices.Concat(keys...) {
		if subkey.fingerprint == s.fingerprint && subkey.canSign {
			return subkey, nil
		}
	}
	return gpgSubkey{}, newNoSecretKeyError(s.fingerprint, listErr)
}

func (s *gpgSigner) sign(payload []byte) ([]byte, error) {
	// Each option overrides a setting that the user's gpg.conf may contain.
	signature, err := runGPG(s.opts, payload, "--no-armor", "--no-textmode", "--digest-algo", "SHA512",
		"--default-sig-expire", "0", "--local-user", s.fingerprint+"!", "--detach-sign")
	if err != nil {
		return nil, identityRejectedf("gpg did not sign with the key %s: %w", s.fingerprint, err).
			WithHint("if no passphrase prompt appeared, run `export GPG_TTY=$(tty)` and try again")
	}
	return signature, nil
}
