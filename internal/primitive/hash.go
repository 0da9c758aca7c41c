package primitive

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// A Hash is a SHA-256 digest: the ID of an event or fact, or the hash of a value.
type Hash [sha256.Size]byte

// ShortDigits is the length of an abbreviated ID, and the minimum that a command accepts.
const ShortDigits = 8

// Sum hashes parts, each followed by a line feed.
func Sum(parts ...string) Hash {
	buf := make([]byte, 0, 1024) // on the stack, and enough for most events
	for _, part := range parts {
		buf = append(buf, part...)
		buf = append(buf, '\n')
	}
	return sha256.Sum256(buf)
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Short returns the first [ShortDigits] hex digits, which identify a fact in output.
func (h Hash) Short() string { return hex.EncodeToString(h[:ShortDigits/2]) }

// IsZero reports whether h is unset.
func (h Hash) IsZero() bool { return h == Hash{} }

// Compare orders hashes lexicographically.
func (h Hash) Compare(other Hash) int { return bytes.Compare(h[:], other[:]) }

// MarshalText returns h in lower-case hex.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads exactly 64 lower-case hex digits.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) || !IsHex(string(text)) {
		return invalidArgumentf("not a SHA-256 in lower-case hex")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// IsHex reports whether s contains only lower-case hex digits.
func IsHex(s string) bool {
	for i := range len(s) {
		if c := s[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}

// IsCommitID reports whether s is a full git object ID, SHA-1 or SHA-256.
func IsCommitID(s string) bool { return (len(s) == 40 || len(s) == 64) && IsHex(s) }

// ParseIDPrefix returns the prefix of a fact ID in lower case. It requires at least [ShortDigits] hex digits.
func ParseIDPrefix(s string) (string, error) {
	prefix := strings.ToLower(strings.TrimSpace(s))
	if len(prefix) < ShortDigits || len(prefix) > 2*sha256.Size || !IsHex(prefix) {
		return "", invalidArgumentf("%q is not a fact id: give %d or more of its hex digits", s, ShortDigits)
	}
	return prefix, nil
}
