package key

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const (
	// maxSignatureBytes is more than twice the size of an armored signature by the largest supported key.
	maxSignatureBytes = 8192
	armorLineLength   = 64
)

// An armorFormat is the signature type in an armor's BEGIN and END lines. The libraries' armor decoders are not used
// for signatures: they skip text around the armor and ignore its checksum, so an altered commit would still verify.
type armorFormat string

const (
	pgpFormat armorFormat = "PGP"
	sshFormat armorFormat = "SSH"
)

var errInvalidArmor = errors.New("the signature's armor is damaged")

func (f armorFormat) beginLine() string { return "-----BEGIN " + string(f) + " SIGNATURE-----" }
func (f armorFormat) endLine() string   { return "-----END " + string(f) + " SIGNATURE-----" }

func (f armorFormat) encodeArmor(signature []byte) string {
	var out strings.Builder
	out.WriteString(f.beginLine() + "\n")
	if f == pgpFormat {
		out.WriteString("\n")
	}

	encoded := base64.StdEncoding.EncodeToString(signature)
	for encoded != "" {
		length := min(len(encoded), armorLineLength)
		out.WriteString(encoded[:length] + "\n")
		encoded = encoded[length:]
	}

	if f == pgpFormat {
		out.WriteString("=" + computeChecksum(signature) + "\n")
	}
	out.WriteString(f.endLine() + "\n")
	return out.String()
}

// decodeArmor returns the binary signature. It rejects surrounding text, carriage returns and a wrong checksum.
func (f armorFormat) decodeArmor(armored string) ([]byte, error) {
	if len(armored) > maxSignatureBytes {
		return nil, fmt.Errorf("the signature is longer than %d bytes", maxSignatureBytes)
	}

	body, hasBeginLine := strings.CutPrefix(armored, f.beginLine())
	if !hasBeginLine {
		return nil, fmt.Errorf("the signature is not in the key's format, %s", f)
	}
	body, hasEndLine := strings.CutSuffix(strings.TrimSuffix(body, "\n"), "\n"+f.endLine())
	if !hasEndLine || !strings.HasPrefix(body, "\n") || strings.Contains(body, "\r") {
		return nil, errInvalidArmor
	}

	var checksum string
	var hasChecksum bool
	if f == pgpFormat {
		// Headers, such as Comment, end at the first blank line.
		_, body, _ = strings.Cut(body, "\n\n")
		if start := len(body) - len("\n=AAAA"); start >= 0 {
			checksum, hasChecksum = strings.CutPrefix(body[start:], "\n=")
			if hasChecksum {
				body = body[:start]
			}
		}
	}

	signature, err := base64.StdEncoding.Strict().DecodeString(body)
	if err != nil || len(signature) == 0 {
		return nil, errInvalidArmor
	}
	if hasChecksum && checksum != computeChecksum(signature) {
		return nil, errInvalidArmor
	}
	return signature, nil
}

// computeChecksum returns the CRC-24 of RFC 4880, section 6.1, in base64.
func computeChecksum(data []byte) string {
	const (
		initialValue = 0xb704ce
		polynomial   = 0x1864cfb
	)

	crc := uint32(initialValue)
	for _, b := range data {
		crc ^= uint32(b) << 16
		for range 8 {
			// The mask is all ones if the top bit of the 24 is set, and zero otherwise.
			mask := -(crc >> 23)
			crc = (crc << 1) ^ (polynomial & mask)
		}
	}
	return base64.StdEncoding.EncodeToString([]byte{byte(crc >> 16), byte(crc >> 8), byte(crc)})
}
