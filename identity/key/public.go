package key

import (
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"golang.org/x/crypto/ssh"

	"dent8/internal/errcode"
)

const (
	minRSABits = 2048
	maxRSABits = 8192
	// maxWireBytes exceeds the encoded size of the largest supported RSA key.
	maxWireBytes = 2048
)

var (
	errBadSignature         = errors.New("the signature does not match the key and the content")
	errNotCanonical         = errors.New("the key is not in its canonical form")
	errKeyTooLong           = errors.New("the key is too long")
	errUnsupportedAlgorithm = errors.New("the key is not Ed25519, RSA, or ECDSA on a NIST curve")
)

// A Public is a public key. It is immutable, and therefore safe for concurrent use.
type Public struct {
	wire, fingerprint string
	// Exactly one of these is set.
	pgp *packet.PublicKey
	ssh ssh.PublicKey
}

// ParsePublic parses the one-line form that is stored in a commit: "openpgp" and
// the base64 of a version 4 public-key packet's body, or an OpenSSH public key
// without options or comment. It accepts only what [Public.String] returns.
func ParsePublic(wire string) (*Public, error) {
	p, err := parseWire(wire)
	if err == nil && p.wire != wire {
		err = errNotCanonical
	}
	if err != nil {
		return nil, identityRejectedf("unusable public key: %w", err)
	}
	return p, nil
}

func parseWire(wire string) (*Public, error) {
	if len(wire) > maxWireBytes {
		return nil, errKeyTooLong
	}
	kind, encoded, _ := strings.Cut(wire, " ")
	blob, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	if kind == pgpKind {
		return parsePGP(blob)
	}
	return parseSSH(blob)
}

// String returns the form that [ParsePublic] reads.
func (p *Public) String() string { return p.wire }

// Fingerprint returns the key's fingerprint as gpg or ssh-keygen prints it.
func (p *Public) Fingerprint() string { return p.fingerprint }

// Verify checks a signature of payload as git stores it in a commit's gpgsig header.
func (p *Public) Verify(payload []byte, armored string) error {
	signature, err := p.signatureFormat().decodeArmor(armored)
	switch {
	case err != nil:
		return err
	case p.pgp != nil:
		return verifyPGP(p.pgp, payload, signature)
	default:
		return verifySSH(p.ssh, payload, signature)
	}
}

func (p *Public) signatureFormat() armorFormat {
	if p.pgp != nil {
		return pgpFormat
	}
	return sshFormat
}

// ParseFingerprint parses a full fingerprint, ignoring white space and the case of hex digits, and returns it in the
// format of [Public.Fingerprint]. It rejects a short key ID, because a colliding key can be generated for one.
func ParseFingerprint(s string) (string, error) {
	compact := strings.Join(strings.Fields(s), "")
	if prefix, digest, _ := strings.Cut(compact, ":"); strings.EqualFold(prefix, "SHA256") {
		digest = strings.TrimSuffix(digest, "=")
		if sum, err := base64.RawStdEncoding.Strict().DecodeString(digest); err == nil && len(sum) == sha256.Size {
			return "SHA256:" + digest, nil
		}
	}

	digits := strings.TrimPrefix(strings.ToUpper(compact), "0X")
	if sum, err := hex.DecodeString(digits); err == nil && len(sum) == sha1.Size {
		return digits, nil
	}
	return "", errcode.Errorf(errcode.InvalidArgument, "%.80q is not a whole key fingerprint", s).
		WithHint("give all 40 hex digits, or SHA256: and 43 characters; `dent8 identity list` shows them")
}

func checkRSA(key *rsa.PublicKey) error {
	if bits := key.N.BitLen(); bits < minRSABits || bits > maxRSABits {
		return fmt.Errorf("an RSA key must have %d to %d bits, not %d", minRSABits, maxRSABits, bits)
	}
	if key.E < 3 || key.E%2 == 0 || key.N.Bit(0) == 0 {
		return errors.New("the RSA key has an invalid exponent or modulus")
	}
	return nil
}

// checkEd25519 rejects the points of small order, for which anyone can forge a signature, and a y coordinate at or
// above the field's prime, which is a non-canonical encoding.
func checkEd25519(point []byte) error {
	if len(point) != 32 {
		return errUnsupportedAlgorithm
	}

	number := slices.Clone(point)
	slices.Reverse(number)
	number[0] &= 0x7f // clear the sign bit of x
	y := hex.EncodeToString(number)
	const (
		minusOne = "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffec"
		one      = "0000000000000000000000000000000000000000000000000000000000000001"
		order8a  = "05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826"
		order8b  = "7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7"
	)
	if y <= one || y >= minusOne || y == order8a || y == order8b {
		return errors.New("the Ed25519 key is a weak point")
	}
	return nil
}
