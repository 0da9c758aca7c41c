package key

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// sshNamespace prevents a signature made for another purpose from being accepted as a commit signature.
const sshNamespace = "git"

// parseSSH parses a public key in the SSH wire encoding.
func parseSSH(blob []byte) (*Public, error) {
	key, err := ssh.ParsePublicKey(blob)
	if err != nil {
		return nil, err
	}
	switch key.Type() {
	case ssh.KeyAlgoED25519, ssh.KeyAlgoSKED25519:
		err = checkEd25519(key.(ssh.CryptoPublicKey).CryptoPublicKey().(ed25519.PublicKey))
	case ssh.KeyAlgoRSA:
		rsaKey := key.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey)
		err = checkRSA(rsaKey)
		if rsaKey.N.Sign() < 0 {
			err = errNotCanonical
		}
	case ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoSKECDSA256:
	default:
		err = fmt.Errorf("%w, but %s", errUnsupportedAlgorithm, key.Type())
	}
	if err != nil {
		return nil, err
	}

	wire := key.Type() + " " + base64.StdEncoding.EncodeToString(key.Marshal())
	if len(wire) > maxWireBytes {
		return nil, errKeyTooLong
	}
	return &Public{wire: wire, fingerprint: ssh.FingerprintSHA256(key), ssh: key}, nil
}

func verifySSH(key ssh.PublicKey, payload, signature []byte) error {
	sig, err := sshsig.ParseSignature(signature)
	if err != nil {
		return fmt.Errorf("the signature is malformed: %w", err)
	}

	// Only the signature of a security key has fields after the signature blob.
	hasTrailingBytes := len(sig.Signature.Rest) > 0 && !isSecurityKey(key)
	if !bytes.Equal(sig.Marshal(), signature) || hasTrailingBytes {
		return errors.New("the signature contains bytes that it does not cover")
	}
	if err := sshsig.Verify(bytes.NewReader(payload), sig, key, sig.HashAlgorithm, sshNamespace); err != nil {
		return fmt.Errorf("%w: %w", errBadSignature, err)
	}
	return nil
}

func isSecurityKey(key ssh.PublicKey) bool { return strings.HasPrefix(key.Type(), "sk-") }
