package gitstore

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

var errInvalidID = errors.New("not a commit id of this repository")

// An ID is an object ID in lowercase hexadecimal. The empty ID identifies no object.
type ID string

// Short returns the first 12 digits of id, which identify a commit in messages.
func (id ID) Short() string {
	const digitCount = 12
	return string(id[:min(len(id), digitCount)])
}

// An objectFormat represents the hash function of a repository.
type objectFormat struct {
	emptyTree       ID
	signatureHeader string
}

func sha1Format() objectFormat {
	return objectFormat{
		emptyTree:       "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
		signatureHeader: "gpgsig",
	}
}

func sha256Format() objectFormat {
	return objectFormat{
		emptyTree:       "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
		signatureHeader: "gpgsig-sha256",
	}
}

func (f objectFormat) idLength() int {
	return len(f.emptyTree)
}

// newCommitHash returns a hash that has consumed the object header of a commit of size bytes. The hash size of go-git
// is fixed at compile time, so it is used only for SHA-1.
func (f objectFormat) newCommitHash(size int64) hash.Hash {
	if f == sha1Format() {
		return plumbing.NewHasher(plumbing.CommitObject, size).Hash
	}

	digest := sha256.New()
	fmt.Fprintf(digest, "commit %d\x00", size)
	return digest
}

func (f objectFormat) hashCommit(raw []byte) ID {
	digest := f.newCommitHash(int64(len(raw)))
	digest.Write(raw)
	return ID(hex.EncodeToString(digest.Sum(nil)))
}

// parseID parses a full object ID. Like git, it accepts uppercase digits.
func (f objectFormat) parseID(text string) (ID, bool) {
	isNotHex := func(c rune) bool {
		return (c < '0' || c > '9') && (c < 'a' || c > 'f') && (c < 'A' || c > 'F')
	}
	if len(text) != f.idLength() || strings.ContainsFunc(text, isNotHex) {
		return "", false
	}
	return ID(strings.ToLower(text)), true
}

// validateIDs ensures that only full, lowercase IDs reach file paths and git arguments. It rejects the all-zero ID,
// which git interprets as a deletion.
func (f objectFormat) validateIDs(ids ...ID) error {
	for _, id := range ids {
		parsed, ok := f.parseID(string(id))
		isZero := strings.Trim(string(id), "0") == ""
		if !ok || parsed != id || isZero {
			return fmt.Errorf("%q is %w", id, errInvalidID)
		}
	}
	return nil
}
