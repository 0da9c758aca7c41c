package key

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/binary"
	"errors"
	"math/big"

	"github.com/ProtonMail/go-crypto/openpgp/ecdsa"
	"github.com/ProtonMail/go-crypto/openpgp/eddsa"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var errInvalidPacket = errors.New("the armor does not contain exactly one version 4 signature of binary data")

// verifyPGP parses and verifies a binary signature without the library's keyring. The keyring depends on the clock,
// and its subpacket rules change between releases, whereas all readers must permanently agree on validity.
func verifyPGP(key *packet.PublicKey, payload, signature []byte) error {
	// The body consists of one byte each for the version, type, key algorithm and hash algorithm; the hashed and the
	// unhashed subpackets, each with a length prefix; two bytes of the digest; and the signature integers.
	body := extractSignatureBody(signature)
	if len(body) < 4 || body[0] != 4 || body[1] != byte(packet.SigTypeBinary) || body[2] != byte(key.PubKeyAlgo) {
		return errInvalidPacket
	}

	hashedSubpackets, rest := cutField(body[4:], lengthInBytes)
	_, rest = cutField(rest, lengthInBytes)
	r, rest := cutField(rest[min(2, len(rest)):], lengthInBits)
	var s []byte
	if _, isRSA := key.PublicKey.(*rsa.PublicKey); !isRSA {
		s, rest = cutField(rest, lengthInBits)
	}
	if rest == nil || len(rest) > 0 {
		return errInvalidPacket
	}

	algorithm, err := parseHashAlgorithm(body[3])
	if err != nil {
		return err
	}
	signedFields := body[:6+len(hashedSubpackets)]
	hash := algorithm.New()
	hash.Write(payload)
	hash.Write(signedFields)
	hash.Write(binary.BigEndian.AppendUint32([]byte{4, 0xff}, uint32(len(signedFields))))
	digest := hash.Sum(nil)

	isValid := false
	switch public := key.PublicKey.(type) {
	case *eddsa.PublicKey:
		isValid = ed25519.Verify(public.X, digest, append(padLeft(r, 32), padLeft(s, 32)...))
	case *rsa.PublicKey:
		isValid = rsa.VerifyPKCS1v15(public, algorithm, digest, padLeft(r, public.Size())) == nil
	case *ecdsa.PublicKey:
		isValid = ecdsa.Verify(public, digest, new(big.Int).SetBytes(r), new(big.Int).SetBytes(s))
	}
	if !isValid {
		return errBadSignature
	}
	return nil
}

// parseHashAlgorithm returns the hash function for an algorithm ID of RFC 4880, section 9.4.
func parseHashAlgorithm(id byte) (crypto.Hash, error) {
	switch id {
	case 8:
		return crypto.SHA256, nil
	case 9:
		return crypto.SHA384, nil
	case 10:
		return crypto.SHA512, nil
	}
	return 0, errors.New("the signature's hash is not SHA-256, SHA-384 or SHA-512")
}

// padLeft pads a big-endian integer with leading zeros to size bytes.
func padLeft(number []byte, size int) []byte {
	return append(make([]byte, max(size-len(number), 0), 2*size), number...)
}

// extractSignatureBody returns the packet body if data is exactly one signature packet of definite length, in either
// header format. Otherwise it returns nil.
func extractSignatureBody(data []byte) []byte {
	const (
		currentTag = 0xc0 | tagSignature
		legacyTag  = 0x80 | tagSignature<<2
	)
	if len(data) < 6 {
		return nil
	}

	var headerLength, bodyLength int
	switch {
	case data[0] == legacyTag, data[0] == currentTag && data[1] < 192:
		headerLength = 2
		bodyLength = int(data[1])
	case data[0] == legacyTag|1:
		headerLength = 3
		bodyLength = int(binary.BigEndian.Uint16(data[1:]))
	case data[0] == legacyTag|2:
		headerLength = 5
		bodyLength = int(binary.BigEndian.Uint32(data[1:]))
	case data[0] == currentTag && data[1] < 224:
		headerLength = 3
		bodyLength = int(data[1]-192)<<8 + int(data[2]) + 192
	case data[0] == currentTag && data[1] == 255:
		headerLength = 6
		bodyLength = int(binary.BigEndian.Uint32(data[2:]))
	default:
		return nil
	}

	if headerLength+bodyLength != len(data) {
		return nil
	}
	return data[headerLength:]
}

// The units of a field's length prefix, as units per byte.
const (
	lengthInBytes = 1
	lengthInBits  = 8
)

// cutField splits data after a field that has a two-byte length prefix. rest is nil if the field is truncated.
func cutField(data []byte, unitsPerByte int) (content, rest []byte) {
	if len(data) < 2 {
		return nil, nil
	}

	unitCount := int(binary.BigEndian.Uint16(data))
	end := 2 + (unitCount+unitsPerByte-1)/unitsPerByte
	if end > len(data) {
		return nil, nil
	}
	return data[2:end], data[end:]
}
