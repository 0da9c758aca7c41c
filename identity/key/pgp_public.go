package key

import (
	"bytes"
	"crypto/rsa"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp/ecdsa"
	"github.com/ProtonMail/go-crypto/openpgp/eddsa"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

const pgpKind = "openpgp"

// Packet tags.
const (
	tagSignature = 2
	tagPublicKey = 6
)

// parsePGP parses the body of a public-key packet.
func parsePGP(body []byte) (*Public, error) {
	if len(body) == 0 || body[0] != 4 {
		return nil, errPGPVersion
	}
	header := binary.BigEndian.AppendUint32([]byte{0xc0 | tagPublicKey, 0xff}, uint32(len(body)))
	parsed, err := packet.Read(bytes.NewReader(append(header, body...)))
	if err != nil {
		return nil, err
	}
	return newPGPPublic(parsed.(*packet.PublicKey))
}

var errPGPVersion = errors.New("only version 4 OpenPGP keys are supported")

// newPGPPublic returns the Public for a key or subkey that meets the strength requirements. A fingerprint is a hash of
// the key's encoding, so the key is encoded again from its parameters: padded integers must not give it a second
// fingerprint.
func newPGPPublic(key *packet.PublicKey) (*Public, error) {
	if key.Version != 4 {
		return nil, errPGPVersion
	}

	var rebuilt *packet.PublicKey
	switch parameters := key.PublicKey.(type) {
	case *eddsa.PublicKey:
		if err := checkEd25519(parameters.X); err != nil {
			return nil, err
		}
		rebuilt = packet.NewEdDSAPublicKey(key.CreationTime, parameters)
	case *rsa.PublicKey:
		if err := checkRSA(parameters); err != nil {
			return nil, err
		}
		rebuilt = packet.NewRSAPublicKey(key.CreationTime, parameters)
	case *ecdsa.PublicKey:
		if !slices.Contains([]string{"P-256", "P-384", "P-521"}, parameters.GetCurve().GetCurveName()) {
			return nil, errUnsupportedAlgorithm
		}
		rebuilt = packet.NewECDSAPublicKey(key.CreationTime, parameters)
	default:
		return nil, errUnsupportedAlgorithm
	}

	if !bytes.Equal(rebuilt.Fingerprint, key.Fingerprint) {
		return nil, errNotCanonical
	}

	var hashed bytes.Buffer
	if err := rebuilt.SerializeForHash(&hashed); err != nil {
		return nil, err
	}
	// A tag and a two-byte length come before the body.
	wire := pgpKind + " " + base64.StdEncoding.EncodeToString(hashed.Bytes()[3:])
	return &Public{wire: wire, fingerprint: fmt.Sprintf("%X", rebuilt.Fingerprint), pgp: rebuilt}, nil
}
